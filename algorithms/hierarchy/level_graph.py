"""The graph of a level-set tree: each point is joined to all within its k-th neighbour's distance.

An edge appears with its sparser end, and that end always lists the other. So each point steps to its densest
neighbour, and only edges between the basins of those steps can join anything more.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from isopleth.algorithms.core.merge_tree import Edges, MergeTree
from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.hierarchy import _basins
from isopleth.algorithms.neighbors.results import Neighbours
from isopleth.algorithms.neighbors.space import Space

PAIRS_AT_ONCE = 2_000_000
PAIRS_IN_A_CHUNK = 200_000
# Past this many neighbours, a search by radius is the cheaper way to find the rest of a tie.
MAX_LIST_SIZE = 256
Lists = tuple[np.ndarray, np.ndarray, np.ndarray]  # owners, their rows of points, and how many of each count


def level_set_tree(
    space: Space, neighbours: Neighbours, k: int, follow_ties: bool, progress: Progress
) -> MergeTree:
    """From each point's nearest neighbours, of which one more than k shows whether the k-th is tied."""
    points, no_progress = neighbours.search.indices, progress.between(0, 0)
    all_points = np.arange(space.size, dtype=np.int32)
    lengths, steps, edge_keys = (
        np.empty_like(all_points),
        np.empty_like(all_points),
        np.empty((2, space.size)),
    )
    reaches = partial(
        _basins.reaches, points, neighbours.search.surrogates, space.counts, k, lengths, edge_keys
    )
    no_progress.map(reaches, _chunks(points))
    radii, beyond = map(neighbours.surrogate.to_distances, edge_keys)
    no_progress.map(partial(_basins.climb, points, lengths, radii, steps), _chunks(points))
    modes, basins = _basins.basins_of(steps)

    def crossings(lists: Lists) -> list[Sequence[np.ndarray]]:
        return no_progress.map(partial(_basins.crossings, *lists, radii, basins), _chunks(lists[1]))

    found = crossings((all_points, points, lengths))
    tied = all_points[(beyond <= radii) & follow_ties]
    for lists in _wider_lists(space, tied, radii, 2 * neighbours.k, progress):
        found += crossings(lists)
        if sum(len(weights) for _, _, weights in found) > space.size + PAIRS_AT_ONCE:
            found = [_forest(found, len(modes))]
    a, b, weights = _forest(found, len(modes))
    climbs = Edges(all_points, steps, radii).take(steps != all_points)
    return MergeTree.from_edges(
        Edges.concatenate([climbs, (modes[a], modes[b], weights)]), space.counts, radii
    )


def _forest(batches: list[Sequence[np.ndarray]], basins: int) -> Edges:
    return MergeTree.from_edges(Edges.concatenate(batches), np.ones(basins, np.int32), np.zeros(basins)).edges


def _chunks(points: np.ndarray) -> list[tuple[int, int]]:
    return spans(len(points), PAIRS_IN_A_CHUNK // points.shape[1] + 1)


def _wider_lists(
    space: Space, tied: np.ndarray, radii: np.ndarray, width: int, progress: Progress
) -> Iterator[Lists]:
    """Batches of lists, until every point's tie is listed in full."""
    while len(tied) and width <= MAX_LIST_SIZE:
        still_tied = []
        for owners, step in _batches(tied, width, progress.between(0, 0.5)):
            found = space.nearest(width, step, queries=space.points.take(owners))
            lengths = (found.distances <= radii[owners, None]).sum(axis=1, dtype=np.int32)
            yield owners, found.indices, lengths
            still_tied.append(owners[lengths == width])
        tied, width, progress = np.concatenate(still_tied), 2 * width, progress.between(0.5, 1)
    for owners, step in _batches(tied, space.size, progress):
        edges = space.within(radii[owners], step, queries=space.points.take(owners))
        yield owners[edges.a], np.ascontiguousarray(edges.b[:, None]), np.ones_like(edges.b)


def _batches(points: np.ndarray, width: int, progress: Progress) -> Iterator[tuple[np.ndarray, Progress]]:
    for start, stop in spans(len(points), max(PAIRS_AT_ONCE // width, 16)):
        yield points[start:stop], progress.between(start / len(points), stop / len(points))
