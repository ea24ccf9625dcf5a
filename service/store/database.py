"""Connections and transactions, alike on SQLite and PostgreSQL."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from hashlib import blake2b
from pathlib import Path
from select import POLLIN, poll
from typing import Any

import orjson
from sqlalchemy import URL, Connection, Double, Engine, create_engine, event, exc, func, make_url, select
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from isopleth.service.json_text import to_json
from isopleth.service.settings import Settings
from isopleth.service.store import sqlite_file

ENGINE_OPTIONS: dict[str, Any] = {
    # Transactions are begun by hand, so that a lone read is one round trip.
    "isolation_level": "AUTOCOMMIT",
    "hide_parameters": True,
    "json_serializer": lambda value: to_json(value).decode(),
    "json_deserializer": orjson.loads,
    "pool_use_lifo": True,
}
SQLITE_PRAGMAS = ("foreign_keys=ON", "journal_size_limit=16777216", "secure_delete=FAST")
# Each end gives up on a silent peer. Else a machine that vanished would keep its locks for two hours.
POSTGRESQL_CLIENT = {"connect_timeout": 3, "tcp_user_timeout": 30_000, "keepalives_idle": 10}
POSTGRESQL_SERVER = ("tcp_keepalives_idle=10", "tcp_keepalives_interval=5", "tcp_keepalives_count=4")
# Whatever the server's default: whoever gets a lock must see what its last holder committed.
BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED"
READ_ONLY = "25006"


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
            self._readers = self._writers = _postgresql(settings.database_url)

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
                connection.exec_driver_sql(BEGIN if durable else f"{BEGIN}; SET LOCAL synchronous_commit=off")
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


def lock(connection: Connection, *name: str) -> None:
    """Until this transaction ends, others that ask for the same name wait, in whichever process."""
    if connection.dialect.name == "postgresql":
        number = int.from_bytes(blake2b(to_json(name), digest_size=8).digest(), signed=True)
        connection.execute(select(func.pg_advisory_xact_lock(number)))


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
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    url, waiting = URL.create("sqlite", database=str(file)), {"timeout": sqlite_file.BUSY_SECONDS}
    engine = create_engine(url, connect_args=waiting, **pool, **ENGINE_OPTIONS)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        for pragma in SQLITE_PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgresql(url: str) -> Engine:
    engine = create_engine(
        make_url(url).set(drivername="postgresql+psycopg"),
        connect_args={**POSTGRESQL_CLIENT, "client_encoding": "utf8"},
        pool_size=15,
        max_overflow=0,
        **ENGINE_OPTIONS,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        connection.execute(";".join(f"SET {setting}" for setting in POSTGRESQL_SERVER))

    @event.listens_for(engine, "checkout")
    def replace_if_closed(connection: Any, *_: Any) -> None:
        """An idle connection has something to read only if the server hung up. A ping costs a round trip."""
        (socket := poll()).register(connection.fileno(), POLLIN)
        if socket.poll(0):
            raise exc.DisconnectionError

    @event.listens_for(engine, "handle_error")
    def leave_a_standby(context: Any) -> None:
        """After a failover, only a new connection reaches the new primary."""
        context.is_disconnect |= getattr(context.original_exception, "sqlstate", None) == READ_ONLY

    @event.listens_for(engine, "before_cursor_execute")
    def binary_results(
        _: Any, cursor: Any, statement: str, parameters: Any, context: Any, many: bool
    ) -> None:
        if context.execution_options.get("binary"):
            cursor.format = 1

    return engine
