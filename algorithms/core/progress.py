"""Runs chunks of work on threads, reporting progress and noticing a cancel between them."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from typing import Any, TypeVar

Chunk = TypeVar("Chunk")
Result = TypeVar("Result")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max_workers=256, thread_name_prefix="isopleth")


os.register_at_fork(after_in_child=_pool.cache_clear)


@dataclass(frozen=True)
class Progress:
    """`listener` hears the share done, from 0 to 1, on the calling thread. It cancels by raising."""

    listener: Callable[[float], None] | None = None
    threads: int = field(default_factory=usable_cores)
    start: float = 0.0
    end: float = 1.0

    def between(self, start: float, end: float) -> "Progress":
        """The progress of a step that takes this stretch of the work."""
        if not self.listener:
            return self
        span = self.end - self.start
        return Progress(self.listener, self.threads, self.start + start * span, self.start + end * span)

    def report(self, share: float) -> None:
        if self.listener:
            self.listener(self.start + share * (self.end - self.start))

    def map(self, work: Callable[[Chunk], Result], chunks: Sequence[Chunk]) -> list[Result]:
        """`work`, which should release the GIL, on each chunk. The calling thread takes its share."""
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


def spans(total: int, step: int) -> list[tuple[int, int]]:
    """`range(total)` as (start, stop) chunks."""
    return [(start, min(start + step, total)) for start in range(0, total, step)]
