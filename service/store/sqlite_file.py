"""The embedded database's file, and its room on the disk."""

import fcntl
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

PAGE_BYTES = 16384
# Left free, so that on a full disk jobs can still be queued and ended, and things deleted.
RESERVE_BYTES = 64 << 20
PAGES_PER_STEP = 512
BUSY_SECONDS = 60
TRY_SECONDS = 0.05


@contextmanager
def turn(file: Path) -> Iterator[None]:
    """Held by whoever writes or checkpoints, in any process.

    Before 3.51.3, SQLite can lose a commit that meets a checkpoint (sqlite.org/wal.html#walresetbug).
    Its own lock is also polled, up to 100 ms apart, and not waited for when the journal mode changes.
    """
    with Path(f"{file}.lock").open("ab", buffering=0) as guard:
        fcntl.flock(guard, fcntl.LOCK_EX)
        yield


def prepare(file: Path) -> None:
    # The first two settings need a new file.
    with turn(file), _connected(file) as connection:
        for pragma in (f"page_size={PAGE_BYTES}", "auto_vacuum=INCREMENTAL", "journal_mode=WAL"):
            connection.execute(f"PRAGMA {pragma}")


def max_pages(file: Path) -> int:
    """How far it may grow now. A new page takes room twice: in the log, and then in the file."""
    room = shutil.disk_usage(file.parent).free - RESERVE_BYTES
    with suppress(FileNotFoundError):
        room += Path(f"{file}-wal").stat().st_size
    return max((file.stat().st_size + room // 2) // PAGE_BYTES, 1)


def shrink(file: Path) -> None:
    """In steps, which need little room and let other writers in."""
    with suppress(sqlite3.Error), _connected(file) as connection:
        (unused,) = connection.execute("PRAGMA freelist_count").fetchone()
        connection.execute("PRAGMA synchronous=NORMAL")
        for _ in range(0, unused, PAGES_PER_STEP):
            with turn(file):
                connection.executescript(f"PRAGMA incremental_vacuum({PAGES_PER_STEP})")
        empty_log(file, wait_seconds=0)


def empty_log(file: Path, wait_seconds: float = BUSY_SECONDS) -> None:
    """A try holds up writers while it waits for readers, so each is brief."""
    deadline = time.monotonic() + wait_seconds
    while True:
        with turn(file), _connected(file, TRY_SECONDS) as connection:
            is_busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if not is_busy or time.monotonic() > deadline:
            return
        time.sleep(4 * TRY_SECONDS)


def _connected(file: Path, wait_seconds: float = BUSY_SECONDS) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(file, timeout=wait_seconds))
