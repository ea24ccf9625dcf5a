"""Agglomerative clustering: the two closest clusters merge until one is left."""

from dataclasses import dataclass, replace
from typing import Literal

import pyarrow as pa

from isopleth.algorithms.auto.coordinates import default_linkage
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.linkage import trees
from isopleth.algorithms.methods import shared_options
from isopleth.algorithms.methods.checks import Preview, check_fit, check_search, require_few
from isopleth.algorithms.methods.data import Coordinates, index_records
from isopleth.algorithms.methods.models.linkage_model import LinkageModel
from isopleth.algorithms.methods.models.model import Saved
from isopleth.algorithms.methods.registry import Method
from isopleth.algorithms.neighbors.planner import Plan

MAX_RECORDS = 20_000
WARD = Coordinates("ward linkage")


@dataclass(frozen=True)
class Params:
    linkage: Literal["single", "complete", "average", "ward"] | None = option(
        "How far apart two clusters are. Without it, ward for numbers, else average.", None
    )
    n_clusters: int | Literal["auto"] = shared_options.n_clusters_of_tree()


def fit(records: pa.Table, request: Request[Params], progress: Progress) -> LinkageModel:
    params = _checked(records, request)
    data = index_records(
        records, request, progress.between(0, 0.1), WARD if params.linkage == "ward" else None
    )
    space, merging = data.space, progress.stage("merges", 0.1, 0.9)
    if params.linkage == "single":
        merges, plan = trees.single(space, merging), space.plan()
    elif params.linkage == "ward":
        merges = trees.ward(space, merging)
        plan = Plan("box_tree", "Ward's linkage needs only the centroids.")
    else:
        merges = trees.nearest_neighbour_chain(space, params.linkage == "average", merging)
        plan = Plan("matrix", f"The {params.linkage} linkage is defined by every pair.")
    return LinkageModel.of(data, params, merges, plan, progress.between(0.9, 1))


def _checked(records: pa.Table, request: Request[Params]) -> Params:
    params = replace(request.params, linkage=request.params.linkage or default_linkage(records, request))
    if params.linkage in ("complete", "average"):
        require_few(records, request, MAX_RECORDS, f"{params.linkage} linkage")
    return params


def check(records: pa.Table, request: Request[Params]) -> Preview:
    request = replace(request, params=(params := _checked(records, request)))
    return check_fit(records, request, WARD) if params.linkage == "ward" else check_search(records, request)


def restore(saved: Saved) -> LinkageModel:
    return LinkageModel.restore(saved, complete_only=saved.params.linkage == "ward")


METHOD = Method("agglomerative", "A hierarchy built by merging.", Params, check, fit, restore)
