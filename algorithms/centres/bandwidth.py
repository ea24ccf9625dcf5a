"""Mean shift's bandwidths, from the distances between points alone."""

from collections.abc import Iterator

import numpy as np

from isopleth.algorithms.centres.euclidean import as_points
from isopleth.algorithms.centres.modes import Landscape
from isopleth.algorithms.distances.points import Points
from isopleth.algorithms.indexes.pairs import Rows, matrix
from isopleth.algorithms.progress import Progress, spans
from isopleth.algorithms.quality.sampling import evenly, weighted_sample

MOST_SAMPLED = 1000
RUNG = 1.12
MOST_RUNGS = 60
MOST_STEPS = 100
MOST_WITNESSES = 5000
# A peak is clear if it stands this many standard deviations above the way to the next peak.
SURPRISE = 2.5
FEWEST_ON_PEAK = 2
LEAST_CLEAR_SHARE = 0.6
# A Gaussian kernel smooths like a flat one of about twice its bandwidth.
GAUSSIAN_SHARE = 0.5
NARROWEST = 0.05


def _radii(coordinates: np.ndarray, sample: np.ndarray, rank: int, progress: Progress) -> np.ndarray:
    """From each point to its neighbour of this rank in the sample."""
    references, rank = Rows(as_points(sample)), min(rank, len(sample) - 1)

    def work(span: tuple[int, int]) -> np.ndarray:
        queries = coordinates[slice(*span)]
        distances = references.fill(as_points(queries), np.empty((len(queries), len(sample))))
        return np.partition(distances, rank, axis=1)[:, rank].copy()

    return np.concatenate(progress.map(work, spans(len(coordinates), 256)))


def local_widths(coordinates: np.ndarray, progress: Progress) -> np.ndarray:
    """Each point's distance to its k-th neighbour, over the median of those."""
    sample = coordinates[evenly(len(coordinates), MOST_SAMPLED)]
    radii = _radii(coordinates, sample, round(len(sample) ** 0.5), progress)
    return np.maximum(radii / (np.median(radii) or 1.0), NARROWEST)


def clearest_bandwidth(
    coordinates: np.ndarray, counts: np.ndarray, gaussian: bool, progress: Progress
) -> float:
    """The bandwidth that shows the most clear peaks, with the fewest records outside them.

    If none shows two that hold most of the records, the result is wide enough for one cluster.
    """
    sample, weights = weighted_sample(counts, min(MOST_SAMPLED, (MOST_SAMPLED + len(counts) // 5) // 2))
    witnesses, witness_weights = weighted_sample(counts, MOST_WITNESSES)
    points, bandwidths, scores = as_points(coordinates[witnesses]), [], []
    for bandwidth, places, held, kept in _ladder(coordinates[sample], weights, gaussian, progress):
        clear = kept.copy()
        if _score(held, clear):
            clear[kept] = _are_clear(places[kept], points, witness_weights / witness_weights.mean())
        bandwidths.append(bandwidth)
        scores.append(_score(held, clear))
    if not max(scores):
        return 2 * bandwidths[-1]
    best = np.flatnonzero(np.equal(scores, max(scores)))
    return bandwidths[best[len(best) // 2]]


def _score(held: np.ndarray, clear: np.ndarray) -> float:
    """The largest mode is left out of the share: any one cluster has specks about it that pass for peaks."""
    others = np.arange(len(held)) != held.argmax()
    if clear.sum() < 2 or (share := held[clear & others].sum() / held[others].sum()) < LEAST_CLEAR_SHARE:
        return 0.0
    return round(clear.sum() * share * clear.mean() ** 0.5, 9)


def _ladder(
    sample: np.ndarray, weights: np.ndarray, gaussian: bool, progress: Progress
) -> Iterator[tuple[float, np.ndarray, np.ndarray, np.ndarray]]:
    """Rising bandwidths up to one cluster, with their modes, the weight of each, and which may be peaks."""
    rank, threads = min(3, len(sample) // 3 or 1), Progress(threads=progress.threads)
    start = float(np.median(_radii(sample, sample, rank, threads))) or 1.0
    for step in range(MOST_RUNGS):
        progress.report(step / MOST_RUNGS)
        bandwidth = start / 2 * (GAUSSIAN_SHARE if gaussian else 1) * RUNG**step
        landscape = Landscape(sample / bandwidth, weights, np.ones(len(sample)), gaussian, MOST_STEPS)
        modes = landscape.modes(threads)
        held, kept = np.bincount(modes.of_point, weights), np.bincount(modes.of_point) >= FEWEST_ON_PEAK
        yield bandwidth, modes.places * bandwidth, held, kept
        if len(held) == 1 or (kept.sum() == 1 and held[kept][0] > LEAST_CLEAR_SHARE * weights.sum()):
            return


def _are_clear(peaks: np.ndarray, points: Points, weights: np.ndarray) -> np.ndarray:
    """Whether a ball at each peak holds more points, beyond chance, than one halfway to the next peak."""
    serial = Progress(threads=1)
    gaps = matrix(as_points(peaks), as_points(peaks), serial)
    np.fill_diagonal(gaps, np.inf)
    from_peaks = matrix(as_points(peaks), points, serial)
    from_passes = matrix(as_points((peaks + peaks[gaps.argmin(axis=1)]) / 2), points, serial)
    # In many dimensions no point is near its peak, so a ball takes in at least half of the peak's points.
    owners, distances = from_peaks.argmin(axis=0), from_peaks.min(axis=0)
    sizes = np.bincount(owners, minlength=len(peaks))
    middles = (np.cumsum(sizes) - sizes + sizes // 2).clip(max=len(owners) - 1)
    radii = np.maximum(distances[np.lexsort((distances, owners))[middles]], gaps.min(axis=1) / 4)[:, None]
    # Copies of one point, as in rounded data, make no peak by themselves.
    high = np.minimum((from_peaks <= radii) @ weights, (from_peaks <= radii).sum(axis=1) ** 2)
    # The root of a count has a standard deviation of a half.
    return np.sqrt(2 * high) - np.sqrt(2 * ((from_passes <= radii) @ weights)) >= SURPRISE
