"""The level-set tree of a k-nearest-neighbour density (Kent, Rinaldo and Verstynen, 2013)."""

from dataclasses import dataclass
from typing import Literal

import pyarrow as pa

from isopleth.algorithms.auto.resolution import TOO_FEW_FOR_A_GRID, has_places
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.options import option, parse
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.hierarchy.hierarchy import LevelSets
from isopleth.algorithms.hierarchy.level_graph import level_set_tree
from isopleth.algorithms.methods.checks import check_search
from isopleth.algorithms.methods.fitted.density_model import MAX_NEIGHBOURS, DensityModel
from isopleth.algorithms.methods.model import Method, Request

USUAL_K = 10


@dataclass(frozen=True)
class Params:
    k: int | None = option(
        "The neighbours, itself included, that give a record its density and edges. "
        f"By default {USUAL_K}: fewer for tiny tables and tiny groups, and more where numbers repeat.",
        None,
        minimum=2,
        maximum=MAX_NEIGHBOURS,
    )
    prune_threshold: int | Literal["auto"] = option(
        "The fewest records in a node, whose leaves are the clusters; auto takes the tree's best cut.",
        "auto",
        minimum=1,
    )


class LevelSetModel(DensityModel):
    cuts = tuple(kind for kind in DensityModel.cuts if kind != "radius")

    @property
    def neighbour_count(self) -> int:
        return self.report["params"]["k"]

    @property
    def min_size(self) -> int:
        return self.report["cut"]["min_cluster_size"]

    @property
    def is_automatic(self) -> bool:
        return self.report["params"]["prune_threshold"] == "auto"

    def read(self, tree: MergeTree) -> LevelSets:
        return LevelSets(tree, self.neighbour_count, self.distance.dimension)


def _usable_k(k: int | None, records: int) -> int:
    usable = k or max(min(USUAL_K, records), 2)
    if usable > records:
        raise InputError(
            f"k is {usable}, but only {records} sample{'s' * (records != 1)} can be compared. "
            "A density needs at least k records, and k at least 2.",
            field="params.k",
        )
    return usable


def _k_past_copies(model: LevelSetModel) -> int | None:
    """k copies of a record have no other neighbour, so where numbers repeat, k grows with the repeats."""
    records, distinct = len(model.points), model.space.size
    if records < 2 * distinct or distinct <= TOO_FEW_FOR_A_GRID or not has_places(model.points):
        return None
    return max(min(USUAL_K * records // distinct, records // 8, MAX_NEIGHBOURS), USUAL_K)


def check(records: pa.Table, request: Request) -> Json:
    params = parse(Params, request.params, "params.")
    known = check_search(records, request, params)
    _usable_k(params.k, len(records))
    return known


def fit(records: pa.Table, request: Request, progress: Progress) -> LevelSetModel:
    params = parse(Params, request.params, "params.")
    model = LevelSetModel.start(records, request, params, progress.between(0, 0.05))
    model.build_space(progress.between(0.05, 0.1))
    wanted = params.k or _k_past_copies(model)
    found = model.find_neighbours((wanted or USUAL_K) + 1, progress.between(0.1, 0.7))
    wanted = wanted or model.island_size(USUAL_K)
    k = model.report["params"]["k"] = _usable_k(wanted, int(model.space.counts.sum()))
    if found.k > k + 1:
        found = model.find_neighbours(k + 1, progress.between(0.7, 0.7))
    tree = level_set_tree(model.space, found, k, request.neighbors == "exact", progress.between(0.7, 0.95))
    model.plant(tree, progress.between(0.95, 1))
    size = params.prune_threshold
    return model.finish(model.space.plan(), model.best_cut() if size == "auto" else Cut("leaf", size))


METHOD = Method(
    "level_set_tree",
    "The modes of the density, and how they part as it rises.",
    Params,
    LevelSetModel,
    check,
    fit,
)
