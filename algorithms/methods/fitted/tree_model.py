"""A model that is a merge tree: any cut is a read of it."""

import math
from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.options import parse
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import Json, State
from isopleth.algorithms.hierarchy.cut import TAKES, Cut, resolve
from isopleth.algorithms.hierarchy.hierarchy import Hierarchy
from isopleth.algorithms.hierarchy.neighbour_lists import Boundaries
from isopleth.algorithms.hierarchy.node_table import node_table
from isopleth.algorithms.methods.fitted.distance_model import DistanceModel, require_points
from isopleth.algorithms.methods.fitted.tree_labelling import Outsiders, Placement, TreeLabelling
from isopleth.algorithms.neighbors.canonical import DistinctRows
from isopleth.algorithms.neighbors.space import MIN_KNOWN_SHARE, Space


class TreeModel(DistanceModel):
    """A fit calls `start`, `build_space` and `plant`, and returns `finish`."""

    cuts: ClassVar[tuple[str, ...]] = tuple(kind for kind in TAKES if kind != "threshold")

    @property
    @abstractmethod
    def neighbour_count(self) -> int:
        """How many neighbours place a record that is not in the tree."""

    @property
    @abstractmethod
    def min_size(self) -> int:
        """The `min_cluster_size` of a cut that names none."""

    @property
    def is_automatic(self) -> bool:
        """Whether the fit's cut was chosen by `auto`."""
        return False

    @property
    def max_distance(self) -> float:
        return self.report["params"].get("max_distance") or math.inf

    @abstractmethod
    def read(self, tree: MergeTree) -> Hierarchy:
        """What the tree's heights mean."""

    @abstractmethod
    def best_cut(self) -> Cut: ...

    @property
    def boundaries(self) -> Boundaries | None:
        """Where a radius cut has boundary points, each point's neighbours."""
        return None

    def build_space(self, progress: Progress) -> Space:
        return require_points(super().build_space(progress))

    def plant(self, tree: MergeTree, progress: Progress) -> None:
        """Take a tree over the points of `self.space`, and find neighbours for the records left out."""
        self.hierarchy = self.read(tree)
        self.placement = Placement(self.space.point_of_row, None)
        if tree.records < len(self.points):
            # Records that lack most values are often alike, so each is searched for once.
            copies = self._left_out_copies
            distinct = copies.rows[copies.starts[:-1]]
            found = self._search(self.points.take(distinct), self.neighbour_count, progress)
            places = copies.number(np.arange(len(distinct), dtype=np.int32))[1][self.placement.left_out_rows]
            self.placement.left_out = Outsiders(*(column[places] for column in vars(found).values()))
        self.lap("tree")

    def parts(self) -> dict[str, State]:
        left_out = self.placement.left_out and dict(vars(self.placement.left_out))
        placement = {"point_of_row": self.placement.point_of_row, "left_out": left_out}
        return super().parts() | {"tree": self.hierarchy.tree.state(), "placement": placement}

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return self.read(MergeTree.restore(self.saved.part("tree")))

    @cached_property
    def placement(self) -> Placement:
        part = self.saved.part("placement")
        return Placement(part["point_of_row"], part["left_out"] and Outsiders(**part["left_out"]))

    @cached_property
    def automatic_cut(self) -> Cut:
        return self.stored_cut if self.is_automatic else self.best_cut()

    def resolved(self, cut: Json) -> Cut:
        """What `auto` chose applies as a whole or not at all, so that a re-cut equals a refit."""
        if not cut:
            return self.stored_cut
        asked = resolve(cut, {"cut": "auto"} if self.is_automatic else self.report["cut"], self.cuts)
        if asked.cut == "auto" and asked.noise:
            return replace(self.automatic_cut, noise=asked.noise, noise_distance=asked.noise_distance)
        if asked.cut == "auto":
            return self.automatic_cut
        if asked.min_cluster_size is None and asked.cut != "radius":
            return replace(asked, min_cluster_size=self.min_size)
        return asked

    def label(self, cut: Cut) -> TreeLabelling:
        if cut.cut == "radius":
            partition = self.hierarchy.at_radius(cut, cut.min_cluster_size or self.min_size, self.boundaries)
        else:
            partition = self.hierarchy.partition(cut, cut.min_cluster_size or self.min_size)
        return TreeLabelling(self.hierarchy, partition, self.placement, cut)

    def tree(self, min_cluster_size: int | None = None) -> pa.Table:
        size = parse(Cut, {"min_cluster_size": min_cluster_size}).min_cluster_size
        return node_table(self.hierarchy, size or self.min_size)

    def assign(self, queries: Points, cut: Cut) -> tuple[np.ndarray, np.ndarray]:
        labelling = self.labelled(cut)
        assert isinstance(labelling, TreeLabelling)
        outsiders = self._search(queries, self.neighbour_count, self.threads)
        labels, probabilities = labelling.attach(outsiders)
        if cut.eps is not None and self.boundaries:
            # In a crowd of points that are not core, the nearest core point may be farther down the list.
            unsure = np.flatnonzero((probabilities == 0) & (outsiders.distances[:, -1] <= cut.eps))
            unsure, width = unsure[queries.known_share()[unsure] > MIN_KNOWN_SHARE], self.neighbour_count
            while len(unsure) and width < self.space.size:
                width *= 4
                wider = self._search(queries.take(unsure), width, self.threads)
                labels[unsure], probabilities[unsure] = labelling.attach(wider)
                unsure = unsure[(probabilities[unsure] == 0) & (wider.distances[:, -1] <= cut.eps)]
        if np.count_nonzero(outsiders.distances[:, 0]) < len(labels):
            twins = self._tree_points.take(self.space.find(queries))
            copies = np.flatnonzero(twins >= 0)
            labels[copies] = labelling.point_labels[twins[copies]]
            probabilities[copies] = labelling.point_probabilities[twins[copies]]
        if self.placement.left_out:
            rows = self._left_out_copies.find(queries)
            copies = np.flatnonzero(rows >= 0)
            labels[copies] = labelling.labels[rows[copies]]
            probabilities[copies] = labelling.probabilities[rows[copies]]
        return labels, probabilities

    @cached_property
    def _left_out_copies(self) -> DistinctRows:
        return DistinctRows(self.points, self.placement.point_of_row < 0)

    @cached_property
    def _tree_points(self) -> np.ndarray:
        """The tree's number for each point of the space, whose order is the index's own; then -1."""
        return np.append(self.placement.point_of_row.take(self.space.row_of_point), np.int32(-1))

    def _search(self, queries: Points, count: int, progress: Progress) -> Outsiders:
        count = min(count, self.hierarchy.tree.records + 1)
        found = self.space.nearest(count, progress, self.max_distance, queries)
        points = self._tree_points.take(found.indices)
        comparable = queries.known_share() > 0 if self.max_distance < math.inf else points[:, 0] >= 0
        return Outsiders(points, found.distances, found.core_distances, comparable)
