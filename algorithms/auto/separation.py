"""Whether clusters are apart, or only the pieces of one cloud, which a silhouette scores just as well."""

import math
from collections.abc import Mapping

import numpy as np

from isopleth.algorithms.auto.priors import (
    BULK_SHARE,
    CLOUD_POINTS,
    CLOUD_POINTS_PER_CLUSTER,
    CLOUD_SAMPLE,
    CLOUD_STARTS,
    COUNT_STEP,
    DEPTH_PER_LOG_COUNT,
    EVEN_KURTOSIS,
    EVERY_COUNT,
    GAP_PARTS,
    GAP_SPACINGS,
    MIN_CLOUD_PIECE,
    MIN_CLOUD_VARIANCE,
    MIN_GROUP,
    NEAREST_CLUSTERS,
    PLAIN_SILHOUETTE,
    SILHOUETTE_ERROR,
    VALLEY_BINS,
    VALLEY_DEPTH,
    VALLEY_WINDOW,
)
from isopleth.algorithms.centres.lloyd import Lloyd
from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.points import Ragged, offsets_for
from isopleth.algorithms.core.progress import SERIAL
from isopleth.algorithms.core.sampling import evenly
from isopleth.algorithms.distances.euclidean import as_points
from isopleth.algorithms.neighbors.pairs import matrix
from isopleth.algorithms.quality.scores import mean_distances, silhouettes, silhouettes_from

# A record's neighbours in the smallest group that shows a density.
GAP_NEIGHBOURS = MIN_GROUP - 1


