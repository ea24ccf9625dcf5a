"""A merge tree as SciPy's linkage matrix."""

import numpy as np

from isopleth.algorithms.core.errors import InputError, row_number
from isopleth.algorithms.core.merge_tree import MergeTree


def linkage_matrix(tree: MergeTree, point_of_row: np.ndarray) -> np.ndarray:
    if len(left_out := np.flatnonzero(point_of_row < 0)):
        raise InputError(
            f"A linkage matrix holds every record, but {len(left_out):,} are not in the tree, as they "
            f"lack too many values or weigh 0, such as row {row_number(left_out[0])}. Fit without them, "
            "or read the tree instead.",
            code="not_available",
        )
    if len(tree.roots) > 1 or not np.isfinite(tree.core_distances).all():
        raise InputError(
            "A linkage matrix is one tree, and this model's records do not all join. Fit agglomerative, or "
            "hdbscan with no max_distance, or read the tree instead.",
            code="not_available",
        )
    if tree.counts.max() > 1:
        # SciPy's sizes count rows, whatever their weights.
        tree = MergeTree.from_edges(tree.edges, np.bincount(point_of_row), tree.core_distances)
    # Copies of a record meet first, at its core distance.
    size, order = len(point_of_row), np.argsort(point_of_row, kind="stable")
    points = point_of_row[order]
    is_copy = np.append(False, points[1:] == points[:-1])
    first_rows, copies = order[~is_copy], points[is_copy]
    into = first_rows[np.concatenate([copies, tree.into])]
    absorbed = np.concatenate([order[is_copy], first_rows[tree.absorbed]])
    heights = np.concatenate([tree.core_distances[copies], tree.heights])
    added = np.concatenate([np.ones(len(copies)), tree.sizes])
    by_height = np.argsort(heights, kind="stable")
    into, absorbed, heights, added = (column[by_height] for column in (into, absorbed, heights, added))

    # A row that founds a cluster takes all of its merges before it is itself absorbed.
    steps = np.argsort(into, kind="stable")
    starts = np.searchsorted(into[steps], into[steps])
    totals = np.append(0, np.cumsum(added[steps]))
    grown, sizes, finished = np.empty(size - 1), np.empty(size - 1), np.arange(size)
    grown[steps] = np.where(starts == np.arange(size - 1), into[steps], size + np.roll(steps, 1))
    sizes[steps] = 1 + totals[1:] - totals[starts]
    np.maximum.at(finished, into, size + np.arange(size - 1))
    joined = finished[absorbed]
    return np.column_stack([np.minimum(grown, joined), np.maximum(grown, joined), heights, sizes])
