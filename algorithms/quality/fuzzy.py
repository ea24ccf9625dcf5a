"""Soft membership from distances alone."""

from collections.abc import Callable

import numpy as np

from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import spans
from isopleth.algorithms.neighbors.pairs import matrix

CELLS_AT_ONCE = 1 << 19


def fuzzy_shares(distances: np.ndarray, power: int) -> np.ndarray:
    """Each row sums to 1, by an inverse power of distance; the square gives those of fuzzy c-means."""
    least = distances.min(axis=1, keepdims=True)
    closeness = np.where(distances == 0, 1, least / np.where(distances == 0, 1, distances)) ** power
    return closeness / closeness.sum(axis=1, keepdims=True)


def distances_to_exemplars(points: Points, exemplars: list[np.ndarray]) -> Callable[[np.ndarray], np.ndarray]:
    """A function from some rows to their distance to the nearest of each cluster's exemplar rows."""
    # Repeats bring every cluster's to one number.
    width = max(map(len, exemplars))
    references = points.take(np.concatenate([np.resize(rows, width) for rows in exemplars]))

    def least(rows: np.ndarray) -> np.ndarray:
        distances = matrix(references, points.take(rows))
        return distances.reshape(-1, width, len(rows)).min(axis=1).T

    step = max(CELLS_AT_ONCE // len(references), 64)
    return lambda rows: np.vstack([least(rows[start:stop]) for start, stop in spans(len(rows), step)])
