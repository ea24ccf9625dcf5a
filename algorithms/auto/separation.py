"""Whether clusters are apart, or only the pieces of one cloud, which a silhouette scores just as well."""

import math

import numpy as np

from isopleth.algorithms.centres.lloyd import Lloyd
from isopleth.algorithms.core.progress import SERIAL
from isopleth.algorithms.core.sampling import evenly
from isopleth.algorithms.distances.euclidean import as_points
from isopleth.algorithms.neighbors.pairs import matrix
from isopleth.algorithms.quality.scores import mean_distances, silhouettes

# Above what the halves of any one cloud reach: it serves for records too few to show a density.
PLAIN_SILHOUETTE = 0.75
# A valley is this many standard deviations below its lower peak, and more where many are tried.
SURPRISE = 2.5
# A gap is this many times the distance to the `GAP_NEIGHBOURS`-th neighbour on either side.
GAP = 2.5
GAP_NEIGHBOURS = 4
# Over the root of the records: how far a silhouette strays by chance.
CHANCE = 0.8
CLOUD_POINTS = 400
CLOUD_AXES = 200


def stand_apart(distances: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> bool:
    """By a valley or a gap, or else by scoring better than a cloud. `distances` has every pair."""
    labels = np.unique(labels, return_inverse=True)[1]
    if not labels.any():
        return False
    silhouette = np.average(silhouettes(distances, labels, weights), weights=weights)
    if not 0 < silhouette < PLAIN_SILHOUETTE:
        return bool(silhouette > 0)
    means = mean_distances(distances, labels, weights)
    for cluster in range(len(means)):
        own = np.flatnonzero(labels == cluster)
        nearest = np.where(np.arange(len(means)) == cluster, np.inf, means[:, own].mean(axis=1)).argmin()
        other = np.flatnonzero(labels == nearest)
        if min(len(own), len(other)) > GAP_NEIGHBOURS:
            leanings = means[cluster] ** 2 - means[nearest] ** 2
            # Among many small pieces, some are parted by chance.
            are_large = min(len(own), len(other)) >= len(labels) / 20
            is_deep = _valley(leanings, own, other) >= SURPRISE + math.log(len(means)) / 2
            if is_deep or (are_large and _has_gap(distances, own, other)):
                return True
    if is_lopsided(labels, weights):
        return False
    return bool(silhouette > _cloud_silhouette(distances, len(means)) + CHANCE / len(labels) ** 0.5)


def is_lopsided(labels: np.ndarray, weights: np.ndarray) -> bool:
    """A few far records against all the rest score well, whatever the rest is like."""
    return bool(np.bincount(labels, weights).max() >= 0.95 * weights.sum())


def _cloud_silhouette(distances: np.ndarray, count: int) -> float:
    """What k-means scores in one Gaussian cloud with the same variances along its main axes."""
    some = evenly(len(distances), CLOUD_AXES)
    squares = np.square(distances[np.ix_(some, some)] / distances.max())
    squares -= squares.mean(axis=0)
    variances = np.linalg.eigvalsh(squares.mean(axis=1, keepdims=True) - squares)
    spreads = np.sqrt(variances[variances > 1e-4 * variances[-1]])
    weights = np.ones(max(min(CLOUD_POINTS, len(distances)), 2 * count))
    cloud = np.random.default_rng(0).normal(0, spreads, (len(weights), len(spreads)))
    labels = Lloyd(cloud, weights).best(count, 2, 0, SERIAL).labels
    return float(silhouettes(matrix(as_points(cloud), as_points(cloud)), labels, weights).mean())


def _valley(leanings: np.ndarray, one: np.ndarray, other: np.ndarray) -> float:
    """Along the line from one cluster to the other: the fewest records in a window, against the ends'."""
    start, stop = np.median(leanings[one]), np.median(leanings[other])
    places, values = np.linspace(start, stop, 7), np.sort(leanings)
    reach = abs(stop - start) / 5
    # The root of a count has a standard deviation of a half.
    roots = np.sqrt(2 * (values.searchsorted(places + reach, "right") - values.searchsorted(places - reach)))
    return float(min(roots[0], roots[-1]) - roots[2:-2].min())


def _has_gap(distances: np.ndarray, one: np.ndarray, other: np.ndarray) -> bool:
    """As between rings, where no line shows a valley."""
    across = distances[np.ix_(one, other)]
    edges = (
        one[across.min(axis=1).argsort()[:GAP_NEIGHBOURS]],
        other[across.min(axis=0).argsort()[:GAP_NEIGHBOURS]],
    )
    spacings = [
        np.median(np.partition(distances[np.ix_(edge, side)], GAP_NEIGHBOURS)[:, GAP_NEIGHBOURS])
        for edge, side in zip(edges, (one, other), strict=True)
    ]
    return bool(across.min() > GAP * max(spacings))
