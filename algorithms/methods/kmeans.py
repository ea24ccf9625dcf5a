"""k-means: each cluster gathers around its mean."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from isopleth.algorithms.auto import cluster_count
from isopleth.algorithms.centres.lloyd import Clustering, Lloyd
from isopleth.algorithms.core.options import option, parse
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.sampling import weighted_sample
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.euclidean import as_points, coordinates_of
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.fitted.flat_model import CoordinateModel, PrototypeModel
from isopleth.algorithms.methods.model import Method, Request
from isopleth.algorithms.methods.on_coordinates import check_coordinates, start_on_coordinates
from isopleth.algorithms.neighbors.pairs import matrix

MAX_FOR_STARTS = 20_000
GAP_REFERENCES = 5


@dataclass(frozen=True)
class Params:
    n_clusters: int | Literal["auto"] = cluster_count.n_clusters_option()
    max_clusters: int = cluster_count.max_clusters_option()
    criterion: Literal["silhouette", "gap", "bic"] = option("What auto goes by.", "silhouette")
    n_init: int = cluster_count.n_init_option(5)
    seed: int = cluster_count.seed_option()


class KMeansModel(PrototypeModel, CoordinateModel):
    def costs(self, points: Points) -> np.ndarray:
        coordinates = coordinates_of(points)
        if len(points.parts) > 1:
            coordinates = np.where(np.isnan(coordinates).any(axis=1, keepdims=True), np.nan, coordinates)
        return matrix(as_points(coordinates), as_points(self.learned["centres"]), Progress(threads=1))


def _best_count(model: KMeansModel, params: Params, progress: Progress) -> int:
    trial = cluster_count.Trial(model.space, progress.between(0, 0.1))
    coordinates, weights, serial = coordinates_of(trial.points), trial.weights, Progress(threads=1)
    lloyd = Lloyd(coordinates, weights)
    references = _uniform_references(coordinates, params.seed) if params.criterion == "gap" else []

    def attempt(count: int) -> tuple[np.ndarray, Json]:
        found = lloyd.best(count, params.n_init, params.seed, serial)
        figures: Json = {"inertia": found.inertia}
        if params.criterion != "silhouette" and (count == len(weights) or not found.inertia):
            figures[params.criterion] = None
        elif params.criterion == "bic":
            figures["bic"] = _bic(found, weights)
        elif params.criterion == "gap":
            logs = np.log([uniform.best(count, 1, params.seed, serial).inertia for uniform in references])
            figures["gap"] = float(logs.mean() - math.log(found.inertia / weights.sum()))
            figures["gap_error"] = float(logs.std() * math.sqrt(1 + 1 / GAP_REFERENCES))
        return found.labels, figures

    return trial.choose(model.report, params.criterion, attempt, progress.between(0.1, 1))


def _bic(found: Clustering, weights: np.ndarray) -> float:
    """Of round Gaussians with one variance. The sample counts as its own size, not as what it stands for."""
    size, (count, width) = len(weights), found.centres.shape
    shares = np.bincount(found.labels, weights) / weights.sum()
    variance = found.inertia / weights.sum() / width * size / (size - count)
    entropy = -sum(share * math.log(share) for share in shares if share)
    deviance = size * (2 * entropy + width * math.log(2 * math.pi * variance)) + width * (size - count)
    return float(deviance + count * (width + 1) * math.log(size))


def _uniform_references(coordinates: np.ndarray, seed: int) -> list[Lloyd]:
    """For the gap statistic: uniform points in the box along the data's principal axes."""
    centred, size = coordinates - coordinates.mean(axis=0), len(coordinates)
    sides = np.ptp(centred @ np.linalg.svd(centred, full_matrices=False)[2].T, axis=0)
    references = np.random.default_rng(seed).random((GAP_REFERENCES, size, len(sides))) * sides
    return [Lloyd(points, np.full(size, 1 / size)) for points in references]


def check(records: pa.Table, request: Request) -> Json:
    params = parse(Params, request.params, "params.")
    cluster_count.require_enough(params.n_clusters, len(records), "records")
    return check_coordinates(records, request, params, "kmeans")


def fit(records: pa.Table, request: Request, progress: Progress) -> KMeansModel:
    params = parse(Params, request.params, "params.")
    model = start_on_coordinates(KMeansModel, records, request, params, progress.between(0, 0.05), "kmeans")
    space, count = model.build_space(progress.between(0.05, 0.1)), params.n_clusters
    cluster_count.require_enough(count, space.size, "distinct, complete records")
    if count == "auto":
        count = _best_count(model, params, progress.between(0.1, 0.5))
    coordinates = coordinates_of(space.points)
    sample, weights = weighted_sample(space.counts, max(MAX_FOR_STARTS, 200 * count), at_least=count)
    lloyd = Lloyd(coordinates.take(sample, axis=0), weights)
    found = lloyd.best(count, params.n_init, params.seed, progress.between(0.5, 0.8))
    if len(sample) < space.size:
        found = Lloyd(coordinates, space.counts).refined(found.centres, progress.between(0.8, 0.95))
    distances = model.adopt({"centres": found.centres}, progress.between(0.95, 1))
    reason = f"Lloyd's iteration on all the records, from the best start on {len(sample):,}."
    model.finish({"index": "none", "reason": reason}, Cut())
    model.report["summary"]["inertia"] = float((distances**2 * space.counts).sum())
    return model


METHOD = Method("kmeans", "Round clusters around their means.", Params, KMeansModel, check, fit)
