"""Agglomerative clustering: the two closest clusters merge until one is left."""

from dataclasses import dataclass, replace
from typing import Literal

import pyarrow as pa

from isopleth.algorithms.auto import cluster_count
from isopleth.algorithms.core.options import option, parse
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.euclidean import STRAIGHT, looks_euclidean
from isopleth.algorithms.linkage import trees
from isopleth.algorithms.methods.checks import check_search
from isopleth.algorithms.methods.fitted.linkage_model import LinkageModel, n_clusters_option, require_few
from isopleth.algorithms.methods.model import Method, Request
from isopleth.algorithms.methods.on_coordinates import check_coordinates, complete_space, start_on_coordinates
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.reduction.reduced import check_distance

MAX_RECORDS = 20_000


@dataclass(frozen=True)
class Params:
    linkage: Literal["single", "complete", "average", "ward"] | None = option(
        "How far apart two clusters are. Without it, ward for numbers, else average.", None
    )
    n_clusters: int | Literal["auto"] = n_clusters_option()


class AgglomerativeModel(LinkageModel):
    def build_space(self, progress: Progress) -> Space:
        if self.report["params"]["linkage"] != "ward":
            return super().build_space(progress)
        self.space = complete_space(self.points, progress)
        return self.space


def _params(records: pa.Table, request: Request) -> Params:
    params = parse(Params, request.params, "params.")
    if params.linkage is None:
        params = replace(params, linkage="ward" if _suits_ward(records, request) else "average")
    if params.linkage in ("complete", "average"):
        require_few(records, request, MAX_RECORDS, f"{params.linkage} linkage")
    return params


def _suits_ward(records: pa.Table, request: Request) -> bool:
    if request.reduce is not None or request.group_by is not None:
        return request.reduce is not None
    terms = check_distance(records, request)["distance"]
    if request.distance is None and all(term["metric"] == "euclidean" for term in terms):
        return True
    return looks_euclidean(records, request, terms, STRAIGHT)


def check(records: pa.Table, request: Request) -> Json:
    params = _params(records, request)
    cluster_count.require_enough(params.n_clusters, len(records), "records")
    if params.linkage == "ward":
        return check_coordinates(records, request, params, "ward linkage")
    return check_search(records, request, params)


def fit(records: pa.Table, request: Request, progress: Progress) -> LinkageModel:
    params, first, merging = _params(records, request), progress.between(0, 0.05), progress.between(0.1, 0.9)
    if params.linkage == "ward":
        model = start_on_coordinates(AgglomerativeModel, records, request, params, first, "ward linkage")
    else:
        model = AgglomerativeModel.start(records, request, params, first)
    space = model.build_space(progress.between(0.05, 0.1))
    if params.linkage == "single":
        edges, plan = trees.single(space, merging), space.plan()
    elif params.linkage == "ward":
        edges = trees.ward(space, merging)
        plan = {"index": "box_tree", "reason": "Ward's linkage needs only the centroids."}
    else:
        edges = trees.nearest_neighbour_chain(space, params.linkage == "average", merging)
        plan = {"index": "matrix", "reason": f"The {params.linkage} linkage is defined by every pair."}
    return model.grown(edges, plan, progress.between(0.9, 1))


METHOD = Method("agglomerative", "A hierarchy built by merging.", Params, AgglomerativeModel, check, fit)
