"""Frees the locks of a process that vanished in a PostgreSQL transaction.

Behind a pooler or a proxy, the server's TCP peer lives on. So a transaction that falls silent is ended, and
one that is only slow sends a heartbeat.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock, Thread, Timer
from typing import Any

from sqlalchemy import Connection, text

HEARTBEAT_SECONDS = 5.0
MAX_SILENCE_SECONDS = 40
# An advisory lock that all our write transactions share. It tells them from other programs'.
MARK = 0x69736F70
SILENT = text(
    "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Client'"
    " AND xact_start IS NOT NULL AND state_change < clock_timestamp() - make_interval(secs => :seconds)"
)
END = text(
    "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE pid = ANY(:pids)"
    f" AND locktype = 'advisory' AND (classid, objid, objsubid) = (0, {MARK}, 1)"
)


def time_limits() -> str:
    """Statements for the start of a transaction. A pooler would not keep the settings for the session."""
    milliseconds = int(MAX_SILENCE_SECONDS * 1000)
    return (
        f"SET LOCAL idle_in_transaction_session_timeout={milliseconds};"
        f"SET LOCAL tcp_user_timeout={milliseconds};"
        f"SELECT pg_advisory_xact_lock_shared({MARK})"
    )


def end_silent(connection: Connection) -> int:
    """Ends our transactions that have fallen silent, and tells how many.

    The server's own time limits miss a client that vanished halfway through a statement, or while the server
    was writing a reply to a Unix socket.
    """
    pids = list(connection.scalars(SILENT, {"seconds": MAX_SILENCE_SECONDS}))
    return sum(connection.scalars(END, {"pids": pids})) if pids else 0


class Heartbeat:
    """One timer for all of a process's transactions, since most end long before it fires."""

    def __init__(self) -> None:
        self._open: dict[Any, Lock] = {}
        self._scheduled = Lock()

    @contextmanager
    def during(self, connection: Connection) -> Iterator[None]:
        driver = connection.connection.driver_connection
        self._open[driver] = beating = Lock()
        self._schedule()
        try:
            yield
        finally:
            del self._open[driver]
            # Never released, so that no beat follows the connection back into the pool.
            beating.acquire()

    def _schedule(self) -> None:
        if self._open and self._scheduled.acquire(blocking=False):
            timer = Timer(HEARTBEAT_SECONDS, self._fire)
            timer.daemon = True
            timer.start()

    def _fire(self) -> None:
        self._scheduled.release()
        self._schedule()
        # A thread each: a beat waits for the statement in hand, which may wait for another's lock.
        for driver, beating in self._open.copy().items():
            Thread(target=_beat, args=[driver, beating], daemon=True).start()


def _beat(driver: Any, beating: Lock) -> None:
    if beating.acquire(blocking=False):
        # The transaction's own next statement meets the same fault, and reports it.
        with suppress(Exception):
            driver.execute("SELECT 1", prepare=False)
        beating.release()
