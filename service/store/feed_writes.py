"""Writes a revision of a feed, all or nothing.

SQLite would make every other writer wait for a large transaction, so there a large write is staged. Its rows
go in a piece at a time under the next revision, and those that they replace are kept in `feed_replaced`.
Readers go by the revision in the feed's own row, so they see all of the write once that row is saved, and
none before. `staging` is set until `tidy` has removed the replaced rows or, after a failure, put them back.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import repeat
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection, bindparam, delete, insert, select, update

from isopleth.algorithms.core.progress import Progress
from isopleth.service.errors import STORE_ERRORS
from isopleth.service.store import blobs, bulk, feed_rows
from isopleth.service.store.codec import Encoded
from isopleth.service.store.exclusive import Exclusive, overwriting
from isopleth.service.store.feed_rows import RECORD_COLUMNS, STAMP_SLOTS, Entries
from isopleth.service.store.relations import DELETED, STARTING
from isopleth.service.store.relations.feeds import (
    feed_changes,
    feed_decisions,
    feed_records,
    feed_replaced,
    feed_stamps,
    feed_successors,
    feeds,
)

MAX_UNSTAGED_PIECES = 3
SAVE = update(feeds).where(feeds.c.id == bindparam("feed_id"))
ENTRY = ("id", "entity", "probability", "doubt", "doubt_probability")
RECORD = ("feed", "revision", "written_at", *ENTRY, "content")
CHANGE = ("feed", "sequence", "type", "id", "entity", "previous", "stamp")
DECISION = ("feed", "a", "b", "same", "revision", "decided_at")
Piece = Callable[[Connection, bool], None]


@dataclass
class FeedWrite:
    """What one revision changes. No record is in it twice."""

    feed_id: str
    revision: int
    stamp: int
    earlier_stamp: int
    first_sequence: int
    # With no content, a record keeps what it has, unless its entity is 0.
    entries: Entries = field(default_factory=Entries.empty)
    contents: list[bytes | None] = field(default_factory=list)
    successors: dict[int, int] = field(default_factory=dict)
    # The columns `type`, `id`, `entity` and `previous`.
    log: tuple[list[Any], ...] = field(default_factory=lambda: ([], [], [], []))
    # None takes a pair's decision back.
    decisions: dict[tuple[str, str], bool | None] = field(default_factory=dict)
    replaces_weights: bool = False
    weights: Encoded | None = None

    def pieces(self) -> list[Piece]:
        ids = self.entries.ids
        # In the order of the index, a piece touches few of its pages.
        order = (
            pc.sort_indices(pa.array(ids)).to_pylist() if len(ids) > bulk.ROWS_PER_PIECE else range(len(ids))
        )
        sizes = (len(self.contents[place] or b"") for place in order)
        retired = list(self.successors.items())
        return [
            *(partial(self._put_records, order[span]) for span in bulk.pieces(sizes)),
            *(partial(self._put_log, span) for span in bulk.pieces(repeat(0, len(self.log[0])))),
            *(partial(self._put_successors, retired[span]) for span in bulk.pieces(repeat(0, len(retired)))),
        ]

    def _put_records(self, places: Sequence[int], connection: Connection, is_staged: bool) -> None:
        columns = [[column[place] for place in places] for column in (*self.entries, self.contents)]
        if is_staged:
            connection.exec_driver_sql(
                f"INSERT INTO feed_replaced ({RECORD_COLUMNS}, replaced_at) SELECT {RECORD_COLUMNS}, ?"
                f" FROM feed_records WHERE feed = ? AND id IN ({', '.join('?' * len(places))})",
                (self.revision, self.feed_id, *columns[0]),
            )
        written: list[tuple] = []
        moved: list[tuple] = []
        for row in zip(repeat(self.feed_id), repeat(self.revision), repeat(self.revision), *columns):
            *_, entity, _, _, _, content = row
            (moved if entity and content is None else written).append(row)
        bulk.put(connection, feed_records, RECORD, written)
        bulk.put(connection, feed_records, RECORD, moved, keeping=("written_at", "content"))

    def _put_log(self, span: slice, connection: Connection, _is_staged: bool) -> None:
        sequences = range(self.first_sequence + span.start, self.first_sequence + span.stop)
        rows = zip(
            repeat(self.feed_id), sequences, *(column[span] for column in self.log), repeat(self.stamp)
        )
        bulk.put(connection, feed_changes, CHANGE, list(rows))

    def _put_successors(self, pairs: list[tuple[int, int]], connection: Connection, _is_staged: bool) -> None:
        rows = [(self.feed_id, *pair, self.revision) for pair in pairs]
        bulk.put(connection, feed_successors, ("feed", "entity", "successor", "revision"), rows)

    def put_rest(self, connection: Connection) -> None:
        """The parts that are not staged."""
        earlier = self.feed_id, (self.revision - 1) % STAMP_SLOTS, self.earlier_stamp
        bulk.put(connection, feed_stamps, ("feed", "slot", "stamp"), [earlier])
        decided, now = [], time.time()
        for (a, b), same in self.decisions.items():
            if same is None:
                connection.execute(delete(feed_decisions).filter_by(feed=self.feed_id, a=a, b=b))
            else:
                decided.append((self.feed_id, a, b, same, self.revision, now))
        bulk.put(connection, feed_decisions, DECISION, decided)
        if self.replaces_weights:
            blobs.remove(connection, self.feed_id, "weights")
        if self.weights:
            blobs.put(connection, self.feed_id, "weights", self.weights)


@contextmanager
def committing(
    hold: Exclusive, write: FeedWrite, row: Mapping[str, Any], progress: Progress
) -> Iterator[Connection]:
    """Stores the write and these values of the feed's row. The caller may add to the last transaction."""
    pieces = write.pieces()
    size = sum(map(len, filter(None, write.contents)))
    is_staged = hold.has_steps and (len(pieces) > MAX_UNSTAGED_PIECES or size > bulk.BYTES_PER_PIECE)
    try:
        if is_staged:
            with hold.step() as connection:
                save(connection, write.feed_id, staging=True)
            for piece in pieces:
                progress.report(1)
                with hold.step() as connection:
                    piece(connection, True)
        progress.report(1)
        with hold.transaction() as connection, overwriting(connection):
            for piece in () if is_staged else pieces:
                piece(connection, False)
                progress.report(1)
            write.put_rest(connection)
            save(connection, write.feed_id, **row)
            yield connection
    finally:
        if is_staged:
            # The write has succeeded or failed by now. If tidying fails, the next write or the sweep does it.
            with suppress(*STORE_ERRORS):
                tidy(hold, write.feed_id)


