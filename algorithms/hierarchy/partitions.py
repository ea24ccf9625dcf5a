"""The clusters of one cut: which holds each point of the tree, and which a record outside it would join."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property

import numpy as np

from isopleth.algorithms.hierarchy import _neighbours
from isopleth.algorithms.hierarchy.condensed import CondensedTree
from isopleth.algorithms.hierarchy.merge_tree import MergeTree
from isopleth.algorithms.hierarchy.neighbour_lists import Boundaries, NeighbourLists
from isopleth.algorithms.hierarchy.tallies import lookup, tally


class Partition(ABC):
    labels: np.ndarray  # for each point, from 0 to `count`, or -1
    count: int

    @abstractmethod
    def nodes(self) -> list[int | None]:
        """Each cluster's node in the condensed tree."""

    @abstractmethod
    def probabilities(self) -> np.ndarray: ...

    @abstractmethod
    def attach(self, lists: NeighbourLists, core_distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The labels and probabilities of records with these neighbours."""


class NodePartition(Partition):
    """Chosen nodes, each with its points whose `presence` is below the `ceiling`."""

    def __init__(
        self, condensed: CondensedTree, chosen: np.ndarray, below: tuple[np.ndarray, float] | None = None
    ) -> None:
        self._condensed = condensed
        self._nodes, holders = condensed.outermost(chosen)
        self.count = len(self._nodes)
        self.labels = condensed.spread(holders)
        self._ceiling = np.inf
        if below:
            presence, self._ceiling = below
            self.labels[presence >= self._ceiling] = -1

    def nodes(self) -> list[int | None]:
        return self._nodes.tolist()

    def probabilities(self) -> np.ndarray:
        return self._strengths(self.labels, self._condensed.falls)

    def attach(self, lists: NeighbourLists, core_distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        anchors, heights = _neighbours.least_reachable(lists, core_distances, self._condensed.tree.births)
        labels = lookup(self.labels, anchors)
        labels[heights >= self._reach[labels]] = -1
        return labels, self._strengths(labels, np.maximum(heights, self._condensed.falls[anchors]))

    def _strengths(self, labels: np.ndarray, heights: np.ndarray) -> np.ndarray:
        return np.minimum(self._bottoms[labels] / np.maximum(heights, self._condensed.tree.resolution), 1)

    @cached_property
    def _bottoms(self) -> np.ndarray:
        return np.append(np.maximum(self._condensed.bottoms[self._nodes], self._condensed.tree.resolution), 0)

    @cached_property
    def _reach(self) -> np.ndarray:
        """The height below which a record joins each cluster. A root has no top: its last point stands in."""
        reach = np.append(np.minimum(self._condensed.tops[self._nodes], self._ceiling), 0)
        if (unbounded := np.isinf(reach)).any():
            highest = np.zeros(len(reach))
            np.maximum.at(highest, self.labels, self._condensed.falls)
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
        self._births, self._eps, self._condensed = tree.births, eps, condensed
        self.core = tree.births <= eps
        founders = tree.components(eps)
        self._founders = np.flatnonzero(self.core & (founders == np.arange(len(founders), dtype=np.int32)))
        if boundaries and len(loose := np.flatnonzero(~self.core)):
            founders[loose] = lookup(founders, _neighbours.nearest_core(boundaries(loose), tree.births, eps))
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
        alive, holders = condensed.outermost(condensed.bottoms <= self._eps)
        held = np.flatnonzero(condensed.falls[self._founders] <= self._eps)
        nodes = np.full(self.count, None)
        nodes[held] = alive[holders[condensed.homes_of(self._founders[held])]]
        return nodes.tolist()

    def probabilities(self) -> np.ndarray:
        return (self.labels >= 0).astype(float)

    def attach(self, lists: NeighbourLists, core_distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        labels = lookup(self.labels, _neighbours.nearest_core(lists, self._births, self._eps))
        return labels, (labels >= 0).astype(float)


class LinkagePartition(NodePartition):
    """A linkage's heights are not distances between records, so a record goes with its nearest point."""

    def probabilities(self) -> np.ndarray:
        return (self.labels >= 0).astype(float)

    def attach(self, lists: NeighbourLists, core_distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        labels = lookup(self.labels, lists.points[lists.offsets[:-1]])
        return labels, (labels >= 0).astype(float)
