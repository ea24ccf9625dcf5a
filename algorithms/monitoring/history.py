"""The rolling history of one key of a monitor: it judges records in order, and learns them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.state import Json
from isopleth.algorithms.monitoring.novelty import Novelty
from isopleth.algorithms.monitoring.rows import UNSCORED, as_sent, row_type
from isopleth.algorithms.monitoring.simd.detector import QUIET_RECORDS, Detector, fit_bytes
from isopleth.algorithms.outliers.rate import SIGNS, Direction


@dataclass(frozen=True)
class Watch:
    """What the histories of one monitor share. There are `width` fields, with `counters` at these places."""

    width: int
    window: int
    false_alarm_rate: float
    direction: Direction = "both"
    timed: bool = True
    distance: list[Json] | None = None
    counters: tuple[int, ...] = ()

    @property
    def row_type(self) -> np.dtype:
        return row_type(self.width, self.counters)

    @property
    def kept(self) -> int:
        """A verdict depends on this many records before it, and on nothing else."""
        return self.window + QUIET_RECORDS


@dataclass(frozen=True)
class Batch:
    """Rows of `row_type` and, for a monitor with a distance, the same records as a table."""

    rows: np.ndarray
    records: pa.Table | None = None

    def take(self, places: np.ndarray) -> "Batch":
        return Batch(self.rows[places], None if self.records is None else self.records.take(places))

    def between(self, start: int, stop: int) -> "Batch":
        return Batch(self.rows[start:stop], None if self.records is None else self.records[start:stop])

    @classmethod
    def joined(cls, batches: list["Batch"]) -> "Batch":
        if len(batches) == 1:
            return batches[0]
        # As bytes, because numpy copies rows with named fields one field at a time.
        rows = np.frombuffer(bytearray().join(batch.rows.data for batch in batches), batches[0].rows.dtype)
        tables = [batch.records for batch in batches if batch.records is not None]
        return cls(rows, pa.concat_tables(tables).combine_chunks() if tables else None)

    def identities(self) -> list[tuple]:
        """Equal for the same record sent twice. Adding zero makes -0.0 and 0.0 alike."""
        numbers = map(bytes, np.nan_to_num(as_sent(self.rows), nan=np.inf) + 0.0)
        columns = [] if self.records is None else Novelty.compared_columns(self.records)
        others = [map(repr, column.to_pylist()) for column in columns]
        return list(zip(self.rows["time"].tolist(), numbers, *others, strict=True))


class History:
    """Holds the last `watch.kept + extra` or more of the `count` records that it has learned."""

    def __init__(self, watch: Watch, extra: int = 0) -> None:
        self.watch, self._extra = watch, extra
        self.count = self._held = 0
        self.novelty = (
            Novelty(watch.distance, watch.window, SIGNS[watch.direction]) if watch.distance else None
        )
        self._rows = np.empty(0, watch.row_type)
        self._records: pa.Table | None = None
        self._latest = np.iinfo(np.int64).min
        self._fit = np.zeros(fit_bytes(watch.width), np.uint8)

    @property
    def nbytes(self) -> int:
        return 1000 + self._fit.nbytes + self._rows.nbytes + (self._records.nbytes if self._records else 0)

    def last(self, count: int) -> Batch:
        return Batch(self._rows, self._records).between(max(0, self._held - count), self._held)

    def extend(self, judged: Batch, count: int) -> None:
        """Takes in stored records, the last being number `count`. They replace any that they overlap."""
        overlap = self.count - (count - len(judged.rows))
        self._held = max(0, self._held - overlap) if overlap >= 0 else 0
        self._make_room(len(judged.rows))
        _bytes(self._rows[self._held :][: len(judged.rows)])[:] = _bytes(judged.rows)
        self._accept(judged)
        self.count = count

    def check(self, batch: Batch, learn: bool) -> Batch:
        """The batch with its verdicts. A record that is held already gets its stored verdict."""
        times = batch.rows["time"]
        in_order = times[0] > self._latest and (len(times) == 1 or (times[1:] > times[:-1]).all())
        if in_order or not self.watch.timed:
            return self._judge(batch, learn)
        held = self.last(self.watch.kept)
        fresh, sources = self._sort_out(held, batch, learn)
        unjudged = Batch(batch.rows.copy(), batch.records and Novelty.unexplained(batch.records))
        unjudged.rows["status"], unjudged.rows["neg_log_p"] = UNSCORED, np.nan
        # A copy, because judging may move the rows that are held.
        known = Batch.joined([unjudged, held])
        judged = [self._judge(batch.take(np.array(fresh)), learn)] if fresh else []
        return Batch.joined([known, *judged]).take(np.array(sources))

    def _sort_out(self, held: Batch, batch: Batch, learn: bool) -> tuple[list[int], list[int]]:
        """The new records, and each verdict's place in the batch, `held` and the new ones, end to end."""
        size, kept = len(batch.rows), self.watch.kept
        times = held.rows["time"].tolist()
        rivals = np.flatnonzero(np.isin(held.rows["time"], batch.rows["time"]))
        identities = held.take(rivals).identities() if len(rivals) else []
        places = dict(zip(identities, rivals.tolist(), strict=True))
        fresh: list[int] = []
        sources = []
        for index, identity in enumerate(batch.identities()):
            oldest = len(times) - kept
            if (place := places.get(identity, -1)) >= max(oldest, 0):
                sources.append(size + place)
            elif oldest >= 0 and identity[0] < min(times[oldest : oldest + QUIET_RECORDS]):
                # It may have been learned and forgotten since, so it is not learned again.
                sources.append(index)
            else:
                sources.append(size + len(held.rows) + len(fresh))
                fresh.append(index)
                if learn:
                    places[identity] = len(times)
                    times.append(identity[0])
        return fresh, sources

    def _judge(self, batch: Batch, learn: bool) -> Batch:
        watch, rows, records = self.watch, batch.rows, batch.records
        self._make_room(len(rows) if learn else 1)
        if self.novelty and records is not None:
            nearness = self.novelty.measure(self.last(watch.window).records, records, self.count, learn)
            rows["compared"] = nearness.distances
        start = max(0, self._held - watch.kept)
        held = self._held - start
        sign, compared = SIGNS[watch.direction], self.novelty is not None
        detector = Detector(watch.width, watch.window, watch.false_alarm_rate, sign, watch.timed, compared)
        detector.judge(self._rows[start:], held, self.count - held, rows, learn, self._fit)
        if self.novelty and records is not None:
            batch = Batch(rows, self.novelty.explained(records, nearness, np.flatnonzero(rows["cause"])))
        if learn:
            self._accept(batch)
            self.count += len(rows)
        return batch

    def _accept(self, judged: Batch) -> None:
        """The rows are in place after those held."""
        if judged.records is not None:
            earlier = [] if self._records is None else [self._records[: self._held]]
            self._records = pa.concat_tables([*earlier, judged.records]).combine_chunks()
        self._held += len(judged.rows)
        self._latest = max(self._latest, judged.rows["time"].max())

    def _make_room(self, count: int) -> None:
        """Forgets the oldest rows when more room is needed, or when a large batch has left too much."""
        size = min(self._held, self.watch.kept + self._extra)
        wanted = size + max(count, size // 8 + 16)
        if self._held + count > len(self._rows) or len(self._rows) > 2 * wanted:
            kept = self.last(size)
            self._held, self._records = len(kept.rows), kept.records
            self._rows = np.empty(wanted, kept.rows.dtype)
            _bytes(self._rows[: self._held])[:] = _bytes(kept.rows)


def _bytes(rows: np.ndarray) -> np.ndarray:
    return rows.view(np.uint8)
