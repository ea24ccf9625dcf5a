"""Combines several detectors into a p-value for each record against a table, under any distance."""

from itertools import repeat

import numpy as np

from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.neighbors.canonical import canonical_order
from isopleth.algorithms.neighbors.pairs import paired
from isopleth.algorithms.outliers._tails import Tails
from isopleth.algorithms.outliers.contamination import contaminated
from isopleth.algorithms.outliers.detectors import (
    Box,
    Ellipsoid,
    Neighbourhood,
    OutlierDetector,
    Subsamples,
    flat_parts,
    graded_parts,
    scattered,
    whitened_columns,
)
from isopleth.algorithms.outliers.fences import FENCE_NEG_LOG_P, MAX_RECORDS, Fences
from isopleth.algorithms.outliers.tail import fit_tail

MIN_RECORDS = 5
# Bounded samples keep the cost of a score the same at any size of table.
MAX_CALIBRATED = 8192
MAX_REFERENCES = 4096
# The share of records past this -log p gives the effective number of independent detectors.
OVERLAP_NEG_LOG_P = 3.0
# The neighbour distance is the noisiest detector, so it gets half the share of false alarms.
NEIGHBOUR_DISCOUNT = 0.7
# Records beyond a fence are left out of the tail fits, unless they are more than this share.
MAX_FENCED = 0.2


def sample_rows(points: Points) -> np.ndarray:
    """Rows with enough values, chosen by content, in an order whose every prefix is a fair sample."""
    rows = canonical_order(points, points.comparable())
    size = min(len(rows), MAX_CALIBRATED)
    return rows[scattered(size) * len(rows) // max(size, 1)]


class Ensemble:
    """p is the probability that a healthy record is as far out, in the detector that finds it farthest.

    A record of the sample is never its own neighbour, so fitted and fresh records are judged alike.
    """

    def __init__(self, sample: Points, progress: Progress) -> None:
        references = sample.take(np.arange(min(len(sample), MAX_REFERENCES)))
        self._detectors: list[OutlierDetector] = [Neighbourhood(references, progress.between(0, 0))]
        if parts := graded_parts(sample):
            self._detectors.append(Subsamples(sample, parts))
        measured = list(self._measured(sample, progress))
        resolutions = list(_typical_distance(sample) * np.array([0.2, 0.1][: len(measured)]))
        left_out, flat = measured.copy(), flat_parts(sample)

        def add(detector: OutlierDetector, left_out_factors: np.ndarray | float) -> None:
            detector.measure(sample, progress, radii := np.empty(len(sample)))
            self._detectors.append(detector)
            measured.append(radii)
            left_out.append(radii * left_out_factors)
            resolutions.append(0.1 * np.median(radii))

        if columns := whitened_columns(sample, [index for index in flat if index in parts]):
            ellipsoid = Ellipsoid(sample, columns, measured[1])
            add(ellipsoid, ellipsoid.left_out_factors)
        if flat:
            add(Box(sample, flat), 1 + 4 / len(sample))
        healthy = ~contaminated(left_out, resolutions, [detector.suspicion for detector in self._detectors])
        self._fences = Fences(sample, flat, ~healthy) if flat and len(sample) <= MAX_RECORDS else None
        if (
            self._fences
            and (usual := self._fences.neg_log_p(sample) < FENCE_NEG_LOG_P).mean() >= 1 - MAX_FENCED
        ):
            healthy &= usual
        self.usual_gap = float(np.median(measured[0]))
        kurtosis = self._fences.kurtosis if self._fences else np.inf
        fits = map(fit_tail, (each[healthy] for each in left_out), resolutions, repeat(kurtosis))
        squares, neg_log_p = map(np.array, zip(*fits, strict=True))
        self._gap_tail = Tails(squares[:1], neg_log_p[:1].copy())
        if len(self._detectors) > 1:
            neg_log_p[0] -= NEIGHBOUR_DISCOUNT
        self._tails = Tails(squares, neg_log_p)
        self.sample_neg_log_p = self._largest(sample, np.array(measured))
        share_beyond = np.mean(self.sample_neg_log_p[healthy] > OVERLAP_NEG_LOG_P)
        tests = share_beyond * np.exp(OVERLAP_NEG_LOG_P)
        self._tests = float(np.clip(tests, 1.3, len(self._detectors) + 0.3))

    def neg_log_p(self, queries: Points, progress: Progress, gaps: np.ndarray | None = None) -> np.ndarray:
        """NaN for a record with no values. `gaps` are to neighbours from outside the sample."""
        measured = self._measured(queries, progress)
        if gaps is not None:
            np.minimum(measured[0], gaps, out=measured[0])
        neg_log_p = self._largest(queries, measured)
        if not any(part.weight and part.is_complete for part in queries.parts):
            neg_log_p[queries.known_share() == 0] = np.nan
        return neg_log_p

    def gap_neg_log_p(self, gaps: np.ndarray) -> np.ndarray:
        """From mean distances to the nearest records alone, without the other detectors."""
        return self._gap_tail.largest(gaps[None])

    def p_values(self, neg_log_p: np.ndarray) -> np.ndarray:
        """Corrected (Šidák) for each record having been tested by several detectors."""
        return -np.expm1(self._tests * np.log1p(-np.exp(-neg_log_p - 1e-12)))

    def neg_log_p_at(self, p_value: float) -> float:
        """The inverse of `p_values`."""
        return float(-np.log(-np.expm1(np.log1p(-p_value) / self._tests)))

    def _measured(self, queries: Points, progress: Progress) -> np.ndarray:
        measured, step = np.empty((len(self._detectors), len(queries))), 1 / len(self._detectors)
        for index, detector in enumerate(self._detectors):
            detector.measure(queries, progress.between(index * step, (index + 1) * step), measured[index])
        return measured

    def _largest(self, queries: Points, measured: np.ndarray) -> np.ndarray:
        neg_log_p = self._tails.largest(measured)
        return np.maximum(neg_log_p, self._fences.neg_log_p(queries)) if self._fences else neg_log_p


def _typical_distance(sample: Points) -> float:
    """The mean over some pairs, without the few largest, which outliers would set."""
    rows = np.arange(min(len(sample), 256))
    distances = paired(sample.take(rows), sample.take(np.roll(rows, 1)))
    distances = np.sort(distances[np.isfinite(distances)])
    return float(distances[: int(0.8 * len(distances)) + 1].mean()) if len(distances) else 0.0
