"""`n_clusters: "auto"`: each method's candidates on a sample, and the criteria that choose among them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from isopleth.algorithms.auto.priors import EVERY_COUNT, GAP_REFERENCES
from isopleth.algorithms.auto.resolution import are_few_duplicates
from isopleth.algorithms.auto.trial import Attempt, Candidate, Trial
from isopleth.algorithms.centres.lloyd import Clustering, Lloyd
from isopleth.algorithms.centres.medoids import FasterPam
from isopleth.algorithms.centres.mixtures import Covariance, MixtureEM
from isopleth.algorithms.centres.spectral import cluster_embedding, leading_directions
from isopleth.algorithms.core.progress import SERIAL, Progress
from isopleth.algorithms.core.sampling import total_by_label
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.core.tallies import sums
from isopleth.algorithms.distances.euclidean import coordinates_of


@dataclass(frozen=True)
class Selection:
    """The best count, and the figures of each count that was tried."""

    criterion: str
    n_clusters: int
    sample_size: int
    curve: list[Json]


def _select(
    trial: Trial,
    attempt: Attempt,
    max_clusters: int,
    criterion: str,
    progress: Progress,
    goes_on: Callable[[list[Candidate]], bool] = bool,
) -> tuple[Selection, Any]:
    """Also gives the chosen candidate's recipe."""
    best_of = partial(_best, trial, criterion)
    candidates = trial.search(attempt, max_clusters, progress, best_of, goes_on)
    best, scores = best_of(candidates), dict(zip(candidates, trial.scores(candidates).tolist(), strict=True))
    shown = {each.count: each for each in sorted(candidates, key=scores.__getitem__)} | {best.count: best}
    curve = [
        {"n_clusters": count, "score": scores[each], "silhouette": each.silhouette, **each.figures}
        for count, each in sorted(shown.items())
    ]
    return Selection(criterion, best.count, len(trial.indices), curve), best.recipe


def _best(trial: Trial, criterion: str, candidates: list[Candidate]) -> Candidate:
    if criterion == "score" or are_few_duplicates(trial.weights):
        return trial.best(candidates)
    if criterion == "silhouette":
        # One cluster has no silhouette, so the score decides on it.
        best = trial.best(candidates)
        return max(candidates, key=lambda each: each.silhouette or -1) if best.count > 1 else best
    if not (scored := [each for each in candidates if each.figures[criterion] is not None]):
        return candidates[0]
    if criterion == "bic":
        return min(scored, key=lambda each: each.figures["bic"])
    # The fewest clusters within a standard error of the best (after Tibshirani, Walther and Hastie 2001).
    top = max(scored, key=lambda each: each.figures["gap"]).figures
    return next(each for each in scored if each.figures["gap"] >= top["gap"] - top["gap_error"])


def _before_the_peak(trial: Trial, criterion: str, candidates: list[Candidate]) -> bool:
    """The BIC and the gap have one peak. It is passed if the best count is in the lower half of these."""
    return 2 * _best(trial, criterion, candidates).count > EVERY_COUNT


def _guided_starts(trial: Trial, count: int) -> list[np.ndarray]:
    """The means of the density cut's clusters, if it has this many. Random starts miss small clusters."""
    if count != trial.guide_count or count == 1:
        return []
    totals = sums(
        trial.guide.labels, np.ascontiguousarray(coordinates_of(trial.points)), count, trial.weights
    )
    return [totals / total_by_label(trial.guide.labels, trial.weights, count)[:, None]]


def kmeans_count(
    trial: Trial, max_clusters: int, criterion: str, n_init: int, seed: int, progress: Progress
) -> tuple[Selection, np.ndarray]:
    """Also gives the centres that were chosen, which another random start might not find again."""
    coordinates, weights = coordinates_of(trial.points), trial.weights
    lloyd = Lloyd(coordinates, weights)
    references = _uniform_references(coordinates, seed) if criterion == "gap" else []

    def measured(count: int, found: Clustering) -> Candidate:
        figures: Json = {"inertia": found.inertia}
        if criterion in ("bic", "gap") and (count == len(weights) or not found.inertia):
            figures[criterion] = None
        elif criterion == "bic":
            figures["bic"] = _bic(found, weights)
        elif criterion == "gap":
            logs = np.log([uniform.best(count, 1, seed, SERIAL).inertia for uniform in references])
            figures["gap"] = float(logs.mean() - math.log(found.inertia / weights.sum()))
            figures["gap_error"] = float(logs.std() * math.sqrt(1 + 1 / GAP_REFERENCES))
        return trial.candidate(count, found.labels, found.centres, **figures)

    def attempt(count: int) -> list[Candidate]:
        others = [lloyd.refined(start, SERIAL) for start in _guided_starts(trial, count)]
        return [measured(count, each) for each in (lloyd.best(count, n_init, seed, SERIAL), *others)]

    goes_on = partial(_before_the_peak, trial, criterion) if criterion in ("bic", "gap") else bool
    return _select(trial, attempt, max_clusters, criterion, progress, goes_on)


def _bic(found: Clustering, weights: np.ndarray) -> float:
    """The BIC of spherical Gaussians with one variance. Its n is the sample's size, not the table's."""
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


def kmedoids_count(trial: Trial, max_clusters: int, seed: int, progress: Progress) -> Selection:
    search = FasterPam(trial.points, trial.weights, seed, progress.between(0, 0.1))

    def attempt(count: int) -> list[Candidate]:
        _, labels, loss = search.medoids(count, 1, SERIAL)
        return [trial.candidate(count, labels, loss=loss)]

    return _select(trial, attempt, max_clusters, "score", progress.between(0.1, 1))[0]


def mixture_count(
    trial: Trial,
    max_clusters: int,
    criterion: str,
    covariance: Covariance,
    n_init: int,
    seed: int,
    progress: Progress,
) -> tuple[Selection, np.ndarray]:
    """Also gives the centres, in the records' units, from which the chosen mixture started."""
    coordinates = coordinates_of(trial.points)
    em = MixtureEM(coordinates, trial.weights, covariance)

    def best_of(*starts: np.ndarray) -> Candidate:
        mixture, bic, start = em.best(starts, SERIAL)
        labels = mixture.costs(coordinates).argmin(axis=1)
        return trial.candidate(len(start), labels, em.unscaled(start), mixture_bic=bic, bic=bic)

    def attempt(count: int) -> list[Candidate]:
        # A poor start matters most among few clusters, where a second one also costs least.
        kinds = (False, True) if 1 < count <= EVERY_COUNT // 2 else (False,)
        starts = [em.start(count, n_init, seed, SERIAL, in_own_units=kind) for kind in kinds]
        return [best_of(*starts), *(best_of(em.scaled(each)) for each in _guided_starts(trial, count))]

    return _select(trial, attempt, max_clusters, criterion, progress, partial(_before_the_peak, trial, "bic"))


def spectral_count(trial: Trial, eigenvectors: np.ndarray, seed: int, progress: Progress) -> Selection:
    def attempt(count: int) -> list[Candidate]:
        places = leading_directions(eigenvectors[trial.indices], count)
        return [trial.candidate(count, cluster_embedding(places, seed, SERIAL).labels)]

    return _select(trial, attempt, eigenvectors.shape[1], "score", progress)[0]
