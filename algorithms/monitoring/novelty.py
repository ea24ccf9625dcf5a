"""For a monitor with a distance: how far each record is from the nearest one before it."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa

from isopleth.algorithms.auto.distance import check_distance, learn_distance
from isopleth.algorithms.core.medians import medians
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.composite import Distance
from isopleth.algorithms.monitoring.priors import DIRECTION_RECORDS, LEARNED_FROM
from isopleth.algorithms.neighbors.pairs import matrix
from isopleth.algorithms.outliers.reasons import ELEMENTWISE, added_by_field, compared, reasons_column
from isopleth.algorithms.tables.columns import column_type

ROWS_PER_CHUNK = 128
ONE_THREAD = Progress(threads=1)


@dataclass(frozen=True)
class Nearness:
    """`records` ends with the fresh ones, each of which was compared with those before its place in `ends`.

    A distance of infinity means too early to say; NaN, nothing to compare.
    """

    distances: np.ndarray
    twins: np.ndarray
    ends: np.ndarray
    records: pa.Table
    points: Points | None


class Novelty:
    """Measures one key's records, and explains them in one more column, the table's last."""

    def __init__(self, terms: list[Json], window: int, sign: int) -> None:
        self._request: Request[None] = Request(distance=terms)
        self._window, self._sign = window, sign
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
        rows = np.arange(len(fresh))
        distances, twins = np.full(len(fresh), np.inf), np.zeros_like(rows)
        ends = len(records) - len(fresh) + rows * learn
        if self.distance is None:
            # A record that cannot be encoded is refused now, before it is stored.
            check_distance(fresh, self._request)
            if not learn or len(records) < LEARNED_FROM:
                return Nearness(distances, twins, ends, records, None)
            self.distance = learn_distance(records[:LEARNED_FROM], self._request, ONE_THREAD)[0]
        # By themselves first, so that an error names the row as the caller counts it.
        queries, points = self.distance.encode(fresh), self.distance.encode(records)
        for start, stop in spans(len(fresh), ROWS_PER_CHUNK):
            before = ends[start:stop, None]
            references = np.arange(max(0, before.min() - self._window), max(1, before.max()))
            gaps = matrix(queries.take(rows[start:stop]), points.take(references), ONE_THREAD)
            gaps[(references >= before) | (references < before - self._window)] = np.inf
            twins[start:stop], distances[start:stop] = references[gaps.argmin(axis=1)], gaps.min(axis=1)
        distances[np.isinf(distances)] = np.nan
        nearness = Nearness(distances, twins, ends, records, points)
        if self._sign:
            np.minimum(distances, sum(self._added(nearness, rows).values()), out=distances)
        distances[: max(0, LEARNED_FROM - position)] = np.inf
        return nearness

    def explained(self, fresh: pa.Table, nearness: Nearness, flagged: np.ndarray) -> pa.Table:
        if not (len(flagged) and self.distance):
            return self.unexplained(fresh)
        twins = nearness.records.take(nearness.twins[flagged])
        reasons = compared(self.distance, fresh.take(flagged), twins, self._added(nearness, flagged))
        for reason in chain.from_iterable(reasons):
            reason["kind"] = "distance"
        return fresh.append_column("", reasons_column(len(fresh), flagged, reasons))

    def _added(self, nearness: Nearness, rows: np.ndarray) -> dict[str, np.ndarray]:
        """What each field adds to these fresh records' distances. The side that is not watched adds 0."""
        records, points = nearness.records, nearness.points
        assert self.distance
        assert points
        places = len(records) - len(nearness.twins) + rows
        added = added_by_field(self.distance, points.take(places), points.take(nearness.twins[rows]))
        recent = np.maximum(nearness.ends[rows, None] - np.arange(1, DIRECTION_RECORDS + 1), 0)
        terms = [term for term in self.distance.terms if term["metric"] in (*ELEMENTWISE, "gower")]
        for name in {name for term in terms for name in term["fields"]} if self._sign else ():
            if column_type(records[name].type) == "number":
                values = records[name].to_numpy()
                added[name][self._sign * (values[places] - medians(values[recent])) < 0] = 0
        return added
