"""Runs chunks of work on threads, reporting progress and noticing a cancel between them."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count
from time import perf_counter
from typing import Any, TypeVar

from isopleth.algorithms.core.machine import usable_cores
from isopleth.algorithms.core.sharing import RowTask

Chunk = TypeVar("Chunk")
Result = TypeVar("Result")
_covering: ContextVar[Callable[[float], None] | None] = ContextVar("covering", default=None)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max_workers=256, thread_name_prefix="isopleth")


os.register_at_fork(after_in_child=_pool.cache_clear)


class Stopwatch:
    """Adds up the seconds that each stage of a job takes."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._stage: str | None = None
        self._since = 0.0

    def switch(self, stage: str | None) -> None:
        now = perf_counter()
        if self._stage:
            self.seconds[self._stage] = self.seconds.get(self._stage, 0) + now - self._since
        self._stage, self._since = stage, now


@dataclass(frozen=True)
class Progress:
    """How a piece of work reports its progress, and how many threads it may use.

    `listener` is called with the share done, from 0 to 1, on the calling thread. It cancels by raising.
    `start` and `end` are this step's part of the whole job. `sharer` runs a task with other processes' help.
    """

    listener: Callable[[float], None] | None = None
    threads: int = field(default_factory=usable_cores)
    start: float = 0.0
    end: float = 1.0
    stopwatch: Stopwatch = field(default_factory=Stopwatch)
    sharer: Callable[[RowTask, "Progress"], None] | None = None

    def between(self, start: float, end: float) -> "Progress":
        """The progress of a step that takes this part of the work.

        With `start` equal to `end`, the step can be cancelled but does not advance the progress.
        """
        if not self.listener:
            return self
        span = self.end - self.start
        return replace(self, start=self.start + start * span, end=self.start + end * span)

    def stage(self, name: str, start: float, end: float) -> "Progress":
        """As `between`, for a step that is timed under this name until the next one begins."""
        self.stopwatch.switch(name)
        return self.between(start, end)

    def report(self, share: float) -> None:
        if self.listener:
            self.listener(self.start + share * (self.end - self.start))
        elif listener := _covering.get():
            listener(share)

    def map(self, work: Callable[[Chunk], Result], chunks: Sequence[Chunk]) -> list[Result]:
        """The result of `work` on each chunk, in parallel. `work` should release the GIL."""
        if len(chunks) == 1:
            self.report(0)
            return [work(chunks[0])]
        results: list[Any] = [None] * len(chunks)
        tickets = count()
        stopped = False

        def drain(reporting: bool) -> None:
            nonlocal stopped
            try:
                while not stopped and (ticket := next(tickets)) < len(chunks):
                    if reporting:
                        self.report(ticket / len(chunks))
                    results[ticket] = work(chunks[ticket])
            finally:
                stopped = True

        others = [_pool().submit(drain, False) for _ in range(min(self.threads, len(chunks)) - 1)]
        try:
            drain(True)
        finally:
            for other in others:
                if not other.cancel():
                    other.result()
        return results

    def share(self, task: RowTask) -> None:
        """As `map`, for chunks that other processes could run too."""
        if self.sharer and task.basis.recipe and len(task.chunks) > 1:
            self.sharer(task, self)
        else:
            self.map(task.run, task.chunks)


@contextmanager
def covered_by(progress: Progress | None) -> Iterator[None]:
    """Within this, on this thread, any `Progress` without a listener reports to that of `progress`.

    A fitted model is shared by its callers, so it has no listener. This lets one caller cancel its own call.
    """
    token = _covering.set(progress.listener if progress else None)
    try:
        yield
    finally:
        _covering.reset(token)


# For work that is small, or that already runs on one of several threads.
SERIAL = Progress(threads=1)


def spans(total: int, step: int) -> list[tuple[int, int]]:
    """`range(total)` as (start, stop) chunks."""
    return [(start, min(start + step, total)) for start in range(0, total, step)]
