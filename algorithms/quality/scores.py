"""Silhouette (Rousseeuw 1987) and DBCV (Moulavi et al. 2014) under any distance, from a bounded sample."""

import math
from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.sampling import as_copies, by_cluster, total_by_label
from isopleth.algorithms.core.tallies import sums
from isopleth.algorithms.neighbors.canonical import canonical_order
from isopleth.algorithms.neighbors.pairs import matrix

# The sample is as large as can be compared, each with each, within the budget.
MAX_SAMPLED = 2000
MIN_SAMPLED = 100
BUDGET_NANOSECONDS = 2e9


def affordable_sample(points: Points) -> int:
    """How many points can be compared, each with each, while a caller waits."""
    cost = 1 + sum(part.comparer.nanoseconds(part.payload) for part in points.parts if part.comparer)
    return max(MIN_SAMPLED, min(MAX_SAMPLED, math.isqrt(int(BUDGET_NANOSECONDS / cost))))


@dataclass(frozen=True)
class Validity:
    """Both scores are None if there are fewer than two clusters."""

    silhouette: float | None
    dbcv: float | None


@dataclass(frozen=True)
class Quality(Validity):
    sampled: bool
    sample_size: int


def quality(
    points: Points, labels: np.ndarray, count: int, dimension: int, weights: np.ndarray | None = None
) -> tuple[Quality, list[Validity]]:
    """The scores of the whole and of each cluster."""
    order = canonical_order(points, points.comparable())
    copies = np.ones(len(labels), np.int64) if weights is None else as_copies(weights)
    samples = by_cluster(order, labels, count, affordable_sample(points), copies)
    sizes = total_by_label(labels[order], copies[order], count)
    seen = [label for label, rows in enumerate(samples) if len(rows)]
    lengths = np.array([len(samples[label]) for label in seen], np.int64)
    silhouette, dbcv, each = None, None, [Validity(None, None)] * len(samples)
    if len(seen) >= 2:
        sample = points.take(np.concatenate(samples))
        distances = matrix(sample, sample, Progress())
        sample_labels = np.repeat(np.arange(len(seen)), lengths)
        widths = (
            np.bincount(sample_labels, silhouettes(distances, sample_labels, np.ones(len(sample)))) / lengths
        )
        validities = _validities(distances, lengths, dimension)
        for label, width, validity in zip(seen, widths.tolist(), validities.tolist(), strict=True):
            each[label] = Validity(width, validity)
        silhouette = float(np.average(widths, weights=sizes[seen]))
        dbcv = float(np.average(validities, weights=sizes[seen]) * sizes.sum() / copies[order].sum())
    return Quality(silhouette, dbcv, bool(lengths.sum() < sizes.sum()), int(lengths.sum())), each


def mean_distances(distances: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Clusters x points, not counting a point among its own cluster. A weight counts copies of the point."""
    sizes, points = np.bincount(labels, weights), np.arange(len(labels))
    totals = sums(labels.astype(np.int32), distances, len(sizes), weights)
    means = totals / sizes[:, None]
    means[labels, points] = totals[labels, points] / np.maximum(sizes[labels] - 1, 1)
    return means


def silhouettes(distances: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each point's width; 0 for one that is alone."""
    _, labels = np.unique(labels, return_inverse=True)
    if not labels.any():
        return np.zeros(len(labels))
    return silhouettes_from(mean_distances(distances, labels, weights), labels, weights)


def silhouettes_from(means: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The silhouette widths from the result of `mean_distances`, which it overwrites."""
    own = labels, np.arange(len(labels))
    inside, means[own] = means[own], np.inf
    return np.where(np.bincount(labels, weights)[labels] > 1, _contrast(means.min(axis=0), inside), 0.0)


def _contrast(apart: np.ndarray, within: np.ndarray) -> np.ndarray:
    larger = np.maximum(apart, within)
    return (apart - within) / np.where(larger > 0, larger, 1)


def _validities(distances: np.ndarray, lengths: np.ndarray, dimension: int) -> np.ndarray:
    """DBCV's score of each cluster. The clusters' points follow one another in `distances`."""
    sparseness, internal, cores = [], [], []
    for start, length in zip(np.cumsum(lengths) - lengths, lengths, strict=True):
        block = distances[start : start + length, start : start + length]
        core = _all_points_core(block, dimension)
        inner, longest = _interior(np.maximum(block, np.maximum.outer(core, core)))
        sparseness.append(longest)
        internal.append(start + inner)
        cores.append(core[inner])
    kept, core = np.concatenate(internal), np.concatenate(cores)
    starts = np.cumsum([0, *map(len, internal)])[:-1]
    reach = np.maximum(distances[np.ix_(kept, kept)], np.maximum.outer(core, core))
    separation = np.minimum.reduceat(np.minimum.reduceat(reach, starts, axis=1), starts)
    np.fill_diagonal(separation, np.inf)
    return np.where(lengths > 1, _contrast(separation.min(axis=1), np.array(sparseness)), 0.0)


def _all_points_core(distances: np.ndarray, dimension: int) -> np.ndarray:
    """DBCV's all-points core distance of each point of one cluster."""
    apart = np.where(distances > 0, distances, np.inf)
    nearest = apart.min(axis=1)
    if not np.isfinite(nearest).all():
        return np.zeros(len(distances))
    # Relative to the nearest neighbour, the powers stay within float64 in any dimension.
    closeness = ((nearest[:, None] / apart) ** dimension).sum(axis=1) / (len(distances) - 1)
    return nearest * closeness ** (-1 / dimension)


def _interior(reach: np.ndarray) -> tuple[np.ndarray, float]:
    """The spanning tree's vertices that are not leaves, and the longest edge between them."""
    size = len(reach)
    parents, lengths = np.zeros(size, np.intp), np.zeros(size)
    best, outside, latest = np.full(size, np.inf), np.ones(size, bool), 0
    for _ in range(size - 1):
        outside[latest], best[latest] = False, np.inf
        closer = outside & (reach[latest] < best)
        best[closer], parents[closer] = reach[latest, closer], latest
        latest = int(best.argmin())
        lengths[latest] = best[latest]
    inner = np.bincount(parents[1:], minlength=size) + (np.arange(size) > 0) > 1
    between = (inner & inner[parents])[1:]
    longest = lengths[1:][between].max() if between.any() else lengths.max()
    return np.flatnonzero(inner) if inner.any() else np.arange(size), float(longest)