def tidy(hold: Exclusive, feed_id: str) -> None:
    """Ends a staged write, committed or not. Readers see no change, even if this is cut short."""
    if not (feed := feed_rows.by_id(hold.connection, feed_id)):
        return
    for column, last in (
        (feed_records.c.revision, feed.revision),
        (feed_changes.c.sequence, feed.last_change),
        (feed_successors.c.revision, feed.revision),
    ):
        hold.delete(column.table, column.table.c.feed == feed_id, column > last)
    hold.repeat(partial(_clear_replaced, feed_id, feed.revision))
    with hold.step() as connection:
        save(connection, feed_id, staging=False)


def _clear_replaced(feed_id: str, revision: int, connection: Connection, limit: int) -> int:
    some = "rowid IN (SELECT rowid FROM feed_replaced WHERE feed = ? ORDER BY id LIMIT ?)"
    connection.exec_driver_sql(
        f"INSERT INTO feed_records ({RECORD_COLUMNS})"
        f" SELECT {RECORD_COLUMNS} FROM feed_replaced WHERE {some} AND replaced_at > ?",
        (feed_id, limit, revision),
    )
    return connection.exec_driver_sql(f"DELETE FROM feed_replaced WHERE {some}", (feed_id, limit)).rowcount


def create(connection: Connection, row: Mapping[str, Any]) -> None:
    connection.execute(insert(feeds), row)


def save(connection: Connection, feed_id: str, **values: Any) -> None:
    connection.execute(SAVE, {**values, "feed_id": feed_id})


def copy_log(hold: Exclusive, source_id: str, feed_id: str, last: int) -> None:
    for span in bulk.pieces(repeat(0, last)):
        entries = feed_rows.log(hold.connection, source_id, span.start + 1, span.stop)
        with hold.step() as connection:
            bulk.put(connection, feed_changes, CHANGE, [(feed_id, *entry) for entry in entries])


def unlist(connection: Connection, feed_id: str) -> None:
    """Frees its name. Call `erase` after the commit."""
    save(connection, feed_id, team=DELETED, name=feed_id, created_at=time.time())


def erase(hold: Exclusive, feed_id: str) -> None:
    for table in (feed_records, feed_replaced, feed_changes, feed_successors, feed_decisions, feed_stamps):
        hold.delete(table, table.c.feed == feed_id)
    with hold.transaction() as connection, overwriting(connection):
        blobs.remove(connection, feed_id)
        connection.execute(delete(feeds).filter_by(id=feed_id))


def abandoned(connection: Connection, before: float) -> list[str]:
    """The unlisted feeds that have not been worked on since that time."""
    is_unlisted = feeds.c.team.in_([STARTING, DELETED])
    return list(connection.scalars(select(feeds.c.id).where(is_unlisted, feeds.c.created_at < before)))


def staging(connection: Connection) -> list[str]:
    return list(connection.scalars(select(feeds.c.id).where(feeds.c.staging, feed_rows.IS_LISTED)))
