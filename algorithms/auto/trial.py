"""Chooses among the partitions that a method can make of a sample, in one way for every method.

A fitted model scores each candidate, and one cluster is a candidate like any other. It reads how well the
clusters stand apart, and how well they agree with the sample's automatic density cut.
`python -m training.counts` makes `count_model.npz` from generated tables.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from isopleth.algorithms.auto.density_guide import density_guide
from isopleth.algorithms.auto.priors import EVERY_COUNT, MIN_GROUP, SEARCH_STEP
from isopleth.algorithms.auto.resolution import are_few_duplicates
from isopleth.algorithms.auto.separation import agreement, separation
from isopleth.algorithms.core.networks import load_weights, outputs
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.sampling import weighted_sample
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.neighbors.pairs import matrix
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.quality.scores import affordable_sample


@dataclass(frozen=True, eq=False)
class Candidate:
    count: int  # as the method counts its clusters, of which the sample may show fewer
    recipe: Any  # what the method needs to make this partition of all the records
    figures: Json  # the method's own measures, such as the inertia
    labels: np.ndarray
    features: list[float]
    bic: float  # of a mixture, which can tell clusters that overlap from one cloud; otherwise 0

    @property
    def silhouette(self) -> float | None:
        return float(self.features[0]) if self.labels.any() else None


# From a count to the method's partitions with that many clusters.
Attempt = Callable[[int], list[Candidate]]


class Trial:
    """A sample of the points at `rows`, which have these counts, with all of its distances."""

    def __init__(self, points: Points, rows: np.ndarray, counts: np.ndarray, progress: Progress) -> None:
        self.indices, self.weights = weighted_sample(counts, size := affordable_sample(points))
        self.points = points.take(rows[self.indices])
        self.distances = _normalised(matrix(self.points, self.points, progress.between(0, 0.5)))
        self.guide = guide = density_guide(points, rows, counts, size, progress.between(0.5, 1))
        self.guide_count = int(guide.labels.max()) + 1
        self._features = [
            math.log(len(self.indices)),
            math.log(guide.repeats),
            math.log(len(self.indices) * (self.weights @ self.weights) / self.weights.sum() ** 2),
            len(self.indices) == len(counts),
            math.log(guide.dimension),
            math.log1p(self.guide_count),
            np.average(guide.labels < 0, weights=self.weights),
        ]
        self._measured: dict[bytes, list[float]] = {}

    @classmethod
    def of(cls, space: Space, progress: Progress) -> "Trial":
        return cls(space.points, np.arange(space.size), space.counts, progress)

    def candidate(
        self, count: int, labels: np.ndarray, recipe: Any = None, mixture_bic: float = 0, **figures: Any
    ) -> Candidate:
        """`labels` are the sample's. Equal partitions are numbered alike, and measured once."""
        _, firsts, labels = np.unique(labels, return_index=True, return_inverse=True)
        labels = firsts.argsort().argsort()[labels]
        if (key := labels.tobytes()) not in self._measured:
            own = separation(self.distances, self.guide.neighbours, labels, self.weights)
            self._measured[key] = own + agreement(labels, self.guide.labels, self.weights)
        return Candidate(count, recipe, figures, labels, self._measured[key], mixture_bic)

    def table(self, candidates: Sequence[Candidate]) -> np.ndarray:
        """The model's rows: each candidate's features, how they compare with the best, and the sample's."""
        own = np.array([each.features for each in candidates])
        bics = np.array([each.bic for each in candidates])
        steps = np.diff(bics, prepend=bics[0], append=bics[-1])
        gains = np.column_stack([bics - bics.min(), bics[0] - bics, steps[:-1], steps[1:]])
        gains = np.arcsinh(np.hstack([gains, gains / math.sqrt(len(self.weights))]))
        several = own[[each.labels.any() for each in candidates]]
        best = (several if len(several) else own).max(axis=0)
        return np.hstack([own, own - best, gains, np.tile([bics.any(), *self._features], (len(own), 1))])

    def scores(self, candidates: Sequence[Candidate]) -> np.ndarray:
        """The first candidate must be one cluster, and scores 0. The others follow by count."""
        if are_few_duplicates(self.weights):
            return np.array([float(each.labels.max()) for each in candidates])
        found = outputs(load_weights(__package__, "count_model.npz"), "count", self.table(candidates))[:, 0]
        return found - found[0]

    def search(
        self,
        attempt: Attempt,
        max_clusters: int,
        progress: Progress,
        best_of: Callable[[list[Candidate]], Candidate] | None = None,
        goes_on: Callable[[list[Candidate]], bool] = bool,
    ) -> list[Candidate]:
        """Tries counts that lie ever farther apart, and then those around the best of them.

        `goes_on` says, from the first candidates, whether the larger counts are worth their cost.
        """
        size, found = len(self.weights), dict[int, list[Candidate]]()
        most = min(max_clusters, size, max(size // MIN_GROUP, EVERY_COUNT, self.guide_count))

        def tried(counts: Sequence[int], step: Progress) -> list[Candidate]:
            fresh = sorted({count for count in counts if 0 < count <= most} - set(found))
            found.update(zip(fresh, step.map(attempt, fresh), strict=True))
            return [each for count in sorted(found) for each in found[count]]

        candidates = tried([*range(EVERY_COUNT + 1), self.guide_count], progress.between(0, 0.3))
        if goes_on(candidates):
            steps = range(math.ceil(math.log(most / EVERY_COUNT, SEARCH_STEP)))
            counts = [most, *(round(EVERY_COUNT * SEARCH_STEP**step) for step in steps)]
            candidates = tried(counts, progress.between(0.3, 0.7))
        counts = sorted(found)
        at = counts.index((best_of or self.best)(candidates).count)
        around = counts[max(at - 1, 0) : at + 2]
        return tried(range(around[0], around[-1]), progress.between(0.7, 1))

    def best(self, candidates: list[Candidate]) -> Candidate:
        """Of those whose scores differ only by rounding, the first."""
        return candidates[self.scores(candidates).round(4).argmax()]


def _normalised(distances: np.ndarray) -> np.ndarray:
    """At most 1, so that single precision holds them. Points that cannot be compared are farthest apart."""
    if not math.isfinite(largest := distances.max()):
        largest = distances[np.isfinite(distances)].max(initial=0) or 1
        distances = np.fmin(distances, largest)
    return np.divide(distances, largest or 1, out=np.empty(distances.shape, np.float32), casting="same_kind")
