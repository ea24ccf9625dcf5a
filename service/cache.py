"""What each API process keeps in memory."""

import math
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from operator import itemgetter
from threading import RLock
from typing import Any, TypeVar

from cachetools import LRUCache

from isopleth.algorithms.core.cached import cached_property

T = TypeVar("T")
TRUSTED_SECONDS = 0.05
# The other entries keep at least this share of the cache, however big the large entry is.
MIN_SHARE_BESIDE_LARGE = 1 / 4
LARGE_IDLE_SECONDS = 600


@dataclass
class _Large:
    key: Hashable
    value: Any
    size: int
    used_at: float = field(default_factory=time.monotonic)


class Cache:
    """Loaded models and indexes, of a bounded total size. A key holds the team or a unique id.

    The least recently used go first. But an entry of over half the capacity is slow to load again, so it is
    held apart, and gives way only to another such entry or once it is idle.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._entries: LRUCache[Hashable, tuple[Any, int]] = LRUCache(math.inf, getsizeof=itemgetter(1))
        self._large: _Large | None = None
        self._lock = RLock()

    def get(self, key: Hashable, make: Callable[[], T], size: int = 1) -> T:
        """All threads get the same object. `make` runs under a lock, so it must load lazily."""
        with self._lock:
            if (value := self.peek(key)) is None:
                self.put(key, value := make(), size)
            return value

    def peek(self, key: Hashable) -> Any:
        """None if it is absent."""
        with self._lock:
            if self._large and self._large.key == key:
                self._large.used_at = time.monotonic()
                return self._large.value
            return self._entries.get(key, (None,))[0]

    def put(self, key: Hashable, value: object, size: int) -> None:
        with self._lock:
            self.drop(key)
            if size > self.capacity / 2:
                self._large = _Large(key, value, size)
            else:
                self._entries[key] = value, size
            if self.size > self.capacity:
                self._make_room(key)

    def _make_room(self, newest: Hashable) -> None:
        if self._large and time.monotonic() - self._large.used_at > LARGE_IDLE_SECONDS:
            self._large = None
        beside = self._large.size if self._large else 0
        room = max(self.capacity - beside, MIN_SHARE_BESIDE_LARGE * self.capacity)
        while self._entries.currsize > room and len(self._entries) > (newest in self._entries):
            self._entries.popitem()

    def drop(self, key: Hashable) -> Any:
        """Gives what was there, or None."""
        with self._lock:
            if self._large and self._large.key == key:
                value, self._large = self._large.value, None
                return value
            return self._entries.pop(key, (None,))[0]

    @property
    def size(self) -> int:
        return int(self._entries.currsize) + (large.size if (large := self._large) else 0)

    def evict(self, size: float) -> None:
        """Drops entries of at least this total size: the least recently used, and a large one last."""
        with self._lock:
            left = self.size - size
            while self._entries and self.size > left:
                self._entries.popitem()
            if self.size > left:
                self._large = None

    def listed(self) -> list[Any]:
        with self._lock:
            return [*self._entries, *([self._large.key] if self._large else [])]


class _Answer:
    """Asked for once, however many threads want it."""

    def __init__(self, ask: Callable[[], Any]) -> None:
        self._ask = ask

    @cached_property
    def value(self) -> Any:
        return self._ask()


class Recent:
    """Answers from the database, trusted for a moment so that a busy process need not ask for each request.

    Whoever changes such an answer calls `outlast` before replying. By then every process has forgotten the
    old answer.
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
