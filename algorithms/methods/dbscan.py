"""DBSCAN (Ester, Kriegel, Sander and Xu, 1996): HDBSCAN's forest, stopped at a radius."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option, parse
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.composite import Distance
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.checks import check_search
from isopleth.algorithms.methods.fitted.density_model import MAX_NEIGHBOURS, MIN_SAMPLES, ReachabilityModel
from isopleth.algorithms.methods.model import Method, Request
from isopleth.algorithms.neighbors.space import Space

KNEE_SAMPLE = 2000


@dataclass(frozen=True)
class Params:
    eps: float | None = option(
        "The radius of a neighbourhood. Without it, the knee of the sorted core distances.", None, above=0
    )
    min_samples: int = option(MIN_SAMPLES, 5, minimum=1, maximum=MAX_NEIGHBOURS)
    max_distance: float | None = option("The largest radius for later cuts; eps by default.", None, above=0)


class DbscanModel(ReachabilityModel):
    @property
    def min_size(self) -> int:
        return max(self.neighbour_count, 2)


def _params(records: pa.Table, request: Request) -> Params:
    params = parse(Params, request.params, "params.")
    if params.eps is None:
        return params
    Distance.require_units(records, request, "params.eps")
    if params.max_distance is not None and params.max_distance < params.eps:
        raise InputError("max_distance must be at least eps.", field="params.max_distance")
    return Params(params.eps, params.min_samples, params.max_distance or params.eps)


def _knee(space: Space, params: Params, progress: Progress) -> float:
    """Where a sample's sorted core distances sag farthest below the line from the first to the last."""
    sample = space.points.take(np.arange(0, space.size, space.size // KNEE_SAMPLE + 1))
    cores = space.nearest(params.min_samples, progress, params.max_distance or np.inf, sample).core_distances
    curve = np.sort(cores[np.isfinite(cores) & (cores > 0)])
    if not len(curve):
        raise InputError(
            f"eps cannot be chosen from {space.counts.sum()} sample(s): none has min_samples neighbours at a "
            "distance above 0. Give eps.",
            field="params.eps",
        )
    sag, half = np.linspace(curve[0], curve[-1], len(curve)) - curve, len(curve) // 2
    return float(curve[half + sag[half:].argmax()])


def check(records: pa.Table, request: Request) -> Json:
    params = _params(records, request)
    return check_search(records, request, params, params.max_distance)


def fit(records: pa.Table, request: Request, progress: Progress) -> DbscanModel:
    params = _params(records, request)
    model = DbscanModel.start(records, request, params, progress.between(0, 0.05))
    model.build_space(progress.between(0.05, 0.1))
    eps = params.eps or _knee(model.space, params, progress.between(0.1, 0.1))
    model.report["params"] |= {"eps": eps, "max_distance": params.max_distance or eps}
    neighbours = model.find_neighbours(params.min_samples, progress.between(0.1, 0.55))
    model.grow(neighbours, progress.between(0.55, 1))
    return model.finish(model.space.plan(model.max_distance), Cut("radius", eps=eps))


METHOD = Method(
    "dbscan", "Clusters of one density, at a radius, with noise.", Params, DbscanModel, check, fit
)
