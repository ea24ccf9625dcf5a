"""What agglomerative and divisive clustering share: the row limit, and the way from edges to a model."""

from typing import Any, Self

import numpy as np
import pyarrow as pa

from isopleth.algorithms.distances.groups import group_keys
from isopleth.algorithms.distances.resolve import column_named
from isopleth.algorithms.errors import InputError
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.hierarchy.merge_tree import MergeTree
from isopleth.algorithms.indexes.results import Edges
from isopleth.algorithms.methods.model import Json, Request
from isopleth.algorithms.methods.tree_model import LinkageModel
from isopleth.algorithms.options import option
from isopleth.algorithms.progress import Progress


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


class CountedModel(LinkageModel):
    @property
    def is_automatic(self) -> bool:
        return self.report["params"]["n_clusters"] == "auto"

    def grown(self, edges: Edges, plan: Json, progress: Progress) -> Self:
        self.lap("merges")
        self.plant(MergeTree.from_edges(edges, self.space.counts, np.zeros(self.space.size)), progress)
        if self.is_automatic:
            return self.finish(plan, self.best_cut())
        try:
            return self.finish(plan, Cut("count", 1, k=self.report["params"]["n_clusters"]))
        except InputError as error:
            raise InputError(error.detail, field="params.n_clusters", code=error.code) from None
