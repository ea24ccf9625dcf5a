"""The clusters of one cut: which holds each point of the tree, and which a record outside it would join."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Protocol

import numpy as np

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.tallies import lookup, tally
from isopleth.algorithms.hierarchy import _neighbours
from isopleth.algorithms.hierarchy._condense import SlotLayout
from isopleth.algorithms.hierarchy.condensed_tree import CondensedTree
from isopleth.algorithms.hierarchy.neighbour_lists import Boundaries, NeighbourLists


class RowSlots(Protocol):
    @property
    def point_of_row(self) -> np.ndarray: ...

    def slots(self, layout: SlotLayout) -> np.ndarray: ...


class Partition(ABC):
    labels: np.ndarray  # for each point, from 0 to `count`, or -1
    count: int
    core: np.ndarray | None = None  # at a radius, whether each point is a core point

    def sizes(self, counts: np.ndarray) -> np.ndarray:
        return tally(self.labels, counts, self.count)

    def by_row(self, numbers: np.ndarray, rows: RowSlots) -> np.ndarray:
        """Each row's label, with the clusters numbered as given."""
        return lookup(lookup(numbers, self.labels), rows.point_of_row)

    @abstractmethod
    def nodes(self) -> list[int | None]:
        """Each cluster's node in the condensed tree."""

    @abstractmethod
    def probabilities(self) -> np.ndarray: ...

    @abstractmethod
    def predict(self, lists: NeighbourLists, core_distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The labels and probabilities of records with these neighbours."""


class NodePartition(Partition):
    """Each chosen node is a cluster, of all the points that it holds at its birth.

    `below` is a height for each point and a limit: the points at the limit or above it are noise.
    """

    def __init__(
        self, condensed: CondensedTree, chosen: np.ndarray, below: tuple[np.ndarray, float] | None = None
    ) -> None:
        self._condensed = condensed
        self._nodes, _ = condensed.outermost(chosen)
        self.count = len(self._nodes)
        self._presence = below[0] if below else None
        self._ceiling = below[1] if below else np.inf

    @cached_property
    def labels(self) -> np.ndarray:  # type: ignore[override]
        slots = self._condensed.layout.slots
        labels = self._condensed.labels_at(slots, self._nodes, np.arange(self.count, dtype=np.int32))
        if self._presence is not None:
            labels[self._presence >= self._ceiling] = -1
        return labels

    def sizes(self, counts: np.ndarray) -> np.ndarray:
        return self._condensed.sizes.take(self._nodes) if self._presence is None else super().sizes(counts)

    def by_row(self, numbers: np.ndarray, rows: RowSlots) -> np.ndarray:
        if self._presence is not None:
            return super().by_row(numbers, rows)
        return self._condensed.labels_at(rows.slots(self._condensed.layout), self._nodes, numbers)

    def nodes(self) -> list[int | None]:
        return self._nodes.tolist()

    def probabilities(self) -> np.ndarray:
        exit_distances = np.maximum(self._condensed.exit_distances, self._condensed.tree.resolution)
        return np.minimum(self._deaths[self.labels] / exit_distances, 1)

    def predict(self, lists: NeighbourLists, core_distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        tree, exit_distances = self._condensed.tree, self._condensed.exit_distances
        cores = np.ascontiguousarray(core_distances, float)
        return _neighbours.approximate_predict(
            lists,
            cores,
            tree.core_distances,
            exit_distances,
            self.labels,
            self._reach,
            self._deaths,
            tree.resolution,
        )

    @cached_property
    def _deaths(self) -> np.ndarray:
        return np.append(np.maximum(self._condensed.deaths[self._nodes], self._condensed.tree.resolution), 0)

    @cached_property
    def _reach(self) -> np.ndarray:
        """The height below which a record joins each cluster: its birth, or for a root its last point."""
        reach = np.append(np.minimum(self._condensed.births[self._nodes], self._ceiling), 0)
        if (unbounded := np.isinf(reach)).any():
            highest = np.zeros(len(reach))
            np.maximum.at(highest, self.labels, self._condensed.exit_distances)
            reach[unbounded] = np.nextafter(highest[unbounded], np.inf)
        return reach


class RadiusPartition(Partition):
    """DBSCAN: the components of core points, each boundary point with its nearest core point."""

    def __init__(
        self,
        tree: MergeTree,
        boundaries: Boundaries | None,
        eps: float,
        min_size: int | None,
        condensed: Callable[[], CondensedTree],
    ) -> None:
        self._core_distances, self._eps, self._condensed = tree.core_distances, eps, condensed
        self.core = tree.core_distances <= eps
        founders = tree.components(eps)
        self._founders = np.flatnonzero(self.core & (founders == np.arange(len(founders), dtype=np.int32)))
        if boundaries and len(loose := np.flatnonzero(~self.core)):
            founders[loose] = lookup(
                founders, _neighbours.nearest_core(boundaries(loose), tree.core_distances, eps)
            )
        if min_size:
            self._founders = self._founders[
                tally(founders, tree.counts, len(founders))[self._founders] >= min_size
            ]
        self.count = len(self._founders)
        numbers = np.full(len(founders), -1, np.int32)
        numbers[self._founders] = np.arange(self.count)
        self.labels = lookup(numbers, founders)

    def nodes(self) -> list[int | None]:
        condensed = self._condensed()
        alive, holders = condensed.outermost(condensed.deaths <= self._eps)
        held = np.flatnonzero(condensed.exit_distances[self._founders] <= self._eps)
        nodes = np.full(self.count, None)
        nodes[held] = alive[holders[condensed.exit_nodes[self._founders[held]]]]
        return nodes.tolist()

    def probabilities(self) -> np.ndarray:
        return (self.labels >= 0).astype(float)

    def predict(self, lists: NeighbourLists, core_distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        labels = lookup(self.labels, _neighbours.nearest_core(lists, self._core_distances, self._eps))
        return labels, (labels >= 0).astype(float)


class NearestLabelPartition(Partition):
    """A partition whose noise takes the nearest label, up to a distance, and keeps its probability of 0."""

    def __init__(self, inner: Partition, tree: MergeTree, distance: float) -> None:
        self._inner, self._distance = inner, distance
        self.labels, self.count = tree.flood(inner.labels, distance), inner.count

    def nodes(self) -> list[int | None]:
        return self._inner.nodes()

    def probabilities(self) -> np.ndarray:
        return self._inner.probabilities()

    def predict(self, lists: NeighbourLists, core_distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        labels, probabilities = self._inner.predict(lists, core_distances)
        loose = np.flatnonzero((labels < 0) & (core_distances <= self._distance))
        labels[loose] = lookup(self.labels, lists.points[lists.offsets[loose]])
        return labels, probabilities


class LinkagePartition(NodePartition):
    """A linkage's heights are not distances between records, so a record goes with its nearest point."""

    def probabilities(self) -> np.ndarray:
        return (self.labels >= 0).astype(float)

    def predict(self, lists: NeighbourLists, core_distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        labels = lookup(self.labels, lists.points[lists.offsets[:-1]])
        return labels, (labels >= 0).astype(float)
