"""Combines several detectors into a p-value for each record against a table, under any distance."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import SERIAL, Progress, spans
from isopleth.algorithms.neighbors.canonical import canonical_order
from isopleth.algorithms.outliers.columns import Categories, Constants, Numbers
from isopleth.algorithms.outliers.detectors import Core, Ellipsoid, Neighbourhood
from isopleth.algorithms.outliers.priors import (
    MAX_CALIBRATED,
    MAX_REFERENCES,
    MINOR_SHARE,
    NEIGHBOURS,
    OVERLAP_P,
    PRIOR_RECORDS,
)
from isopleth.algorithms.outliers.tail import Tails
from isopleth.algorithms.outliers.tail_model import Kind

# Its multiples, modulo 1, are evenly spread however many are taken.
GOLDEN_FRACTION = 0.6180339887498949
# Each thread takes this many queries through all the detectors, so that they stay in its cache.
ROWS_PER_CHUNK = 8192


def sample_rows(points: Points) -> np.ndarray:
    """Rows with enough values, chosen by content, in an order whose every prefix is a fair sample."""
    rows = canonical_order(points, points.comparable())
    size = min(len(rows), MAX_CALIBRATED)
    golden_order = np.argsort(np.arange(size) * GOLDEN_FRACTION % 1, kind="stable")
    return rows[golden_order * len(rows) // max(size, 1)]


class Readings(NamedTuple):
    """Records' numbers, and for each record the largest and the sum of their -log p."""

    numbers: np.ndarray
    largest: np.ndarray
    sums: np.ndarray


