"""One memory budget for all the calls of an API process.

What the process holds is measured, so the cache, the libraries and what the allocator keeps all count. What a
call is about to take is reserved. A step goes ahead when it fits beside both.
"""

import ctypes
import gc
import os
import resource
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from threading import Condition

import psutil

from isopleth.service.cache import Cache
from isopleth.service.errors import Problem

# Shares of the budget: what large calls leave free for small ones, and the most that a small one reserves.
HEADROOM = 1 / 10
SMALL_CALL = 1 / 32
# A call may take up to this share without asking. The headroom covers that for about a hundred threads.
UNCOUNTED = 1 / 1000
WAIT_SECONDS = 20.0
POLL_SECONDS = 0.1
# Each call that waits for memory holds a thread.
MAX_WAITING = 12
TRIM_AFTER_BYTES = 1 << 25
_process = cache(psutil.Process)


class ProcessMemory:
    """Resident memory against the budget, and mapped memory against `ulimit -v` and `ulimit -d`."""

    def __init__(self, budget: int) -> None:
        limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
        caps = zip(("rss", "vms", "data"), (budget, *limits), strict=True)
        self._caps = {name: cap for name, cap in caps if cap != resource.RLIM_INFINITY}
        self._idle_free = self.free()

    def free(self) -> int:
        used = _process(os.getpid()).memory_info()
        return min(cap - getattr(used, name, 0) for name, cap in self._caps.items())

    def capacity(self) -> int:
        """What would be free with no call and nothing cached."""
        return self._idle_free

    def trim(self) -> None:
        """Gives back what glibc has kept of freed memory."""
        with suppress(AttributeError):
            ctypes.CDLL(None).malloc_trim(0)


class Account:
    """One call's part of the budget. `check` raises when the call should stop waiting."""

    def __init__(self, budget: "Budget", check: Callable[[], None]) -> None:
        self._budget, self.check = budget, check
        self.reserved = self.held = 0
        # The sum of the reservations that were granted.
        self.total = 0
        self.was_refused = False
        self._uncounted = 0

    def reserve(self, size: int) -> None:
        """Replaces the call's reservation, and may wait for room. Zero gives the reservation up."""
        if not size:
            self.reserved = 0
        self._uncounted += size
        if self._uncounted > self._budget.uncounted:
            size, self._uncounted = self._uncounted, 0
            try:
                self._budget.grant(self, size)
            except Problem:
                self.was_refused = True
                raise

    def close(self) -> None:
        if self.total:
            self._budget.release(self)


class Budget:
    def __init__(self, memory: ProcessMemory, cache: Cache) -> None:
        self._memory, self._cache = memory, cache
        self.uncounted = UNCOUNTED * memory.capacity()
        self._changed = Condition()
        # Both in the order of arrival.
        self._admitted: list[Account] = []
        self._waiting: list[Account] = []
        self._free_when_trimmed = memory.free()

    def grant(self, account: Account, size: int) -> None:
        """Waits for room. 413 if there would be none even alone, and 429 if none comes in time."""
        capacity = self._memory.capacity()
        if account.held + size > (1 - HEADROOM) * capacity:
            raise _too_large(size)
        with self._changed:
            account.reserved = 0
            lacking = self._needed(account, size, capacity) - self._trim_if_grown()
            if lacking > 0 or not self._has_turn(account, size, capacity):
                self._wait(account, size, capacity)
            if not account.total:
                self._admitted.append(account)
            account.reserved = size
            account.total += size

    def release(self, account: Account) -> None:
        with self._changed:
            self._admitted.remove(account)
            if account.total > TRIM_AFTER_BYTES:
                self._trim_if_grown()
            account.reserved = account.total = 0
            self._changed.notify_all()

    def _shortfall(self, account: Account, size: int, capacity: int) -> float:
        return self._needed(account, size, capacity) - self._memory.free()

    def _needed(self, account: Account, size: int, capacity: int) -> float:
        """The memory that must be free for this step.

        It errs on the safe side: what a running step has already taken is counted both as measured and as
        reserved.
        """
        headroom = HEADROOM * capacity
        small = sum(other.reserved for other in self._admitted if _is_small(other.total, capacity))
        if _is_small(account.total + size, capacity):
            return size + small
        return size + sum(other.reserved for other in self._admitted) - small + max(small, headroom)

    def _has_turn(self, account: Account, size: int, capacity: int) -> bool:
        """Whether no other call comes first.

        A call joins the queue at the step that makes it large, so none can be overtaken for ever. Calls that
        are large already go before the queue, since they free memory when they end.
        """
        if not _is_small(account.total, capacity) or _is_small(account.total + size, capacity):
            return True
        is_first = not self._waiting or self._waiting[0] is account
        return is_first and all(_is_small(other.total, capacity) for other in self._waiting)

    def _wait(self, account: Account, size: int, capacity: int) -> None:
        if len(self._waiting) >= MAX_WAITING and _is_small(account.total, capacity):
            raise _busy()
        deadline = time.monotonic() + WAIT_SECONDS
        self._waiting.append(account)
        try:
            while True:
                is_late = time.monotonic() >= deadline
                if self._has_turn(account, size, capacity) and self._finds_room(
                    account, size, capacity, is_late
                ):
                    return
                if is_late:
                    raise _busy()
                self._changed.wait(POLL_SECONDS)
                account.check()
        finally:
            self._waiting.remove(account)
            self._changed.notify_all()

    def _finds_room(self, account: Account, size: int, capacity: int, is_late: bool) -> bool:
        """Whether the step fits now, if need be by evicting from the cache. Raises if waiting cannot help."""
        self._trim()
        if self._shortfall(account, size, capacity) <= 0:
            return True
        others = [other for other in self._admitted if other is not account]
        large = [other for other in others if not _is_small(other.total, capacity)]
        is_stuck = all(other in self._waiting for other in large)
        is_youngest = large and account in self._admitted[self._admitted.index(large[-1]) :]
        if is_stuck and is_youngest:
            # They all wait for each other's memory, and the youngest gives way.
            raise _busy()
        if (not large or is_late) and self._evicts(account, size, capacity):
            return True
        if not large and not _is_small(account.total + size, capacity):
            raise _too_large(size)
        return False

    def _evicts(self, account: Account, size: int, capacity: int) -> bool:
        """Makes room in the cache, unless even all of it would not do. Its sizes are only estimates."""
        gc.collect()
        self._trim()
        while (lacking := self._shortfall(account, size, capacity)) > 0:
            if lacking > 2 * self._cache.size:
                return False
            self._cache.evict(lacking)
            gc.collect()
            self._trim()
        return True

    def _trim_if_grown(self) -> int:
        """Trims the heap if it has grown much since the last time. Gives the free memory."""
        if (free := self._memory.free()) >= self._free_when_trimmed - TRIM_AFTER_BYTES:
            return free
        self._trim()
        return self._free_when_trimmed

    def _trim(self) -> None:
        self._memory.trim()
        self._free_when_trimmed = self._memory.free()


def _is_small(total: int, capacity: int) -> bool:
    return total <= SMALL_CALL * capacity


def _too_large(size: int) -> Problem:
    detail = (
        f"This call needs {max(size >> 20, 1):,} MB more memory, which an API process does not have. "
        "Send or ask for less at a time, or raise ISOPLETH_API_MEMORY_MB."
    )
    return Problem(413, "too_large", detail)


def _busy() -> Problem:
    return Problem(429, "memory_busy", "Other calls hold the memory that this one needs. Try again.")
