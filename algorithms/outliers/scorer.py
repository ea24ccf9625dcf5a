"""Verdicts on records, fitted or fresh: a score, a p-value, a flag and the reasons."""

import math
from collections.abc import Callable
from copy import copy
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.composite import Distance
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.outliers.columns import batch_parts
from isopleth.algorithms.outliers.ensemble import Ensemble, sample_rows
from isopleth.algorithms.outliers.priors import (
    DEFAULT_RATE,
    DOUBTFUL_SCORE,
    MAX_CALIBRATED,
    MAX_EXEMPLARS,
    MAX_REFERENCES,
    MIN_RECORDS,
    SHORT_TABLE_ALLOWANCE,
    USUAL_NEG_LOG_P,
)
from isopleth.algorithms.outliers.reasons import added_by_field, compared, reasons_column
from isopleth.algorithms.outliers.small_groups import RemoteClusters, Witnesses, remote_clusters


class Verdicts(NamedTuple):
    scores: np.ndarray
    p_values: np.ndarray
    flagged: np.ndarray

    def columns(self, score_name: str, reasons: list[list[Json]]) -> dict[str, pa.Array]:
        """`reasons` are those of the flagged records."""
        unscored = np.isnan(self.scores)
        mask = unscored if np.count_nonzero(unscored) else None
        arrays = (pa.array(values, mask=mask) for values in self)
        columns = dict(zip((score_name, "p_value", "is_outlier"), arrays, strict=True))
        return columns | {"reasons": reasons_column(len(unscored), self.flagged.nonzero()[0], reasons)}


