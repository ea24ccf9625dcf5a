"""The model of hdbscan, dbscan and level_set_tree: a tree whose points appear at their core distance."""

from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Self, cast

import numpy as np
import pyarrow as pa

from isopleth.algorithms.auto.density_cut import best_density_cut
from isopleth.algorithms.auto.landscape import Landscape
from isopleth.algorithms.auto.weighted_cut import best_weighted_cut
from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import State
from isopleth.algorithms.distances.explain import neighbour_shares
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.hierarchy.hierarchy import Hierarchy
from isopleth.algorithms.hierarchy.neighbour_lists import NeighbourLists, pruned
from isopleth.algorithms.hierarchy.node_table import finite
from isopleth.algorithms.hierarchy.placement import Placement, place_rows
from isopleth.algorithms.hierarchy.soft_membership import SoftMembership
from isopleth.algorithms.methods.data import Data
from isopleth.algorithms.methods.models.distance_model import Shares
from isopleth.algorithms.methods.models.model import Diagnostics, Saved
from isopleth.algorithms.methods.models.tree_labelling import TreeLabelling
from isopleth.algorithms.methods.models.tree_model import TreeModel
from isopleth.algorithms.neighbors.dimension import local_dimension
from isopleth.algorithms.neighbors.results import Neighbours
from isopleth.algorithms.outliers.scorer import Scorer
from isopleth.algorithms.quality.fuzzy import distances_to_exemplars, fuzzy_shares
from isopleth.algorithms.reduction.diffusion import Diffusion


@dataclass(frozen=True, eq=False, kw_only=True)
class DensityModel(TreeModel):
    local_dimension: float
    chosen_cut: Cut | None = None  # the automatic cut, if the tree has changed since it was chosen

    @classmethod
    def of(
        cls,
        data: Data,
        params: Any,
        hierarchy: Hierarchy,
        neighbours: Neighbours,
        neighbour_count: int,
        cut: Cut | None,
        progress: Progress,
    ) -> Self:
        """From a tree over the points of `data.space`. Without a cut, `auto` chooses one."""
        space, dimension = data.space, local_dimension(neighbours.sampled_distances)
        placement = place_rows(space, data.points, neighbour_count, hierarchy.max_distance, progress)
        diagnostics = Diagnostics(
            space.plan(hierarchy.max_distance), term_shares=_term_shares(data, neighbours)
        )
        progress.stage("cut", 1, 1)
        cut = cut or _best_cut(data, hierarchy, neighbour_count, dimension, space.row_of_point)
        return cls(
            data=data,
            params=params,
            cut=cut,
            hierarchy=hierarchy,
            placement=placement,
            neighbour_count=neighbour_count,
            local_dimension=dimension,
            boundaries=partial(NeighbourLists.of_search, neighbours) if "radius" in hierarchy.cuts else None,
            diagnostics=diagnostics,
        )

    @classmethod
    def restore(cls, saved: Saved, data: Data, hierarchy: Hierarchy, neighbour_count: int) -> Self:
        density = saved.part("density")
        lists = cache(lambda: NeighbourLists(**saved.part("boundaries")))
        return cls(
            data=data,
            params=saved.params,
            cut=saved.cut,
            hierarchy=hierarchy,
            placement=Placement.restore(saved.part("placement")),
            neighbour_count=neighbour_count,
            local_dimension=density["local_dimension"],
            chosen_cut=Cut(**density["chosen_cut"]) if "chosen_cut" in density else None,
            boundaries=(lambda points: lists().take(points)) if "radius" in hierarchy.cuts else None,
        )

    def parts(self) -> dict[str, State]:
        parts: dict[str, State] = super().parts() | {"density": {"local_dimension": self.local_dimension}}
        if self.chosen_cut:
            parts["density"]["chosen_cut"] = self.chosen_cut.settings()
        if self.boundaries:
            parts["boundaries"] = dict(vars(pruned(self.boundaries, self.hierarchy.tree.core_distances)))
        return parts

    @property
    def min_size(self) -> int:
        return self.cut.min_cluster_size or max(self.neighbour_count, 2)

    def best_cut(self) -> Cut:
        if self.chosen_cut:
            return self.chosen_cut
        rows = self.placement.first_rows
        return _best_cut(self.data, self.hierarchy, self.neighbour_count, self.local_dimension, rows)

    @cached_property
    def scorer(self) -> Scorer:
        data, label, cut = self.data, self.recent_label, self.cut
        points, labels = data.unreduced_points, lambda: label(cut).labels
        return Scorer(data.distance, data.records, points, progress=data.threads, labels=labels)

    def rank_outliers(self) -> pa.Table:
        """With GLOSH, and the density rank: the share of the records that are no denser."""
        table, hierarchy = super().rank_outliers(), self.hierarchy
        glosh = hierarchy.condense_tree(self.min_size).glosh()
        for name, values in (
            ("glosh", glosh),
            ("density_rank", hierarchy.masses(hierarchy.tree.core_distances)),
        ):
            column = finite(self.placement.by_row(values, np.nan))
            table = table.append_column(name, column.take(table["row"]))
        return table

    def soft_membership(self, cut: Cut) -> Shares:
        """HDBSCAN's membership vectors."""
        labelling = cast(TreeLabelling, self.labelling(cut))
        condensed = self.hierarchy.condense_tree(self.resolve(cut).min_cluster_size or self.min_size)
        soft = SoftMembership(condensed, labelling.point_labels, len(labelling.sizes))
        nearest = distances_to_exemplars(self.data.points, [self.placement.first_rows[p] for p in soft.peaks])
        return lambda rows: soft.shares(self.placement.point_of_row[rows], fuzzy_shares(nearest(rows), 1))


def _best_cut(data: Data, hierarchy: Hierarchy, neighbours: int, dimension: float, rows: np.ndarray) -> Cut:
    is_layout = isinstance(data.reduction, Diffusion)
    landscape = Landscape(hierarchy, neighbours, dimension, data.points, rows, is_layout)
    return best_weighted_cut(landscape, data.threads) or best_density_cut(landscape)


def _term_shares(data: Data, neighbours: Neighbours) -> list[float]:
    if len(data.distance.parsed) == 1:
        return [1.0]
    points = data.unreduced_points.take(data.space.row_of_point)
    return neighbour_shares(data.distance, points, neighbours.indices)
