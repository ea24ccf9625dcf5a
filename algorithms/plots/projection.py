"""Points in the plane under any distance, by landmark scaling (de Silva and Tenenbaum 2004)."""

import numpy as np

from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.sampling import evenly
from isopleth.algorithms.neighbors.pairs import matrix
from isopleth.algorithms.quality.scores import affordable_sample

LANDMARKS = 200


def affordable_points(points: Points) -> int:
    """How many can be measured against the landmarks while a caller waits."""
    return max(affordable_sample(points) ** 2 // LANDMARKS, LANDMARKS)


def landmark_scaling(points: Points) -> np.ndarray:
    """NaN for a point with no values. On Euclidean points these are the landmarks' principal components."""
    shares = points.known_share()
    fullest = np.flatnonzero(shares >= np.median(shares))
    landmarks = fullest[evenly(len(fullest), LANDMARKS)]
    squares = matrix(points, points.take(landmarks), Progress())
    is_known = np.isfinite(squares)
    unit = squares.max(initial=0, where=is_known) or 1.0
    squares[~is_known] = unit
    squares /= unit
    squares *= squares
    among = squares[landmarks]
    means = among.mean(axis=0)
    spreads, axes = np.linalg.eigh(-(among - means - means[:, None] + means.mean()) / 2)
    positions = np.zeros((len(points), 2))
    for column, (spread, axis) in enumerate(zip(spreads[:-3:-1], axes.T[::-1], strict=False)):
        if spread > 1e-12:
            sign = np.sign(axis[np.abs(axis).argmax()])
            positions[:, column] = (means @ axis - squares @ axis) * (sign * unit / (2 * np.sqrt(spread)))
    positions[~is_known.any(axis=1)] = np.nan
    return positions
