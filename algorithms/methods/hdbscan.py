"""HDBSCAN (Campello, Moulavi and Sander, 2013): DBSCAN at every radius at once."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import pyarrow as pa

from isopleth.algorithms.auto.density_cut import HELD_SHARE
from isopleth.algorithms.core.options import option, parse
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.checks import check_search
from isopleth.algorithms.methods.fitted.density_model import MAX_NEIGHBOURS, MIN_SAMPLES, ReachabilityModel
from isopleth.algorithms.methods.model import Method, Request

USUAL_MIN_SAMPLES = 6
PILED_SHARE = 0.05


@dataclass(frozen=True)
class Params:
    min_samples: int | None = option(
        f"{MIN_SAMPLES} By default {USUAL_MIN_SAMPLES}: fewer for tiny tables and tiny groups, "
        "and more where piles of copies hide the clusters.",
        None,
        minimum=1,
        maximum=MAX_NEIGHBOURS,
    )
    min_cluster_size: int | Literal["auto"] = option(
        "The fewest records that make a cluster; auto takes the tree's best cut.", "auto", minimum=2
    )
    max_distance: float | None = option(
        "Records farther apart than this are never neighbours.", None, above=0
    )


class HdbscanModel(ReachabilityModel):
    @property
    def min_size(self) -> int:
        return self.report["cut"]["min_cluster_size"]

    @property
    def is_automatic(self) -> bool:
        return self.report["params"]["min_cluster_size"] == "auto"


def check(records: pa.Table, request: Request) -> Json:
    params = parse(Params, request.params, "params.")
    return check_search(records, request, params, params.max_distance)


def fit(records: pa.Table, request: Request, progress: Progress) -> HdbscanModel:
    params = parse(Params, request.params, "params.")
    model = _fit(records, request, params, progress)
    if params.min_samples is None and (more := _past_piles(model)):
        smoother = _fit(records, request, replace(params, min_samples=more), progress.between(1, 1))
        if _shows_clusters(smoother):
            return smoother
    return model


def _past_piles(model: HdbscanModel) -> int | None:
    """Piles on a grid all seem equally dense. Where that may hide clusters, the neighbours to try instead."""
    tree = model.hierarchy.tree
    if (
        tree.records == len(tree.counts)
        or tree.counts[tree.core_distances == 0].sum() < PILED_SHARE * tree.records
    ):
        return None
    if not model.resolution.steps or model.resolution.spacing:
        return None
    more = min(tree.records // 60, 60 * tree.records // len(tree.counts), MAX_NEIGHBOURS)
    return more if more > USUAL_MIN_SAMPLES and not _shows_clusters(model) else None


def _shows_clusters(model: HdbscanModel) -> bool:
    sizes = model.labelled(model.automatic_cut).sizes
    return len(sizes) > 1 and sizes.sum() > HELD_SHARE * model.hierarchy.tree.records


def _fit(records: pa.Table, request: Request, params: Params, progress: Progress) -> HdbscanModel:
    model = HdbscanModel.start(records, request, params, progress.between(0, 0.05))
    model.build_space(progress.between(0.05, 0.1))
    min_samples = params.min_samples or USUAL_MIN_SAMPLES
    neighbours = model.find_neighbours(min_samples, progress.between(0.1, 0.55))
    if params.min_samples is None:
        root = max(math.isqrt(len(model.points)), 2)
        min_samples = model.island_size(min_samples) or min(root, min_samples)
        if min_samples < USUAL_MIN_SAMPLES:
            neighbours = model.find_neighbours(min_samples, progress.between(0.55, 0.55))
    model.report["params"]["min_samples"] = min_samples
    model.grow(neighbours, progress.between(0.55, 1))
    size = params.min_cluster_size
    cut = model.best_cut() if size == "auto" else Cut("eom", size)
    return model.finish(model.space.plan(model.max_distance), cut)


METHOD = Method("hdbscan", "Clusters of any shape and density, with noise.", Params, HdbscanModel, check, fit)
