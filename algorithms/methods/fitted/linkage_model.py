"""What agglomerative and divisive clustering share: the row limit, and the model."""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pyarrow as pa

from isopleth.algorithms.auto.linkage_cut import widest_gap
from isopleth.algorithms.core.edges import Edges
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.groups import group_keys
from isopleth.algorithms.distances.resolve import column_named
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.hierarchy.hierarchy import Linkage
from isopleth.algorithms.methods.fitted.tree_model import TreeModel
from isopleth.algorithms.methods.model import Request


def require_few(records: pa.Table, request: Request, limit: int, name: str) -> None:
    count = len(records)
    if request.group_by is not None:
        count = len(group_keys(records, column_named(request.group_by, records.column_names, "group_by")))
    if count > limit:
        raise InputError(
            f"{name} compares every record with every other, and takes at most {limit:,} records, not "
            f"{count:,}. Use agglomerative with ward or single linkage, kmedoids or hdbscan; or fit a "
            "sample and send the rest to predict.",
            field="algorithm",
            code="too_many_rows",
        )


def n_clusters_option() -> Any:
    return option("The number of clusters; auto takes the tree's best cut.", "auto", minimum=1)


class LinkageModel(TreeModel):
    """A tree whose points are all born at height 0."""

    cuts = tuple(kind for kind in TreeModel.cuts if kind not in ("level", "mass"))
    neighbour_count = 1
    min_size = 1

    @property
    def is_automatic(self) -> bool:
        return self.report["params"]["n_clusters"] == "auto"

    def read(self, tree: MergeTree) -> Linkage:
        return Linkage(tree)

    def resolved(self, cut: Json) -> Cut:
        asked = super().resolved(cut)
        if asked.cut in ("eom", "leaf") and cut.get("min_cluster_size") is None:
            # At size 1 these would choose single records.
            return replace(asked, min_cluster_size=max(math.isqrt(self.hierarchy.tree.records), 2))
        return asked

    def best_cut(self) -> Cut:
        return widest_gap(self.hierarchy.tree, self.points, self.placement.first_rows)

    def grown(self, edges: Edges, plan: Json, progress: Progress) -> Self:
        self.lap("merges")
        self.plant(MergeTree.from_edges(edges, self.space.counts, np.zeros(self.space.size)), progress)
        if self.is_automatic:
            return self.finish(plan, self.best_cut())
        try:
            return self.finish(plan, Cut("count", 1, k=self.report["params"]["n_clusters"]))
        except InputError as error:
            raise InputError(error.detail, field="params.n_clusters", code=error.code) from None
