"""Finds medoids by FasterPAM. Large data is fitted on a sample, and then refined by local swaps."""

from functools import partial
from itertools import cycle

import numpy as np

from isopleth.algorithms.centres.simd.swaps import Medoids
from isopleth.algorithms.core.points import LANES, Points
from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.neighbors.pairs import References, matrix

CANDIDATES_AT_ONCE = 128
# A round of refinement tries this many of the points nearest to each medoid.
NEARBY = 32
MAX_ROUNDS = 20


class FasterPam:
    """Holds the distance matrix of the shuffled points, a tile of columns per batch of candidates."""

    def __init__(self, points: Points, weights: np.ndarray, seed: int, progress: Progress) -> None:
        size, width = len(points), CANDIDATES_AT_ONCE
        self._order = np.random.default_rng(seed).permutation(size)
        self._weights, self._batches = weights[self._order], _batches(np.arange(size), width)
        cells = np.empty(size * sum(map(len, self._batches)))
        starts = range(size * width, len(cells), size * width)
        self._tiles = [tile.reshape(size, -1) for tile in np.split(cells, starts)]

        def measure(t: int) -> None:
            candidates = References(points.take(self._order[self._batches[t]]))
            candidates.matrix(points.take(self._order[t * width :]), out=self._tiles[t][t * width :])

        def mirror(t: int) -> None:
            for earlier in range(t):
                across = self._tiles[earlier][self._batches[t]]
                self._tiles[t][earlier * width : (earlier + 1) * width] = across.T

        progress.between(0, 0.9).map(measure, range(len(self._tiles)))
        progress.between(0.9, 1).map(mirror, range(len(self._tiles)))

    def _rows(self, points: np.ndarray) -> np.ndarray:
        return np.hstack([tile[points] for tile in self._tiles])[:, : len(self._order)]

    def medoids(self, count: int, starts: int, progress: Progress) -> tuple[np.ndarray, np.ndarray, float]:
        """The best medoids that no swap improves, each point's nearest among them, and the loss."""
        found = progress.map(partial(self._descend, count), range(starts))
        return min(found, key=lambda result: result[2])

    def _descend(self, count: int, start: int) -> tuple[np.ndarray, np.ndarray, float]:
        # The points are shuffled, so any stretch is a random start. Cleverer starts reach no lower loss.
        medoids = np.arange(start * count, (start + 1) * count, dtype=np.int32) % len(self._order)
        rows = np.ascontiguousarray(self._rows(medoids))
        state, unchanged = Medoids(medoids, rows, self._weights), 0
        for tile, batch in cycle(zip(self._tiles, self._batches, strict=True)):
            unchanged = 0 if state.improve(tile, batch) else unchanged + 1
            if unchanged == len(self._tiles):
                break
        return self._order[medoids], rows.argmin(axis=0)[np.argsort(self._order)], state.loss


def refine_medoids(
    points: Points, weights: np.ndarray, medoids: np.ndarray, progress: Progress
) -> np.ndarray:
    """Improves a sample's medoids by swaps with nearby points, with the loss taken over all the points."""
    medoids, tried = medoids.astype(np.int32), np.zeros(len(points), bool)
    rows = matrix(points.take(medoids), points, progress.between(0, 0.1))
    state = Medoids(medoids, rows, weights)
    for turn in range(MAX_ROUNDS):
        nearby = np.unique([np.argpartition(row, min(NEARBY, len(row) - 1))[:NEARBY] for row in rows])
        nearby = nearby[~tried[nearby]]
        tried[nearby], swapped = True, False
        for batch in _batches(nearby, CANDIDATES_AT_ONCE):
            progress.report(1 - 0.9 / (turn + 1))
            distances = matrix(points, points.take(batch), Progress(threads=progress.threads))
            swapped |= state.improve(distances, batch)
        if not swapped:
            break
    return medoids


def _batches(candidates: np.ndarray, width: int) -> list[np.ndarray]:
    """The last candidate is repeated to fill the lanes."""
    padded = np.append(candidates, candidates[-1:].repeat(-len(candidates) % LANES)).astype(np.int32)
    return [padded[start:stop] for start, stop in spans(len(padded), width)]
