"""How surprising a record is beside a table of others, under any distance."""

import numpy as np

from isopleth.algorithms.distances.points import Points
from isopleth.algorithms.indexes.canonical import canonical_order
from isopleth.algorithms.indexes.pairs import paired
from isopleth.algorithms.indexes.space import LEAST_KNOWN_SHARE
from isopleth.algorithms.outliers.contamination import contaminated
from isopleth.algorithms.outliers.tail import Tail
from isopleth.algorithms.outliers.views import (
    Ellipsoid,
    Neighbourhood,
    Subsamples,
    View,
    graded_parts,
    scattered,
    whitened_columns,
)
from isopleth.algorithms.progress import Progress

FEWEST_RECORDS = 5
# Bounded samples keep the cost of a score the same at any size of table.
MOST_CALIBRATED = 8192
MOST_REFERENCES = 4096
# The views are compared at this surprise to learn how often they speak as one.
OVERLAP_SURPRISE = 3.0


def sample_rows(points: Points) -> np.ndarray:
    """Rows with enough values, chosen by content, in an order whose every beginning is a fair sample."""
    rows = canonical_order(points)
    if not all(part.present.all() for part in points.parts):
        rows = rows[points.known_share()[rows] > LEAST_KNOWN_SHARE]
    size = min(len(rows), MOST_CALIBRATED)
    return rows[scattered(size) * len(rows) // max(size, 1)]


class Scorer:
    """Surprise is -log of the chance that a healthy record is as far out, in the view that finds it farthest.

    A record of the sample is never its own neighbour, so fitted and fresh records are judged alike.
    """

    def __init__(self, sample: Points, progress: Progress) -> None:
        references = sample.take(np.arange(min(len(sample), MOST_REFERENCES)))
        self._views: list[View] = [Neighbourhood(references, progress.between(0, 0))]
        if parts := graded_parts(sample):
            self._views.append(Subsamples(sample, parts))
        measured = left_out = self._measured(sample, progress)
        resolutions = _typical_distance(sample) * np.array([0.2, 0.1][: len(measured)])
        if columns := whitened_columns(sample, parts):
            ellipsoid, radii = Ellipsoid(sample, columns, measured[1]), np.empty(len(sample))
            ellipsoid.measure(sample, progress, radii)
            self._views.append(ellipsoid)
            left_out = np.vstack([measured, radii * ellipsoid.left_out_factors])
            measured = np.vstack([measured, radii])
            resolutions = np.append(resolutions, 0.1 * np.median(radii))
        self.healthy = ~contaminated(left_out, resolutions)
        self._tails = list(map(Tail.fit, left_out[:, self.healthy], resolutions))
        self.sample_surprises = self._largest(measured)
        share_beyond = np.mean(self.sample_surprises[self.healthy] > OVERLAP_SURPRISE)
        self._tests = float(np.clip(share_beyond * np.exp(OVERLAP_SURPRISE), 1.3, 3))

    def surprises(self, queries: Points, progress: Progress) -> np.ndarray:
        """NaN for a record with no values."""
        surprises = self._largest(self._measured(queries, progress))
        if not any(part.weight and part.present.all() for part in queries.parts):
            surprises[queries.known_share() == 0] = np.nan
        return surprises

    def chances(self, surprises: np.ndarray) -> np.ndarray:
        """The p-values, which allow for each record having been tested in several views."""
        return -np.expm1(self._tests * np.log1p(-np.exp(-surprises - 1e-12)))

    def _measured(self, queries: Points, progress: Progress) -> np.ndarray:
        measured, step = np.empty((len(self._views), len(queries))), 1 / len(self._views)
        for index, view in enumerate(self._views):
            view.measure(queries, progress.between(index * step, (index + 1) * step), measured[index])
        return measured

    def _largest(self, measured: np.ndarray) -> np.ndarray:
        return np.maximum.reduce(list(map(Tail.surprise, self._tails, measured)))


def _typical_distance(sample: Points) -> float:
    """The mean over some pairs, without the few largest, which outliers would set."""
    some = sample.take(np.arange(min(len(sample), 256)))
    rows = np.arange(len(some))
    distances = paired(some, rows, some, np.roll(rows, 1), Progress(threads=1))
    distances = np.sort(distances[np.isfinite(distances)])
    return float(distances[: int(0.8 * len(distances)) + 1].mean()) if len(distances) else 0.0
