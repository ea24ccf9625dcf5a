"""The stored histories of one monitor's keys: their judged records, and now and then the detector's state.

A process that does not hold a key restores that state, and replays the records after it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np
import orjson
import pyarrow as pa
from sqlalchemy import Connection, Row, bindparam, select

from isopleth.algorithms.core.state import State
from isopleth.algorithms.distances.composite import Distance
from isopleth.algorithms.monitoring.batch import Batch
from isopleth.algorithms.monitoring.history import Gap, History
from isopleth.algorithms.monitoring.kernel.detector import state_bytes
from isopleth.algorithms.monitoring.priors import LEARNED_FROM, TIMING_RECORDS
from isopleth.algorithms.monitoring.rows import ALERTING, OUTLIER, RECOVERING, STATUSES
from isopleth.algorithms.monitoring.watch import Watch
from isopleth.service.store import bulk, codec, postgresql
from isopleth.service.store.monitor_writes import PAGE_ROWS, STAMP_BYTES, MonitorWrite
from isopleth.service.store.relations.monitors import monitor_pages as pages

DISTANCE_PAGE, STATE_PAGE = -1, -2
# A state is up to 70 kB for each field, and replaying this many records takes a millisecond or two.
SNAPSHOT_ROWS = 1024
# A key is silent after this many of its steps, and an hour at least, since many callers send in batches.
SILENT_STEPS, MIN_SILENT_SECONDS = 10, 3600
# Records that come more than this many seconds late are past data, and raise no live alert. It allows for
# slow pipelines, and for local times that are sent as UTC.
MAX_DELAY = 86_400
# A key that was new or far behind is in a backfill, until it has failed to catch up for this long. From then
# on its late records are live data from a slow pipeline.
BACKFILL_SECONDS = 3600
# How far a sender's clock may be ahead, in seconds.
MAX_LEAD = 300
KEYS_PER_QUERY = 500
# A process that is more writes behind than this loads the key again.
KEPT_STAMPS = 32
COPIES_OF_WINDOW = 4

_TAILS = (
    "SELECT revision, key, learned, alerts, measured_at, latest, snapshot, stamps, rows, records, texts,"
    " newest, paged, is_paging, episodes, gap_start, gap_stop, checked_at, backfill_at"
    " FROM monitors LEFT JOIN {} WHERE id = ?"
)
SQLITE_TAILS = _TAILS.format("monitor_keys ON monitor = id AND key IN ({})")
_EACH_KEY = postgresql.look_up_each("SELECT * FROM monitor_keys WHERE monitor = monitors.id AND key", "?")
POSTGRESQL_TAILS = _TAILS.format(f"LATERAL ({_EACH_KEY}) AS tails ON true")
_PAGES = select(pages.c.page, pages.c.rows, pages.c.records, pages.c.texts).where(
    pages.c.monitor == bindparam("of"), pages.c.key == bindparam("name")
)
PAGES = _PAGES.where(pages.c.page >= bindparam("first"), pages.c.page < bindparam("stop")).order_by(
    pages.c.page
)
# Adding zero makes the database use the index of times, not that of pages.
PAGES_SINCE = _PAGES.where(pages.c.newest >= bindparam("time"), pages.c.page + 0 < bindparam("stop"))


@dataclass
class KeyState:
    """A key's history in a process, with the counts and the stamps that the database had for it."""

    history: History
    learned: int = 0
    snapshot: int = 0
    alerts: int = 0
    stamps: bytes = b""
    measured_at: float = -math.inf
    late_by: float = math.inf  # in its last check, in seconds
    backfill_at: float = 0
    newest: bytes | None = None
    paged: bytes | None = None
    paging_episode: int = 0

    def precedes(self, tail: Row) -> bool:
        """False if it may hold a write that the database has lost, as in a failover."""
        stamps = tail.stamps or b""
        is_known = self.stamps[:STAMP_BYTES] in stamps if self.stamps else not stamps
        return is_known and self.learned <= tail.learned


