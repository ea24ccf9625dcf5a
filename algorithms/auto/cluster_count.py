"""`n_clusters: "auto"`: tries counts on a sample, and scores it by the method's criterion."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter

import numpy as np

from isopleth.algorithms.auto.priors import (
    CENTRES_PER_CLUSTER,
    COMPONENT_POINTS_PER_DIMENSION,
    COMPONENT_SPARE_POINTS,
    EVERY_COUNT,
    GAP_REFERENCES,
    MAX_SPECTRAL_TRIED,
    MIN_GROUP,
    MIN_PARTED_SHARE,
    PEAK_PASSED,
    SPECTRAL_SLACK,
)
from isopleth.algorithms.auto.resolution import are_few_duplicates
from isopleth.algorithms.auto.separation import Partition, counts_around, finest, first_counts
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
from isopleth.algorithms.quality.scores import MAX_SAMPLED, affordable_sample

# From a count to the partition of the trial's points, and the figures that the method adds.
Attempt = Callable[[int], tuple[Partition, Json]]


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

    def partitioned(self, labels: np.ndarray) -> Partition:
        return Partition(self.distances, labels, self.weights)

    def max_count(self, max_clusters: int) -> int:
        size = len(self.indices)
        return min(max_clusters, size, max(size // MIN_GROUP, EVERY_COUNT))

    def choose(
        self, max_clusters: int, criterion: str, attempt: Attempt, progress: Progress, slack: float = 0
    ) -> Selection:
        """Tries counts that lie ever farther apart, and then those around the best of them."""
        partitions: dict[int, Partition] = {}
        curve: list[Json] = []

        def try_all(counts: list[int], step: Progress) -> int:
            for count, (partition, figures) in zip(counts, step.map(attempt, counts), strict=True):
                partitions[count] = partition
                curve.append({"n_clusters": count, "silhouette": partition.silhouette, **figures})
            curve.sort(key=itemgetter("n_clusters"))
            best = _best_apart(curve, partitions, criterion, slack)
            # With slack, the most clusters that score well are taken already.
            return best if slack else finest(partitions, best)

        counts = first_counts(self.max_count(max_clusters))
        count = try_all(counts[:EVERY_COUNT], progress.between(0, 0.3))
        # A silhouette has many peaks. The other criteria have one, so they go on only while it is not passed.
        if criterion == "silhouette" or count > PEAK_PASSED:
            count = try_all(counts[EVERY_COUNT:], progress.between(0.3, 0.7))
        count = try_all(counts_around(count, sorted(partitions)), progress.between(0.7, 1))
        if count == 1 and are_few_duplicates(self.weights):
            count = counts[-1]
        return Selection(criterion, count, len(self.indices), curve)


def _best_apart(curve: list[Json], partitions: dict[int, Partition], criterion: str, slack: float) -> int:
    """The best count by the criterion. By silhouette, its clusters must also stand apart, or it is 1."""
    if criterion != "silhouette":
        return _best(curve, criterion, slack)
    likely = [
        entry
        for entry in curve
        if (count := entry["n_clusters"]) <= EVERY_COUNT
        or partitions[count].parted >= MIN_PARTED_SHARE * count
    ]
    even = [entry for entry in likely if not partitions[entry["n_clusters"]].is_lopsided]
    tried = [_best(entries, criterion, slack) for entries in (even or likely, likely, curve)]
    if tried[0] != tried[1] and not partitions[tried[0]].divides_the_bulk:
        del tried[0]
    return next((count for count in tried if partitions[count].stands_apart), 1)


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


class MergedStarts:
    """A local optimum of k-means for each count, from merging the nearest of many centres.

    The lowest inertia may halve a large cluster and miss a small one. These starts ignore the sizes.
    """

    def __init__(self, lloyd: Lloyd, weights: np.ndarray, max_count: int, seed: int) -> None:
        from scipy.cluster.hierarchy import fcluster, linkage

        many = lloyd.best(min(CENTRES_PER_CLUSTER * max_count, len(weights)), 1, seed, SERIAL)
        self._lloyd, self._centres = lloyd, many.centres
        self._masses = np.bincount(many.labels, weights, len(many.centres)) + 1e-9
        merges = linkage(many.centres, "average") if len(many.centres) > 1 else None
        self._groups = partial(fcluster, merges, criterion="maxclust")

    def of(self, count: int) -> list[Clustering]:
        """A list of the one optimum for this count, which is empty if tied merges skip the count."""
        if count == 1 or (groups := self._groups(count)).max() != count:
            return []
        shares = (groups == np.arange(1, count + 1)[:, None]) * self._masses
        means = np.einsum("gc,cx->gx", shares / shares.sum(axis=1, keepdims=True), self._centres)
        return [self._lloyd.refined(np.ascontiguousarray(means), SERIAL)]


def kmeans_count(
    space: Space, max_clusters: int, criterion: str, n_init: int, seed: int, progress: Progress
) -> tuple[Selection, np.ndarray]:
    """Also gives the centres that were chosen, which another random start might not find again."""
    trial = Trial(space, progress.between(0, 0.1))
    coordinates, weights = coordinates_of(trial.points), trial.weights
    lloyd, centres = Lloyd(coordinates, weights), {}
    merged = MergedStarts(lloyd, weights, trial.max_count(max_clusters), seed)
    references = _uniform_references(coordinates, seed) if criterion == "gap" else []

    def attempt(count: int) -> tuple[Partition, Json]:
        plain = lloyd.best(count, n_init, seed, SERIAL)
        others = [each for each in merged.of(count) if not math.isclose(each.inertia, plain.inertia)]
        candidates = [(trial.partitioned(each.labels), each) for each in (plain, *others)]
        partition, found = max(candidates, key=lambda candidate: _merit(candidate[0]))
        centres[count] = found.centres
        figures: Json = {"inertia": found.inertia}
        if criterion != "silhouette" and (count == len(weights) or not found.inertia):
            figures[criterion] = None
        elif criterion == "bic":
            figures["bic"] = _bic(found, weights)
        elif criterion == "gap":
            logs = np.log([uniform.best(count, 1, seed, SERIAL).inertia for uniform in references])
            figures["gap"] = float(logs.mean() - math.log(found.inertia / weights.sum()))
            figures["gap_error"] = float(logs.std() * math.sqrt(1 + 1 / GAP_REFERENCES))
        return partition, figures

    selection = trial.choose(max_clusters, criterion, attempt, progress.between(0.1, 1))
    return selection, centres[selection.n_clusters]


def _merit(partition: Partition) -> tuple[int, float]:
    """Ranks partitions into the same number of clusters: by their valleys, and then by silhouette."""
    return partition.parted if not partition.unparted else 0, partition.silhouette or 0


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


def kmedoids_count(space: Space, max_clusters: int, seed: int, progress: Progress) -> Selection:
    trial = Trial(space, progress.between(0, 0.1))
    search = FasterPam(trial.points, trial.weights, seed, progress.between(0.1, 0.2))

    def attempt(count: int) -> tuple[Partition, Json]:
        _, labels, loss = search.medoids(count, 1, SERIAL)
        return trial.partitioned(labels), {"loss": loss}

    return trial.choose(max_clusters, "silhouette", attempt, progress.between(0.2, 1))


def mixture_count(
    space: Space,
    max_clusters: int,
    criterion: str,
    covariance: Covariance,
    n_init: int,
    seed: int,
    progress: Progress,
) -> tuple[Selection, np.ndarray]:
    """Also gives the centres, in the records' units, from which the chosen mixture started."""
    trial = Trial(space, progress.between(0, 0.1))
    coordinates = coordinates_of(trial.points)
    mixer = MixtureEM(coordinates, trial.weights, covariance)
    merged = MergedStarts(
        Lloyd(coordinates, trial.weights), trial.weights, trial.max_count(max_clusters), seed
    )
    centres = {}

    def attempt(count: int) -> tuple[Partition, Json]:
        starts = [mixer.lloyd.best(count, n_init, seed, SERIAL).centres]
        min_size = COMPONENT_POINTS_PER_DIMENSION * coordinates.shape[1] + COMPONENT_SPARE_POINTS
        starts += [
            mixer.scaled(each.centres)
            for each in merged.of(count)
            if np.bincount(each.labels).min() >= min_size
        ]
        candidates = [(*mixer.fitted(start, SERIAL), start) for start in starts]
        mixture, bic, centres[count] = min(candidates, key=itemgetter(1))
        return trial.partitioned(mixture.costs(coordinates).argmin(axis=1)), {"bic": bic}

    selection = trial.choose(max_clusters, criterion, attempt, progress.between(0.1, 1))
    return selection, mixer.unscaled(centres[selection.n_clusters])


def spectral_count(graph: Space, eigenvectors: np.ndarray, seed: int, progress: Progress) -> Selection:
    """Takes the silhouette among the eigenvectors. In the records' own space it would cut rings apart."""
    trial = Trial(graph, progress.between(0, 0.1), MAX_SPECTRAL_TRIED)

    def attempt(count: int) -> tuple[Partition, Json]:
        places = leading_directions(eigenvectors[trial.indices], count)
        labels = cluster_embedding(places, seed, SERIAL).labels
        embedded = Partition(matrix(as_points(places), as_points(places)), labels, trial.weights)
        return trial.partitioned(labels), {"silhouette": embedded.silhouette}

    return trial.choose(
        eigenvectors.shape[1], "silhouette", attempt, progress.between(0.1, 1), SPECTRAL_SLACK
    )
