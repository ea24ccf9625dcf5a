"""DBSCAN (Ester, Kriegel, Sander and Xu, 1996): HDBSCAN's forest, stopped at a radius."""

import math
from dataclasses import dataclass, replace

import pyarrow as pa

from isopleth.algorithms.auto.density_params import MAX_NEIGHBOURS, default_eps
from isopleth.algorithms.auto.distance import require_units
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.hierarchy.hierarchy import Hierarchy
from isopleth.algorithms.hierarchy.mutual_reachability import mutual_reachability_tree
from isopleth.algorithms.methods.checks import Preview, check_search
from isopleth.algorithms.methods.data import Data, index_records
from isopleth.algorithms.methods.models.density_model import MIN_SAMPLES, DensityModel, neighbour_search
from isopleth.algorithms.methods.models.model import Saved
from isopleth.algorithms.methods.registry import Method


@dataclass(frozen=True)
class Params:
    eps: float | None = option(
        "The radius of a neighbourhood. Without it, the knee of the sorted core distances.", None, above=0
    )
    min_samples: int = option(MIN_SAMPLES, 5, minimum=1, maximum=MAX_NEIGHBOURS)
    max_distance: float | None = option("The largest radius for later cuts; eps by default.", None, above=0)


def fit(records: pa.Table, request: Request[Params], progress: Progress) -> DensityModel:
    params = _checked(records, request)
    data, min_samples = index_records(records, request, progress.between(0, 0.1)), params.min_samples
    space, waiting = data.space, progress.stage("neighbours", 0.1, 0.1)
    eps = params.eps or default_eps(space, min_samples, params.max_distance or math.inf, waiting)
    max_distance = params.max_distance or eps
    neighbours = neighbour_search(space, max_distance, progress.between(0.1, 0.55))(min_samples)
    tree = mutual_reachability_tree(space, neighbours, max_distance, progress.between(0.55, 0.95))
    params, hierarchy = Params(eps, min_samples, max_distance), Hierarchy(tree, max_distance)
    cut = Cut("radius", eps=eps)
    return DensityModel.of(data, params, hierarchy, neighbours, min_samples, cut, progress.between(0.95, 1))


def _checked(records: pa.Table, request: Request[Params]) -> Params:
    params = request.params
    if params.eps is None:
        return params
    require_units(records, request, "params.eps")
    if params.max_distance is not None and params.max_distance < params.eps:
        raise InputError("max_distance must be at least eps.", field="params.max_distance")
    return replace(params, max_distance=params.max_distance or params.eps)


def check(records: pa.Table, request: Request[Params]) -> Preview:
    params = _checked(records, request)
    return check_search(records, replace(request, params=params), params.max_distance)


def restore(saved: Saved) -> DensityModel:
    params, data = saved.params, Data.restore(saved)
    hierarchy = Hierarchy(MergeTree.restore(saved.part("tree")), params.max_distance)
    return DensityModel.restore(saved, data, hierarchy, params.min_samples, is_automatic=False)


METHOD = Method("dbscan", "Clusters of one density, at a radius, with noise.", Params, check, fit, restore)
