"""One cut of a tree, carried from its points to the fitted records and to new ones."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.tallies import lookup, lowest
from isopleth.algorithms.hierarchy._condense import SlotLayout
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.hierarchy.hierarchy import Hierarchy, LevelSets, Linkage
from isopleth.algorithms.hierarchy.neighbour_lists import NeighbourLists
from isopleth.algorithms.hierarchy.node_table import finite
from isopleth.algorithms.hierarchy.partitions import NearestLabelPartition, Partition, RadiusPartition
from isopleth.algorithms.methods.fitted.labelling import EXEMPLARS, NOISE, UNCOMPARED, Labelling, by_size

TYPES = ["core", "boundary", "noise"]


@dataclass
class Outsiders:
    """Records that are not in the tree, each with a row of its nearest points."""

    points: np.ndarray
    distances: np.ndarray
    core_distances: np.ndarray
    comparable: np.ndarray


@dataclass
class Placement:
    """Where each fitted record is: at a point of the tree, or, at -1, among those left out, in order."""

    point_of_row: np.ndarray
    left_out: Outsiders | None
    _slots: np.ndarray | None = None

    def slots(self, layout: SlotLayout) -> np.ndarray:
        """Each row's place in the tree's layout."""
        if self._slots is None:
            self._slots = lookup(layout.slots, self.point_of_row)
        return self._slots

    @cached_property
    def left_out_rows(self) -> np.ndarray:
        return np.flatnonzero(self.point_of_row < 0)

    @cached_property
    def first_rows(self) -> np.ndarray:
        """The first row of each point, and then -1."""
        rows = np.empty(self.point_of_row.max() + 2, np.intp)
        rows[self.point_of_row[::-1]] = np.arange(len(self.point_of_row))[::-1]
        rows[-1] = -1
        return rows

    def by_row(self, values: np.ndarray, left_out: np.ndarray | float) -> np.ndarray:
        """From a value for each point."""
        result = values.take(self.point_of_row)
        if self.left_out:
            result[self.left_out_rows] = left_out
        return result


class TreeLabelling(Labelling):
    def __init__(self, hierarchy: Hierarchy, partition: Partition, placement: Placement, cut: Cut) -> None:
        self._core = partition.core if isinstance(partition, RadiusPartition) else None
        if cut.noise == "nearest":
            partition = NearestLabelPartition(
                partition, hierarchy.tree, np.inf if cut.noise_distance is None else cut.noise_distance
            )
        self.hierarchy, self.partition, self.placement = hierarchy, partition, placement
        sizes = partition.sizes(hierarchy.tree.counts)
        self._left_out_probabilities: np.ndarray | float = 0.0
        if placement.left_out:
            joined, self._left_out_probabilities = self._attach(placement.left_out)
            sizes = sizes + np.bincount(joined[joined >= 0], minlength=partition.count)
        self._order, self._places = by_size(sizes)
        labels = partition.by_row(self._places, placement)
        if placement.left_out:
            labels[placement.left_out_rows] = lookup(self._places, joined)
        super().__init__(labels, sizes.take(self._order))

    @cached_property
    def point_labels(self) -> np.ndarray:
        return lookup(self._places, self.partition.labels)

    @cached_property
    def point_probabilities(self) -> np.ndarray:
        return self.partition.probabilities()

    @cached_property
    def probabilities(self) -> np.ndarray:
        return self.placement.by_row(self.point_probabilities, self._left_out_probabilities)

    def attach(self, outsiders: Outsiders) -> tuple[np.ndarray, np.ndarray]:
        """Their labels and probabilities."""
        clusters, probabilities = self._attach(outsiders)
        return self._numbers.take(clusters), probabilities

    @cached_property
    def _numbers(self) -> np.ndarray:
        """The label of each of the partition's clusters. The last two keep the negative labels."""
        return np.append(self._places, np.array([UNCOMPARED, NOISE], np.int32))

    def _attach(self, outsiders: Outsiders) -> tuple[np.ndarray, np.ndarray]:
        lists = NeighbourLists.of_rows(outsiders.points, outsiders.distances)
        clusters, probabilities = self.partition.attach(lists, outsiders.core_distances)
        clusters[~outsiders.comparable] = UNCOMPARED
        return clusters, probabilities

    def columns(self) -> dict[str, pa.Array]:
        columns, core_distances = super().columns(), self.hierarchy.tree.core_distances
        if isinstance(self.hierarchy, LevelSets):
            columns["log_density"] = finite(
                self.placement.by_row(self.hierarchy.log_levels(core_distances), np.nan)
            )
        elif not isinstance(self.hierarchy, Linkage):
            columns["core_distance"] = finite(self.placement.by_row(core_distances, np.nan))
        if self._core is not None:
            core = self.placement.by_row(self._core, False)
            kinds = np.where(self.probabilities > 0, ~core, TYPES.index("noise"))
            columns["type"] = pa.array(TYPES).take(pa.array(kinds, mask=self.labels == UNCOMPARED))
        return columns

    def exemplars(self) -> np.ndarray:
        """The densest records of each cluster."""
        densest = lowest(self.point_labels, self.hierarchy.sparseness, len(self.sizes), EXEMPLARS)
        return self.placement.first_rows[densest]

    def details(self) -> dict[str, list]:
        nodes = self.partition.nodes()
        return {"node": [nodes[cluster] for cluster in self._order.tolist()]}
