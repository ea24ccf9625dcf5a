"""What a search for nearest neighbours returns."""

from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.neighbors.simd.nearest import NearestSearch
from isopleth.algorithms.neighbors.simd.pairwise import Surrogate

SAMPLED_QUERIES = 500


@dataclass(frozen=True)
class Neighbours:
    """Each query's k nearest distinct points, nearest first. An empty place is -1, infinitely far."""

    k: int
    search: NearestSearch
    surrogate: Surrogate

    @property
    def indices(self) -> np.ndarray:
        return self._first_k(self.search.indices, -1)

    @property
    def distances(self) -> np.ndarray:
        return self.surrogate.to_distances(self._first_k(self.search.surrogates, np.inf))

    @property
    def core_distances(self) -> np.ndarray:
        """The distance to the k-th nearest record, counting every copy of a point."""
        return self.surrogate.to_distances(self.search.cores)

    def distances_of(self, rows: np.ndarray) -> np.ndarray:
        """Of these queries alone, to all the neighbours that were listed, which may be more than k."""
        return self.surrogate.to_distances(self.search.surrogates.take(rows, axis=0))

    @property
    def sampled_rows(self) -> np.ndarray:
        size = len(self.search.cores)
        return np.arange(0, size, size // SAMPLED_QUERIES + 1)

    @property
    def sampled_distances(self) -> np.ndarray:
        return self.distances_of(self.sampled_rows)

    def _first_k(self, lists: np.ndarray, empty: float) -> np.ndarray:
        lacking = self.k - lists.shape[1]
        if lacking > 0:
            return np.pad(lists, [(0, 0), (0, lacking)], constant_values=empty)
        return np.ascontiguousarray(lists[:, : self.k])
