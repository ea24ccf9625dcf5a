"""A lock that gives a feed or a monitor one writer at a time in all processes, and blocks no other."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import islice

from sqlalchemy import (
    JSON,
    ColumnElement,
    Connection,
    Table,
    and_,
    bindparam,
    column,
    delete,
    func,
    literal_column,
    select,
)

from isopleth.algorithms.core.progress import SERIAL, Progress
from isopleth.service.json_text import to_json
from isopleth.service.store import sqlite_file
from isopleth.service.store.database import Database, lock

STEP_SECONDS = 0.02
MIN_STEP, MAX_STEP = 4, 4096
STRETCH, MAX_LISTED = 1 << 17, 1 << 20  # rows


class Exclusive:
    """While this is held, read through `connection` and compute at leisure. Then write.

    In PostgreSQL all of it is one transaction, which commits when the hold ends. SQLite runs one transaction
    at a time, so there each `transaction` and each `step` is a short one of its own.
    """

    def __init__(self, database: Database, connection: Connection) -> None:
        self._database, self.connection = database, connection
        self.has_steps = database.embedded

    def transaction(self) -> AbstractContextManager[Connection]:
        return self._database.write() if self.has_steps else nullcontext(self.connection)

    @contextmanager
    def step(self) -> Iterator[Connection]:
        """A part of long work. It is durable once a later `transaction` is."""
        if not self.has_steps:
            yield self.connection
            return
        with (
            sqlite_file.giving_way(),
            self._database.write(durable=False) as connection,
            overwriting(connection),
        ):
            yield connection

    def repeat(self, work: Callable[[Connection, int], int]) -> int:
        """Calls `work` in one step after another, and gives the sum of its results.

        `work` gets the most rows that it may handle, and returns how many it did. Fewer than that means that
        it is done. The limit is adapted to keep the steps short.
        """
        total, limit = 0, MIN_STEP
        while True:
            with self.step() as connection:
                began = time.monotonic()
                done = work(connection, limit)
                is_quick = time.monotonic() - began < STEP_SECONDS / 2
            total += done
            if done < limit:
                return total
            limit = min(2 * limit, MAX_STEP) if is_quick else max(limit // 2, MIN_STEP)

    def delete(self, table: Table, *chosen: ColumnElement[bool]) -> None:
        """Deletes any number of rows, in SQLite a step at a time."""
        if not self.has_steps:
            self.connection.execute(delete(table).where(*chosen))
            return
        rowid: ColumnElement[int] = literal_column("rowid")
        by_key = select(rowid.label("number")).select_from(table).where(*chosen).order_by(*table.primary_key)
        listing = select(func.json_group_array(by_key.limit(MAX_LISTED).subquery().c.number, type_=JSON))
        # Tested again, as a rowid can be reused. `IS` keeps SQLite from scanning an index for it.
        some = delete(table).where(
            rowid.in_(select(column("value")).select_from(func.json_each(bindparam("rows")))),
            and_(*chosen).is_(True),
        )

        def work(step: Connection, limit: int) -> int:
            rows = list(islice(left, limit))
            step.execute(some, {"rows": to_json(rows).decode()})
            return len(rows)

        while found := self.connection.scalar(listing):
            # A step rewrites every page that it touches. In the order of the table alone, or of its key
            # alone, that can be a page of the other for each row. So it goes by key within a stretch of rows.
            left = iter(sorted(found, key=lambda row: row // STRETCH))
            self.repeat(work)


@contextmanager
def exclusive(
    database: Database, *name: str, wait: bool = True, progress: Progress = SERIAL
) -> Iterator[Exclusive]:
    """Take the resource's turn first, so that only one thread and one connection of a process wait here.

    `progress` can stop the wait. Without `wait`, the embedded database raises BlockingIOError instead.
    """
    if database.embedded:
        with (
            sqlite_file.named_lock(database.file, name, wait=wait, progress=progress),
            database.read() as connection,
        ):
            yield Exclusive(database, connection)
    else:
        with database.write() as connection:
            lock(connection, *name, progress=progress)
            yield Exclusive(database, connection)


@contextmanager
def snapshot(database: Database) -> Iterator[Connection]:
    """All of its reads see the same commits."""
    with database.read() as connection:
        connection.exec_driver_sql("BEGIN" if database.embedded else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            yield connection
        finally:
            connection.rollback()


@contextmanager
def overwriting(connection: Connection) -> Iterator[None]:
    """Within this, SQLite zeroes what it frees, so that no stray copy of a record outlives its deletion."""
    if connection.dialect.name != "sqlite":
        yield
        return
    connection.exec_driver_sql("PRAGMA secure_delete=ON")
    try:
        yield
    finally:
        connection.exec_driver_sql("PRAGMA secure_delete=FAST")
