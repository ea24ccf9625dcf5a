"""Mean shift's bandwidths, from the distances between points alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from isopleth.algorithms.centres.euclidean import as_points
from isopleth.algorithms.centres.modes import Landscape
from isopleth.algorithms.indexes.pairs import Rows, matrix
from isopleth.algorithms.progress import Progress, spans
from isopleth.algorithms.quality.sampling import evenly, weighted_sample

MOST_SAMPLED = 1000
RUNG = 1.12
MOST_RUNGS = 60
LONG_PLATEAU = 6
SURPRISE = 2.5  # standard deviations
MOST_STEPS = 100
# A mode counts if it has this share of the records, and a bandwidth if such modes hold nearly all.
LEAST_SHARE = 0.005
MOST_SCATTERED = 0.05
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


@dataclass(frozen=True)
class Rung:
    bandwidth: float
    modes: int
    # The modes that count; none if too many records are outside them.
    peaks: np.ndarray


def steady_bandwidth(
    coordinates: np.ndarray, counts: np.ndarray, gaussian: bool, progress: Progress
) -> float:
    """The middle of the range of bandwidths over which the number of clusters holds best.

    If no number above one holds for long, or has clear valleys, the result is wide enough for one cluster.
    """
    indices, weights = weighted_sample(counts, min(MOST_SAMPLED, (MOST_SAMPLED + len(counts) // 5) // 2))
    sample = coordinates[indices]
    ladder = list(_ladder(sample, weights, gaussian, progress))
    best_score, best = 0, 2 * ladder[-1].bandwidth
    for count, run in groupby(ladder, lambda rung: len(rung.peaks)):
        plateau = list(run)
        fewest = min(rung.modes for rung in plateau)
        cleanest = [rung for rung in plateau if rung.modes == fewest]
        middle = cleanest[len(cleanest) // 2]
        # Groups of clusters hold longer than the clusters in them, so more clusters are favoured.
        score = (len(plateau) - 1) * count
        if (
            count > 1
            and score > best_score
            and (len(plateau) >= LONG_PLATEAU or _has_valleys(middle.peaks, sample, weights))
        ):
            best_score, best = score, middle.bandwidth
    return best


def _ladder(sample: np.ndarray, weights: np.ndarray, gaussian: bool, progress: Progress) -> Iterator[Rung]:
    """From below the typical distance to a near neighbour, up to one cluster."""
    rank, threads = min(3, len(sample) // 3 or 1), Progress(threads=progress.threads)
    start = float(np.median(_radii(sample, sample, rank, threads))) or 1.0
    least = max(LEAST_SHARE * weights.sum(), (rank + 1) * weights.min())
    for step in range(MOST_RUNGS):
        progress.report(step / MOST_RUNGS)
        bandwidth = start / 2 * (GAUSSIAN_SHARE if gaussian else 1) * RUNG**step
        modes = Landscape(sample / bandwidth, weights, np.ones(len(sample)), gaussian, MOST_STEPS).modes(
            threads
        )
        sizes = np.bincount(modes.of_point, weights)
        kept = (sizes >= least) & (sizes[sizes < least].sum() <= MOST_SCATTERED * weights.sum())
        yield Rung(bandwidth, len(sizes), modes.places[kept] * bandwidth)
        if kept.sum() == 1 or len(sizes) == 1:
            return


def _has_valleys(peaks: np.ndarray, sample: np.ndarray, weights: np.ndarray) -> bool:
    """Whether most peaks have more points about them, beyond chance, than halfway to the next peak."""
    gaps = matrix(as_points(peaks), as_points(peaks), Progress(threads=1))
    np.fill_diagonal(gaps, np.inf)
    places = np.vstack([peaks, (peaks + peaks[gaps.argmin(axis=1)]) / 2])
    distances = matrix(as_points(places), as_points(sample), Progress(threads=1))
    inside = distances <= np.tile(gaps.min(axis=1) / 4, 2)[:, None]
    high, low = (inside * (weights / weights.mean())).sum(axis=1).reshape(2, -1)
    return bool(np.median((high - low) / np.sqrt(high + low + 1)) >= SURPRISE)
