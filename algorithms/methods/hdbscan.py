"""HDBSCAN (Campello, Moulavi and Sander, 2013): DBSCAN at every radius at once."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import pyarrow as pa

from isopleth.algorithms.auto.density_cut import HELD_SHARE
from isopleth.algorithms.auto.density_params import (
    DEFAULT_MIN_SAMPLES,
    MAX_NEIGHBOURS,
    default_min_samples,
    min_samples_for_grid,
)
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.hierarchy.hierarchy import Hierarchy
from isopleth.algorithms.methods.checks import check_search
from isopleth.algorithms.methods.data import Data, index_records
from isopleth.algorithms.methods.models.density_model import DensityModel, neighbour_search
from isopleth.algorithms.methods.models.model import Saved
from isopleth.algorithms.methods.models.tree_model import AUTO
from isopleth.algorithms.methods.registry import Method

MIN_SAMPLES_DOC = "The neighbours, itself included, that make a record a core point."


@dataclass(frozen=True)
class Params:
    min_samples: int | None = option(
        f"{MIN_SAMPLES_DOC} By default {DEFAULT_MIN_SAMPLES}: fewer for tiny tables and tiny groups, "
        "and more where duplicates hide the clusters.",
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


def fit(records: pa.Table, request: Request[Params], progress: Progress) -> DensityModel:
    data = index_records(records, request, progress.between(0, 0.1))
    model = hdbscan(data, request.params, progress.between(0.1, 1))
    return model if request.params.min_samples else _retried_on_grid(model, request, progress.between(1, 1))


def hdbscan(data: Data, params: Params, progress: Progress) -> DensityModel:
    """Ends at the single-linkage tree. The model's `label` condenses it and selects clusters, for any cut."""
    space, max_distance = data.space, params.max_distance or math.inf
    nearest = neighbour_search(space, max_distance, progress.stage("neighbours", 0, 0.5))
    min_samples = params.min_samples or default_min_samples(nearest, space.records)
    neighbours = nearest(min_samples)
    # Under mutual reachability: the largest of two points' distance and their two core distances.
    forest = space.spanning_forest(neighbours, progress.stage("forest", 0.5, 0.95), max_distance)
    progress = progress.stage("tree", 0.95, 1)
    hierarchy = Hierarchy(MergeTree.from_edges(forest, space.counts, neighbours.core_distances), max_distance)
    cut = None if params.min_cluster_size == "auto" else Cut("eom", params.min_cluster_size)
    params = replace(params, min_samples=min_samples)
    return DensityModel.of(data, params, hierarchy, neighbours, min_samples, cut, progress)


def _retried_on_grid(model: DensityModel, request: Request[Params], progress: Progress) -> DensityModel:
    """Where rounded values hide the clusters from the default min_samples, a fit with more may show them."""
    data, tree = model.data, model.hierarchy.tree
    more = min_samples_for_grid(tree, model.neighbour_count, data.points, data.space.row_of_point)
    if not more or _shows_clusters(model):
        return model
    # An approximate space keeps the graph of its last search, so the second fit takes a new one.
    data = data.indexed(request.neighbors, progress)
    smoother = hdbscan(data, replace(request.params, min_samples=more), progress)
    return smoother if _shows_clusters(smoother) else model


def _shows_clusters(model: DensityModel) -> bool:
    sizes = model.labelling(AUTO).sizes
    return len(sizes) > 1 and sizes.sum() > HELD_SHARE * model.hierarchy.tree.records


def restore(saved: Saved) -> DensityModel:
    hierarchy = Hierarchy(MergeTree.restore(saved.part("tree")), saved.params.max_distance or math.inf)
    return DensityModel.restore(saved, Data.restore(saved), hierarchy, saved.params.min_samples)


METHOD = Method(
    "hdbscan", "Clusters of any shape and density, with noise.", Params, check_search, fit, restore
)
