"""Connections and transactions, alike on SQLite and PostgreSQL."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from hashlib import blake2b
from pathlib import Path
from typing import Any

import orjson
from sqlalchemy import URL, Connection, Double, Engine, create_engine, event, func, select
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import SERIAL, Progress
from isopleth.service.json_text import to_json
from isopleth.service.settings import Settings
from isopleth.service.store import heartbeat, postgresql, sqlite_file

ENGINE_OPTIONS: dict[str, Any] = {
    # Transactions are begun by hand, so that a lone read is one round trip.
    "isolation_level": "AUTOCOMMIT",
    "hide_parameters": True,
    "json_serializer": lambda value: to_json(value).decode(),
    "json_deserializer": orjson.loads,
    "pool_use_lifo": True,
}
# The first version with RETURNING.
MIN_SQLITE = (3, 35)
SQLITE_PRAGMAS = ("foreign_keys=ON", "journal_size_limit=16777216", "secure_delete=FAST")
# Set here whatever the server's default is: whoever gets a lock must see what its last holder committed.
BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED"
# Waits in the server's queue for the lock, since a caller that only polled would always lose to those in it.
# It gives up after half a second, so that the caller can check whether it should stop.
WAIT_FOR_LOCK = (
    "DO $$ BEGIN SET LOCAL lock_timeout = 500; PERFORM pg_advisory_xact_lock({});"
    " SET LOCAL lock_timeout TO DEFAULT; EXCEPTION WHEN lock_not_available THEN NULL; END $$"
)


class Database:
    def __init__(self, settings: Settings) -> None:
        self.embedded = not settings.database_url
        self.file = Path(settings.data_dir).resolve() / "isopleth.db"
        if self.embedded:
            self._readers = _sqlite(self.file, pool_size=16, max_overflow=-1)
            # All threads write through one connection, which bounds their wait and keeps its page cache.
            self._writers = _sqlite(
                self.file, pool_size=1, max_overflow=0, pool_timeout=sqlite_file.BUSY_SECONDS
            )
        else:
            self._readers = self._writers = postgresql.make_engine(settings.database_url, **ENGINE_OPTIONS)
        self._heartbeat = heartbeat.Heartbeat()

    def read(self) -> Connection:
        """For `with`. Each statement sees what was committed when it began."""
        return self._readers.connect()

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Connection]:
        """One transaction. SQLite runs one at a time, so do slow work before it, and never nest two.

        One that is not `durable` commits without waiting for the disk, so a power cut may undo it.
        """
        callbacks: list[Callable[[], None]] = []
        turn = sqlite_file.turn(self.file) if self.embedded else nullcontext()
        with self._writers.connect() as connection, turn:
            connection.execution_options(after_commit=callbacks)
            if self.embedded:
                connection.exec_driver_sql(f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                connection.exec_driver_sql(f"PRAGMA max_page_count={sqlite_file.max_pages(self.file)}")
            else:
                begin = BEGIN if durable else f"{BEGIN}; SET LOCAL synchronous_commit=off"
                connection.exec_driver_sql(f"{begin}; {heartbeat.time_limits()}")
            with nullcontext() if self.embedded else self._heartbeat.during(connection):
                yield connection
            connection.commit()
        for callback in callbacks:
            callback()

    def reclaim(self) -> None:
        """After a delete, hand the space back. PostgreSQL's autovacuum does so by itself."""
        if self.embedded:
            sqlite_file.shrink(self.file)

    def empty_log(self) -> None:
        """SQLite's write-ahead log holds earlier copies of what was deleted."""
        if self.embedded:
            sqlite_file.empty_log(self.file)

    def close(self) -> None:
        self._readers.dispose()
        self._writers.dispose()


def after_commit(connection: Connection, callback: Callable[[], None]) -> None:
    connection.get_execution_options()["after_commit"].append(callback)


def lock(connection: Connection, *name: str, progress: Progress = SERIAL) -> None:
    """Until this transaction ends, others that ask for the same name wait, in whichever process."""
    if connection.dialect.name == "postgresql":
        number = int.from_bytes(blake2b(to_json(name), digest_size=8).digest(), signed=True)
        while not connection.scalar(select(func.pg_try_advisory_xact_lock(number))):
            progress.report(0)
            connection.exec_driver_sql(WAIT_FOR_LOCK.format(number))


class clock(FunctionElement[float]):
    """The database's time in epoch seconds, on which all machines agree."""

    type = Double()
    inherit_cache = True


@compiles(clock, "sqlite")
def _sqlite_clock(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400)"


@compiles(clock, "postgresql")
def _postgresql_clock(*_: Any, **__: Any) -> str:
    return "date_part('epoch', clock_timestamp())"


def _sqlite(file: Path, **pool: int) -> Engine:
    if sqlite3.sqlite_version_info < MIN_SQLITE:
        raise InputError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and the embedded database needs "
            f"{MIN_SQLITE[0]}.{MIN_SQLITE[1]} or later. Use a newer Python, or set ISOPLETH_DATABASE_URL."
        )
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    url, waiting = URL.create("sqlite", database=str(file)), {"timeout": sqlite_file.BUSY_SECONDS}
    engine = create_engine(url, connect_args=waiting, **pool, **ENGINE_OPTIONS)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        for pragma in SQLITE_PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    return engine
