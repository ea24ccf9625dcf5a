"""Mean shift's bandwidths, from the distances between points alone."""

import math
from collections.abc import Iterator

import numpy as np

from isopleth.algorithms.auto.priors import (
    BANDWIDTH_SAMPLE,
    BANDWIDTH_SAMPLE_PARTS,
    BANDWIDTH_STEP,
    DUPLICATES_BANDWIDTH_SHARE,
    FIRST_BANDWIDTH_RANK,
    FIRST_BANDWIDTH_SHARE,
    GAUSSIAN_SHARE,
    MAX_BANDWIDTHS,
    MAX_SHIFTS,
    MIN_CLEAR_SHARE,
    MIN_LOCAL_WIDTH,
    MIN_ON_PEAK,
    MIN_TUBE_RADIUS,
    ONE_CLUSTER_MARGIN,
    SLICE_WIDTH,
    STRAY_MODE_POWER,
    TUBE_QUANTILE,
    VALLEY_DEPTH,
    VALLEY_OFFSET,
    VALLEY_SAMPLE,
    VALLEY_SAMPLE_PARTS,
)
from isopleth.algorithms.auto.resolution import are_few_duplicates
from isopleth.algorithms.centres.modes import KernelDensity
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.core.sampling import evenly, quantile, weighted_sample
from isopleth.algorithms.distances.euclidean import as_points
from isopleth.algorithms.neighbors.pairs import References, matrix

# Where points are counted on the way from one peak, at 0, to another, at 1.
STATIONS = np.array([[0], [0.5 - VALLEY_OFFSET], [0.5], [0.5 + VALLEY_OFFSET], [1]])
ROWS_PER_CHUNK = 256


def _radii(coordinates: np.ndarray, sample: np.ndarray, rank: int, progress: Progress) -> np.ndarray:
    """From each point to its neighbour of this rank in the sample."""
    references, rank = References(as_points(sample)), min(rank, len(sample) - 1)

    def work(span: tuple[int, int]) -> np.ndarray:
        distances = references.matrix(as_points(coordinates[slice(*span)]))
        return np.partition(distances, rank, axis=1)[:, rank].copy()

    return np.concatenate(progress.map(work, spans(len(coordinates), ROWS_PER_CHUNK)))


def local_widths(coordinates: np.ndarray, progress: Progress) -> np.ndarray:
    """Each point's distance to its k-th neighbour, over the median of those."""
    sample = coordinates[evenly(len(coordinates), BANDWIDTH_SAMPLE)]
    radii = _radii(coordinates, sample, round(len(sample) ** 0.5), progress)
    return np.maximum(radii / (np.median(radii) or 1.0), MIN_LOCAL_WIDTH)


