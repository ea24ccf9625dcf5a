"""How well a partition's clusters stand apart, in the terms that the count's fitted model reads."""

import math

import numpy as np

from isopleth.algorithms.core.tallies import sums
from isopleth.algorithms.quality.scores import mean_distances, silhouettes_from

# The way from one cluster to another is counted in this many steps. It is part of the fitted model.
STEPS = 6


def agreement(labels: np.ndarray, reference: np.ndarray, weights: np.ndarray) -> list[float]:
    """The adjusted Rand index, and how well the clusters of `reference`, then of `labels`, are matched.

    A cluster's match is its best F1, however small it is. Noise in `reference`, which is -1, is left out.
    """
    shape = labels.max() + 1, reference.max() + 2
    shared = np.bincount(labels * shape[1] + reference + 1, weights, math.prod(shape)).reshape(shape)[:, 1:]
    if not (total := shared.sum()):
        return [0, 0, 0]
    shared = shared[:, shared.any(axis=0)] / total
    own, theirs = shared.sum(axis=1), shared.sum(axis=0)
    chance, most = (own @ own) * (theirs @ theirs), (own @ own + theirs @ theirs) / 2
    index = (np.square(shared).sum() - chance) / (most - chance) if most - chance > 1e-12 else 1
    matches = 2 * shared / (own[:, None] + theirs)
    return [index, matches.max(axis=0).mean(), matches.max(axis=1).mean()]


def separation(
    distances: np.ndarray, neighbours: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> list[float]:
    """The silhouette, followed by other features of the clusters. Every label from 0 up must be in use."""
    masses = np.bincount(labels, weights)
    shares, points = masses / masses.sum(), np.bincount(labels)
    crossing = np.bincount(labels, weights * (labels[neighbours] != labels[:, None]).mean(axis=1)) / masses
    widths = depths = dips = gaps = np.zeros(1)
    if len(masses) > 1:
        means = mean_distances(distances, labels, weights)
        depths, dips, gaps = _valleys(means, labels, weights)
        widths = np.bincount(labels, weights * silhouettes_from(means, labels, weights)) / masses
    of_clusters = np.array([widths, np.sqrt(crossing), depths, dips, gaps, np.log(points)])
    return [
        *of_clusters @ shares,
        *of_clusters.mean(axis=1),
        *of_clusters.min(axis=1),
        *of_clusters.max(axis=1),
        *np.arcsinh(of_clusters.sum(axis=1)),
        math.log(len(masses)),
        -shares @ np.log(shares),
        shares.max(),
    ]


def _valleys(means: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Three measures of what parts each cluster from the nearest, along the line between their middles.

    They are the valley's depth in standard deviations, its depth as a share, and Fisher's separation.
    """
    count, masses = len(means), np.bincount(labels, weights)
    between = sums(labels.astype(np.int32), np.ascontiguousarray(means.T), count, weights) / masses[:, None]
    # The energy distance, by which a wide cluster is not far from everything.
    apart = 2 * between - between.diagonal() - between.diagonal()[:, None]
    np.fill_diagonal(apart, np.inf)
    rivals = apart.argmin(axis=1)
    others = np.nonzero(rivals[:, None] == labels)
    pair, point = np.append(labels, others[0]), np.append(np.arange(len(labels)), others[1])
    side = 2 * pair + (labels[point] != pair)
    # Weights are scaled to Kish's effective sample size, so that a few heavy points show no valley.
    held = weights[point] * (weights.sum() / (weights @ weights))
    along, totals = means[pair, point] ** 2 - means[rivals[pair], point] ** 2, np.bincount(side, held)
    middles = np.bincount(side, held * along) / totals
    lengths = np.maximum(middles[1::2] - middles[::2], 1e-100)
    variances = np.bincount(side, held * (along - middles[side]) ** 2) / totals
    gaps = lengths / (lengths + np.sqrt(variances[::2] + variances[1::2]))
    steps = ((along - middles[2 * pair]) / lengths[pair] * STEPS + 2).clip(0, STEPS + 3).astype(int)
    counts = np.bincount(pair * (STEPS + 4) + steps, held, count * (STEPS + 4)).reshape(count, -1)
    # A density is the count within a step to either side. The root of a count has an even variance.
    roots = np.sqrt(2 * (counts[:, 1:-2] + counts[:, 2:-1]))
    peaks, floors = np.minimum(roots[:, 0], roots[:, -1]), roots[:, 2:-2].min(axis=1)
    return np.array([np.arcsinh(peaks - floors), (peaks - floors) / (peaks + floors + 1), gaps])
