"""The model of agglomerative and divisive clustering: a tree whose points are all there from height 0."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from isopleth.algorithms.auto.linkage_cut import best_linkage_cut
from isopleth.algorithms.auto.trial import Trial
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.merge_tree import Edges, MergeTree
from isopleth.algorithms.core.progress import SERIAL, Progress
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.hierarchy.hierarchy import Linkage
from isopleth.algorithms.hierarchy.placement import Placement, place_rows
from isopleth.algorithms.methods.data import Data
from isopleth.algorithms.methods.models.model import Diagnostics, Saved
from isopleth.algorithms.methods.models.tree_model import TreeModel
from isopleth.algorithms.neighbors.planner import Plan


@dataclass(frozen=True, eq=False, kw_only=True)
class LinkageModel(TreeModel):
    neighbour_count: int = 1

    @classmethod
    def of(cls, data: Data, params: Any, merges: Edges, plan: Plan, progress: Progress) -> Self:
        """From a spanning tree over the points of `data.space`."""
        space, progress = data.space, progress.stage("tree", 0, 1)
        tree = MergeTree.from_edges(merges, space.counts, np.zeros(space.size))
        placement, count = place_rows(space, data.points, 1, math.inf, progress), params.n_clusters
        progress.stage("cut", 1, 1)
        cut = _best_cut(tree, data, space.row_of_point) if count == "auto" else Cut("count", 1, k=count)
        model = cls(
            data=data,
            params=params,
            cut=cut,
            hierarchy=Linkage(tree),
            placement=placement,
            diagnostics=Diagnostics(plan),
        )
        try:
            model.labelling()
        except InputError as error:
            raise InputError(error.detail, field="params.n_clusters", code=error.code) from None
        return model

    @classmethod
    def restore(cls, saved: Saved, *, complete_only: bool = False) -> Self:
        return cls(
            data=Data.restore(saved, complete_only=complete_only),
            params=saved.params,
            cut=saved.cut,
            hierarchy=Linkage(MergeTree.restore(saved.part("tree"))),
            placement=Placement.restore(saved.part("placement")),
        )

    @property
    def min_size(self) -> int:
        return 1

    def resolve(self, cut: Cut) -> Cut:
        asked = super().resolve(cut)
        if asked.cut in ("eom", "leaf") and cut.min_cluster_size is None:
            # At size 1 these would choose single records.
            return replace(asked, min_cluster_size=max(math.isqrt(self.hierarchy.tree.records), 2))
        return asked

    def best_cut(self) -> Cut:
        return _best_cut(self.hierarchy.tree, self.data, self.placement.first_rows)


def _best_cut(tree: MergeTree, data: Data, rows: np.ndarray) -> Cut:
    return best_linkage_cut(Trial(data.points, rows, tree.counts, SERIAL), tree)
