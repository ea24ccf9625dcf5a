"""For a monitor with a distance: how far each record is from the nearest one before it."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa

from isopleth.algorithms.distances.composite import Distance
from isopleth.algorithms.distances.points import Points
from isopleth.algorithms.indexes.pairs import matrix
from isopleth.algorithms.methods.model import Json, Request
from isopleth.algorithms.outliers.reasons import compared, reasons_column
from isopleth.algorithms.progress import Progress, spans

# Scales and vocabularies come from this many first records of a key, and then stay as they are.
LEARNED_FROM = 16
ROWS_PER_CHUNK = 128
ONE_THREAD = Progress(threads=1)


@dataclass(frozen=True)
class Nearness:
    """`records` ends with the fresh ones. Infinity means too early to say; NaN, nothing to compare."""

    distances: np.ndarray
    twins: np.ndarray
    records: pa.Table
    points: Points | None


class Novelty:
    """A judged table has one more column, its last, with the reasons of each record."""

    def __init__(self, terms: list[Json], window: int) -> None:
        self._request, self._window = Request(distance=terms), window
        self.distance: Distance | None = None

    @staticmethod
    def compared_columns(records: pa.Table) -> list[pa.ChunkedArray]:
        return [column for column in records.columns if not isinstance(column.type, pa.JsonType)]

    @staticmethod
    def unexplained(records: pa.Table) -> pa.Table:
        return records.append_column("", reasons_column(len(records), np.empty(0), []))

    def measure(self, past: pa.Table | None, fresh: pa.Table, position: int, learn: bool) -> Nearness:
        """`position` records came before `fresh`, and `past` holds the last of them."""
        records = fresh
        if past is not None:
            records = pa.concat_tables([past.select(fresh.column_names), fresh]).combine_chunks()
        held, distances = len(records) - len(fresh), np.full(len(fresh), np.inf)
        twins = np.zeros(len(fresh), np.intp)
        if self.distance is None:
            # A record that cannot be encoded is refused now, before it is stored.
            Distance.check(fresh, self._request)
            if not learn or len(records) < LEARNED_FROM:
                return Nearness(distances, twins, records, None)
            self.distance = Distance.learn(records[:LEARNED_FROM], self._request, ONE_THREAD)[0]
        # By themselves first, so that an error names the row as the caller counts it.
        queries, points = self.distance.encode(fresh), self.distance.encode(records)
        for start, stop in spans(len(fresh), ROWS_PER_CHUNK):
            ends = held + np.arange(start, stop)[:, None] * learn
            references = np.arange(max(0, ends.min() - self._window), max(1, ends.max()))
            gaps = matrix(queries.take(np.arange(start, stop)), points.take(references), ONE_THREAD)
            gaps[(references >= ends) | (references < ends - self._window)] = np.inf
            twins[start:stop], distances[start:stop] = references[gaps.argmin(axis=1)], gaps.min(axis=1)
        distances[np.isinf(distances)] = np.nan
        distances[: max(0, LEARNED_FROM - position)] = np.inf
        return Nearness(distances, twins, records, points)

    def explained(self, fresh: pa.Table, nearness: Nearness, flagged: np.ndarray) -> pa.Table:
        if not (len(flagged) and self.distance and nearness.points):
            return self.unexplained(fresh)
        sides = flagged + len(nearness.records) - len(fresh), nearness.twins[flagged]
        (records, points), twins = (
            (nearness.records.take(rows), nearness.points.take(rows)) for rows in sides
        )
        reasons = compared(self.distance, records, points, *twins)
        for reason in chain.from_iterable(reasons):
            reason["kind"] = "distance"
        return fresh.append_column("", reasons_column(len(fresh), flagged, reasons))
