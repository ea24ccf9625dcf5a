"""The stored histories of one monitor's keys."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from secrets import token_bytes

import numpy as np
from sqlalchemy import Connection, Row, bindparam, select

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import State
from isopleth.algorithms.distances.composite import Distance
from isopleth.algorithms.monitoring.history import Batch, History, Watch
from isopleth.algorithms.monitoring.novelty import LEARNED_FROM
from isopleth.algorithms.monitoring.rows import STATUSES
from isopleth.algorithms.monitoring.simd.detector import QUIET_RECORDS
from isopleth.algorithms.monitoring.verdicts import seconds_open
from isopleth.service.errors import STORE_ERRORS
from isopleth.service.store import bulk, codec, postgresql
from isopleth.service.store.exclusive import Exclusive
from isopleth.service.store.relations.monitors import monitor_keys as keys
from isopleth.service.store.relations.monitors import monitor_pages as pages

PAGE_ROWS = 32
DISTANCE_PAGE = -1
KEYS_PER_QUERY = 500
# A process that is more writes behind than this reads the key's whole window again.
STAMP_BYTES, KEPT_STAMPS = 6, 32
MAX_UNSTAGED_PIECES = 4
COPIES_OF_WINDOW = 4

_TAILS = "SELECT revision, key, learned, rows, records, stamps FROM monitors LEFT JOIN {} WHERE id = ?"
SQLITE_TAILS = _TAILS.format("monitor_keys ON monitor = id AND key IN ({})")
_EACH_KEY = postgresql.look_up_each("SELECT * FROM monitor_keys WHERE monitor = monitors.id AND key", "?")
POSTGRESQL_TAILS = _TAILS.format(f"LATERAL ({_EACH_KEY}) AS tails ON true")
PAGES = (
    select(pages.c.rows, pages.c.records)
    .where(pages.c.monitor == bindparam("of"), pages.c.key == bindparam("name"))
    .where(pages.c.page >= bindparam("first"), pages.c.page < bindparam("stop"))
    .order_by(pages.c.page)
)
FORGET = "DELETE FROM monitor_pages WHERE monitor = ? AND key = ? AND page >= 0 AND page < ?"
UNSTAGE = (
    "DELETE FROM monitor_pages WHERE monitor = ?1 AND key = ?2 AND page >="
    f" coalesce((SELECT learned / {PAGE_ROWS} FROM monitor_keys WHERE monitor = ?1 AND key = ?2), -1)"
)
PAGE = ("monitor", "key", "page", "rows", "records")
SUMMARY = ("learned", "episodes", "alerting", "lapses_after", "status", "checked_at", "stamps")
KEY = ("monitor", "key", *SUMMARY, "rows", "records")


@dataclass
class KeyState:
    """A key's history in a process, with the count and the stamps that the database had for it."""

    history: History
    learned: int = 0
    stamps: bytes = b""

    def precedes(self, tail: Row) -> bool:
        """False if it may hold a write that the database has lost, as in a failover."""
        stamps = tail.stamps or b""
        is_known = self.stamps[:STAMP_BYTES] in stamps if self.stamps else not stamps
        return is_known and self.learned <= tail.learned


@dataclass
class MonitorWrite:
    """The rows that a check stores."""

    pages: list[tuple] = field(default_factory=list)
    keys: list[tuple] = field(default_factory=list)
    forgotten: list[tuple[str, str, int]] = field(default_factory=list)
    stamp: bytes = field(default_factory=lambda: token_bytes(STAMP_BYTES))
    checked_at: float = field(default_factory=lambda: time.time())

    @contextmanager
    def committing(self, hold: Exclusive, progress: Progress) -> Iterator[Connection]:
        """The deciding transaction, to which the caller may add.

        A page counts only once its key's row reaches it, so many pages can be stored in steps beforehand.
        """
        new_pages = [self.pages[span] for span in bulk.pieces(map(_size, self.pages))]
        is_staged = hold.has_steps and len(new_pages) > MAX_UNSTAGED_PIECES
        try:
            for piece in new_pages if is_staged else ():
                progress.report(1)
                with hold.step() as connection:
                    bulk.put(connection, pages, PAGE, piece)
            with hold.transaction() as connection:
                for piece in () if is_staged else new_pages:
                    progress.report(1)
                    bulk.put(connection, pages, PAGE, piece)
                for span in bulk.pieces(map(_size, self.keys)):
                    progress.report(1)
                    bulk.put(connection, keys, KEY, self.keys[span])
                if self.forgotten and not is_staged:
                    connection.exec_driver_sql(bulk.marked(connection, FORGET), self.forgotten)
                yield connection
        except Exception:
            if is_staged:
                _in_steps(hold, UNSTAGE, [row[:2] for row in self.keys])
            raise
        if is_staged:
            _in_steps(hold, FORGET, self.forgotten)


