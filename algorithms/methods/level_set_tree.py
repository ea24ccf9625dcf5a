"""The level-set tree of a k-nearest-neighbour density (Kent, Rinaldo and Verstynen, 2013)."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import pyarrow as pa

from isopleth.algorithms.auto.density_params import MAX_NEIGHBOURS, default_k, neighbour_search
from isopleth.algorithms.auto.priors import DEFAULT_K
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.hierarchy.hierarchy import LevelSets
from isopleth.algorithms.hierarchy.level_graph import level_set_tree
from isopleth.algorithms.methods.checks import Preview, check_search
from isopleth.algorithms.methods.data import Data, index_records
from isopleth.algorithms.methods.models.density_model import DensityModel
from isopleth.algorithms.methods.models.model import Saved
from isopleth.algorithms.methods.registry import Method


@dataclass(frozen=True)
class Params:
    k: int | None = option(
        "The neighbours, itself included, that give a record its density and edges. "
        f"By default {DEFAULT_K}: fewer for tiny tables and tiny groups, and more where numbers repeat.",
        None,
        minimum=2,
        maximum=MAX_NEIGHBOURS,
    )
    prune_threshold: int | Literal["auto"] = option(
        "The fewest records in a node, whose leaves are the clusters; auto takes the tree's best cut.",
        "auto",
        minimum=1,
    )


def fit(records: pa.Table, request: Request[Params], progress: Progress) -> DensityModel:
    params, data = request.params, index_records(records, request, progress.between(0, 0.1))
    find = neighbour_search(data.space, math.inf, progress.stage("neighbours", 0.1, 0.7))
    k = params.k or default_k(find, data.space, data.points)
    _require_records(k, int(data.space.counts.sum()))
    neighbours, is_exact = find(k + 1), request.neighbors == "exact"
    tree = level_set_tree(data.space, neighbours, k, is_exact, progress.stage("tree", 0.7, 0.95))
    cut = None if params.prune_threshold == "auto" else Cut("leaf", params.prune_threshold)
    params, hierarchy = replace(params, k=k), LevelSets(tree, k, data.dimension)
    return DensityModel.of(data, params, hierarchy, neighbours, k, cut, progress.between(0.95, 1))


def _require_records(k: int, records: int) -> None:
    if k > records:
        raise InputError(
            f"k is {k}, but only {records} sample{'s' * (records != 1)} can be compared. "
            "A density needs at least k records, and k at least 2.",
            field="params.k",
        )


def check(records: pa.Table, request: Request[Params]) -> Preview:
    preview = check_search(records, request)
    # A weighted row stands for many records. The fit counts those.
    if request.weight_field is None:
        _require_records(request.params.k or 2, len(records))
    return preview


def restore(saved: Saved) -> DensityModel:
    data, params = Data.restore(saved), saved.params
    hierarchy = LevelSets(MergeTree.restore(saved.part("tree")), params.k, data.dimension)
    return DensityModel.restore(saved, data, hierarchy, params.k)


METHOD = Method(
    "level_set_tree", "The modes of the density, and how they part as it rises.", Params, check, fit, restore
)
