"""A process that vanishes in a transaction loses its locks, and one that is only slow keeps them."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from select import select
from threading import Event, Thread
from types import SimpleNamespace

import psycopg
import pytest
from sqlalchemy import make_url, text
from sqlalchemy.exc import DBAPIError

from isopleth.service.settings import Settings
from isopleth.service.store import heartbeat
from isopleth.service.store.database import Database, lock
from isopleth.workers.sweeper import _free_locks
from tests.support.servers import PgBouncer, eventually

LAST_STATEMENTS = {
    "between statements": ("SELECT 'vanish'", {}),
    "with a reply in flight": ("SELECT 'vanish', repeat('x', 40000000)", {}),
    "in half a statement": ("SELECT length(:long)", {"long": f"{'x' * 200_000}vanish{'x' * 200_000}"}),
}


@pytest.fixture(autouse=True)
def short_limits(monkeypatch):
    assert heartbeat.HEARTBEAT_SECONDS < heartbeat.MAX_SILENCE_SECONDS < 60
    monkeypatch.setattr(heartbeat, "HEARTBEAT_SECONDS", 0.05)
    monkeypatch.setattr(heartbeat, "MAX_SILENCE_SECONDS", 1)


@pytest.fixture
def url(request, servers):
    postgres, _ = servers
    if request.param == "direct":
        yield postgres.new_database()
        return
    with PgBouncer(postgres, str(postgres.folder) if "Unix" in request.param else "127.0.0.1") as pooler:
        yield pooler.new_database()


def opened(url):
    return closing(Database(Settings(database_url=url)))


@contextmanager
def unreliable(url):
    """A URL of the same database. Once the client says "vanish", nothing passes and nothing is closed."""
    address, vanished = make_url(url), Event()

    def relay():
        client = sockets.enter_context(listener.accept()[0])
        server = sockets.enter_context(socket.create_connection((address.host, address.port)))
        sent = b""
        while b"vanish" not in sent:
            for source in select([client, server], [], [])[0]:
                (server if source is client else client).sendall(data := source.recv(1 << 16))
                sent += data if source is client else b""
        vanished.set()

    with ExitStack() as sockets:
        listener = sockets.enter_context(socket.create_server(("127.0.0.1", 0)))
        Thread(target=relay, daemon=True).start()
        yield str(address.set(port=listener.getsockname()[1])), vanished


@pytest.mark.parametrize(
    ("url", "moment", "needs_sweep"),
    [
        ("direct", "with a reply in flight", False),
        ("pooler", "between statements", False),
        ("pooler", "with a reply in flight", False),
        ("pooler", "in half a statement", True),
        ("pooler on a Unix socket", "with a reply in flight", True),
    ],
    indirect=["url"],
)
def test_a_client_that_vanishes_loses_its_locks(url, moment, needs_sweep):
    def hold(database):
        with database.write() as connection:
            connection.exec_driver_sql("SELECT pg_advisory_xact_lock(1)")
            statement, values = LAST_STATEMENTS[moment]
            connection.execute(text(statement), values)

    def is_free():
        if needs_sweep:
            _free_locks(SimpleNamespace(database=survivor))
        with survivor.read() as connection:
            return connection.exec_driver_sql("SELECT pg_try_advisory_xact_lock(1)").scalar()

    with (
        ThreadPoolExecutor() as pool,
        opened(url) as survivor,
        unreliable(url) as (relayed, vanished),
        opened(relayed) as victim,
    ):
        held = pool.submit(hold, victim)
        assert vanished.wait(30)
        eventually(is_free, 20, "the lock")
    assert isinstance(held.exception(), DBAPIError)


@pytest.mark.parametrize("url", ["pooler"], indirect=True)
def test_a_slow_transaction_a_waiting_one_and_another_program_s_are_left_alone(url):
    def write(seconds):
        with database.write() as connection:
            lock(connection, "feed")
            locked.set()
            time.sleep(seconds)
            connection.exec_driver_sql("INSERT INTO written VALUES (1)")

    with opened(url) as database, ThreadPoolExecutor() as pool, psycopg.connect(url) as stranger:
        stranger.execute("CREATE TABLE written (n int)")
        stranger.commit()
        stranger.execute("SELECT pg_advisory_xact_lock(1)")
        locked = Event()
        slow = pool.submit(write, 2.5)
        assert locked.wait(30)
        waiting = pool.submit(write, 0)
        eventually(lambda: _free_locks(SimpleNamespace(database=database)) or waiting.done())
        slow.result(), waiting.result()
        assert stranger.execute("SELECT count(*) FROM written").fetchone() == (2,)