class Scorer:
    """Scores records against a table. It depends on the table's content alone, so it is rebuilt, not stored.

    A score is -log10 p, in the record's worst detector. It is null with no values, or in a tiny table.
    The `labels` of a density model are asked for when a record is in doubt.
    """

    def __init__(
        self,
        distance: Distance,
        records: pa.Table,
        points: Points,
        false_alarm_rate: float = DEFAULT_RATE,
        progress: Progress | None = None,
        *,
        labels: Callable[[], np.ndarray] | None = None,
        is_reduced: bool = False,
    ) -> None:
        self._labels, self._is_reduced, self._witnesses = labels, is_reduced, np.zeros(0, np.intp)
        self._distance, self._records, self._points = distance, records, points
        self._rate = false_alarm_rate
        self._threads = Progress(threads=progress.threads) if progress else Progress()
        # Bytes for ordering all the records, and for the detectors' copies of the sample.
        reserve(48 * len(points) + 12 * points.nbytes * min(MAX_CALIBRATED / max(len(points), 1), 1))
        self._rows = sample_rows(points)
        self._ensemble = None
        if len(self._rows) >= MIN_RECORDS:
            self._ensemble = Ensemble(points, self._rows, progress or self._threads, batch_parts(distance))

    def with_witnesses(self, rows: np.ndarray) -> "Scorer":
        """A copy that has these rows as its `Witnesses`. Call it before any score is `reviewed`."""
        scorer = copy(self)
        scorer._witnesses = rows
        return scorer

    @property
    def threshold(self) -> float:
        """The score above which a fresh record is flagged."""
        return self._ensemble.neg_log_p_at(self._rate) / math.log(10) if self._ensemble else math.inf

    def verdicts(self, queries: Points) -> Verdicts:
        """For fresh records, each tested by itself."""
        scores = np.full(len(queries), np.nan)
        if self._ensemble:
            scores = self.reviewed(queries, self._ensemble.neg_log_p(queries, self._threads) / math.log(10))
        p_values = self._p_values(scores)
        return Verdicts(scores, p_values, p_values <= self._rate)

    def columns(
        self, records: pa.Table, queries: Points, verdicts: Verdicts | None = None
    ) -> dict[str, pa.Array]:
        verdicts = verdicts or self.verdicts(queries)
        rows = verdicts.flagged.nonzero()[0]
        return verdicts.columns("outlier_score", self._reasons(records, queries, rows))

    def first_scores(self, progress: Progress) -> np.ndarray:
        """The scores of the fitted records, before they are `reviewed`."""
        scores = np.full(len(self._points), np.nan)
        if self._ensemble:
            scores[self._rows] = self._ensemble.sample_neg_log_p / math.log(10)
            if len(rest := np.flatnonzero(np.isnan(scores))):
                scores[rest] = self._ensemble.neg_log_p(self._points.take(rest), progress) / math.log(10)
        return scores

    def reviewed(self, points: Points, scores: np.ndarray) -> np.ndarray:
        """Lowers, in place, the scores of records that belong to a small group."""
        if len(rows := (scores > DOUBTFUL_SCORE).nonzero()[0]) and self._small_groups:
            second = self._small_groups.neg_log_p(points.take(rows), self._threads) / math.log(10)
            scores[rows] = np.fmin(scores[rows], second)
        return scores

    @cached_property
    def _small_groups(self) -> RemoteClusters | Witnesses | None:
        assert self._ensemble
        if self._labels:
            return remote_clusters(self._ensemble, self._points, self._labels(), self._threads)
        if len(self._points) > MAX_REFERENCES and len(rows := self._witnesses):
            return Witnesses(self._ensemble, self._points.take(rows), self._threads)
        return None

    def count_discoveries(self, scores: np.ndarray) -> int:
        """How many of a table's scores pass both the false alarm rate and Benjamini and Hochberg's test."""
        p_values = self._p_values(scores)
        small = np.sort(p_values[p_values <= self._rate])
        tests = int(np.count_nonzero(~np.isnan(p_values)))
        ranks = np.arange(1, len(small) + 1)
        discovery_rate = max(self._rate, SHORT_TABLE_ALLOWANCE / max(tests, 1))
        return int(ranks[small * tests <= discovery_rate * ranks].max(initial=0))

    def table(self, fitted: tuple[np.ndarray, int] | None = None) -> pa.Table:
        """The fitted records, worst first. `fitted` are their stored scores, and how many were flagged."""
        reserve(200 * len(self._points) + 2 * self._points.nbytes)
        if fitted is None:
            scores = self.reviewed(self._points, self.first_scores(self._threads))
            fitted = scores, self.count_discoveries(scores)
        scores, flagged = fitted
        order = np.argsort(-scores, kind="stable")
        verdicts = Verdicts(scores[order], self._p_values(scores[order]), np.arange(len(order)) < flagged)
        reasons = self._reasons(self._records, self._points, order[verdicts.flagged])
        return pa.table({"row": order, **verdicts.columns("score", reasons)})

    def _p_values(self, scores: np.ndarray) -> np.ndarray:
        return self._ensemble.p_values(scores * math.log(10)) if self._ensemble else scores

    @cached_property
    def _exemplars(self) -> tuple[Space, np.ndarray]:
        """Usual records, and the row of each point."""
        assert self._ensemble
        neg_log_p = self._ensemble.sample_neg_log_p
        rows = self._rows[neg_log_p <= max(USUAL_NEG_LOG_P, neg_log_p.min())][:MAX_EXEMPLARS]
        space = Space(self._points.take(rows), self._threads)
        return space, rows[space.row_of_point]

    def _reasons(self, records: pa.Table, points: Points, rows: np.ndarray) -> list[list[Json]]:
        if not len(rows):
            return []
        space, row_of_point = self._exemplars
        points = points.take(rows)
        nearest = row_of_point[space.nearest(1, self._threads, queries=points).indices[:, 0]]
        shown, expected = records, self._records
        if self._distance.group_by is None:
            shown, expected = records.take(rows), self._records.select(self._distance.fields).take(nearest)
        distance, nearest_points = self._distance, self._points.take(nearest)
        if self._is_reduced:
            # Reduced coordinates belong to no field.
            if distance.group_by is not None:
                return [[] for _ in rows]
            points, nearest_points = distance.encode(shown), distance.encode(expected)
        return compared(distance, shown, expected, added_by_field(distance, points, nearest_points))
