"""What each API process keeps in memory."""

import time
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar

from cachetools import LRUCache

from isopleth.algorithms.core.cached import cached_property

T = TypeVar("T")
TRUSTED_SECONDS = 0.05


class Cache:
    """Loaded models and indexes, of a bounded total size. A key holds the team or a unique id."""

    def __init__(self, capacity: int) -> None:
        self._entries: LRUCache[Hashable, tuple[Any, int]] = LRUCache(
            capacity, getsizeof=lambda entry: min(entry[1], capacity)
        )
        self._lock = Lock()

    def get(self, key: Hashable, make: Callable[[], T], size: int = 1) -> T:
        """All threads get the same object. `make` runs under a lock, so it must load lazily."""
        with self._lock:
            if key not in self._entries:
                self._entries[key] = make(), size
            return self._entries[key][0]

    def peek(self, key: Hashable) -> Any:
        """None if it is absent."""
        with self._lock:
            return self._entries.get(key, (None,))[0]

    def resize(self, key: Hashable, size: int) -> None:
        with self._lock:
            if entry := self._entries.pop(key, None):
                self._entries[key] = entry[0], size

    def drop(self, key: Hashable) -> None:
        with self._lock:
            self._entries.pop(key, None)

    @property
    def size(self) -> int:
        return int(self._entries.currsize)

    def evict(self, size: float) -> None:
        """Drops the least recently used entries, of at least this total size."""
        with self._lock:
            left = self._entries.currsize - size
            while self._entries and self._entries.currsize > left:
                self._entries.popitem()

    def listed(self) -> list[Any]:
        with self._lock:
            return list(self._entries)


class _Answer:
    """Asked for once, however many threads want it."""

    def __init__(self, ask: Callable[[], Any]) -> None:
        self._ask = ask

    @cached_property
    def value(self) -> Any:
        return self._ask()


class Recent:
    """Answers from the database, trusted for a moment so that a busy process need not ask for each request.

    Whoever changes such an answer calls `outlast` before reporting it done; by then every process knows.
    """

    def __init__(self) -> None:
        self._answers: dict[Hashable, _Answer] = {}
        self._until = 0.0

    def get(self, key: Hashable, ask: Callable[[], T]) -> T:
        if (now := time.monotonic()) >= self._until:
            self._answers = {}
            self._until = now + TRUSTED_SECONDS
        answers = self._answers
        return (answers.get(key) or answers.setdefault(key, _Answer(ask))).value

    @staticmethod
    def outlast() -> None:
        time.sleep(TRUSTED_SECONDS)
