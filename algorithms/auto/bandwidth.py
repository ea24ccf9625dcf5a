"""Mean shift's bandwidths, from the distances between points alone."""

import math
from collections.abc import Iterator

import numpy as np

from isopleth.algorithms.auto.resolution import are_few_duplicates
from isopleth.algorithms.centres.modes import KernelDensity
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.core.sampling import evenly, quantile, weighted_sample
from isopleth.algorithms.distances.euclidean import as_points
from isopleth.algorithms.neighbors.pairs import References, matrix

MAX_SAMPLED = 1000
RUNG = 1.12
MAX_RUNGS = 60
MAX_STEPS = 100
WITNESSES = 5000, 25_000
# A peak is clear if it stands this many standard deviations above the way to a larger one.
SURPRISE = 2.5
STATIONS = np.array([[0], [0.35], [0.5], [0.65], [1]])
MIN_ON_PEAK = 2
MIN_CLEAR_SHARE = 0.6
# A Gaussian kernel smooths like a flat one of about twice its bandwidth.
GAUSSIAN_SHARE = 0.5
NARROWEST = 0.05


def _radii(coordinates: np.ndarray, sample: np.ndarray, rank: int, progress: Progress) -> np.ndarray:
    """From each point to its neighbour of this rank in the sample."""
    references, rank = References(as_points(sample)), min(rank, len(sample) - 1)

    def work(span: tuple[int, int]) -> np.ndarray:
        distances = references.matrix(as_points(coordinates[slice(*span)]))
        return np.partition(distances, rank, axis=1)[:, rank].copy()

    return np.concatenate(progress.map(work, spans(len(coordinates), 256)))


def local_widths(coordinates: np.ndarray, progress: Progress) -> np.ndarray:
    """Each point's distance to its k-th neighbour, over the median of those."""
    sample = coordinates[evenly(len(coordinates), MAX_SAMPLED)]
    radii = _radii(coordinates, sample, round(len(sample) ** 0.5), progress)
    return np.maximum(radii / (np.median(radii) or 1.0), NARROWEST)


def clearest_bandwidth(
    coordinates: np.ndarray, counts: np.ndarray, gaussian: bool, progress: Progress
) -> float:
    """The bandwidth that shows the most clear peaks, with the fewest records outside them.

    If none shows two that hold most of the records, the result is wide enough for one cluster.
    """
    if are_few_duplicates(counts) and (gap := _radii(coordinates, coordinates, 1, progress).min()):
        return float(gap) / 4
    sample, weights = weighted_sample(counts, min(MAX_SAMPLED, (MAX_SAMPLED + len(counts) // 5) // 2))
    witnesses, witness_weights = weighted_sample(counts, int(np.clip(len(counts) // 4, *WITNESSES)))
    points, bandwidths, scores = as_points(coordinates[witnesses]), [], []
    witness_weights = witness_weights / witness_weights.mean()
    for bandwidth, places, held, kept in _ladder(coordinates[sample], weights, gaussian, progress):
        order = np.flatnonzero(kept)[np.argsort(-held[kept], kind="stable")]
        clear = _clear_shares(places[order], held[order] / held.sum(), points, witness_weights)
        bandwidths.append(bandwidth)
        # Noise has modes of its own at any bandwidth that parts the clusters, so those cost little.
        scores.append(round(len(clear) * sum(clear) ** 2 * (len(clear) / len(held)) ** 0.1, 9))
    if not max(scores):
        return 2 * bandwidths[-1]
    # A peak that comes by chance is gone at the next bandwidth.
    lasting = np.where(scores, np.add(scores, [*scores[1:], 0]), 0)
    best = np.flatnonzero(lasting == lasting.max())
    return bandwidths[best[len(best) // 2]]


def _ladder(
    sample: np.ndarray, weights: np.ndarray, gaussian: bool, progress: Progress
) -> Iterator[tuple[float, np.ndarray, np.ndarray, np.ndarray]]:
    """Rising bandwidths up to one cluster, with their modes, the weight of each, and which may be peaks."""
    rank, threads = min(3, len(sample) // 3 or 1), Progress(threads=progress.threads)
    start = float(np.median(_radii(sample, sample, rank, threads))) or 1.0
    for step in range(MAX_RUNGS):
        progress.report(step / MAX_RUNGS)
        bandwidth = start / 2 * (GAUSSIAN_SHARE if gaussian else 1) * RUNG**step
        landscape = KernelDensity(sample / bandwidth, weights, np.ones(len(sample)), gaussian, MAX_STEPS)
        modes = landscape.modes(threads)
        held, kept = np.bincount(modes.of_point, weights), np.bincount(modes.of_point) >= MIN_ON_PEAK
        yield bandwidth, modes.places * bandwidth, held, kept
        if len(held) == 1 or (kept.sum() == 1 and held[kept][0] > MIN_CLEAR_SHARE * weights.sum()):
            return


def _clear_shares(peaks: np.ndarray, shares: np.ndarray, points: Points, weights: np.ndarray) -> list[float]:
    """Of peaks from the largest: the shares of the first, and of those parted from the nearest larger one.

    None count if those others hold too little of the rest, as any one cluster has specks that pass for peaks.
    """
    if len(peaks) < 2 or (spare := shares[1:].sum() - MIN_CLEAR_SHARE * (1 - shares[0])) < 0:
        return []
    places, clear = as_points(peaks), [shares[0]]
    gaps, distances = matrix(places, places), matrix(places, points)
    nearest = distances.min(axis=0)
    for peak in range(1, len(peaks)):
        larger = gaps[peak, :peak].argmin()
        own, other = (np.square(distances[end] / gaps[peak, larger]) for end in (peak, larger))
        if _valley(own, other, distances[peak] == nearest, weights) >= SURPRISE:
            clear.append(shares[peak])
        elif (spare := spare - shares[peak]) < 0:
            return []
    return clear


def _valley(own: np.ndarray, other: np.ndarray, is_member: np.ndarray, weights: np.ndarray) -> float:
    """Its depth in standard deviations, in a tube between two peaks 1 apart, from the squared distances."""
    along = (own - other + 1) / 2
    across = own - along**2
    # In many dimensions no point is near its peak, so the tube takes in most of the peak's points.
    inside = across <= max(quantile(across[is_member], 0.75) if is_member.any() else 0, 1 / 16)
    slices = np.abs(along[inside] - STATIONS) <= 0.17
    start, *between, end = slices @ weights[inside]
    # Copies of one point, as in rounded data, make no peak by themselves.
    high = min(start, end, np.count_nonzero(slices[0]) ** 2)
    # The root of a count has a standard deviation of a half.
    return math.sqrt(2 * high) - math.sqrt(2 * min(between))
