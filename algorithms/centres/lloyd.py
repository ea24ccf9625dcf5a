"""k-means, in steps between which a job can be cancelled."""

from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.centres.simd.means import Means
from isopleth.algorithms.core.points import LANES
from isopleth.algorithms.core.progress import SERIAL, Progress
from isopleth.algorithms.neighbors.boxes import in_lanes

# As in scikit-learn: converged when the centres' squared shifts sum to this share of a field's mean variance.
TOLERANCE = 1e-4
MAX_STEPS = 300
# Work is points x centres x fields: the least that is worth a thread, and the most between progress reports.
THREADED_WORK = 200_000
WORK_AT_ONCE = 200_000_000


@dataclass(frozen=True)
class Clustering:
    centres: np.ndarray
    labels: np.ndarray
    distances: np.ndarray  # of each point to its centre
    inertia: float


class Lloyd:
    """Weighted points, prepared once for any count and start. It is fastest on points in a spatial order."""

    def __init__(self, coordinates: np.ndarray, weights: np.ndarray) -> None:
        self._size, self._width = coordinates.shape
        self._origin = coordinates[self._size // 2]
        self._tiles = in_lanes(coordinates, coordinates[-1])
        self._tiles -= self._origin[:, None]
        self._weights = np.append(weights, np.zeros(-self._size % LANES))
        self._tolerance = TOLERANCE * _variance(coordinates)

    def best(self, count: int, starts: int, seed: int, progress: Progress) -> Clustering:
        """Of several k-means++ starts, the result with the lowest inertia."""
        # k-means++ tries four candidates for each centre, or eight where there are many centres.
        draws = np.random.default_rng(seed).random((starts, count, 1 + (count > 16), 4))
        work = self._size * self._width * count

        def run(start: int, step: Progress = SERIAL) -> Clustering:
            return self._descend(np.empty((count, self._width)), draws[start], step)

        if THREADED_WORK < work < WORK_AT_ONCE:
            found = progress.map(run, range(starts))
        else:
            found = [run(i, progress.between(i / starts, (i + 1) / starts)) for i in range(starts)]
        return min(found, key=lambda clustering: clustering.inertia)

    def refined(self, centres: np.ndarray, progress: Progress) -> Clustering:
        """The result of iterating from these centres."""
        return self._descend(centres - self._origin, None, progress)

    def _descend(self, centres: np.ndarray, draws: np.ndarray | None, progress: Progress) -> Clustering:
        labels = np.empty(len(self._weights), np.int32)
        means = Means(self._tiles, self._weights, self._size, centres, labels)
        if draws is not None:
            means.seed(draws)
        steps = min(WORK_AT_ONCE // (self._size * centres.size) + 1, MAX_STEPS)
        for done in range(0, MAX_STEPS, steps):
            progress.report(done / MAX_STEPS)
            if means.iterate(steps, self._tolerance):
                break
        distances = means.assign_all()
        inertia = float((distances * distances * self._weights[: self._size]).sum())
        return Clustering(centres + self._origin, labels[: self._size], distances, inertia)


def _variance(coordinates: np.ndarray) -> float:
    """A robust estimate from a sample, so that a far outlier does not inflate the tolerance."""
    sample = coordinates[:: len(coordinates) // 64 + 1]
    squares = np.square(sample - sample[::-1]).mean(axis=1)
    return float(np.sort(squares)[len(squares) // 2]) / 2