class Ensemble:
    """p is the probability that a healthy record is as far out, in the detector that finds it farthest.

    The detectors are the gap to a record's neighbours, its most extreme number, a change in a constant
    field, a new value of a category, and three kinds of remoteness: from the core, from the ellipsoid, and
    summed over its numbers' tails (as in ECOD; Li and others 2022). A record of the sample is never its own
    neighbour, so fitted and fresh records are judged alike.
    """

    def __init__(
        self, points: Points, rows: np.ndarray, progress: Progress, open_parts: Collection[int]
    ) -> None:
        """`rows` are the sample. A new value in one of `open_parts` is no surprise in itself."""
        sample, quiet = points.take(rows), progress.between(0, 0)
        self._constants, self._categories = Constants(sample, points), Categories(points, open_parts)
        self._neighbourhood = Neighbourhood(points.take(rows[:MAX_REFERENCES]), quiet)
        gaps = self._neighbourhood.measure(sample, progress.between(0, 0.7))
        self.usual_gap = float(np.median(gaps))
        # Gaps have a longer tail than the values that they lie between. Their roots are more like the values.
        self._gap_tail = Tails(np.sqrt(gaps)[None], Kind.GAP)
        # Each tail can leave out a few outliers by itself, but only the gaps show that many are scattered.
        healthy: slice | np.ndarray = slice(None)
        scattered = self._gap_tail.left_out[0]
        if scattered > NEIGHBOURS:
            healthy = np.sort(np.argsort(gaps, kind="stable")[:-scattered])

        self._numbers = Numbers(sample if isinstance(healthy, slice) else sample.take(healthy))
        self._core, self._ellipsoid = Core.of(sample, self._numbers, quiet), None
        readings = None
        if self._numbers.count:
            numbers = self._numbers.of(sample)
            self._number_tails = Tails(numbers[healthy].T, Kind.FIELD)
            readings = self._read(numbers)
            self._ellipsoid = Ellipsoid.of(numbers, self._numbers.is_graded, readings.sums)
        of_fields, remoteness = self._measured(sample, readings, progress.between(0.7, 1))
        shares = np.ones(len(remoteness))  # the sum comes first, and then the ellipsoid
        shares[: bool(self._numbers.count)] = MINOR_SHARE
        if len(remoteness):
            left_out = remoteness.copy()
            if self._ellipsoid:
                left_out[1, self._ellipsoid.fitted_rows] *= self._ellipsoid.left_out_factors
            self._remoteness_tails = Tails(left_out[:, healthy], Kind.REMOTENESS)
            self._remoteness_tails.discount(shares)

        self.sample_neg_log_p = self._largest(sample, gaps, of_fields, remoteness)
        max_tests = max(1, MINOR_SHARE + bool(self._numbers.count) + shares.sum())
        is_small = self.sample_neg_log_p[healthy] > -math.log(OVERLAP_P)
        tests = (is_small.sum() / OVERLAP_P + PRIOR_RECORDS * max_tests) / (len(is_small) + PRIOR_RECORDS)
        self._tests = float(np.clip(tests, 1, max_tests))

    def neg_log_p(self, queries: Points, progress: Progress, gaps: np.ndarray | None = None) -> np.ndarray:
        """NaN for a record with no values. `gaps` are to neighbours from outside the sample."""
        # A search with kernels is slow, so it must report its own progress.
        if len(queries) <= ROWS_PER_CHUNK or any(part.comparer for part in queries.parts):
            return self._neg_log_p(queries, progress, gaps)

        def of_chunk(span: tuple[int, int]) -> np.ndarray:
            rows = np.arange(*span)
            return self._neg_log_p(queries.take(rows), SERIAL, None if gaps is None else gaps[rows])

        return np.concatenate(progress.map(of_chunk, spans(len(queries), ROWS_PER_CHUNK)))

    def _neg_log_p(self, queries: Points, progress: Progress, gaps: np.ndarray | None) -> np.ndarray:
        own = self._neighbourhood.measure(queries, progress.between(0, 0.7))
        gaps = own if gaps is None else np.minimum(own, gaps)
        readings = self._read(self._numbers.of(queries)) if self._numbers.count else None
        neg_log_p = self._largest(queries, gaps, *self._measured(queries, readings, progress.between(0.7, 1)))
        if not any(part.weight and part.is_complete for part in queries.parts):
            neg_log_p[queries.known_share() == 0] = np.nan
        return neg_log_p

    def gap_neg_log_p(self, gaps: np.ndarray) -> np.ndarray:
        """The -log p of these gaps, which are mean distances to the nearest records, by themselves."""
        return np.where(np.isnan(gaps), np.nan, self._gap_tail.largest(np.sqrt(gaps)[None]))

    def p_values(self, neg_log_p: np.ndarray) -> np.ndarray:
        """Corrected (Šidák) for each record having been tested by several detectors."""
        return -np.expm1(self._tests * np.log1p(-np.exp(-neg_log_p - 1e-12)))

    def neg_log_p_at(self, p_value: float) -> float:
        """The inverse of `p_values`."""
        return float(-np.log(-np.expm1(np.log1p(-p_value) / self._tests)))

    def _read(self, numbers: np.ndarray) -> Readings:
        return Readings(numbers, *self._number_tails.largest_and_sum(numbers.T))

    def _measured(
        self, queries: Points, readings: Readings | None, progress: Progress
    ) -> tuple[np.ndarray, np.ndarray]:
        """The -log p of each record's strangest category or number, and a row for each remoteness."""
        of_fields = self._categories.neg_log_p(queries)
        remoteness = []
        if readings:
            numbers, largest, sums = readings
            # Both ends of every number share one test (Bonferroni).
            np.maximum(of_fields, largest - math.log(2 * self._numbers.count), out=of_fields)
            remoteness += [sums, self._ellipsoid.measure(numbers)] if self._ellipsoid else [sums]
        if self._core:
            remoteness.append(self._core.measure(queries, progress))
        return of_fields, np.array(remoteness)

    def _largest(
        self, queries: Points, gaps: np.ndarray, of_fields: np.ndarray, remoteness: np.ndarray
    ) -> np.ndarray:
        of_gaps, of_constants = self.gap_neg_log_p(gaps), self._constants.neg_log_p(queries)
        of_fields = np.maximum(of_fields, of_constants)
        if self._constants.sparsity:
            # The gap of a record that changes a constant would show only that change.
            of_gaps[of_constants > 0] = 0
        if not len(remoteness):
            return np.maximum(of_gaps, of_fields)
        others = np.maximum(of_fields, self._remoteness_tails.largest(remoteness))
        return np.maximum(of_gaps + math.log(MINOR_SHARE), others)
