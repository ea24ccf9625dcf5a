"""`n_clusters: "auto"`: tries each count on a sample, and scores it by the method's criterion."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.auto.resolution import are_few_duplicates
from isopleth.algorithms.auto.separation import is_lopsided, stand_apart
from isopleth.algorithms.centres.lloyd import Clustering, Lloyd
from isopleth.algorithms.centres.medoids import FasterPam
from isopleth.algorithms.centres.mixtures import Covariance, MixtureEM
from isopleth.algorithms.centres.spectral import cluster_embedding, leading_directions
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import SERIAL, Progress
from isopleth.algorithms.core.sampling import weighted_sample
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.euclidean import as_points, coordinates_of
from isopleth.algorithms.neighbors.pairs import matrix
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.quality.scores import MAX_SAMPLED, affordable_sample, silhouettes

GAP_REFERENCES = 5
MAX_SPECTRAL_TRIED = 1000
# Any union of separate pieces scores about 1, so the most clusters this near to the best are taken.
SPECTRAL_SLACK = 0.02
# From a count to the labels of the trial's points, and the figures that the method adds.
Attempt = Callable[[int], tuple[np.ndarray, Json]]


@dataclass(frozen=True)
class Selection:
    """The best count, and the figures of each count that was tried."""

    criterion: str
    n_clusters: int
    sample_size: int
    curve: list[Json]


class Trial:
    """A sample of a space, with all of its distances."""

    def __init__(self, space: Space, progress: Progress, max_size: int = MAX_SAMPLED) -> None:
        self.indices, self.weights = weighted_sample(
            space.counts, min(affordable_sample(space.points), max_size)
        )
        self.points: Points = space.points.take(self.indices)
        self.distances = matrix(self.points, self.points, progress)

    def choose(
        self, max_clusters: int, criterion: str, attempt: Attempt, progress: Progress, slack: float = 0
    ) -> Selection:
        counts = range(1, min(max_clusters, len(self.indices)) + 1)

        def entry(count: int) -> tuple[np.ndarray, Json]:
            labels, figures = attempt(count)
            if "silhouette" not in figures:
                figures["silhouette"] = _mean_silhouette(self.distances, labels, self.weights)
            return labels, {"n_clusters": count, **figures}

        labellings, curve = zip(*progress.map(entry, counts), strict=True)
        count = _best(curve, criterion, slack)
        if criterion == "silhouette":
            even = [
                at for at, own in zip(curve, labellings, strict=True) if not is_lopsided(own, self.weights)
            ]
            tried = dict.fromkeys([_best(even or curve, criterion, slack), count])
            count = next(
                (k for k in tried if stand_apart(self.distances, labellings[k - 1], self.weights)), 1
            )
        if count == 1 and are_few_duplicates(self.weights):
            count = counts[-1]
        return Selection(criterion, count, len(self.indices), list(curve))


def _mean_silhouette(distances: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> float | None:
    if labels.min() == labels.max():
        return None
    return float(np.average(silhouettes(distances, labels, weights), weights=weights))


def _best(curve: Sequence[Json], criterion: str, slack: float) -> int:
    sign = -1 if criterion == "bic" else 1
    scored = [entry for entry in curve if entry[criterion] is not None]
    best = max(scored, key=lambda entry: sign * entry[criterion], default=curve[0])
    if criterion == "gap" and scored:
        # The fewest clusters within a standard error of the best (after Tibshirani, Walther and Hastie 2001).
        best = next(entry for entry in scored if entry["gap"] >= best["gap"] - best["gap_error"])
    elif slack and scored:
        best = [entry for entry in scored if entry[criterion] >= best[criterion] - slack][-1]
    return best["n_clusters"]


def kmeans_count(
    space: Space, max_clusters: int, criterion: str, n_init: int, seed: int, progress: Progress
) -> Selection:
    trial = Trial(space, progress.between(0, 0.1))
    coordinates, weights = coordinates_of(trial.points), trial.weights
    lloyd = Lloyd(coordinates, weights)
    references = _uniform_references(coordinates, seed) if criterion == "gap" else []

    def attempt(count: int) -> tuple[np.ndarray, Json]:
        found = lloyd.best(count, n_init, seed, SERIAL)
        figures: Json = {"inertia": found.inertia}
        if criterion != "silhouette" and (count == len(weights) or not found.inertia):
            figures[criterion] = None
        elif criterion == "bic":
            figures["bic"] = _bic(found, weights)
        elif criterion == "gap":
            logs = np.log([uniform.best(count, 1, seed, SERIAL).inertia for uniform in references])
            figures["gap"] = float(logs.mean() - math.log(found.inertia / weights.sum()))
            figures["gap_error"] = float(logs.std() * math.sqrt(1 + 1 / GAP_REFERENCES))
        return found.labels, figures

    return trial.choose(max_clusters, criterion, attempt, progress.between(0.1, 1))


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


def kmedoids_count(space: Space, max_clusters: int, seed: int, progress: Progress) -> Selection:
    trial = Trial(space, progress.between(0, 0.1))
    search = FasterPam(trial.points, trial.weights, seed, progress.between(0.1, 0.2))

    def attempt(count: int) -> tuple[np.ndarray, Json]:
        _, labels, loss = search.medoids(count, 1, SERIAL)
        return labels, {"loss": loss}

    return trial.choose(max_clusters, "silhouette", attempt, progress.between(0.2, 1))


def mixture_count(
    space: Space,
    max_clusters: int,
    criterion: str,
    covariance: Covariance,
    n_init: int,
    seed: int,
    progress: Progress,
) -> Selection:
    trial = Trial(space, progress.between(0, 0.1))
    coordinates = coordinates_of(trial.points)
    mixer = MixtureEM(coordinates, trial.weights, covariance)

    def attempt(count: int) -> tuple[np.ndarray, Json]:
        mixture, bic = mixer.fitted(mixer.lloyd.best(count, n_init, seed, SERIAL).centres, SERIAL)
        return mixture.costs(coordinates).argmin(axis=1), {"bic": bic}

    return trial.choose(max_clusters, criterion, attempt, progress.between(0.1, 1))


def spectral_count(graph: Space, eigenvectors: np.ndarray, seed: int, progress: Progress) -> Selection:
    """By the silhouette among the eigenvectors: in the records' own space, it would cut rings apart."""
    trial = Trial(graph, progress.between(0, 0.1), MAX_SPECTRAL_TRIED)

    def attempt(count: int) -> tuple[np.ndarray, Json]:
        places = leading_directions(eigenvectors[trial.indices], count)
        labels = cluster_embedding(places, seed, SERIAL).labels
        distances = matrix(as_points(places), as_points(places))
        return labels, {"silhouette": _mean_silhouette(distances, labels, trial.weights)}

    return trial.choose(
        eigenvectors.shape[1], "silhouette", attempt, progress.between(0.1, 1), SPECTRAL_SLACK
    )
