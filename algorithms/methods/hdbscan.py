"""HDBSCAN (Campello, Moulavi and Sander, 2013): DBSCAN at every radius at once."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import pyarrow as pa

from isopleth.algorithms.auto.density_params import (
    MAX_NEIGHBOURS,
    copies_show_density,
    default_min_samples,
    more_min_samples,
    needs_layout,
    neighbour_search,
)
from isopleth.algorithms.auto.priors import DEFAULT_MIN_SAMPLES, HELD_SHARE, MANY_DIMENSIONS
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.hierarchy.hierarchy import Hierarchy
from isopleth.algorithms.methods.checks import Preview, check_search
from isopleth.algorithms.methods.data import Data, index_records
from isopleth.algorithms.methods.models.density_model import DensityModel
from isopleth.algorithms.methods.models.model import Saved
from isopleth.algorithms.methods.registry import Method
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.reduction.remote_groups import rejoined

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
    graph_layout: bool | None = option(
        "Builds the tree on a layout of the neighbour graph. By default, for vectors of many dimensions "
        "when no other parameter is given.",
        None,
    )


def fit(records: pa.Table, request: Request[Params], progress: Progress) -> DensityModel:
    _refuse_conflicts(request)
    data = index_records(records, request, progress.between(0, 0.1))
    params, space = request.params, data.space
    if params == Params() and not request.reduce:
        params = replace(params, graph_layout=needs_layout(space, progress.between(0.1, 0.1)))
    if params.graph_layout:
        data = data.laid_out(request.neighbors, progress.between(0.1, 0.8))
        model = hdbscan(data, params, progress.between(0.8, 1))
        model = replace(model, diagnostics=replace(model.diagnostics, plan=space.plan()))
        return _rejoined(model, space, progress.between(1, 1))
    model = hdbscan(data, replace(params, graph_layout=False), progress.between(0.1, 1))
    return model if params.min_samples else _smoothed(model, request, progress.between(1, 1))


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


def _rejoined(model: DensityModel, originals: Space, progress: Progress) -> DensityModel:
    """The automatic cut is chosen first, since its model has learned from the trees of plain layouts."""
    points = originals.point_of_row[model.data.space.row_of_point]
    tree = rejoined(model.hierarchy.tree, lambda some: originals.points_at(points[some]), progress)
    return replace(model, hierarchy=Hierarchy(tree), chosen_cut=model.automatic_cut)


def _smoothed(model: DensityModel, request: Request[Params], progress: Progress) -> DensityModel:
    """Where copies hide the density from the default min_samples, a fit with more shows it."""
    data, tree = model.data, model.hierarchy.tree
    if not (more := more_min_samples(tree)):
        return model
    held, second = _held_and_second(model)
    if held > HELD_SHARE * tree.records or not copies_show_density(data.space, data.points, progress):
        return model
    if request.neighbors == "approximate":
        # Such a space keeps the graph of its last search, so the second fit takes a new one.
        data = data.indexed(request.neighbors, progress)
    smoother = hdbscan(data, replace(model.params, min_samples=more), progress)
    # It may miss clusters that are smaller than its min_samples, and any in many dimensions.
    sees_all = second > more and data.dimension <= MANY_DIMENSIONS
    return smoother if sees_all or _held_and_second(smoother)[0] > held else model


def _held_and_second(model: DensityModel) -> tuple[int, int]:
    """The records in the automatic cut's clusters, and in the second largest. One cluster counts as none."""
    sizes = model.labelling(Cut("auto", noise="keep")).sizes
    return (sizes.sum(), sizes[1]) if len(sizes) > 1 else (0, 0)


def _refuse_conflicts(request: Request[Params]) -> None:
    if request.params.graph_layout and (request.reduce or request.params.max_distance):
        raise InputError(
            "graph_layout replaces the distances with those in its layout, so it takes no reduce and no "
            "max_distance. Leave out one of them.",
            field="params.graph_layout",
        )


def check(records: pa.Table, request: Request[Params]) -> Preview:
    _refuse_conflicts(request)
    return check_search(records, request)


def restore(saved: Saved) -> DensityModel:
    hierarchy = Hierarchy(MergeTree.restore(saved.part("tree")), saved.params.max_distance or math.inf)
    return DensityModel.restore(saved, Data.restore(saved), hierarchy, saved.params.min_samples)


METHOD = Method("hdbscan", "Clusters of any shape and density, with noise.", Params, check, fit, restore)
