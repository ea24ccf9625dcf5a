"""k-means: each cluster gathers around its mean."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import pyarrow as pa

from isopleth.algorithms.auto.cluster_count import kmeans_count
from isopleth.algorithms.auto.trial import Trial
from isopleth.algorithms.centres.lloyd import Lloyd
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.core.sampling import weighted_sample
from isopleth.algorithms.distances.euclidean import as_points, coordinates_of
from isopleth.algorithms.methods import shared_options
from isopleth.algorithms.methods.checks import check_fit, require_enough
from isopleth.algorithms.methods.data import Coordinates, Data, index_records
from isopleth.algorithms.methods.models.model import Diagnostics
from isopleth.algorithms.methods.models.prototype_model import PrototypeModel, Prototypes
from isopleth.algorithms.methods.registry import Method
from isopleth.algorithms.neighbors.pairs import matrix
from isopleth.algorithms.neighbors.planner import Plan

# The starts are compared on a sample: this many points, or POINTS_PER_CLUSTER for each cluster if more.
MAX_FOR_STARTS = 20_000
POINTS_PER_CLUSTER = 200
NEEDS = Coordinates("kmeans")


@dataclass(frozen=True)
class Params:
    n_clusters: int | Literal["auto"] = shared_options.n_clusters()
    max_clusters: int = shared_options.max_clusters()
    criterion: Literal["score", "silhouette", "gap", "bic"] = option("What auto goes by.", "score")
    n_init: int = shared_options.n_init(5)
    seed: int = shared_options.seed()


class KMeansModel(PrototypeModel):
    @staticmethod
    def costs(data: Data, learned: Prototypes, points: Points) -> np.ndarray:
        coordinates = coordinates_of(points)
        if len(points.parts) > 1:
            coordinates = np.where(np.isnan(coordinates).any(axis=1, keepdims=True), np.nan, coordinates)
        return matrix(as_points(coordinates), as_points(learned["centres"]))


def fit(records: pa.Table, request: Request[Params], progress: Progress) -> KMeansModel:
    params, data = request.params, index_records(records, request, progress.between(0, 0.1), NEEDS)
    space, count, selection = data.space, params.n_clusters, None
    require_enough(count, space.size, "distinct, complete records")
    progress = progress.stage("clusters", 0.1, 1)
    coordinates = coordinates_of(space.points)
    if count == "auto":
        settings = params.max_clusters, params.criterion, params.n_init, params.seed
        trial = Trial.of(space, progress.between(0, 0.1))
        selection, centres = kmeans_count(trial, *settings, progress.between(0.1, 0.8))
        sampled = selection.sample_size
    else:
        size = max(MAX_FOR_STARTS, POINTS_PER_CLUSTER * count)
        sample, weights = weighted_sample(space.counts, size, at_least=count)
        lloyd, sampled = Lloyd(coordinates.take(sample, axis=0), weights), len(sample)
        centres = lloyd.best(count, params.n_init, params.seed, progress.between(0, 0.8)).centres
    if sampled < space.size:
        centres = Lloyd(coordinates, space.counts).refined(centres, progress.between(0.8, 0.95)).centres
    model, gaps = KMeansModel.settle(data, params, {"centres": centres}, progress.between(0.95, 1))
    plan = Plan("none", f"Lloyd's iteration on all the records, from the best start on {sampled:,}.")
    objective = {"inertia": float((gaps**2 * space.counts).sum())}
    return replace(model, diagnostics=Diagnostics(plan, selection, objective=objective))


METHOD = Method(
    "kmeans",
    "Round clusters around their means.",
    Params,
    partial(check_fit, needs=NEEDS),
    fit,
    KMeansModel.restore,
)
