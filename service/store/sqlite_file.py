"""The embedded database's file, and its room on the disk."""

import fcntl
import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path
from threading import Thread

from isopleth.algorithms.core.progress import SERIAL, Progress

PAGE_BYTES = 16384
# Left free, so that on a full disk jobs can still be queued and ended, and things deleted.
RESERVE_BYTES = 64 << 20
PAGES_PER_STEP = 128
BUSY_SECONDS = 60
TRY_SECONDS = 0.05
POLL_SECONDS = 0.25
EMPTYING_TRIES = 4
OLD_LOCK_SECONDS = 600


@contextmanager
def turn(file: Path) -> Iterator[None]:
    """Held by whoever writes or checkpoints, in any process.

    Before 3.51.3, SQLite can lose a commit that meets a checkpoint (sqlite.org/wal.html#walresetbug).
    Its own lock is also polled, up to 100 ms apart, and not waited for when the journal mode changes.
    """
    guard = os.open(f"{file}.lock", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(guard, fcntl.LOCK_EX)
        yield
    finally:
        os.close(guard)


@contextmanager
def giving_way() -> Iterator[None]:
    """Pauses after one of many transactions in a row, or the unfair lock would keep others out."""
    began = time.monotonic()
    yield
    time.sleep(min(0.001 + (time.monotonic() - began) / 5, TRY_SECONDS))


@contextmanager
def named_lock(
    file: Path, name: tuple[str, ...], *, wait: bool, progress: Progress = SERIAL
) -> Iterator[None]:
    """Held by one thread at a time, until its process dies. Without `wait`, it may raise BlockingIOError."""
    path = _lock_path(file, name)
    while True:
        try:
            guard = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        except FileNotFoundError:
            path.parent.mkdir(exist_ok=True)
            continue
        try:
            try:
                fcntl.flock(guard, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if not wait:
                    raise
                _wait_for_lock(guard, progress)
            if os.fstat(guard).st_nlink:  # else `_remove_old_locks` came between
                yield
                return
        finally:
            os.close(guard)


def _wait_for_lock(guard: int, progress: Progress) -> None:
    """flock has no time limit, and polling would lose to a busy process. So another thread waits in it.

    Copies of a descriptor share their lock. If the caller has closed its own, the thread's close frees it.
    """

    def take(copy: int) -> None:
        try:
            fcntl.flock(copy, fcntl.LOCK_EX)
        finally:
            os.close(copy)

    (waiter := Thread(target=take, args=[os.dup(guard)], daemon=True)).start()
    while waiter.is_alive():
        progress.report(0)
        waiter.join(POLL_SECONDS)
    fcntl.flock(guard, fcntl.LOCK_EX)  # it is held by now, unless the thread failed


@lru_cache(maxsize=1024)
def _lock_path(file: Path, name: tuple[str, ...]) -> Path:
    return file.parent / "locks" / blake2b(repr(name).encode(), digest_size=16).hexdigest()


def prepare(file: Path) -> None:
    # The first two settings need a new file.
    with turn(file), _connected(file) as connection:
        for pragma in (f"page_size={PAGE_BYTES}", "auto_vacuum=INCREMENTAL", "journal_mode=WAL"):
            connection.execute(f"PRAGMA {pragma}")


def max_pages(file: Path) -> int:
    """How far it may grow now. A new page takes room twice: in the log, and then in the file."""
    room = shutil.disk_usage(file).free - RESERVE_BYTES
    with suppress(FileNotFoundError):
        room += os.stat(f"{file}-wal").st_size  # noqa: PTH116
    return max((file.stat().st_size + room // 2) // PAGE_BYTES, 1)


def shrink(file: Path) -> None:
    """In steps, which need little room and let other writers in."""
    with suppress(sqlite3.Error), _connected(file) as connection:
        (unused,) = connection.execute("PRAGMA freelist_count").fetchone()
        connection.execute("PRAGMA synchronous=NORMAL")
        for _ in range(0, unused, PAGES_PER_STEP):
            with giving_way(), turn(file):
                connection.executescript(f"PRAGMA incremental_vacuum({PAGES_PER_STEP})")
        _truncate_log(file, TRY_SECONDS)


def empty_log(file: Path) -> None:
    """Empties the write-ahead log. While a long reader such as a backup needs it, that is left to `sweep`."""
    is_overdue = _emptying_due(file).exists()
    for _ in range(1 if is_overdue else EMPTYING_TRIES):
        if _truncate_log(file, 0 if is_overdue else TRY_SECONDS):
            return
        time.sleep(0 if is_overdue else TRY_SECONDS)
    _emptying_due(file).touch()


def sweep(file: Path) -> None:
    if _emptying_due(file).exists():
        _truncate_log(file, TRY_SECONDS)
    _remove_old_locks(file)


def _truncate_log(file: Path, wait_seconds: float) -> bool:
    """Writers are held up while this waits for readers."""
    with turn(file), _connected(file, wait_seconds) as connection:
        is_busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if not is_busy:
            _emptying_due(file).unlink(missing_ok=True)
    return not is_busy


def _emptying_due(file: Path) -> Path:
    return Path(f"{file}.emptying")


def _remove_old_locks(file: Path) -> None:
    for path in file.parent.glob("locks/*"):
        with suppress(BlockingIOError, FileNotFoundError):
            if path.stat().st_mtime < time.time() - OLD_LOCK_SECONDS:
                with path.open("rb") as guard:
                    fcntl.flock(guard, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    if os.fstat(guard.fileno()).st_nlink:
                        path.unlink()


def _connected(file: Path, wait_seconds: float = BUSY_SECONDS) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(file, timeout=wait_seconds))