class Partition:
    """Labels for a sample whose `distances` hold every pair."""

    def __init__(self, distances: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> None:
        self._distances, self._weights = distances, weights
        self._labels = np.unique(labels, return_inverse=True)[1]
        self._sizes = np.bincount(self._labels)
        self.silhouette: float | None = None
        # For each cluster that is large enough to tell, the shallowest valley between it and a rival.
        self._valleys, self._pairs = np.zeros(0), np.zeros((0, 2), int)
        if self._labels.any():
            means = mean_distances(distances, self._labels, weights)
            self._measure_valleys(means)
            self.silhouette = float(
                np.average(silhouettes_from(means, self._labels, weights), weights=weights)
            )

    @property
    def parted(self) -> int:
        """How many clusters have valleys around them."""
        return int(np.count_nonzero(self._valleys >= VALLEY_DEPTH))

    @property
    def unparted(self) -> int:
        return len(self._valleys) - self.parted

    @property
    def is_lopsided(self) -> bool:
        """Whether one cluster holds nearly all. That scores well, whatever the large cluster is like."""
        return bool(np.bincount(self._labels, self._weights).max() >= BULK_SHARE * self._weights.sum())

    @cached_property
    def divides_the_bulk(self) -> bool:
        """Whether the large clusters stand apart. Small far ones would make a cloud's pieces seem to."""
        masses = np.bincount(self._labels, self._weights)
        order = masses.argsort(kind="stable")
        small = order[masses[order].cumsum() <= (1 - BULK_SHARE) * masses.sum()]
        if not len(small):
            return self.stands_apart
        rest = np.flatnonzero(~np.isin(self._labels, small))
        distances = self._distances[np.ix_(rest, rest)]
        return Partition(distances, self._labels[rest], self._weights[rest]).stands_apart

    @cached_property
    def stands_apart(self) -> bool:
        """Whether a valley or a gap parts the clusters, or they score better than a cloud's pieces."""
        silhouette, size, count = self.silhouette or 0, len(self._labels), len(self._sizes)
        if not 0 < silhouette < PLAIN_SILHOUETTE:
            return silhouette > 0
        if self._valleys.max(initial=0) >= VALLEY_DEPTH + DEPTH_PER_LOG_COUNT * math.log(count):
            return True
        large = self._pairs[self._sizes[self._pairs].min(axis=1) >= size / GAP_PARTS]
        if any(
            _has_gap(self._distances, *(np.flatnonzero(self._labels == c) for c in pair)) for pair in large
        ):
            return True
        if self.is_lopsided or size < MIN_CLOUD_PIECE * count:
            return False
        # The cloud's own score strays too, however many the records are.
        margin = SILHOUETTE_ERROR / min(size, CLOUD_POINTS) ** 0.5
        return silhouette > _cloud_silhouette(self._distances, count) + margin

    def _measure_valleys(self, means: np.ndarray) -> None:
        if len(clusters := np.flatnonzero(self._sizes > GAP_NEIGHBOURS)) < 2:
            return
        members = Ragged(offsets_for(self._sizes), self._labels.argsort(kind="stable"))
        between = np.add.reduceat(means[:, members.values], members.offsets[:-1], axis=1) / self._sizes
        np.fill_diagonal(between, np.inf)
        rivals = between.T[clusters].argsort(kind="stable")[:, : min(NEAREST_CLUSTERS, len(between) - 1)].T
        depths = np.array([_valleys(means, members, clusters, others) for others in rivals])
        # A speck shows no valley. That counts against a cluster only if nothing is nearer.
        is_speck = self._sizes[rivals] <= GAP_NEIGHBOURS
        self._valleys = np.where(is_speck[0], 0, np.where(is_speck, np.inf, depths).min(axis=0))
        self._pairs = np.column_stack([clusters, rivals[0]])[~is_speck[0]]


def finest(partitions: Mapping[int, Partition], count: int) -> int:
    """The count, or a larger one that has more clusters with valleys around them.

    A criterion that averages over the records favours a few wide groupings, and overlooks small clusters.
    """
    scores = {k: each.parted - each.unparted for k, each in sorted(partitions.items()) if k >= count}
    best = max(scores, key=scores.__getitem__)
    if scores[best] <= max(scores[count], 1):
        return count
    # Where clusters overlap, whether a valley shows is partly chance.
    close = [k for k, score in scores.items() if score >= scores[best] - partitions[best].unparted]
    return max(close, key=lambda k: partitions[k].silhouette or 0)


def first_counts(most: int) -> list[int]:
    counts = list(range(1, min(most, EVERY_COUNT) + 1))
    while counts[-1] < most:
        counts.append(min(round(counts[-1] * COUNT_STEP), most))
    return counts


def counts_around(count: int, tried: list[int]) -> list[int]:
    """The untried counts between the two neighbours of `count` in the ascending `tried`."""
    at = tried.index(count)
    return [k for k in range(tried[max(at - 1, 0)], tried[min(at + 1, len(tried) - 1)]) if k not in tried]


def _valleys(means: np.ndarray, members: Ragged, ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The depth, in standard deviations, of the valley between each of `ones` and the same of `others`.

    Their members are counted in windows along the line from one cluster's median to the other's.
    """
    sides = members[np.column_stack([ones, others]).ravel()]
    side = np.arange(len(sides)).repeat(sizes := np.diff(sides.offsets))
    pair = side // 2
    leanings = means[ones[pair], sides.values] ** 2 - means[others[pair], sides.values] ** 2
    starts, stops = leanings[np.lexsort((leanings, side))][sides.offsets[:-1] + sizes // 2].reshape(-1, 2).T
    with np.errstate(all="ignore"):
        bins = np.floor((leanings - starts[pair]) / (stops - starts)[pair] * VALLEY_BINS + VALLEY_WINDOW / 2)
    inside = (bins >= 0) & (bins < VALLEY_BINS + VALLEY_WINDOW)
    counts = np.zeros((len(ones), VALLEY_BINS + VALLEY_WINDOW + 1))
    np.add.at(counts, (pair[inside], bins[inside].astype(int) + 1), 1)
    totals = counts.cumsum(axis=1)
    # The root of a count has a standard deviation of a half.
    roots = np.sqrt(2 * (totals[:, VALLEY_WINDOW:] - totals[:, :-VALLEY_WINDOW]))
    middle = roots[:, VALLEY_WINDOW - 1 : 1 - VALLEY_WINDOW]
    return np.minimum(roots[:, 0], roots[:, -1]) - middle.min(axis=1)


def _cloud_silhouette(distances: np.ndarray, count: int) -> float:
    """What k-means scores in one cloud with the same variances, even or Gaussian as the records are."""
    some = evenly(len(distances), CLOUD_SAMPLE)
    squares = np.square(distances[np.ix_(some, some)] / distances.max())
    squares -= squares.mean(axis=0)
    variances, axes = np.linalg.eigh(squares.mean(axis=1, keepdims=True) - squares)
    spreads = np.sqrt(variances[variances > MIN_CLOUD_VARIANCE * variances[-1]])
    weights = np.ones(
        max(min(max(CLOUD_POINTS, CLOUD_POINTS_PER_CLUSTER * count), len(distances)), 2 * count)
    )
    # Mardia's excess kurtosis, for each axis.
    leverages = len(some) * np.square(axes[:, -len(spreads) :]).sum(axis=1)
    excess = np.square(leverages).mean() / len(spreads) - len(spreads) - 2
    rng, shape = np.random.default_rng(0), (len(weights), len(spreads))
    cloud = (rng.uniform if excess < EVEN_KURTOSIS else rng.normal)(0, spreads, shape)
    labels = Lloyd(cloud, weights).best(count, CLOUD_STARTS, 0, SERIAL).labels
    return float(silhouettes(matrix(as_points(cloud), as_points(cloud)), labels, weights).mean())


def _has_gap(distances: np.ndarray, one: np.ndarray, other: np.ndarray) -> bool:
    """Whether an empty gap parts two clusters, as it does rings, where no line shows a valley."""
    across = distances[np.ix_(one, other)]
    edges = (
        one[across.min(axis=1).argsort()[:GAP_NEIGHBOURS]],
        other[across.min(axis=0).argsort()[:GAP_NEIGHBOURS]],
    )
    # The widest gap that comes by chance grows as the logarithm of the records.
    rank = min(max(round(math.log(len(distances))) + 1, GAP_NEIGHBOURS), len(one) - 1, len(other) - 1)
    spacings = [
        np.median(np.partition(distances[np.ix_(edge, side)], rank)[:, rank])
        for edge, side in zip(edges, (one, other), strict=True)
    ]
    return bool(across.min() > GAP_SPACINGS * max(spacings))
