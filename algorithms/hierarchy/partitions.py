"""The clusters of one cut: which holds each point of the tree, and which a record outside it would join."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.tallies import lookup, tally
from isopleth.algorithms.hierarchy._neighbours import approximate_predict, nearest_core
from isopleth.algorithms.hierarchy._nodes import outermost
from isopleth.algorithms.hierarchy.condensed_tree import CondensedTree
from isopleth.algorithms.hierarchy.neighbour_lists import Boundaries, NeighbourLists
from isopleth.algorithms.hierarchy.placement import Placement, QueryNeighbours


class Partition(ABC):
    labels: np.ndarray  # for each point, from 0 to `count`, or -1
    count: int
    core: np.ndarray | None = None  # at a radius, whether each point is a core point

    def sizes(self, counts: np.ndarray) -> np.ndarray:
        return tally(self.labels, counts, self.count)

    def by_row(self, numbers: np.ndarray, placement: Placement) -> np.ndarray:
        """Each row's label, with the clusters numbered as given."""
        return lookup(lookup(numbers, self.labels), placement.point_of_row)

    @abstractmethod
    def nodes(self) -> list[int | None]:
        """Each cluster's node in the condensed tree, if it has one."""

    def probabilities(self) -> np.ndarray:
        return (self.labels >= 0).astype(float)

    @abstractmethod
    def predict(self, queries: QueryNeighbours) -> tuple[np.ndarray, np.ndarray]:
        """The labels and probabilities of records with these neighbours."""


class NodePartition(Partition):
    """Each chosen node is a cluster, of all the points that it holds at its birth.

    `below` is a pair: a height for each point, and a limit. Points at or above the limit are noise.
    """

    def __init__(
        self, condensed: CondensedTree, chosen: np.ndarray, below: tuple[np.ndarray, float] | None = None
    ) -> None:
        self._condensed = condensed
        self._nodes, _ = outermost(condensed, chosen)
        self.count = len(self._nodes)
        self._below, self._limit = below, below[1] if below else np.inf

    @cached_property
    def labels(self) -> np.ndarray:  # type: ignore[override]
        slots = self._condensed.layout.slots
        labels = self._condensed.labels_at(slots, self._nodes, np.arange(self.count, dtype=np.int32))
        if self._below:
            labels[self._below[0] >= self._limit] = -1
        return labels

    def sizes(self, counts: np.ndarray) -> np.ndarray:
        return super().sizes(counts) if self._below else self._condensed.sizes.take(self._nodes)

    def by_row(self, numbers: np.ndarray, placement: Placement) -> np.ndarray:
        if self._below:
            return super().by_row(numbers, placement)
        return self._condensed.labels_at(placement.slots(self._condensed.layout), self._nodes, numbers)

    def nodes(self) -> list[int | None]:
        return self._nodes.tolist()

    def probabilities(self) -> np.ndarray:
        exit_distances = np.maximum(self._condensed.exit_distances, self._condensed.tree.resolution)
        return np.minimum(self._deaths[self.labels] / exit_distances, 1)

    def predict(self, queries: QueryNeighbours) -> tuple[np.ndarray, np.ndarray]:
        return approximate_predict(queries, self._condensed, self.labels, self._births, self._deaths)

    @cached_property
    def _deaths(self) -> np.ndarray:
        return np.append(np.maximum(self._condensed.deaths[self._nodes], self._condensed.tree.resolution), 0)

    @cached_property
    def _births(self) -> np.ndarray:
        """The height below which a record joins each cluster: its birth, or for a root its last point."""
        births = np.append(np.minimum(self._condensed.births[self._nodes], self._limit), 0)
        if (unbounded := np.isinf(births)).any():
            highest = np.zeros(len(births))
            np.maximum.at(highest, self.labels, self._condensed.exit_distances)
            births[unbounded] = np.nextafter(highest[unbounded], np.inf)
        return births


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
        is_cluster = self.core & (founders == np.arange(len(founders), dtype=np.int32))
        if boundaries and len(loose := np.flatnonzero(~self.core)):
            founders[loose] = lookup(founders, nearest_core(boundaries(loose), tree.core_distances, eps))
        if min_size:
            is_cluster &= tally(founders, tree.counts, len(founders)) >= min_size
        self._founders = np.flatnonzero(is_cluster)
        self.count = len(self._founders)
        numbers = np.full(len(founders), -1, np.int32)
        numbers[self._founders] = np.arange(self.count)
        self.labels = lookup(numbers, founders)

    def nodes(self) -> list[int | None]:
        condensed = self._condensed()
        alive, holders = outermost(condensed, condensed.deaths <= self._eps)
        held = np.flatnonzero(condensed.exit_distances[self._founders] <= self._eps)
        nodes = np.full(self.count, None)
        nodes[held] = alive[holders[condensed.exit_nodes[self._founders[held]]]]
        return nodes.tolist()

    def predict(self, queries: QueryNeighbours) -> tuple[np.ndarray, np.ndarray]:
        lists = NeighbourLists.of_rows(queries.points, queries.distances)
        labels = lookup(self.labels, nearest_core(lists, self._core_distances, self._eps))
        return labels, (labels >= 0).astype(float)


class NearestLabelPartition(Partition):
    """A partition whose noise takes the nearest label, up to a distance, and keeps its probability of 0."""

    def __init__(self, inner: Partition, tree: MergeTree, distance: float | None) -> None:
        self._inner, self._distance = inner, np.inf if distance is None else distance
        self.labels, self.count, self.core = tree.flood(inner.labels, self._distance), inner.count, inner.core

    def nodes(self) -> list[int | None]:
        return self._inner.nodes()

    def probabilities(self) -> np.ndarray:
        return self._inner.probabilities()

    def predict(self, queries: QueryNeighbours) -> tuple[np.ndarray, np.ndarray]:
        labels, probabilities = self._inner.predict(queries)
        loose = np.flatnonzero((labels < 0) & (queries.core_distances <= self._distance))
        labels[loose] = lookup(self.labels, queries.points[loose, 0])
        return labels, probabilities


class LinkagePartition(NodePartition):
    """A linkage's heights are not distances between records, so a record goes with its nearest point."""

    probabilities = Partition.probabilities

    def predict(self, queries: QueryNeighbours) -> tuple[np.ndarray, np.ndarray]:
        labels = lookup(self.labels, queries.points[:, 0])
        return labels, (labels >= 0).astype(float)