class MonitorLog:
    """Keys are in their stored form. Hold the monitor's lock from `catch_up` until the write is committed."""

    def __init__(self, connection: Connection, monitor_id: str, watch: Watch) -> None:
        self._connection, self._id, self._watch = connection, monitor_id, watch

    def tails(self, names: Sequence[str]) -> tuple[int | None, dict[str, Row]]:
        """The monitor's revision, and the rows that it has of up to `KEYS_PER_QUERY` keys."""
        if self._connection.dialect.name == "sqlite":
            query, wanted = SQLITE_TAILS.format(", ".join("?" * len(names))), tuple[object, ...](names)
        else:
            query, wanted = bulk.marked(self._connection, POSTGRESQL_TAILS), (list(names),)
        rows = self._connection.exec_driver_sql(query, (*wanted, self._id)).all()
        return rows[0].revision if rows else None, {row.key: row for row in rows if row.key}

    def window_bytes(self, tail: Row) -> int:
        """The most that reading a key's window takes, with the copies made on the way."""
        rows = min(tail.learned, self._watch.window.max_records + SNAPSHOT_ROWS)
        return COPIES_OF_WINDOW * rows * self._watch.row_type.itemsize

    def loading_bytes(self, tail: Row) -> int:
        """The most that `catch_up` takes for a key that the process does not hold."""
        watch = self._watch
        rows = min(tail.learned, max(SNAPSHOT_ROWS, watch.compared_records if watch.distance else 0))
        state = state_bytes(watch.width, watch.texts, tail.learned)
        return COPIES_OF_WINDOW * (state + rows * watch.row_type.itemsize)

    def read(self, tail: Row, start: int = 0) -> tuple[Batch, np.ndarray]:
        """A key's records from the page that holds number `start`, and their numbers."""
        stop = tail.learned // PAGE_ROWS
        found = self._pages(tail.key, max(start, 0) // PAGE_ROWS, stop)
        return self._unpacked([*found, tail], [*(page.page for page in found), stop])

    def since(self, name: str, state: KeyState, time: int) -> tuple[Batch, np.ndarray] | None:
        """The full pages that have a record from this time on."""
        wanted = {"of": self._id, "name": name, "time": time, "stop": state.learned // PAGE_ROWS}
        found = sorted(self._connection.execute(PAGES_SINCE, wanted), key=lambda page: page.page)
        return self._unpacked(found, [page.page for page in found]) if found else None

    def catch_up(self, tail: Row | None, state: KeyState | None) -> KeyState:
        """The key as it is stored, built on what the process has of it if that still holds."""
        if not tail:
            return KeyState(History(self._watch))
        if not (state and state.precedes(tail) and state.learned >= tail.snapshot):
            state = KeyState(History(self._watch))
            # Without a state that this release can read, the detector learns again from all the records.
            for page in self._pages(tail.key, STATE_PAGE, STATE_PAGE + 1) if tail.snapshot else ():
                state.history.count = tail.snapshot * state.history.detector.restore(page.rows)
        history = state.history
        if history.count != tail.learned or not len(history.recent.rows):
            stored, _ = self.read(tail, min(history.count, tail.learned - history.needed))
            history.replay(stored, tail.learned - history.count, tail.learned)
            history.latest, history.gap = tail.latest, Gap(tail.gap_start, tail.gap_stop)
        if history.novelty and not history.novelty.distance and tail.learned >= LEARNED_FROM:
            (page,) = self._pages(tail.key, DISTANCE_PAGE, 0)
            history.novelty.distance = Distance.restore(codec.decode([page.records]))
        state.learned, state.stamps = tail.learned, tail.stamps or b""
        state.snapshot, state.alerts, state.measured_at = tail.snapshot, tail.alerts, tail.measured_at
        state.late_by, state.backfill_at = tail.checked_at - tail.measured_at, tail.backfill_at
        state.newest = tail.newest
        state.paged, state.paging_episode = tail.paged, tail.episodes * tail.is_paging
        return state

    def append(self, write: MonitorWrite, name: str, state: KeyState, labels: str | None) -> None:
        """Adds what the history has learned beyond the database. The state is then as after the commit."""
        history, before = state.history, state.learned
        if before == history.count:
            return
        oldest = self._take_snapshot(write, name, state)
        first, stop = max(oldest, before // PAGE_ROWS), history.count // PAGE_ROWS
        rows = history.recent.rows
        forgotten = history.count - len(rows)
        for number in range(first, stop):
            page = history.recent.between(
                number * PAGE_ROWS - forgotten, (number + 1) * PAGE_ROWS - forgotten
            )
            write.pages.append((self._id, name, number, int(page.rows["time"].max()), *_packed(page)))
        if history.novelty and history.novelty.distance and before < LEARNED_FROM:
            distance = _encoded(history.novelty.distance.state())
            write.pages.append((self._id, name, DISTANCE_PAGE, None, b"", distance, None))
        new = rows[before - forgotten :]
        state.alerts += new["alert"].tobytes().count(1)
        state.learned, state.measured_at = history.count, _place_in_time(state, write.checked_at)
        state.stamps = write.stamp + state.stamps[: (KEPT_STAMPS - 1) * STAMP_BYTES]
        silence = max(MIN_SILENT_SECONDS, SILENT_STEPS * history.detector.step)
        _follow_backfill(state, write.checked_at, silence)
        delay = MAX_DELAY * (write.checked_at >= state.backfill_at + BACKFILL_SECONDS)
        live_from = min(max(state.measured_at, write.checked_at - delay), write.checked_at) - silence
        if write.polled:
            silence, live_from = write.polled.silent_seconds, write.polled.live_from
        episode, is_alerting = int(new["episode"][-1]), int(new["phase"][-1]) in (ALERTING, RECOVERING)
        if is_alerting and state.paging_episode != episode:
            _begin_paging(state, new, live_from)
        # A drained host may report only NaN. Its alert then lapses, as if it had fallen silent.
        if is_alerting and write.polled and (rows["status"][-SILENT_STEPS:] > OUTLIER).all():
            state.paging_episode = 0
        is_paging = is_alerting and state.paging_episode == episode
        status = _keep_newest(state, new)
        summary = (
            history.count,
            episode,
            state.alerts,
            is_alerting,
            silence,
            STATUSES[status],
            write.checked_at,
            state.measured_at,
            state.newest,
            state.paged if is_paging else None,
            is_paging,
            labels,
            state.backfill_at,
            history.latest,
            *history.gap,
            state.snapshot,
            state.stamps,
        )
        write.keys.append(
            (self._id, name, *summary, *_packed(history.recent.between(stop * PAGE_ROWS - forgotten)))
        )
        history.trim()

    def _take_snapshot(self, write: MonitorWrite, name: str, state: KeyState) -> int:
        """Now and then stores the detector's state, and forgets old pages. Gives the first page to store."""
        history, window = state.history, self._watch.window
        every = min(SNAPSHOT_ROWS, max(window.max_records, 2 * PAGE_ROWS))
        # Each key has its own offset, or one check of a whole fleet would store the states of all its keys.
        turn = crc32(name.encode())
        if (state.learned + turn) // every == (history.count + turn) // every:
            return 0
        state.snapshot = history.count
        write.states.append((self._id, name, STATE_PAGE, None, history.detector.state(), None, None))
        max_records = write.polled.kept_records if write.polled else window.max_records
        oldest, needed = (
            max(0, history.count - max(kept, history.needed)) // PAGE_ROWS
            for kept in (max_records, window.min_records)
        )
        if needed:
            # Times that are ahead of the clock must not cost a key its history.
            end = min(int(history.last(TIMING_RECORDS).rows["time"].min()), int(write.checked_at * 1e6))
            expiry = end - int(window.seconds * 1e6)
            write.forgotten.append((self._id, name, oldest, needed, max(expiry, -(2**63))))
        return oldest

    def _pages(self, name: str, first: int, stop: int) -> Sequence[Row]:
        wanted = {"of": self._id, "name": name, "first": first, "stop": stop}
        return self._connection.execute(PAGES, wanted).all() if first < stop else []

    def _unpacked(self, stored: Sequence[Row], page_numbers: list[int]) -> tuple[Batch, np.ndarray]:
        rows = np.frombuffer(b"".join(page.rows for page in stored), self._watch.row_type)
        records = texts = None
        if self._watch.distance:
            records = pa.concat_tables(
                codec.decode([page.records])["records"] for page in stored
            ).combine_chunks()
        if self._watch.texts:
            texts = np.array([row for page in stored for row in orjson.loads(page.texts)], object)
        numbers = PAGE_ROWS * np.array(page_numbers)[:, None] + np.arange(PAGE_ROWS)
        return Batch(rows, records, texts), numbers.ravel()[: len(rows)]


def _follow_backfill(state: KeyState, now: float, silence: float) -> None:
    """A backfill gains on the clock, and a slow pipeline does not. Each second gained prolongs it by one."""
    was_late_by, state.late_by = state.late_by, now - state.measured_at
    if was_late_by >= MAX_DELAY + silence:
        state.backfill_at = now
    else:
        state.backfill_at = min(now, state.backfill_at + max(was_late_by, 0) - max(state.late_by, 0))


def _begin_paging(state: KeyState, new: np.ndarray, live_from: float) -> None:
    """Makes the open episode a live alert, from its first outlier after `live_from`."""
    is_evidence = (new["status"] == OUTLIER) & (new["phase"] == ALERTING)
    is_evidence &= (new["episode"] == new["episode"][-1]) & (new["time"] > live_from * 1e6)
    if is_evidence.any():
        state.paged, state.paging_episode = new[is_evidence][:1].tobytes(), int(new["episode"][-1])


def _keep_newest(state: KeyState, new: np.ndarray) -> int:
    """Keeps the row at `measured_at` as the key's newest, and gives its status."""
    if int(new["time"][-1]) / 1e6 != state.measured_at:
        placed = new[new["time"] / 1e6 == state.measured_at]
        new = placed if len(placed) else np.frombuffer(state.newest, new.dtype) if state.newest else new
    state.newest = new[-1:].tobytes()
    return new["status"][-1]


def _place_in_time(state: KeyState, now: float) -> float:
    """The time that a key has reached, in seconds. No number of late records sets a live key back.

    A time over a day old counts only while it is among the key's last few records, since its year may be
    wrong.
    """
    times = state.history.recent.rows["time"]
    last = int(times[-1])
    if last == state.history.latest or last / 1e6 > now + MAX_LEAD:
        return last / 1e6
    known = np.r_[state.measured_at, times / 1e6]
    counts = known > now - MAX_DELAY
    counts[1:][-TIMING_RECORDS:] = True
    return float(known[counts & (known <= now + MAX_LEAD)].max())


def _encoded(state: State) -> bytes:
    return b"".join(codec.Encoded(state).chunks())


def _packed(batch: Batch) -> tuple[bytes, bytes | None, bytes | None]:
    records = None if batch.records is None else _encoded({"records": batch.records})
    # A copy, since each result of orjson holds on to a buffer of some kilobytes.
    texts = None if batch.texts is None else bytes(memoryview(orjson.dumps(batch.texts.tolist())))
    return batch.rows.tobytes(), records, texts
