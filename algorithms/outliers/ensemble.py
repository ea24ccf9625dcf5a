"""How surprising a record is beside a table of others, under any distance."""

from itertools import repeat

import numpy as np

from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.neighbors.canonical import canonical_order
from isopleth.algorithms.neighbors.pairs import paired
from isopleth.algorithms.neighbors.space import MIN_KNOWN_SHARE
from isopleth.algorithms.outliers._tails import Tails
from isopleth.algorithms.outliers.contamination import contaminated
from isopleth.algorithms.outliers.detectors import (
    Box,
    Ellipsoid,
    Neighbourhood,
    Subsamples,
    View,
    flat_parts,
    graded_parts,
    scattered,
    whitened_columns,
)
from isopleth.algorithms.outliers.fences import FENCE_SURPRISE, MAX_RECORDS, Fences
from isopleth.algorithms.outliers.tail import fit_tail

MIN_RECORDS = 5
# Bounded samples keep the cost of a score the same at any size of table.
MAX_CALIBRATED = 8192
MAX_REFERENCES = 4096
# The views are compared at this surprise to learn how often they speak as one.
OVERLAP_SURPRISE = 3.0
# Gaps between neighbours are the noisiest view, so they get half the share of false alarms.
NEIGHBOUR_DISCOUNT = 0.7
# Records beyond a fence set no bar for others, unless they are more than this share.
MAX_FENCED = 0.2


def sample_rows(points: Points) -> np.ndarray:
    """Rows with enough values, chosen by content, in an order whose every beginning is a fair sample."""
    rows = canonical_order(points)
    if not all(part.is_complete for part in points.parts):
        rows = rows[points.known_share()[rows] > MIN_KNOWN_SHARE]
    size = min(len(rows), MAX_CALIBRATED)
    return rows[scattered(size) * len(rows) // max(size, 1)]


class Ensemble:
    """Surprise is -log of the chance that a healthy record is as far out, in the view that finds it farthest.

    A record of the sample is never its own neighbour, so fitted and fresh records are judged alike.
    """

    def __init__(self, sample: Points, progress: Progress) -> None:
        references = sample.take(np.arange(min(len(sample), MAX_REFERENCES)))
        self._views: list[View] = [Neighbourhood(references, progress.between(0, 0))]
        if parts := graded_parts(sample):
            self._views.append(Subsamples(sample, parts))
        measured = list(self._measured(sample, progress))
        resolutions = list(_typical_distance(sample) * np.array([0.2, 0.1][: len(measured)]))
        left_out, flat = measured.copy(), flat_parts(sample)

        def add(view: View, left_out_factors: np.ndarray | float) -> None:
            view.measure(sample, progress, radii := np.empty(len(sample)))
            self._views.append(view)
            measured.append(radii)
            left_out.append(radii * left_out_factors)
            resolutions.append(0.1 * np.median(radii))

        if columns := whitened_columns(sample, [index for index in flat if index in parts]):
            ellipsoid = Ellipsoid(sample, columns, measured[1])
            add(ellipsoid, ellipsoid.left_out_factors)
        if flat:
            add(Box(sample, flat), 1 + 4 / len(sample))
        healthy = ~contaminated(left_out, resolutions, [view.suspicion for view in self._views])
        self._fences = Fences(sample, flat, ~healthy) if flat and len(sample) <= MAX_RECORDS else None
        if (
            self._fences
            and (usual := self._fences.surprises(sample) < FENCE_SURPRISE).mean() >= 1 - MAX_FENCED
        ):
            healthy &= usual
        self.usual_gap = float(np.median(measured[0]))
        kurtosis = self._fences.kurtosis if self._fences else np.inf
        fits = map(fit_tail, (view[healthy] for view in left_out), resolutions, repeat(kurtosis))
        squares, surprises = map(np.array, zip(*fits, strict=True))
        self._gap_tail = Tails(squares[:1], surprises[:1].copy())
        if len(self._views) > 1:
            surprises[0] -= NEIGHBOUR_DISCOUNT
        self._tails = Tails(squares, surprises)
        self.sample_surprises = self._largest(sample, np.array(measured))
        share_beyond = np.mean(self.sample_surprises[healthy] > OVERLAP_SURPRISE)
        self._tests = float(np.clip(share_beyond * np.exp(OVERLAP_SURPRISE), 1.3, len(self._views) + 0.3))

    def surprises(self, queries: Points, progress: Progress, gaps: np.ndarray | None = None) -> np.ndarray:
        """NaN for a record with no values. `gaps` are to neighbours from outside the sample."""
        measured = self._measured(queries, progress)
        if gaps is not None:
            np.minimum(measured[0], gaps, out=measured[0])
        surprises = self._largest(queries, measured)
        if not any(part.weight and part.is_complete for part in queries.parts):
            surprises[queries.known_share() == 0] = np.nan
        return surprises

    def gap_surprises(self, gaps: np.ndarray) -> np.ndarray:
        """Of mean distances to the nearest records, whatever the other views say."""
        return self._gap_tail.largest(gaps[None])

    def p_values(self, surprises: np.ndarray) -> np.ndarray:
        """The p-values, which allow for each record having been tested in several views."""
        return -np.expm1(self._tests * np.log1p(-np.exp(-surprises - 1e-12)))

    def _measured(self, queries: Points, progress: Progress) -> np.ndarray:
        measured, step = np.empty((len(self._views), len(queries))), 1 / len(self._views)
        for index, view in enumerate(self._views):
            view.measure(queries, progress.between(index * step, (index + 1) * step), measured[index])
        return measured

    def _largest(self, queries: Points, measured: np.ndarray) -> np.ndarray:
        surprises = self._tails.largest(measured)
        return np.maximum(surprises, self._fences.surprises(queries)) if self._fences else surprises


def _typical_distance(sample: Points) -> float:
    """The mean over some pairs, without the few largest, which outliers would set."""
    some = sample.take(np.arange(min(len(sample), 256)))
    rows = np.arange(len(some))
    distances = paired(some, rows, some, np.roll(rows, 1), Progress(threads=1))
    distances = np.sort(distances[np.isfinite(distances)])
    return float(distances[: int(0.8 * len(distances)) + 1].mean()) if len(distances) else 0.0