def _size(row: tuple) -> int:
    return len(row[-2]) + len(row[-1] or b"")


def _in_steps(hold: Exclusive, statement: str, parameters: Sequence[tuple]) -> None:
    """Deletes pages that count for nothing. Any that stay are replaced or deleted as their key goes on."""
    remaining = iter(parameters)

    def some(connection: Connection, limit: int) -> int:
        if group := list(islice(remaining, limit)):
            connection.exec_driver_sql(statement, group)
        return len(group)

    with suppress(*STORE_ERRORS):
        hold.repeat(some)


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
        return COPIES_OF_WINDOW * min(tail.learned, self._watch.kept) * self._watch.row_type.itemsize

    def read(self, tail: Row, start: int) -> Batch:
        """A key's records from the page that holds number `start`, or from the oldest that is kept."""
        first, stop = max(start, tail.learned - self._watch.kept, 0) // PAGE_ROWS, tail.learned // PAGE_ROWS
        stored = [*self._pages(tail.key, first, stop), tail]
        kind = self._watch.row_type
        if self._watch.distance is None:
            return Batch(np.frombuffer(b"".join(page.rows for page in stored), kind))
        tables = (codec.decode([page.records])["records"] for page in stored)
        return Batch.joined(
            [Batch(np.frombuffer(p.rows, kind), t) for p, t in zip(stored, tables, strict=True)]
        )

    def catch_up(self, tail: Row | None, state: KeyState | None) -> KeyState:
        """The key as it is stored, built on what the process has of it if that still holds."""
        if not (tail and state and state.precedes(tail)):
            # The oldest page is stored whole, though the window may begin within it.
            state = KeyState(History(self._watch, extra=PAGE_ROWS))
        if tail:
            history = state.history
            if history.count != tail.learned:
                history.extend(self.read(tail, history.count), tail.learned)
            if history.novelty and not history.novelty.distance and tail.learned >= LEARNED_FROM:
                (page,) = self._pages(tail.key, DISTANCE_PAGE, 0)
                history.novelty.distance = Distance.restore(codec.decode([page.records]))
            state.learned, state.stamps = tail.learned, tail.stamps or b""
        return state

    def append(self, write: MonitorWrite, name: str, state: KeyState) -> None:
        """Adds what the history has learned beyond the database. The state is then as after the commit."""
        history, before, kept = state.history, state.learned, self._watch.kept
        if before == history.count:
            return
        oldest, stop = max(0, history.count - kept) // PAGE_ROWS, history.count // PAGE_ROWS
        first = max(oldest, before // PAGE_ROWS)
        unstored = history.last(history.count - first * PAGE_ROWS)
        for index in range(stop - first):
            page = unstored.between(index * PAGE_ROWS, (index + 1) * PAGE_ROWS)
            write.pages.append((self._id, name, first + index, *_packed(page)))
        if oldest > max(0, before - kept) // PAGE_ROWS:
            write.forgotten.append((self._id, name, oldest))
        if history.novelty and history.novelty.distance and before < LEARNED_FROM:
            write.pages.append(
                (self._id, name, DISTANCE_PAGE, b"", _encoded(history.novelty.distance.state()))
            )
        state.learned = history.count
        state.stamps = write.stamp + state.stamps[: (KEPT_STAMPS - 1) * STAMP_BYTES]
        recent = history.last(QUIET_RECORDS).rows
        episodes, seconds, status = int(recent["episode"][-1]), seconds_open(recent), recent["status"][-1]
        summary = (
            history.count,
            episodes,
            seconds > 0,
            seconds,
            STATUSES[status],
            write.checked_at,
            state.stamps,
        )
        tail = unstored.between((stop - first) * PAGE_ROWS, len(unstored.rows))
        write.keys.append((self._id, name, *summary, *_packed(tail)))

    def _pages(self, name: str, first: int, stop: int) -> Sequence[Row]:
        wanted = {"of": self._id, "name": name, "first": first, "stop": stop}
        return self._connection.execute(PAGES, wanted).all() if first < stop else []


def _encoded(state: State) -> bytes:
    return b"".join(codec.Encoded(state).chunks())


def _packed(batch: Batch) -> tuple[bytes, bytes | None]:
    records = None if batch.records is None else _encoded({"records": batch.records})
    return batch.rows.view(np.uint8).tobytes(), records
