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

from isopleth.algorithms.auto.density_cut import best_density_cut
from isopleth.algorithms.auto.density_params import default_min_samples, needs_layout, neighbour_search
from isopleth.algorithms.auto.landscape import Landscape
from isopleth.algorithms.auto.priors import DENSITY_COORDINATES, EVERY_COUNT, MIN_GROUP, SEARCH_STEP
from isopleth.algorithms.auto.resolution import are_few_duplicates
from isopleth.algorithms.auto.separation import agreement, separation
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.networks import load_weights, outputs
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.sampling import as_copies, weighted_sample
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.hierarchy.hierarchy import Hierarchy
from isopleth.algorithms.neighbors.dimension import local_dimension
from isopleth.algorithms.neighbors.pairs import matrix
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.quality.scores import affordable_sample
from isopleth.algorithms.reduction.diffusion import Diffusion


@dataclass(frozen=True, eq=False)
class Candidate:
    count: int  # as the method counts its clusters, of which the sample may show fewer
    recipe: Any  # what the method needs to make this partition of all the records
    figures: Json  # the method's own measures, such as the inertia
    labels: np.ndarray
    features: list[float]
    misfit: float  # a mixture's BIC, which can tell clusters that overlap from one cloud; otherwise 0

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
        is_whole = len(self.indices) == len(counts)
        copies = _copies(counts, self.weights)
        self.reference, self._neighbours, dimension = _density_cut(
            self.points, copies, progress.between(0.5, 0.8)
        )
        if not is_whole and (times := _more_for_density(points, size)) > 1:
            indices, weights = weighted_sample(counts, times * size)
            labels = _density_cut(
                points.take(rows[indices]), _copies(counts, weights), progress.between(0.8, 1)
            )[0]
            # Clusters that the smaller sample misses lose their numbers.
            labels = np.append(labels[indices.searchsorted(self.indices)], -1)
            self.reference = np.unique(labels, return_inverse=True)[1][:-1].astype(np.int32) - 1
        self.reference_count = int(self.reference.max()) + 1
        self._features = [
            math.log(len(copies)),
            math.log(copies.mean()),
            math.log(len(copies) * (self.weights @ self.weights) / self.weights.sum() ** 2),
            is_whole,
            math.log(dimension),
            math.log1p(self.reference_count),
            np.average(self.reference < 0, weights=self.weights),
        ]
        self._measured: dict[bytes, list[float]] = {}

    @classmethod
    def of(cls, space: Space, progress: Progress) -> "Trial":
        return cls(space.points, np.arange(space.size), space.counts, progress)

    def candidate(
        self, count: int, labels: np.ndarray, recipe: Any = None, misfit: float = 0, **figures: Any
    ) -> Candidate:
        _, firsts, labels = np.unique(labels, return_index=True, return_inverse=True)
        labels = firsts.argsort().argsort()[labels]
        if (key := labels.tobytes()) not in self._measured:
            own = separation(self.distances, self._neighbours, labels, self.weights)
            self._measured[key] = own + agreement(labels, self.reference, self.weights)
        return Candidate(count, recipe, figures, labels, self._measured[key], misfit)

    def table(self, candidates: Sequence[Candidate]) -> np.ndarray:
        """The model's rows: each candidate's features, how they compare with the best, and the sample's."""
        own = np.array([each.features for each in candidates])
        bics = np.array([each.misfit for each in candidates])
        gains = np.column_stack(
            [
                bics - bics.min(),
                bics[0] - bics,
                np.diff(bics, prepend=bics[0]),
                np.diff(bics, append=bics[-1]),
            ]
        )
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

        The larger counts are left out unless `goes_on` says otherwise of the first ones.
        """
        size, found = len(self.weights), dict[int, list[Candidate]]()
        most = min(max_clusters, size, max(size // MIN_GROUP, EVERY_COUNT, self.reference_count))

        def tried(counts: Sequence[int], step: Progress) -> list[Candidate]:
            fresh = sorted({count for count in counts if 0 < count <= most} - set(found))
            found.update(zip(fresh, step.map(attempt, fresh), strict=True))
            return [each for count in sorted(found) for each in found[count]]

        candidates = tried([*range(EVERY_COUNT + 1), self.reference_count], progress.between(0, 0.3))
        if goes_on(candidates):
            steps = range(math.ceil(math.log(most / EVERY_COUNT, SEARCH_STEP)))
            counts = [most, *(round(EVERY_COUNT * SEARCH_STEP**step) for step in steps)]
            candidates = tried(counts, progress.between(0.3, 0.7))
        counts = sorted(found)
        at = counts.index((best_of or self.best)(candidates).count)
        return tried(
            range(counts[max(at - 1, 0)], counts[min(at + 1, len(counts) - 1)]), progress.between(0.7, 1)
        )

    def best(self, candidates: list[Candidate]) -> Candidate:
        """Of equals, the first."""
        return candidates[self.scores(candidates).round(6).argmax()]


def _copies(counts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """How often each point was drawn into a sample that has these weights."""
    return as_copies(counts) if len(weights) == len(counts) else np.rint(weights / weights.min()).astype(int)


def _more_for_density(points: Points, size: int) -> int:
    """How many times as large a sample a density cut can afford. An odd multiple holds the smaller sample."""
    if any(part.comparer for part in points.parts):
        return 1
    return DENSITY_COORDINATES // (size * sum(part.coordinates.shape[1] for part in points.parts)) | 1


def _normalised(distances: np.ndarray) -> np.ndarray:
    """At most 1, so that single precision holds them. Points that cannot be compared are farthest apart."""
    if not math.isfinite(largest := distances.max()):
        largest = distances[np.isfinite(distances)].max(initial=0) or 1
        distances = np.fmin(distances, largest)
    return np.divide(distances, largest or 1, out=np.empty(distances.shape, np.float32), casting="same_kind")


def _density_cut(
    points: Points, copies: np.ndarray, progress: Progress
) -> tuple[np.ndarray, np.ndarray, float]:
    """Each point's label from `hdbscan` with no settings, its neighbours there, and their dimension."""
    space = Space(points, progress.between(0, 0), copies)
    if is_layout := needs_layout(space, progress.between(0, 0)):
        points = Diffusion.learn(space, progress.between(0, 0.5)).place_fitted(points)
        space = Space(points, progress.between(0.5, 0.5), copies)
    nearest = neighbour_search(space, math.inf, progress.between(0.5, 0.8))
    neighbours = nearest(count := default_min_samples(nearest, space.records))
    forest = space.spanning_forest(neighbours, progress.between(0.8, 1))
    tree, dimension = (
        MergeTree.from_edges(forest, space.counts, neighbours.core_distances),
        local_dimension(neighbours.sampled_distances),
    )
    hierarchy = Hierarchy(tree)
    cut = best_density_cut(Landscape(hierarchy, count, dimension, points, space.row_of_point, is_layout))
    labels = tree.flood(
        hierarchy.partition(cut, cut.min_cluster_size or count).labels, cut.noise_distance or 0
    )
    lists = np.where(neighbours.indices < 0, np.arange(space.size)[:, None], neighbours.indices)
    return labels[space.point_of_row], space.row_of_point[lists[space.point_of_row]], dimension
