"""Neighbours of each of some records, in lists of any length."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.core.points import Ragged
from isopleth.algorithms.core.progress import spans
from isopleth.algorithms.hierarchy import _neighbours
from isopleth.algorithms.neighbors.results import Neighbours

ROWS_AT_ONCE = 8192


@dataclass
class NeighbourLists:
    """List i is `points[offsets[i]:offsets[i + 1]]`. Padding is point -1 at an infinite distance."""

    offsets: np.ndarray
    points: np.ndarray
    distances: np.ndarray

    @classmethod
    def of_rows(cls, points: np.ndarray, distances: np.ndarray) -> "NeighbourLists":
        offsets = np.arange(0, points.size + 1, points.shape[1], dtype=np.int64)
        return cls(offsets, points.ravel(), distances.ravel())

    @classmethod
    def of_search(cls, neighbours: Neighbours, rows: np.ndarray) -> "NeighbourLists":
        return cls.of_rows(neighbours.search.indices.take(rows, axis=0), neighbours.distances_of(rows))

    def take(self, rows: np.ndarray) -> "NeighbourLists":
        points, distances = (
            Ragged(self.offsets, self.points)[rows],
            Ragged(self.offsets, self.distances)[rows],
        )
        return NeighbourLists(points.offsets, points.values, distances.values)


# From some of a tree's points to their neighbours, among which DBSCAN's boundary points find a core point.
Boundaries = Callable[[np.ndarray], NeighbourLists]


def pruned(boundaries: Boundaries, core_distances: np.ndarray) -> NeighbourLists:
    """The few entries that decide, at any radius, which cluster a boundary point joins."""
    kept = []
    for start, stop in spans(len(core_distances), ROWS_AT_ONCE):
        lists = boundaries(np.arange(start, stop))
        entries, lengths = _neighbours.boundary_entries(lists, core_distances[start:stop], core_distances)
        kept.append((lengths, lists.points.take(entries), lists.distances.take(entries)))
    lengths, points, distances = map(np.concatenate, zip(*kept, strict=True))
    return NeighbourLists(np.append(0, lengths.cumsum(dtype=np.int64)), points, distances)