def clearest_bandwidth(
    coordinates: np.ndarray, counts: np.ndarray, gaussian: bool, progress: Progress
) -> float:
    """The bandwidth that shows the most clear peaks, with the fewest records outside them.

    If none shows two that hold most of the records, the result is wide enough for one cluster.
    """
    if are_few_duplicates(counts) and (gap := _radii(coordinates, coordinates, 1, progress).min()):
        return DUPLICATES_BANDWIDTH_SHARE * float(gap)
    size = min(BANDWIDTH_SAMPLE, (BANDWIDTH_SAMPLE + len(counts) // BANDWIDTH_SAMPLE_PARTS) // 2)
    sample, weights = weighted_sample(counts, size)
    size = int(np.clip(len(counts) // VALLEY_SAMPLE_PARTS, *VALLEY_SAMPLE))
    counted, counted_weights = weighted_sample(counts, size)
    points, bandwidths, scores = as_points(coordinates[counted]), [], []
    counted_weights = counted_weights / counted_weights.mean()
    for bandwidth, places, held, kept in _rising_bandwidths(coordinates[sample], weights, gaussian, progress):
        order = np.flatnonzero(kept)[np.argsort(-held[kept], kind="stable")]
        clear = _clear_shares(places[order], held[order] / held.sum(), points, counted_weights)
        bandwidths.append(bandwidth)
        scores.append(round(len(clear) * sum(clear) ** 2 * (len(clear) / len(held)) ** STRAY_MODE_POWER, 9))
    if not max(scores):
        return ONE_CLUSTER_MARGIN * bandwidths[-1]
    # A peak that comes by chance is gone at the next bandwidth.
    lasting = np.where(scores, np.add(scores, [*scores[1:], 0]), 0)
    best = np.flatnonzero(lasting == lasting.max())
    return bandwidths[best[len(best) // 2]]


def _rising_bandwidths(
    sample: np.ndarray, weights: np.ndarray, gaussian: bool, progress: Progress
) -> Iterator[tuple[float, np.ndarray, np.ndarray, np.ndarray]]:
    """Rising bandwidths up to one cluster, with their modes, the weight of each, and which may be peaks."""
    rank = min(FIRST_BANDWIDTH_RANK, len(sample) // FIRST_BANDWIDTH_RANK or 1)
    threads = Progress(threads=progress.threads)
    start = float(np.median(_radii(sample, sample, rank, threads))) or 1.0
    for step in range(MAX_BANDWIDTHS):
        progress.report(step / MAX_BANDWIDTHS)
        bandwidth = start * FIRST_BANDWIDTH_SHARE * (GAUSSIAN_SHARE if gaussian else 1) * BANDWIDTH_STEP**step
        density = KernelDensity(sample / bandwidth, weights, np.ones(len(sample)), gaussian, MAX_SHIFTS)
        modes = density.modes(threads)
        held, kept = np.bincount(modes.of_point, weights), np.bincount(modes.of_point) >= MIN_ON_PEAK
        yield bandwidth, modes.places * bandwidth, held, kept
        if len(held) == 1 or (kept.sum() == 1 and held[kept][0] > MIN_CLEAR_SHARE * weights.sum()):
            return


def _clear_shares(peaks: np.ndarray, shares: np.ndarray, points: Points, weights: np.ndarray) -> list[float]:
    """The shares of the largest peak, and of each that a valley parts from the nearest larger one.

    `peaks` are in falling order. The list is empty if the clear ones hold too few of the records.
    """
    if len(peaks) < 2 or (spare := shares[1:].sum() - MIN_CLEAR_SHARE * (1 - shares[0])) < 0:
        return []
    places, clear = as_points(peaks), [shares[0]]
    gaps, distances = matrix(places, places), matrix(places, points)
    nearest = distances.min(axis=0)
    for peak in range(1, len(peaks)):
        larger = gaps[peak, :peak].argmin()
        own, other = (np.square(distances[end] / gaps[peak, larger]) for end in (peak, larger))
        if _valley(own, other, distances[peak] == nearest, weights) >= VALLEY_DEPTH:
            clear.append(shares[peak])
        elif (spare := spare - shares[peak]) < 0:
            return []
    return clear


def _valley(own: np.ndarray, other: np.ndarray, is_member: np.ndarray, weights: np.ndarray) -> float:
    """The depth of the valley in a tube between two peaks, in standard deviations.

    `own` and `other` are each point's squared distances to them, in units of the way between them.
    """
    along = (own - other + 1) / 2
    across = own - along**2
    tube = quantile(across[is_member], TUBE_QUANTILE) if is_member.any() else 0
    inside = across <= max(tube, MIN_TUBE_RADIUS**2)
    slices = np.abs(along[inside] - STATIONS) <= SLICE_WIDTH
    start, *between, end = slices @ weights[inside]
    # Copies of one point, as in rounded data, make no peak by themselves.
    high = min(start, end, np.count_nonzero(slices[0]) ** 2)
    # The root of a count has a standard deviation of a half.
    return math.sqrt(2 * high) - math.sqrt(2 * min(between))
