"""`n_clusters: "auto"`: tries each count on a sample, and keeps the curve."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from isopleth.algorithms.auto.resolution import are_few_duplicates
from isopleth.algorithms.auto.separation import is_lopsided, stand_apart
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.sampling import weighted_sample
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.neighbors.pairs import matrix
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.quality.scores import MAX_SAMPLED, affordable_sample, silhouettes

MAX_CLUSTERS = 1000

# From a count to the labels of the trial's points, and the figures that the method adds.
Attempt = Callable[[int], tuple[np.ndarray, Json]]


def n_clusters_option(maximum: int = MAX_CLUSTERS) -> Any:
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

    def __init__(self, space: Space, progress: Progress, most: int = MAX_SAMPLED) -> None:
        self.indices, self.weights = weighted_sample(space.counts, min(affordable_sample(space.points), most))
        self.points: Points = space.points.take(self.indices)
        self.distances = matrix(self.points, self.points, progress)

    def choose(
        self, report: Json, criterion: str, attempt: Attempt, progress: Progress, slack: float = 0
    ) -> int:
        """The best count. Each one's figures, the criterion among them, go into the report."""
        counts = range(1, min(report["params"]["max_clusters"], len(self.indices)) + 1)

        def entry(count: int) -> tuple[np.ndarray, Json]:
            labels, figures = attempt(count)
            if "silhouette" not in figures:
                figures["silhouette"] = mean_silhouette(self.distances, labels, self.weights)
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
        report["selection"] = {
            "criterion": criterion,
            "n_clusters": count,
            "sample_size": len(self.indices),
            "curve": list(curve),
        }
        return count


def mean_silhouette(distances: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> float | None:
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
