"""Orders the merges of groups that lie far apart in a graph layout.

No walk passes between such groups, so the layout puts them anywhere, and its nearest two need not be related.
The original distance still knows which are.
"""

from collections.abc import Callable

import numpy as np

from isopleth.algorithms.core.merge_tree import Edges, MergeTree
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.sampling import evenly
from isopleth.algorithms.neighbors.pairs import matrix
from isopleth.algorithms.reduction.diffusion import length_power

# Places lie on the unit sphere, and from this distance on they are apart by chance.
REMOTE = 0.4
# The largest groups, up to this many, are compared by this many points each. That bounds the cost.
MAX_GROUPS, POINTS_PER_GROUP = 256, 6


def rejoined(tree: MergeTree, originals: Callable[[np.ndarray], Points], progress: Progress) -> MergeTree:
    """The tree with its remote groups merged by Ward's linkage, at the heights at which they merged before.

    `originals` gives some of the tree's points as they were before the layout.
    """
    founders = tree.components(REMOTE)
    sizes = np.bincount(founders, tree.core_distances <= REMOTE)
    groups = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes >= POINTS_PER_GROUP), MAX_GROUPS)]
    if len(groups) < 3 or len(tree.roots) > 1:
        return tree
    members = (np.flatnonzero(founders == group) for group in groups)
    points = originals(np.concatenate([each[evenly(len(each), POINTS_PER_GROUP)] for each in members]))
    seeds = np.full(len(founders), -1, np.int32)
    seeds[groups] = np.arange(len(groups))
    basins, a, b = tree.flood(seeds, np.inf), tree.edges.a.copy(), tree.edges.b.copy()
    between = basins[a] != basins[b]
    merges = _ward(_centroid_squares(points, progress), np.bincount(basins, tree.counts))
    a[between], b[between] = groups[merges]
    return MergeTree.from_edges(Edges(a, b, tree.heights), tree.counts, tree.core_distances)


def _centroid_squares(points: Points, progress: Progress) -> np.ndarray:
    """The squared distances of the groups' centroids, which follow from those of their points."""
    squares = matrix(points, points, progress) ** (2 / length_power(points))
    known = np.isfinite(squares)
    squares[~known] = squares[known].max()
    count = len(points) // POINTS_PER_GROUP
    means = squares.reshape(count, POINTS_PER_GROUP, count, POINTS_PER_GROUP).mean(axis=(1, 3))
    # A point's distance to itself says nothing of its group's spread.
    spreads = means.diagonal() * POINTS_PER_GROUP / (POINTS_PER_GROUP - 1) / 2
    return (means - spreads - spreads[:, None]).clip(0)


def _ward(squares: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Two rows, with a group from each side of every merge in turn, by Lance and Williams's recurrence.

    `linkage.trees.ward` needs coordinates, which groups of texts do not have.
    """
    costs, merges = squares / (1 / sizes + 1 / sizes[:, None]), []
    np.fill_diagonal(costs, np.inf)
    for _ in range(len(sizes) - 1):
        merges.append(pair := divmod(costs.argmin(), len(sizes)))
        a, b = pair
        joined = (sizes[a] + sizes) * costs[a] + (sizes[b] + sizes) * costs[b] - sizes * costs[a, b]
        sizes[a] += sizes[b]
        costs[a] = costs[:, a] = joined / (sizes[a] + sizes)
        costs[b] = costs[:, b] = np.inf
    return np.transpose(merges)
