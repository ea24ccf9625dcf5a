"""The embedded database's file, and its room on the disk."""

import fcntl
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

PAGE_BYTES = 16384
# Left free, so that on a full disk jobs can still be queued and ended, and things deleted.
RESERVE_BYTES = 64 << 20
PAGES_PER_STEP = 512
BUSY_SECONDS = 60


def prepare(file: Path) -> None:
    # SQLite does not wait its turn to change the journal mode. The first two settings need a new file.
    with Path(f"{file}.lock").open("w") as guard:
        fcntl.flock(guard, fcntl.LOCK_EX)
        with closing(sqlite3.connect(file, timeout=BUSY_SECONDS)) as connection:
            for pragma in (f"page_size={PAGE_BYTES}", "auto_vacuum=INCREMENTAL", "journal_mode=WAL"):
                connection.execute(f"PRAGMA {pragma}")


def most_pages(file: Path) -> int:
    """How far it may grow now. A new page takes room twice: in the log, and then in the file."""
    room = shutil.disk_usage(file.parent).free - RESERVE_BYTES
    with suppress(FileNotFoundError):
        room += Path(f"{file}-wal").stat().st_size
    return max((file.stat().st_size + room // 2) // PAGE_BYTES, 1)


def shrink(file: Path) -> None:
    """In steps, which need little room and let other writers in."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(file, timeout=BUSY_SECONDS)) as connection:
        (unused,) = connection.execute("PRAGMA freelist_count").fetchone()
        connection.execute("PRAGMA synchronous=NORMAL")
        for _ in range(0, unused, PAGES_PER_STEP):
            connection.executescript(f"PRAGMA incremental_vacuum({PAGES_PER_STEP})")
        # Writers are held up while it waits for readers, so it waits only briefly.
        connection.executescript("PRAGMA busy_timeout=100; PRAGMA wal_checkpoint(TRUNCATE)")
