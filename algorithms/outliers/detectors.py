"""Ways to measure how far a record is from the rest. Each sees what the others miss."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from isopleth.algorithms.core.points import Part, Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.neighbors.pairs import matrix
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.outliers.columns import Numbers, graded_parts
from isopleth.algorithms.outliers.priors import (
    CONCENTRATION_STEPS,
    CORE_CANDIDATES,
    CORE_NEIGHBOURS,
    CORE_SHARE,
    FITTED_SHARE,
    LANDMARKS,
    MAX_ELLIPSOID_ROWS,
    MAX_LEVERAGE,
    MAX_WHITENED,
    MIN_COMPLETE,
    NEIGHBOURS,
    RIDGE,
    ROWS_PER_WHITENED,
    SUBSAMPLE,
)
from isopleth.algorithms.outliers.simd.detectors import mean_gaps, whitened_norms


class Neighbourhood:
    """The mean distance to the nearest records: it finds a record in a hole, however small the hole."""

    def __init__(self, references: Points, progress: Progress, count: int = NEIGHBOURS) -> None:
        self.space, self._count = Space(references, progress), count

    def measure(self, queries: Points, progress: Progress) -> np.ndarray:
        found = self.space.nearest(self._count + 1, progress, queries=queries)
        mean_gaps(found.distances, found.indices, self.space.counts, gaps := np.empty(len(queries)))
        if not queries.is_complete and any(part.weight for part in queries.parts):
            # A distance scales the known fields up to full weight, so a missing value could make an outlier.
            gaps *= queries.known_share()
        return gaps


class Core:
    """The mean distance to the nearest central records: a clump of outliers cannot hide among its own."""

    def __init__(self, candidates: Points, project: Callable[[Points], Points], progress: Progress) -> None:
        """`project` turns records into the coordinates that the `candidates` have."""
        self._view = project
        own = np.arange(min(len(candidates), LANDMARKS) // SUBSAMPLE * SUBSAMPLE)
        distances = matrix(candidates.take(own), candidates, progress)
        distances[own, own] = np.inf
        # The distance to the nearest of a few records (Sugiyama and Borgwardt 2013), over many draws.
        remoteness = distances.reshape(SUBSAMPLE, -1, len(candidates)).min(axis=0).mean(axis=0)
        central = np.argsort(remoteness, kind="stable")[: math.ceil(CORE_SHARE * len(candidates))]
        count = min(CORE_NEIGHBOURS, len(central) // 2)
        self._neighbourhood = Neighbourhood(candidates.take(central), progress, count)

    @classmethod
    def of(cls, sample: Points, numbers: Numbers, progress: Progress) -> "Core | None":
        """None if too few records have anything but categories and flags."""
        parts = graded_parts(sample)
        project: Callable[[Points], Points] = partial(_only_parts, parts)
        seen = project(sample)
        if numbers.is_varied.any() and set(parts) <= set(numbers.parts):
            by_range = _by_range(numbers, sample)
            if (shares := by_range(sample)).comparable().mean() > MIN_COMPLETE:
                project, seen = by_range, shares
        if not seen.parts:
            return None
        rows = seen.comparable().nonzero()[0][:CORE_CANDIDATES]
        return cls(seen.take(rows), project, progress) if len(rows) >= SUBSAMPLE else None

    def measure(self, queries: Points, progress: Progress) -> np.ndarray:
        return self._neighbourhood.measure(self._view(queries), progress)


def _only_parts(parts: list[int], points: Points) -> Points:
    return Points(tuple(points.parts[index] for index in parts))


def _by_range(numbers: Numbers, sample: Points) -> Callable[[Points], Points]:
    """Numbers as shares of their ranges, so that a long tail does not drown the other fields."""
    columns = np.flatnonzero(numbers.is_varied)
    known = np.ascontiguousarray(numbers.of(sample).T[columns])
    lowest, highest = np.fmin.reduce(known, axis=1), np.fmax.reduce(known, axis=1)
    ranges = np.where(highest > lowest, highest - lowest, np.inf)

    def project(points: Points) -> Points:
        shares = numbers.of(points).take(columns, axis=1)
        # No record of the sample lies beyond the range, so how far a fresh one does is left to other tests.
        shares.clip(lowest, highest, out=shares)
        shares /= ranges
        present = ~np.isnan(np.einsum("ij->i", shares))
        shares[~present] = np.nan
        return Points((Part(1.0, 1.0, present, shares),))

    return project


class Ellipsoid:
    """A robust Mahalanobis distance: it finds numbers that do not go together."""

    def __init__(self, numbers: np.ndarray, columns: np.ndarray, remoteness: np.ndarray) -> None:
        """`remoteness` is a first guess at how far out each record is."""
        self._columns = columns
        numbers = numbers[:, columns]
        complete = np.flatnonzero(~np.isnan(numbers).any(axis=1))
        numbers, remoteness = numbers.take(complete, axis=0), remoteness[complete]
        # Concentration steps (Rousseeuw and Van Driessen 1999). The last takes more records, for precision.
        for share in [CORE_SHARE] * (CONCENTRATION_STEPS - 1) + [FITTED_SHARE]:
            size = int(share * len(numbers))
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
        self.fitted_rows = complete[fitted]
        self.left_out_factors = (1 - np.minimum(leverage, MAX_LEVERAGE)) ** -0.5

    @classmethod
    def of(cls, numbers: np.ndarray, is_graded: np.ndarray, remoteness: np.ndarray) -> "Ellipsoid | None":
        """None with one number, or with more than the sample can estimate."""
        numbers = numbers[:MAX_ELLIPSOID_ROWS]
        columns, complete = [], np.ones(len(numbers), bool)
        known = ~np.isnan(numbers.T)
        for column in is_graded.nonzero()[0][: MAX_WHITENED + 1]:
            if np.count_nonzero(both := complete & known[column]) > MIN_COMPLETE * len(numbers):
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
