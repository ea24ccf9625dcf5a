"""A model that is a merge tree: any cut is a read of it."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.reservations import reserved
from isopleth.algorithms.core.state import State
from isopleth.algorithms.core.tallies import lookup
from isopleth.algorithms.hierarchy.cut import FITTED, Cut, resolve_cut
from isopleth.algorithms.hierarchy.hierarchy import Hierarchy, Linkage
from isopleth.algorithms.hierarchy.linkage_matrix import linkage_matrix
from isopleth.algorithms.hierarchy.neighbour_lists import Boundaries
from isopleth.algorithms.hierarchy.node_table import node_table
from isopleth.algorithms.hierarchy.partitions import NearestLabelPartition
from isopleth.algorithms.hierarchy.placement import Placement, QueryNeighbours, query_neighbours
from isopleth.algorithms.methods.models.distance_model import DistanceModel
from isopleth.algorithms.methods.models.known_templates import KnownTemplates
from isopleth.algorithms.methods.models.labelling import PASS_BYTES
from isopleth.algorithms.methods.models.tree_labelling import TreeLabelling
from isopleth.algorithms.neighbors.canonical import DistinctRows

AUTO = Cut("auto")


@dataclass(frozen=True, eq=False, kw_only=True)
class TreeModel(DistanceModel):
    hierarchy: Hierarchy
    placement: Placement
    neighbour_count: int  # how many neighbours place a record that is not in the tree
    boundaries: Boundaries | None = None  # where a radius cut has boundary points

    @property
    @abstractmethod
    def min_size(self) -> int:
        """The `min_cluster_size` of a cut that names none."""

    @abstractmethod
    def best_cut(self) -> Cut: ...

    @property
    def cuts(self) -> tuple[str, ...]:
        return self.hierarchy.cuts

    def parts(self) -> dict[str, State]:
        return super().parts() | {"tree": self.hierarchy.tree.state(), "placement": self.placement.state()}

    @property
    def is_automatic(self) -> bool:
        """Whether the fit left its cut to `auto`."""
        return "auto" in vars(self.params).values()

    @cached_property
    def automatic_cut(self) -> Cut:
        return self.cut if self.is_automatic else self.best_cut()

    def resolve(self, cut: Cut) -> Cut:
        """A caller's cut inherits no option that `auto` chose, so it equals a new fit with that cut."""
        if cut == FITTED:
            return self.cut
        asked = resolve_cut(cut, AUTO if self.is_automatic else self.cut, self.cuts)
        if cut.eps is not None and self.data.distance.is_rescaled:
            self._refuse_other_unit(cut.eps)
        if asked.cut == "auto" and asked.noise:
            return replace(self.automatic_cut, noise=asked.noise, noise_distance=asked.noise_distance)
        if asked.cut == "auto":
            return self.automatic_cut
        if asked.min_cluster_size is None and asked.cut != "radius":
            return replace(asked, min_cluster_size=self.min_size)
        return asked

    def _refuse_other_unit(self, eps: float) -> None:
        """A radius far above the whole tree was meant in a field's own unit, such as metres."""
        tree = self.hierarchy.tree
        if len(tree.roots) == 1 and 0 < 2 * (top := tree.heights[-1:].sum()) < eps:
            raise InputError(
                "eps is not in the fields' own units, since the fit chose their scales. All records join at "
                f"{top:.4g}. Divide eps by a scale in the model's distance, or fit with scales of your own.",
                field="eps",
                code="unclear_unit",
            )

    def label(self, resolved: Cut) -> TreeLabelling:
        min_cluster_size = resolved.min_cluster_size or self.min_size
        with reserved(PASS_BYTES * len(self.placement.point_of_row)):
            partition = self.hierarchy.partition(resolved, min_cluster_size, self.boundaries)
            if resolved.noise == "nearest":
                partition = NearestLabelPartition(partition, self.hierarchy.tree, resolved.noise_distance)
            return TreeLabelling(self.hierarchy, partition, self.placement, self.data.weights)

    def tree(self, min_cluster_size: int | None = None) -> pa.Table:
        return node_table(self.hierarchy, min_cluster_size or self.min_size)

    def linkage_matrix(self) -> np.ndarray:
        return linkage_matrix(self.hierarchy.tree, self.placement.point_of_row)

    def assign_points(self, queries: Points, resolved: Cut) -> tuple[np.ndarray, np.ndarray]:
        labelling = cast(TreeLabelling, self.recent_label(resolved))
        found = self._neighbours_of(queries, self.neighbour_count)
        labels, probabilities = labelling.predict(found)
        if resolved.eps is not None and self.boundaries:
            # In a crowd of points that are not core, the nearest core point may be farther down the list.
            unsure = np.flatnonzero((probabilities == 0) & (found.distances[:, -1] <= resolved.eps))
            unsure, width = unsure[queries.comparable()[unsure]], self.neighbour_count
            while len(unsure) and width < self.data.space.size:
                width *= 4
                wider = self._neighbours_of(queries.take(unsure), width)
                labels[unsure], probabilities[unsure] = labelling.predict(wider)
                unsure = unsure[(probabilities[unsure] == 0) & (wider.distances[:, -1] <= resolved.eps)]
        # A radius says how alike is alike enough, and `noise=nearest` alone asks for a label in any case.
        if resolved.eps is None and (resolved.noise != "nearest" or resolved.noise_distance is not None):
            for templates in self._templates:
                is_new = templates.are_new(queries, self.placement.first_rows[found.points[:, 0]]) & (
                    labels >= 0
                )
                labels[is_new], probabilities[is_new] = -1, 0
        # A copy of a fitted record gets that record's label.
        if self.placement.left_out or not found.distances[:, 0].all():
            rows = lookup(self.data.space.row_of_point, self.data.space.find(queries))
            if self.placement.left_out:
                rows = np.maximum(rows, self._left_out.find(queries))
            copies, rows = rows >= 0, rows[rows >= 0]
            labels[copies], probabilities[copies] = labelling.labels[rows], labelling.probabilities[rows]
        return labels, probabilities

    def labels_in_bulk(self, queries: Points, resolved: Cut) -> np.ndarray:
        """A copy of a fitted record needs no search."""
        rows = lookup(self.data.space.row_of_point, self.data.space.find(queries))
        labels = self.recent_label(resolved).labels[rows]
        if len(new := np.flatnonzero(rows < 0)):
            labels[new] = self.assign_points(queries.take(new), resolved)[0]
        return labels

    @cached_property
    def _templates(self) -> list[KnownTemplates]:
        """For each `template` term, if the method has noise."""
        data, distance = self.data, self.data.distance
        if data.reduction or isinstance(self.hierarchy, Linkage):
            return []
        metrics = np.repeat([term.metric.name for term in distance.parsed], distance.part_counts)
        parts = np.flatnonzero(metrics == "template").tolist()
        return [KnownTemplates(data.points, part, data.weights, self.neighbour_count) for part in parts]

    @cached_property
    def _left_out(self) -> DistinctRows:
        return DistinctRows(self.data.points, self.placement.point_of_row < 0)

    @cached_property
    def _tree_points(self) -> np.ndarray:
        """The tree's number for each point of the space, and then -1.

        They can differ: the tree is stored, but the space is built again, perhaps by a later release.
        """
        return np.append(self.placement.point_of_row.take(self.data.space.row_of_point), np.int32(-1))

    def _neighbours_of(self, queries: Points, count: int) -> QueryNeighbours:
        count = min(count, self.hierarchy.tree.records + 1)
        data, max_distance = self.data, self.hierarchy.max_distance
        found = query_neighbours(data.space, queries, count, max_distance, data.threads)
        return found._replace(points=self._tree_points.take(found.points))
