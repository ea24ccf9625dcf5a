"""The calls on one feed or monitor take turns within a process, and only so many may wait."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Lock

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.reservations import reserve
from isopleth.service.errors import Problem

# How many calls may wait for one resource, and for all together. The server has a spare thread for each.
MAX_WAITING_FOR_ONE, MAX_WAITING_FOR_TURNS = 100, 200
POLL_SECONDS = 0.25


@dataclass
class _Queue:
    turn: Lock = field(default_factory=Lock)
    waiting: int = 0


class Turns:
    def __init__(self) -> None:
        # A resource has a queue only while some call has its turn.
        self._queues: dict[tuple[str, ...], _Queue] = {}
        self._waiting = 0
        self._guard = Lock()

    @contextmanager
    def take(self, progress: Progress, kind: str, *name: str) -> Iterator[None]:
        """A call that waits gives up its reservation of memory, and stops when `progress` says so."""
        key = kind, *name
        with self._guard:
            queue = self._queues.get(key) or self._queues.setdefault(key, _Queue())
            if not (has_turn := queue.turn.acquire(blocking=False)):
                if queue.waiting >= MAX_WAITING_FOR_ONE or self._waiting >= MAX_WAITING_FOR_TURNS:
                    raise Problem(429, "resource_busy", f"Too many calls wait for this {kind}. Try again.")
                self._count(queue, 1)
        is_waiting = not has_turn
        try:
            if is_waiting:
                reserve(0)
                while not (has_turn := queue.turn.acquire(timeout=POLL_SECONDS)):
                    progress.report(0)
                with self._guard:
                    self._count(queue, -1)
                    is_waiting = False
                progress.report(0)
            yield
        finally:
            with self._guard:
                self._count(queue, -is_waiting)
                if has_turn:
                    queue.turn.release()
                if not queue.waiting and not queue.turn.locked():
                    del self._queues[key]

    def _count(self, queue: _Queue, change: int) -> None:
        queue.waiting += change
        self._waiting += change
