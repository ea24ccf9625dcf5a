"""DBSCAN (Ester, Kriegel, Sander and Xu, 1996): HDBSCAN's tree, cut at one radius."""

import math
from dataclasses import dataclass, replace

import pyarrow as pa

from isopleth.algorithms.auto.density_params import MAX_NEIGHBOURS, default_eps
from isopleth.algorithms.auto.distance import require_units
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods import hdbscan
from isopleth.algorithms.methods.checks import Preview, check_search
from isopleth.algorithms.methods.data import index_records
from isopleth.algorithms.methods.models.density_model import DensityModel
from isopleth.algorithms.methods.registry import Method


@dataclass(frozen=True)
class Params:
    eps: float | None = option(
        "The radius of a neighbourhood. Without it, the knee of the sorted core distances.", None, above=0
    )
    min_samples: int = option(hdbscan.MIN_SAMPLES_DOC, 5, minimum=1, maximum=MAX_NEIGHBOURS)
    max_distance: float | None = option("The largest radius for later cuts; eps by default.", None, above=0)


def fit(records: pa.Table, request: Request[Params], progress: Progress) -> DensityModel:
    params = _checked(records, request)
    data = index_records(records, request, progress.between(0, 0.1))
    no_progress = progress.stage("neighbours", 0.1, 0.1)
    eps = params.eps or default_eps(
        data.space, params.min_samples, params.max_distance or math.inf, no_progress
    )
    params = Params(eps, params.min_samples, params.max_distance or eps)
    uncut = hdbscan.Params(params.min_samples, min_cluster_size=2, max_distance=params.max_distance)
    model = hdbscan.hdbscan(data, uncut, progress.between(0.1, 1))
    return replace(model, params=params, cut=Cut("radius", eps=eps))


def _checked(records: pa.Table, request: Request[Params]) -> Params:
    params = request.params
    if params.eps is None:
        return params
    require_units(records, request, "params.eps")
    if params.max_distance is not None and params.max_distance < params.eps:
        raise InputError("max_distance must be at least eps.", field="params.max_distance")
    return replace(params, max_distance=params.max_distance or params.eps)


def check(records: pa.Table, request: Request[Params]) -> Preview:
    return check_search(records, replace(request, params=_checked(records, request)))


METHOD = Method(
    "dbscan", "Clusters of one density, at a radius, with noise.", Params, check, fit, hdbscan.restore
)
