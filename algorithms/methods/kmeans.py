"""k-means, by scikit-learn."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from isopleth.algorithms.centres.euclidean import as_points, coordinates_of
from isopleth.algorithms.centres.lloyd import best_of, refined
from isopleth.algorithms.distances.points import Points
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.indexes.pairs import matrix
from isopleth.algorithms.methods.flat_model import CoordinateModel, PrototypeModel
from isopleth.algorithms.methods.model import Json, Method, Request
from isopleth.algorithms.methods.on_coordinates import check_coordinates, start_on_coordinates
from isopleth.algorithms.options import option, parse
from isopleth.algorithms.progress import Progress
from isopleth.algorithms.quality import choosing
from isopleth.algorithms.quality.sampling import weighted_sample

MOST_FOR_LLOYD = 100_000
GAP_REFERENCES = 5


@dataclass(frozen=True)
class Params:
    n_clusters: int | Literal["auto"] = choosing.n_clusters_option()
    max_clusters: int = choosing.max_clusters_option()
    criterion: Literal["silhouette", "gap", "bic"] = option(
        "What auto goes by. gap and bic can also find that there is one cluster.", "silhouette"
    )
    n_init: int = choosing.n_init_option(5)
    seed: int = choosing.seed_option()


class KMeansModel(PrototypeModel, CoordinateModel):
    def costs(self, points: Points) -> np.ndarray:
        coordinates = coordinates_of(points)
        if len(points.parts) > 1:
            coordinates = np.where(np.isnan(coordinates).any(axis=1, keepdims=True), np.nan, coordinates)
        return matrix(as_points(coordinates), as_points(self.learned["centres"]), Progress(threads=1))


def _figures(trial: choosing.Trial, params: Params, count: int) -> Json:
    coordinates = coordinates_of(trial.points)
    fitted = best_of(coordinates, trial.weights, count, params.n_init, params.seed, Progress())
    figures: Json = {"inertia": float(fitted.inertia_), "silhouette": trial.silhouette(fitted.labels_)}
    if params.criterion == "silhouette":
        return figures
    if count == len(coordinates) or not fitted.inertia_:
        return figures | {params.criterion: None}
    if params.criterion == "bic":
        return figures | {"bic": _bic(fitted, trial.weights)}
    return figures | _gap(coordinates, fitted.inertia_ / trial.weights.sum(), count, params.seed)


def _bic(fitted: Any, weights: np.ndarray) -> float:
    """Of round Gaussians with one variance. The sample counts as its own size, not as what it stands for."""
    size, (count, width) = len(weights), fitted.cluster_centers_.shape
    shares = np.bincount(fitted.labels_, weights) / weights.sum()
    variance = fitted.inertia_ / weights.sum() / width * size / (size - count)
    entropy = -sum(share * math.log(share) for share in shares if share)
    deviance = size * (2 * entropy + width * math.log(2 * math.pi * variance)) + width * (size - count)
    return float(deviance + count * (width + 1) * math.log(size))


def _gap(coordinates: np.ndarray, spread: float, count: int, seed: int) -> Json:
    """Against uniform points in the box along the data's principal axes."""
    centred = coordinates - coordinates.mean(axis=0)
    sides = np.ptp(centred @ np.linalg.svd(centred, full_matrices=False)[2].T, axis=0)
    references = np.random.default_rng(seed).random((GAP_REFERENCES, len(centred), len(sides))) * sides
    equal = np.full(len(centred), 1 / len(centred))
    logs = np.log([best_of(points, equal, count, 1, seed, Progress()).inertia_ for points in references])
    error = logs.std() * math.sqrt(1 + 1 / GAP_REFERENCES)
    return {"gap": float(logs.mean() - math.log(spread)), "gap_error": float(error)}


def check(records: pa.Table, request: Request) -> Json:
    params = parse(Params, request.params, "params.")
    choosing.require_enough(params.n_clusters, len(records), "records")
    return check_coordinates(records, request, params, "kmeans")


def fit(records: pa.Table, request: Request, progress: Progress) -> KMeansModel:
    params = parse(Params, request.params, "params.")
    model = start_on_coordinates(KMeansModel, records, request, params, progress.between(0, 0.05), "kmeans")
    space, count = model.build_space(progress.between(0.05, 0.1)), params.n_clusters
    choosing.require_enough(count, space.size, "distinct, complete records")
    if count == "auto":
        trial = choosing.Trial(space, progress.between(0.1, 0.15))
        count = trial.choose(
            model.report, params.criterion, partial(_figures, trial, params), progress.between(0.15, 0.5)
        )
    coordinates = coordinates_of(space.points)
    sample, weights = weighted_sample(space.counts, MOST_FOR_LLOYD, at_least=count)
    fitted = best_of(
        coordinates[sample], weights, count, params.n_init, params.seed, progress.between(0.5, 0.8)
    )
    centres, reason = fitted.cluster_centers_, "Lloyd's iteration on all the records."
    if len(sample) < space.size:
        centres = refined(coordinates, space.counts, centres, params.seed, progress.between(0.8, 0.95))
        reason = f"Lloyd's iteration on {len(sample):,} records, then mini-batches of all."
    distances = model.adopt({"centres": centres}, progress.between(0.95, 1))
    model.finish({"index": "none", "reason": reason}, Cut())
    model.report["summary"]["inertia"] = float((distances**2 * space.counts).sum())
    return model


METHOD = Method("kmeans", "Round clusters around their means.", Params, KMeansModel, check, fit)
