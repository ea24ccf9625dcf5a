"""A parallel map over a stream, with few of its items in memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
AHEAD_PER_THREAD = 4
MAX_THREADS = 8  # more would only wait for the caller


def pipelined(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """The results in order. The caller's thread reads the items, and works too when it would have to wait."""
    items, threads = iter(items), min(threads, MAX_THREADS)
    firsts = list(islice(items, 2))
    is_serial, items = threads == 1 or len(firsts) < 2, chain(iter(firsts), items)
    del firsts
    if is_serial:
        yield from map(work, items)
        return
    pending: deque[tuple[Future[Result], Item]] = deque()

    def oldest() -> Result:
        """Until the oldest result is ready, this thread takes over items that have not been started."""
        for place in reversed(range(len(pending))):
            future, item = pending[place]
            if not pending[0][0].done() and future.cancel():
                pending[place] = (future := Future()), item
                future.set_result(work(item))
        return pending.popleft()[0].result()

    pool = ThreadPoolExecutor(threads - 1, "isopleth")
    try:
        for item in items:
            pending.append((pool.submit(work, item), item))
            while pending and (len(pending) > AHEAD_PER_THREAD * threads or pending[0][0].done()):
                yield oldest()
        while pending:
            yield oldest()
    finally:
        pool.shutdown(cancel_futures=True)
