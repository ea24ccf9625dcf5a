"""The graph of a level-set tree: each point is joined to all within its k-th neighbour's distance.

An edge appears with its sparser end, and that end always lists the other. So each point steps to its densest
neighbour, and only edges between the basins of those steps can join anything more.
"""

from collections.abc import Iterator

import numpy as np

from isopleth.algorithms.hierarchy import _neighbours
from isopleth.algorithms.hierarchy.merge_tree import MergeTree
from isopleth.algorithms.hierarchy.neighbour_lists import NeighbourLists
from isopleth.algorithms.indexes.results import Edges, Neighbours
from isopleth.algorithms.indexes.space import Space
from isopleth.algorithms.progress import Progress, spans

PAIRS_AT_ONCE = 2_000_000
# Past this many neighbours, a search by radius is the cheaper way to find the rest of a tie.
WIDEST_SEARCH = 256


def level_set_tree(space: Space, neighbours: Neighbours, k: int, progress: Progress) -> MergeTree:
    """From each point's nearest neighbours, of which one more than k shows whether the k-th is tied."""
    indices, distances = neighbours.indices, neighbours.distances
    radii = _neighbours.radii(indices, distances, space.counts, k)
    lists = NeighbourLists.of_rows(indices, distances)
    steps, modes = _neighbours.basins(lists, radii)
    everyone = np.arange(space.size, dtype=np.int32)
    climbers = everyone[steps != everyone]
    pairs = [np.stack([climbers, steps[climbers]]), _neighbours.crossings(lists, everyone, radii, modes)]

    def joined() -> MergeTree:
        a, b = np.concatenate(pairs, axis=1)
        return MergeTree.from_edges(Edges(a, b, radii.take(a)), space.counts, radii)

    tied = everyone[(distances[:, -1] <= radii) & (indices[:, -1] >= 0)]
    for owners, wider in _wider_lists(space, tied, radii, 2 * indices.shape[1], progress):
        pairs.append(_neighbours.crossings(wider, owners, radii, modes).copy())
        if sum(batch.shape[1] for batch in pairs) > 3 * space.size + PAIRS_AT_ONCE:
            forest = joined().edges
            pairs = [np.stack([forest.a, forest.b])]
    return joined()


def _wider_lists(
    space: Space, tied: np.ndarray, radii: np.ndarray, width: int, progress: Progress
) -> Iterator[tuple[np.ndarray, NeighbourLists]]:
    """Batches of lists, until every point's tie is listed in full."""
    while len(tied) and width <= WIDEST_SEARCH:
        still_tied = []
        for owners, step in _batches(tied, width, progress.between(0, 0.5)):
            found = space.nearest(width, step, queries=space.points.take(owners))
            yield owners, NeighbourLists.of_rows(found.indices, found.distances)
            still_tied.append(owners[(found.distances[:, -1] <= radii[owners]) & (found.indices[:, -1] >= 0)])
        tied, width, progress = np.concatenate(still_tied), 2 * width, progress.between(0.5, 1)
    for owners, step in _batches(tied, space.size, progress):
        edges = space.within(radii[owners], step, queries=space.points.take(owners))
        yield owners, NeighbourLists.of_edges(edges, len(owners))


def _batches(points: np.ndarray, width: int, progress: Progress) -> Iterator[tuple[np.ndarray, Progress]]:
    for start, stop in spans(len(points), max(PAIRS_AT_ONCE // width, 16)):
        yield points[start:stop], progress.between(start / len(points), stop / len(points))
