"""Writes what one check has added to a monitor's histories, all or nothing. `monitor_log` makes the rows."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from secrets import token_bytes

from sqlalchemy import Connection

from isopleth.algorithms.core.progress import Progress
from isopleth.service.errors import STORE_ERRORS
from isopleth.service.store import bulk
from isopleth.service.store.exclusive import Exclusive
from isopleth.service.store.relations.monitors import monitor_keys as keys
from isopleth.service.store.relations.monitors import monitor_pages as pages

# The records in a page.
PAGE_ROWS = 32
STAMP_BYTES = 6
MAX_UNSTAGED_PIECES = 4

# Deletes a key's pages that have left its window.
FORGET = (
    "DELETE FROM monitor_pages WHERE monitor = ? AND key = ? AND page >= 0"
    " AND (page < ? OR (page < ? AND newest < ?))"
)
# Deletes the pages that a failed write has staged.
UNSTAGE = (
    "DELETE FROM monitor_pages WHERE monitor = ?1 AND key = ?2 AND page >="
    f" coalesce((SELECT learned / {PAGE_ROWS} FROM monitor_keys WHERE monitor = ?1 AND key = ?2), -1)"
)
# The columns of the tuples in a `MonitorWrite`.
CONTENT = ("rows", "records", "texts")
PAGE = ("monitor", "key", "page", "newest", *CONTENT)
SUMMARY = ("learned", "episodes", "alerts", "alerting", "lapses_after", "status", "checked_at", "measured_at")
SHOWN = ("newest", "paged", "is_paging", "labels")
TIMES = ("backfill_at", "latest", "gap_start", "gap_stop")
KEY = ("monitor", "key", *SUMMARY, *SHOWN, *TIMES, "snapshot", "stamps", *CONTENT)


@dataclass(frozen=True)
class Polled:
    """The settings that differ when the service fetches a monitor's records itself."""

    silent_seconds: float
    live_from: float  # earlier records are past data, and raise no live alert
    kept_records: int  # of each key, at most


@dataclass
class MonitorWrite:
    """The rows that a check stores."""

    polled: Polled | None = None
    pages: list[tuple] = field(default_factory=list)
    keys: list[tuple] = field(default_factory=list)
    states: list[tuple] = field(default_factory=list)
    forgotten: list[tuple] = field(default_factory=list)
    stamp: bytes = field(default_factory=lambda: token_bytes(STAMP_BYTES))
    checked_at: float = field(default_factory=lambda: time.time())

    @contextmanager
    def committing(self, hold: Exclusive, progress: Progress) -> Iterator[Connection]:
        """Stores the write, and gives its last transaction, to which the caller may add.

        Readers ignore a page until its key's row counts its records. So in SQLite many pages can be stored in
        short steps before that transaction.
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
                for table, names, rows in ((pages, PAGE, self.states), (keys, KEY, self.keys)):
                    for span in bulk.pieces(map(_size, rows)):
                        progress.report(1)
                        bulk.put(connection, table, names, rows[span])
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
    return sum(len(part or b"") for part in row[-len(CONTENT) :])


def _in_steps(hold: Exclusive, statement: str, parameters: Sequence[tuple]) -> None:
    """Deletes pages that no reader uses. If that fails, later writes replace or delete them."""
    remaining = iter(parameters)

    def some(connection: Connection, limit: int) -> int:
        if group := list(islice(remaining, limit)):
            connection.exec_driver_sql(statement, group)
        return len(group)

    with suppress(*STORE_ERRORS):
        hold.repeat(some)
