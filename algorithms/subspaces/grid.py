"""CLIQUE's grid and the clusters found in it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import State
from isopleth.algorithms.subspaces.dense_units import EVERYTHING, Subspace, one_deeper

MAX_DIMENSIONS = 9  # so that a unit's key fits 63 bits
MAX_CLUSTERS = 20_000
MAX_DEFAULT_CLUSTERS = 1000
# A value on an edge belongs above it, whatever rounding did to it.
NUDGE = 1e-9
# In a cluster's score, each further axis must raise the density by this factor to be worth having.
AXIS_COST = 2.0


@dataclass(frozen=True)
class Grid:
    low: np.ndarray
    high: np.ndarray
    intervals: int
    # Cluster numbers run on from one subspace to the next.
    subspaces: list[Subspace]

    def cells(self, coordinates: np.ndarray) -> np.ndarray:
        """A value that is missing, outside the fitted range or on a constant axis is in no interval."""
        with np.errstate(all="ignore"):
            places = ((coordinates - self.low) / (self.high - self.low)).T * self.intervals + NUDGE
        inside = (places >= 0) & (places <= self.intervals + 2 * NUDGE)
        return np.ascontiguousarray(np.where(inside, np.minimum(places, self.intervals - 1), -1), np.int8)

    def with_clusters(
        self,
        cells: np.ndarray,
        density: float,
        depth: int | None,
        progress: Progress,
        weights: np.ndarray | None = None,
    ) -> tuple["Grid", int]:
        """This grid with its clusters, and the most axes that a subspace was allowed.

        Without a `depth`, it adds axes while the clusters number at most MAX_DEFAULT_CLUSTERS.
        """
        kept: list[Subspace] = []
        level, count = [EVERYTHING], 0
        for axes in range(1, (depth or MAX_DIMENSIONS) + 1):
            deeper, found = [], []
            step = progress.between(1 - 0.7 ** (axes - 1), 1 - 0.7**axes)
            for subspace in one_deeper(level, cells, self.intervals, density, weights, step):
                deeper.append(subspace)
                # A cluster that fills its subspace says nothing.
                if len(subspace.keys) < self.intervals**axes:
                    found.append(replace(subspace, clusters=subspace.clusters + count))
                    count += int(subspace.clusters.max()) + 1
                if depth is None and axes > 2 and count > MAX_DEFAULT_CLUSTERS:
                    return replace(self, subspaces=kept), axes - 1
                if count > MAX_CLUSTERS:
                    raise InputError(
                        f"There are over {MAX_CLUSTERS:,} clusters. Raise density, lower max_dimensions, or "
                        "name fewer fields.",
                        field="params.density",
                    )
            level, kept = deeper, kept + found
        return replace(self, subspaces=kept), depth or MAX_DIMENSIONS

    def only(self, clusters: np.ndarray) -> "Grid":
        """With these ascending clusters alone, numbered from 0."""
        subspaces = []
        for each in self.subspaces:
            if (kept := np.isin(each.clusters, clusters)).any():
                numbers = clusters.searchsorted(each.clusters[kept]).astype(np.int32)
                subspaces.append(Subspace(each.axes, each.keys[kept], numbers))
        return replace(self, subspaces=subspaces)

    @property
    def count(self) -> int:
        return int(self.subspaces[-1].clusters.max()) + 1 if self.subspaces else 0

    def memberships(self, cells: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each subspace, the points that are in its clusters, and those clusters."""
        for subspace in self.subspaces:
            inside, units = subspace.units_of(cells, self.intervals)
            yield inside, subspace.clusters[units]

    def cluster_scores(self, members: np.ndarray) -> np.ndarray:
        """Density times the root of the size. Each axis divides the score by AXIS_COST."""
        volumes = np.zeros(self.count)
        for subspace in self.subspaces:
            np.add.at(volumes, subspace.clusters, (AXIS_COST / self.intervals) ** len(subspace.axes))
        return members * np.sqrt(members) / volumes

    def boxes(self) -> Iterator[tuple[tuple[int, ...], np.ndarray]]:
        """For each cluster, its axes and the intervals of its units."""
        for subspace in self.subspaces:
            digits = subspace.digits(self.intervals)
            for cluster in np.unique(subspace.clusters):
                yield subspace.axes, digits[subspace.clusters == cluster]

    def state(self) -> State:
        subspaces = [[list(each.axes), each.keys.tolist(), each.clusters.tolist()] for each in self.subspaces]
        return vars(self) | {"subspaces": subspaces}

    @classmethod
    def restore(cls, state: State) -> "Grid":
        subspaces = [
            Subspace(tuple(axes), np.array(keys, np.int64), np.array(clusters, np.int32))
            for axes, keys, clusters in state["subspaces"]
        ]
        return cls(state["low"], state["high"], state["intervals"], subspaces)
