"""Finds medoids by FasterPAM. Past a sample's size, only the points near a medoid may replace one."""

from collections.abc import Callable
from itertools import cycle

import numpy as np

from isopleth.algorithms.centres.boxes import LANES
from isopleth.algorithms.centres.simd.swaps import Medoids
from isopleth.algorithms.distances.points import Points
from isopleth.algorithms.indexes.pairs import Rows, matrix
from isopleth.algorithms.progress import Progress, spans

CANDIDATES_AT_ONCE = 64
NEARBY = 32
MOST_ROUNDS = 20


class Search:
    """Holds every distance between the points, in tiles of candidates in a random order."""

    def __init__(self, points: Points, weights: np.ndarray, seed: int, progress: Progress) -> None:
        self._weights, self._seed = weights, seed
        order = np.random.default_rng(seed).permutation(len(points))
        self._places = np.argsort(order)
        self._batches = _batches(order)
        self._tiles = progress.map(lambda batch: _tile(points, batch), self._batches)

    def row(self, point: int) -> np.ndarray:
        tile, column = divmod(self._places[point], CANDIDATES_AT_ONCE)
        return self._tiles[tile][:, column]

    def medoids(self, count: int, progress: Progress) -> tuple[np.ndarray, np.ndarray, float]:
        """The medoids that no swap improves, their distances to every point, and the loss."""
        medoids = _spread_out(self.row, self._weights, count, np.random.default_rng(self._seed))
        rows = np.array([self.row(medoid) for medoid in medoids])
        state, unchanged = Medoids(medoids, rows, self._weights), 0
        for tried, (tile, batch) in enumerate(cycle(zip(self._tiles, self._batches, strict=True))):
            progress.report(tried / (tried + 2 * len(self._tiles)))
            unchanged = 0 if state.improve(tile, batch) else unchanged + 1
            if unchanged == len(self._tiles):
                break
        return medoids, rows, state.loss


def polished(points: Points, weights: np.ndarray, medoids: np.ndarray, progress: Progress) -> np.ndarray:
    """Medoids from a sample, after swaps with their neighbours that are judged on all the points."""
    medoids, tried = medoids.astype(np.int32), np.zeros(len(points), bool)
    rows = matrix(points.take(medoids), points, progress.between(0, 0.1))
    state = Medoids(medoids, rows, weights)
    for turn in range(MOST_ROUNDS):
        nearby = np.unique([np.argpartition(row, min(NEARBY, len(row) - 1))[:NEARBY] for row in rows])
        nearby = nearby[~tried[nearby]]
        tried[nearby], swapped = True, False
        for batch in _batches(nearby):
            progress.report(1 - 0.9 / (turn + 1))
            swapped |= state.improve(_tile(points, batch), batch)
        if not swapped:
            break
    return medoids


def _batches(candidates: np.ndarray) -> list[np.ndarray]:
    padded = np.resize(candidates.astype(np.int32), len(candidates) + -len(candidates) % LANES)
    return [padded[start:stop] for start, stop in spans(len(padded), CANDIDATES_AT_ONCE)]


def _tile(points: Points, candidates: np.ndarray) -> np.ndarray:
    tile = np.empty((len(points), len(candidates)))
    Rows(points.take(candidates)).fill(points, tile)
    return tile


def _spread_out(
    row: Callable[[int], np.ndarray], weights: np.ndarray, count: int, random: np.random.Generator
) -> np.ndarray:
    """Greedy k-means++ (Arthur and Vassilvitskii 2007): the best of a few points drawn by their distance."""
    medoids, nearest, odds = np.empty(count, np.int32), np.full(len(weights), np.inf), weights
    for slot in range(count):
        ends = np.cumsum(odds if odds.any() else weights)
        drawn = ends.searchsorted(random.random(2 + count.bit_length()) * ends[-1], "right").clip(
            max=len(ends) - 1
        )
        options = np.minimum([row(point) for point in drawn], nearest)
        best = (options * weights).sum(axis=1).argmin()
        medoids[slot], nearest = drawn[best], options[best]
        odds = weights * nearest
    return medoids
