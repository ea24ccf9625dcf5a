"""Verdicts on records, fitted or fresh: a score, a p-value, a flag and the reasons."""

import math
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from isopleth.algorithms.cached import cached_property
from isopleth.algorithms.distances.composite import Distance
from isopleth.algorithms.distances.points import Points
from isopleth.algorithms.indexes.space import Space
from isopleth.algorithms.methods.model import Json
from isopleth.algorithms.outliers.company import DOUBTFUL, Clusters, Witnesses, remote_clusters
from isopleth.algorithms.outliers.rate import DEFAULT_RATE
from isopleth.algorithms.outliers.reasons import added_by_field, compared, reasons_column
from isopleth.algorithms.outliers.scorer import FEWEST_RECORDS, MOST_REFERENCES, Scorer, sample_rows
from isopleth.algorithms.progress import Progress

MOST_EXEMPLARS = 1024
# Only records this unsurprising show what was expected.
USUAL_SURPRISE = math.log(10)


class Judge:
    """Depends on the content of the records alone, so it is rebuilt rather than stored.

    A score is a surprise in powers of ten. It is null for a record with no values, or a tiny table.
    The `labels` of a density model, or the rows of `witnesses`, are asked for when a record is in doubt.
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
        witnesses: Callable[[], np.ndarray] | None = None,
    ) -> None:
        self._labels, self._witnesses = labels, witnesses
        self._distance, self._records, self._points = distance, records, points
        self._rate = false_alarm_rate
        self._threads = Progress(threads=progress.threads) if progress else Progress()
        self._rows = sample_rows(points)
        enough = len(self._rows) >= FEWEST_RECORDS
        self._scorer = Scorer(points.take(self._rows), progress or self._threads) if enough else None

    def columns(self, records: pa.Table, queries: Points) -> dict[str, pa.Array]:
        """For fresh records, each tested by itself."""
        scores = self.scores(queries, self._threads)
        chances = self._chances(scores)
        flagged = chances <= self._rate
        rows = flagged.nonzero()[0]
        reasons = self._reasons(records, queries, rows) if len(rows) else []
        return _verdicts("outlier_score", scores, chances, flagged) | {
            "reasons": reasons_column(len(scores), rows, reasons)
        }

    def first_scores(self, progress: Progress) -> np.ndarray:
        """Of the fitted records, before they are `reviewed`."""
        scores = np.full(len(self._points), np.nan)
        if self._scorer:
            scores[self._rows] = self._scorer.sample_surprises / math.log(10)
            if len(rest := np.flatnonzero(np.isnan(scores))):
                scores[rest] = self._scorer.surprises(self._points.take(rest), progress) / math.log(10)
        return scores

    def reviewed(self, points: Points, scores: np.ndarray) -> np.ndarray:
        """Lowers, in place, the scores of records that belong to a small group."""
        if len(rows := (scores > DOUBTFUL).nonzero()[0]) and self._company:
            second = self._company.surprises(points.take(rows), self._threads) / math.log(10)
            scores[rows] = np.fmin(scores[rows], second)
        return scores

    @cached_property
    def _company(self) -> Clusters | Witnesses | None:
        assert self._scorer
        if self._labels:
            return remote_clusters(self._scorer, self._points, self._labels(), self._threads)
        if self._witnesses and len(self._points) > MOST_REFERENCES and len(rows := self._witnesses()):
            return Witnesses(self._scorer, self._points.take(rows), self._threads)
        return None

    def alarms(self, scores: np.ndarray) -> np.ndarray:
        return self._chances(scores) <= self._rate

    def discoveries(self, scores: np.ndarray) -> np.ndarray:
        """Benjamini and Hochberg (1995): a healthy table has any outlier at all at the false alarm rate."""
        chances = self._chances(scores)
        small = np.sort(chances[chances <= self._rate])
        tests = np.count_nonzero(~np.isnan(chances))
        passed = small[small * tests <= self._rate * np.arange(1, len(small) + 1)]
        return chances <= passed.max(initial=-1)

    def table(self, scores: np.ndarray | None = None) -> pa.Table:
        """The fitted records, worst first."""
        if scores is None:
            scores = self.reviewed(self._points, self.first_scores(self._threads))
        order = np.argsort(-scores, kind="stable")
        scores = scores[order]
        flagged = self.discoveries(scores)
        places = np.flatnonzero(flagged)
        reasons = self._reasons(self._records, self._points, order[places]) if len(places) else []
        verdicts = _verdicts("score", scores, self._chances(scores), flagged)
        return pa.table({"row": order, **verdicts, "reasons": reasons_column(len(order), places, reasons)})

    def scores(self, queries: Points, progress: Progress) -> np.ndarray:
        if not self._scorer:
            return np.full(len(queries), np.nan)
        return self.reviewed(queries, self._scorer.surprises(queries, progress) / math.log(10))

    def _chances(self, scores: np.ndarray) -> np.ndarray:
        return self._scorer.chances(scores * math.log(10)) if self._scorer else scores

    @cached_property
    def _exemplars(self) -> tuple[Space, np.ndarray]:
        """Usual records, and the row of each point."""
        assert self._scorer
        surprises = self._scorer.sample_surprises
        rows = self._rows[surprises <= max(USUAL_SURPRISE, surprises.min())][:MOST_EXEMPLARS]
        space = Space(self._points.take(rows), self._threads)
        return space, rows[space.row_of_point]

    def _reasons(self, records: pa.Table, points: Points, rows: np.ndarray) -> list[list[Json]]:
        space, row_of_point = self._exemplars
        points = points.take(rows)
        nearest = row_of_point[space.nearest(1, self._threads, queries=points).indices[:, 0]]
        shown, expected = records, self._records
        if self._distance.group_by is None:
            shown, expected = records.take(rows), self._records.select(self._distance.fields).take(nearest)
        distance, nearest_points = self._distance, self._points.take(nearest)
        if original := getattr(distance, "original", None):
            # Reduced coordinates belong to no field.
            if distance.group_by is not None:
                return [[] for _ in rows]
            distance, points, nearest_points = original, original.encode(shown), original.encode(expected)
        return compared(distance, shown, expected, added_by_field(distance, points, nearest_points))


def _verdicts(name: str, scores: np.ndarray, chances: np.ndarray, flagged: np.ndarray) -> dict[str, pa.Array]:
    unscored = np.isnan(scores)
    mask = unscored if unscored.any() else None
    columns = {name: scores, "p_value": chances, "is_outlier": flagged}
    return {name: pa.array(values, mask=mask) for name, values in columns.items()}
