"""How each method scores the numbers of clusters that `n_clusters: "auto"` tries."""

import math

import numpy as np

from isopleth.algorithms.auto.cluster_count import Selection, Trial, mean_silhouette
from isopleth.algorithms.centres.lloyd import Clustering, Lloyd
from isopleth.algorithms.centres.medoids import FasterPam
from isopleth.algorithms.centres.mixtures import Covariance, MixtureEM
from isopleth.algorithms.centres.spectral import cluster_embedding, leading_directions
from isopleth.algorithms.core.progress import SERIAL, Progress
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.euclidean import as_points, coordinates_of
from isopleth.algorithms.neighbors.pairs import matrix
from isopleth.algorithms.neighbors.space import Space

GAP_REFERENCES = 5
MAX_SPECTRAL_TRIED = 1000
# Any union of separate pieces scores about 1, so the most clusters this near to the best are taken.
SPECTRAL_SLACK = 0.02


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
        return labels, {"silhouette": mean_silhouette(distances, labels, trial.weights)}

    return trial.choose(
        eigenvectors.shape[1], "silhouette", attempt, progress.between(0.1, 1), SPECTRAL_SLACK
    )
