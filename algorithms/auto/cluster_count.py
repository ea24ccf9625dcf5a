"""`n_clusters: "auto"`: tries each count on a sample, and keeps the curve."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.auto.resolution import are_few_duplicates
from isopleth.algorithms.auto.separation import is_lopsided, stand_apart
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.sampling import weighted_sample
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.neighbors.pairs import matrix
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.quality.scores import MAX_SAMPLED, affordable_sample, silhouettes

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

    def __init__(self, space: Space, progress: Progress, most: int = MAX_SAMPLED) -> None:
        self.indices, self.weights = weighted_sample(space.counts, min(affordable_sample(space.points), most))
        self.points: Points = space.points.take(self.indices)
        self.distances = matrix(self.points, self.points, progress)

    def choose(
        self, max_clusters: int, criterion: str, attempt: Attempt, progress: Progress, slack: float = 0
    ) -> Selection:
        counts = range(1, min(max_clusters, len(self.indices)) + 1)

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
        return Selection(criterion, count, len(self.indices), list(curve))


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
