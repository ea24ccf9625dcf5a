"""Mean shift's bandwidths, where the caller gives none."""

import numpy as np

from isopleth.algorithms.auto.priors import (
    BANDWIDTH_SAMPLE,
    FIRST_BANDWIDTH_SHARE,
    MAX_BANDWIDTHS,
    MIN_LOCAL_WIDTH,
    ONE_CLUSTER_MARGIN,
    SEARCH_STEP,
    TRIAL_CLIMBERS,
)
from isopleth.algorithms.auto.resolution import are_few_duplicates
from isopleth.algorithms.auto.trial import Trial
from isopleth.algorithms.centres.modes import KernelDensity
from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.core.sampling import evenly
from isopleth.algorithms.distances.euclidean import as_points
from isopleth.algorithms.neighbors.pairs import References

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


def _divide_alike(a: np.ndarray, b: np.ndarray) -> bool:
    return len(np.unique(a)) == len(np.unique(b)) == len(np.unique(a * (b.max(initial=0) + 1) + b))


def best_bandwidth(
    trial: Trial, coordinates: np.ndarray, gaussian: bool, max_steps: int, progress: Progress
) -> float:
    """Tries rising bandwidths up to one cluster. `trial` is a sample of the points at `coordinates`."""
    # Only some points climb. The others go with the nearest of those.
    some, threads = evenly(len(trial.indices), TRIAL_CLIMBERS), Progress(threads=progress.threads)
    sample, leaders = coordinates[trial.indices[some]], trial.distances[:, some].argmin(axis=1)
    leaders[some] = np.arange(len(some))
    weights, gaps = np.bincount(leaders, trial.weights), _radii(sample, sample, 1, threads)
    gap = gaps.min() if are_few_duplicates(weights) else np.median(gaps)
    records = weights.sum() if len(some) == len(coordinates) else len(some)
    # Below that gap, a flat kernel leaves most points alone. Only their copies could make them clusters.
    share = FIRST_BANDWIDTH_SHARE if gaussian or records > len(some) else 1
    bandwidth, candidates = share * float(gap) or 1.0, []
    for step in range(MAX_BANDWIDTHS):
        progress.report(step / MAX_BANDWIDTHS)
        density = KernelDensity(sample / bandwidth, weights, np.ones(len(some)), gaussian, max_steps)
        modes = density.modes(threads).of_point
        points = np.bincount(modes)
        # One cluster is left. Any other mode is a far stray, or all that climbs of a small group.
        if np.count_nonzero(points > 1) <= 1 and 2 * points.max() > len(some):
            if len(points) > 1:
                candidates.append(
                    trial.candidate(len(points), modes[leaders], ONE_CLUSTER_MARGIN * bandwidth)
                )
            break
        # Where most records are alone, there is nothing to measure.
        if 2 * len(points) <= records:
            candidates.append(trial.candidate(len(points), modes[leaders], bandwidth))
        bandwidth *= SEARCH_STEP
    whole = trial.candidate(1, np.zeros(len(leaders), int), ONE_CLUSTER_MARGIN * bandwidth)
    candidates = [whole, *candidates[::-1]]
    best = trial.best(candidates)
    # A record at a cluster's rim can be a mode of its own. A wider kernel that only takes those in is better.
    has_company = np.bincount(best.labels, trial.weights)[best.labels] > 1
    best = next(
        each for each in candidates if _divide_alike(each.labels[has_company], best.labels[has_company])
    )
    # Of bandwidths that divide the sample alike, the middle one is safest for the other records.
    alike = [each for each in candidates if each.features == best.features]
    return alike[len(alike) // 2].recipe
