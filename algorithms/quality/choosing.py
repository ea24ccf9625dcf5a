"""`n_clusters: "auto"`: tries each count on a sample, and keeps the curve."""

from collections.abc import Callable
from typing import Any

import numpy as np

from isopleth.algorithms.distances.points import Points
from isopleth.algorithms.errors import InputError
from isopleth.algorithms.indexes.pairs import matrix
from isopleth.algorithms.indexes.space import Space
from isopleth.algorithms.methods.model import Json
from isopleth.algorithms.options import option
from isopleth.algorithms.progress import Progress
from isopleth.algorithms.quality.sampling import weighted_sample
from isopleth.algorithms.quality.scores import affordable_sample, silhouettes

MOST_CLUSTERS = 1000


def n_clusters_option(maximum: int = MOST_CLUSTERS) -> Any:
    return option(
        "The number of clusters; auto tries each up to max_clusters.", "auto", minimum=1, maximum=maximum
    )


def max_clusters_option() -> Any:
    return option("The most clusters that auto tries.", 20, minimum=2, maximum=100)


def n_init_option(default: int) -> Any:
    return option("Starts, of which the best is kept.", default, minimum=1, maximum=100)


def seed_option() -> Any:
    return option("Seeds the random starts.", 0, minimum=0, maximum=2**32 - 1)


def require_enough(n_clusters: int | str, available: int, what: str) -> None:
    if isinstance(n_clusters, int) and n_clusters > available:
        raise InputError(
            f"n_clusters is {n_clusters:,}, but there are only {available:,} {what}. Ask for fewer clusters.",
            field="params.n_clusters",
        )


class Trial:
    """A sample of a space, with all of its distances."""

    def __init__(self, space: Space, progress: Progress) -> None:
        self.indices, self.weights = weighted_sample(space.counts, affordable_sample(space.points))
        self.points: Points = space.points.take(self.indices)
        self.distances = matrix(self.points, self.points, progress)

    def silhouette(self, labels: np.ndarray) -> float | None:
        return mean_silhouette(self.distances, labels, self.weights)

    def choose(self, report: Json, criterion: str, measure: Callable[[int], Json], progress: Progress) -> int:
        return choose(report, criterion, measure, len(self.indices), len(self.indices), progress)


def mean_silhouette(distances: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> float | None:
    if labels.min() == labels.max():
        return None
    return float(np.average(silhouettes(distances, labels, weights), weights=weights))


def choose(
    report: Json,
    criterion: str,
    measure: Callable[[int], Json],
    sample_size: int,
    most: int,
    progress: Progress,
) -> int:
    """The best count. `measure` gives one's figures, the criterion among them; all go into the report."""
    most, curve = min(report["params"]["max_clusters"], most), []
    for count in range(1, most + 1):
        progress.report((count - 1) / most)
        curve.append({"n_clusters": count, **measure(count)})
    sign = -1 if criterion == "bic" else 1
    scored = [entry for entry in curve if entry[criterion] is not None]
    best = max(scored, key=lambda entry: sign * entry[criterion], default=curve[0])
    if criterion == "gap" and scored:
        # The fewest clusters within a standard error of the best (after Tibshirani, Walther and Hastie 2001).
        best = next(entry for entry in scored if entry["gap"] >= best["gap"] - best["gap_error"])
    elif criterion == "silhouette" and scored and best[criterion] <= 0:
        best = curve[0]
    report["selection"] = {
        "criterion": criterion,
        "n_clusters": best["n_clusters"],
        "sample_size": sample_size,
        "curve": curve,
    }
    return best["n_clusters"]
