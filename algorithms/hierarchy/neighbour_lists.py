"""Neighbours of each of some records, in lists of any length."""

from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.hierarchy import _neighbours
from isopleth.algorithms.indexes.results import Edges


@dataclass(frozen=True)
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
    def of_edges(cls, edges: Edges, lists: int) -> "NeighbourLists":
        return cls(edges.a.searchsorted(np.arange(lists + 1, dtype=np.int32)), edges.b, edges.weights)

    def for_boundaries(self, core_distances: np.ndarray) -> "NeighbourLists":
        """The few entries that decide, at any radius, which cluster a boundary point joins."""
        keep, offsets = _neighbours.boundary_entries(self, core_distances)
        kept = np.flatnonzero(keep)
        return NeighbourLists(offsets, self.points.take(kept), self.distances.take(kept))
