"""Ways to measure how far a record is from the rest. Each sees what the others miss."""

import numpy as np

from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.neighbors.pairs import matrix
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.outliers.columns import graded_parts
from isopleth.algorithms.outliers.simd.detectors import mean_gaps, whitened_norms

NEIGHBOURS = 5
# The core is the half of these many records that are nearest to a fifth of the landmarks.
CANDIDATES, LANDMARKS, CORE_NEIGHBOURS = 512, 128, 3
MAX_WHITENED, ROWS_PER_WHITENED, MAX_ELLIPSOID_ROWS = 128, 8, 2048
# The ellipsoid takes the numbers that this share of the records have together, and is fitted to this share.
MIN_COMPLETE, FITTED_SHARE = 0.7, 0.8
# Directions with less than this share of the mean variance are not magnified further.
RIDGE = 0.01


class Neighbourhood:
    """The mean distance to the nearest records: it finds a record in a hole, however small the hole."""

    def __init__(self, references: Points, progress: Progress, count: int = NEIGHBOURS) -> None:
        self.space, self._count = Space(references, progress), count

    def measure(self, queries: Points, progress: Progress) -> np.ndarray:
        found = self.space.nearest(self._count + 1, progress, queries=queries)
        mean_gaps(found.distances, found.indices, self.space.counts, gaps := np.empty(len(queries)))
        if not queries.is_complete and any(part.weight for part in queries.parts):
            # Takes back the scaling up to full weight, under which a missing value could make an outlier.
            gaps *= queries.known_share()
        return gaps


class Core:
    """The mean distance to the nearest central records: a clump of outliers cannot hide among its own."""

    def __init__(self, candidates: Points, parts: list[int], progress: Progress) -> None:
        self._parts = parts
        own = np.arange(min(len(candidates), LANDMARKS))
        distances = matrix(candidates, candidates.take(own))
        distances[own, own] = np.inf
        central = np.argsort(np.partition(distances, len(own) // 5)[:, len(own) // 5], kind="stable")
        core = candidates.take(central[: max(len(central) // 2, CORE_NEIGHBOURS + 1)])
        self._neighbourhood = Neighbourhood(core, progress, CORE_NEIGHBOURS)

    @classmethod
    def of(cls, sample: Points, progress: Progress) -> "Core | None":
        """None if too few records have anything but categories and flags."""
        if not (parts := graded_parts(sample)):
            return None
        graded = _narrowed(sample, parts)
        rows = graded.comparable().nonzero()[0][:CANDIDATES]
        return cls(graded.take(rows), parts, progress) if len(rows) > CORE_NEIGHBOURS else None

    def measure(self, queries: Points, progress: Progress) -> np.ndarray:
        return self._neighbourhood.measure(_narrowed(queries, self._parts), progress)


def _narrowed(points: Points, parts: list[int]) -> Points:
    return Points(tuple(points.parts[index] for index in parts))


class Ellipsoid:
    """A robust Mahalanobis distance: it finds numbers that do not go together."""

    def __init__(self, numbers: np.ndarray, columns: np.ndarray, remoteness: np.ndarray) -> None:
        """`remoteness` is a first guess at how far out each record is."""
        self._columns = columns
        numbers = numbers[:, columns]
        complete = np.flatnonzero(~np.isnan(numbers).any(axis=1))
        numbers, remoteness = numbers.take(complete, axis=0), remoteness[complete]
        size = int(FITTED_SHARE * len(numbers))
        # Concentration steps (Rousseeuw and Van Driessen 1999).
        for _ in range(3):
            fitted = np.flatnonzero(remoteness <= np.partition(remoteness, size)[size])
            centred = numbers.take(fitted, axis=0)
            self._centre = _column_means(centred)
            centred -= self._centre
            deviations = _column_means(np.abs(centred))
            units = 1 / np.where(deviations > 1e-150, deviations, np.inf)
            centred *= units
            variances, axes = np.linalg.eigh(centred.T @ centred / len(fitted))
            spreads = np.sqrt(variances + RIDGE * variances.mean() + 1e-200)
            self._axes = np.ascontiguousarray(units[:, None] * axes / spreads)
            whitened_norms(numbers, self._centre, self._axes, remoteness := np.empty(len(numbers)))
        # These records drew the ellipsoid towards themselves. This is what leaving each one out would add.
        leverage = (1 + remoteness[fitted] ** 2) / len(fitted)
        self.fitted_rows, self.left_out_factors = complete[fitted], np.maximum(1 - leverage, 0.25) ** -0.5

    @classmethod
    def of(cls, numbers: np.ndarray, is_graded: np.ndarray, remoteness: np.ndarray) -> "Ellipsoid | None":
        """None with one number, or with more than the sample can estimate."""
        numbers = numbers[:MAX_ELLIPSOID_ROWS]
        columns, complete = [], np.ones(len(numbers), bool)
        for column in is_graded.nonzero()[0][: MAX_WHITENED + 1]:
            if (both := complete & ~np.isnan(numbers[:, column])).mean() > MIN_COMPLETE:
                columns.append(column)
                complete = both
        is_feasible = 1 < len(columns) <= min(MAX_WHITENED, complete.sum() / ROWS_PER_WHITENED)
        return cls(numbers, np.array(columns), remoteness) if is_feasible else None

    def measure(self, numbers: np.ndarray) -> np.ndarray:
        if len(self._columns) < numbers.shape[1]:
            numbers = numbers[:, self._columns]
        whitened_norms(numbers, self._centre, self._axes, radii := np.empty(len(numbers)))
        return radii


def _column_means(numbers: np.ndarray) -> np.ndarray:
    """Several times as fast as `mean`, which takes a short row at a time."""
    return np.einsum("ij->j", numbers) / len(numbers)
