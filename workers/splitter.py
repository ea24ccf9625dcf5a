"""Splits the long tasks of a fit into shares, which idle workers take.

The fit's own worker goes through every chunk in order, as it would alone, and skips those that others have
taken. So it never waits for a worker to be free, and no other worker has to exist.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from secrets import token_hex
from threading import Lock
from weakref import WeakSet

import numpy as np
import psutil

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.sharing import Basis, RowTask, Span, fingerprint_of
from isopleth.service.errors import STORE_ERRORS, Problem
from isopleth.service.logs import log
from isopleth.service.store.codec import Encoded
from isopleth.service.store.shares import HEAD_START, Share
from isopleth.workers.leases import Lease
from isopleth.workers.offers import Offers
from isopleth.workers.release import RELEASE

# A task is timed for TRIAL_SECONDS, and is split if the rest would take LONG_SECONDS. LONG_AGAIN_SECONDS is
# enough once its basis has been published, since other workers may then have it loaded.
TRIAL_SECONDS = 0.02
LONG_SECONDS, LONG_AGAIN_SECONDS = 2.0, 0.1
# Fits with an estimate between these are likely to be split, and short enough for a late helper to matter.
HEAD_START_SECONDS = (2.0, 600.0)
# A fit may write this much for each second of its split tasks, which takes a few hundredths of the time.
BYTES_PER_SECOND = 8e6
# How long a share should take, by how much work is left. Shares shrink towards the end, so that the workers
# finish together.
SECONDS_LEFT, SHARE_SECONDS = (0.4, 4, 128, 3840), (0.1, 1, 1, 30)
# The most chunks in a share for each thread, in case the chunks that were timed were the quick ones.
MAX_SHARE_CHUNKS = 128
# Another worker's last share is late after this long, and twice the time of a chunk.
LATE_SECONDS = 0.2
POLL_SECONDS = 0.005


class Splitter:
    """The `sharer` of one attempt at a fit."""

    def __init__(self, lease: Lease) -> None:
        self.offers = Offers(lease)
        self.published: WeakSet[Basis] = WeakSet()
        self.has_offered = False
        self.spare_bytes = 0.0
        self._head_start: Share | None = None

    def offer_head_start(self) -> None:
        least, most = HEAD_START_SECONDS
        with suppress(*STORE_ERRORS):
            if least <= self.offers.estimated_seconds() <= most:
                self.has_offered = True
                self._head_start = Share(
                    self.offers.lease.job.id, RELEASE, "", HEAD_START, token_hex(6), 0, 0
                )
                self.offers.queue([self._head_start])

    def __call__(self, task: RowTask, progress: Progress) -> None:
        if self._head_start:
            self.offers.withdraw(self._head_start)
            self._head_start = None
        Split(self, task, progress).run()


class Split:
    """Runs one task, and splits it if that pays. Chunks are known by their index in the task."""

    def __init__(self, splitter: Splitter, task: RowTask, progress: Progress) -> None:
        self._splitter, self._offers, self._task, self._progress = splitter, splitter.offers, task, progress
        self._lock = Lock()
        self._next = self._timed = 0
        self._seconds = 0.0
        self._is_split = False
        self._share_of: dict[int, Share] = {}
        # The chunks of others' shares, and how many are still to run of the shares that were taken back.
        self._awaited: dict[Share, list[Span]] = {}
        self._left: Counter[Share] = Counter()
        self._current: Share | None = None
        self._facts: dict[str, float] = defaultdict(int)

    def run(self) -> None:
        with self._timing("seconds"):
            self._progress.map(self._run_next, self._task.chunks)
            self._facts["by_others"] = len(self._awaited)
            if self._awaited:
                self._gather()
        if self._is_split:
            self._facts["own_seconds"] = self._seconds / self._progress.threads
            facts = {name: round(value, 3) for name, value in self._facts.items()}
            log("task split", None, job=self._offers.lease.job.id, task=self._task.kind, **facts)

    @contextmanager
    def _timing(self, name: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self._facts[name] += time.perf_counter() - began

    def _run_next(self, _: Span) -> None:
        with self._lock:
            if not self._is_split and self._is_worth_splitting():
                with self._timing("serial_seconds"):
                    self._split()
            chunk, share = self._task.chunks[self._next], self._share_of.get(self._next)
            self._next += 1
            if share and share != self._current:
                self._begin(share)
            if share in self._awaited:
                self._awaited[share].append(chunk)
                return
        began = time.perf_counter()
        self._task.run(chunk)
        seconds = time.perf_counter() - began
        with self._lock:
            self._seconds += seconds
            self._timed += 1
            if share and share in self._left:
                self._left[share] -= 1
                if not self._left[share]:
                    self._offers.keep(share, self._task.rows(share.span))

    def _begin(self, share: Share) -> None:
        self._current = share
        try:
            if not self._offers.take_back(share):
                self._awaited[share] = []
        except STORE_ERRORS:
            # It runs here all the same. Another worker may yet store a result, so this one stores none.
            del self._left[share]

    @property
    def _chunk_seconds(self) -> float:
        """What a chunk adds to the time of this worker, with all its threads."""
        return self._seconds / self._timed / self._progress.threads

    def _is_worth_splitting(self) -> bool:
        """Whether to split now. If so, the bytes that it will write are taken from the fit's allowance."""
        if not self._timed or self._seconds < TRIAL_SECONDS:
            return False
        seconds = self._chunk_seconds * (len(self._task.chunks) - self._next)
        is_published = self._task.basis in self._splitter.published
        if seconds < (LONG_AGAIN_SECONDS if is_published else LONG_SECONDS):
            return False
        cost = self._task_bytes + (0 if is_published else self._recipe.size)
        spare = self._splitter.spare_bytes + seconds * BYTES_PER_SECOND - cost
        if spare >= 0:
            self._splitter.spare_bytes = spare
        return spare >= 0

    @cached_property
    def _whole(self) -> Span:
        return 0, self._task.chunks[-1][1]

    @cached_property
    def _arguments(self) -> dict:
        task = self._task
        return {"kind": task.kind, "chunks": np.array(task.chunks), "arguments": task.arguments()}

    @cached_property
    def _result_bytes(self) -> int:
        return sum(view.nbytes for view in self._task.rows(self._whole))

    @cached_property
    def _task_bytes(self) -> int:
        return Encoded(self._arguments).size + self._result_bytes * (1 + self._task.reads_rows)

    @cached_property
    def _recipe(self) -> Encoded:
        assert self._task.basis.recipe
        return Encoded(self._task.basis.recipe())

    def _split(self) -> None:
        """If the database fails meanwhile, the task goes on here."""
        self._is_split = self._splitter.has_offered = True
        task, fit = self._task, self._offers.lease.job.id
        digest = fingerprint_of(*Encoded(self._arguments).chunks())
        like = Share(fit, RELEASE, task.basis.fingerprint, digest, token_hex(6), 0, 0)
        # Other threads are still writing rows, but only before the first share.
        rows = task.rows(self._whole) if task.reads_rows else None
        inputs = Encoded({**self._arguments, "rows": rows, "memory": psutil.Process().memory_info().rss})
        with suppress(*STORE_ERRORS):
            earlier, threads = self._offers.earlier(like), self._progress.threads
            planned = plan_shares(task.chunks, self._next, self._chunk_seconds, threads, like, earlier)
            if new := [share for share in planned if share.offer == like.offer]:
                self._facts["input_bytes"] += self._offers.publish(like.recipe_name, self._recipe)
                self._facts["input_bytes"] += self._offers.publish(like.inputs_name, inputs)
                self._offers.queue(new)
            self._splitter.published.add(task.basis)
            self._share_of = {number: share for share, numbers in planned.items() for number in numbers}
            self._left = Counter(self._share_of.values())
            self._facts |= {"shares": len(planned), "resumed": len(planned) - len(new)}
            self._facts["result_bytes"] = self._result_bytes

    def _gather(self) -> None:
        """Takes in the others' results. Those that are late are worked on here too, until they come."""
        like, threads = next(iter(self._awaited)), self._progress.threads
        done = self._progress.between(1, 1)
        late = time.monotonic() + LATE_SECONDS + 2 * self._chunk_seconds * threads
        while self._collect(like):
            done.report(1)
            if time.monotonic() < late:
                time.sleep(POLL_SECONDS)
                continue
            share, chunks = next(iter(self._awaited.items()))
            done.map(self._task.run, chunks[:threads])
            del chunks[:threads]
            if not chunks:
                del self._awaited[share]
        self._offers.withdraw(like)

    def _collect(self, like: Share) -> bool:
        """Whether any share is still awaited. A result is gone if the fit has just been ended."""
        with suppress(Problem, *STORE_ERRORS):
            for share in self._offers.finished(like) & self._awaited.keys():
                self._progress.report(1)
                with self._timing("serial_seconds"):
                    self._task.fill(share.span, self._offers.result(share))
                del self._awaited[share]
        return bool(self._awaited)


def plan_shares(
    chunks: list[Span], first: int, chunk_seconds: float, threads: int, like: Share, earlier: set[Share]
) -> dict[Share, range]:
    """Covers the chunks from number `first` on, with earlier attempts' shares and new ones between them."""
    by_start = {share.start: share for share in earlier}
    number_after = {stop: number + 1 for number, (_, stop) in enumerate(chunks)}
    planned = {}
    while first < len(chunks):
        if share := by_start.get(chunks[first][0]):
            last = number_after[share.stop]
        else:
            seconds = np.interp(chunk_seconds * (len(chunks) - first), SECONDS_LEFT, SHARE_SECONDS)
            count = min(int(seconds / chunk_seconds), MAX_SHARE_CHUNKS * threads)
            most = min(first + max(count, threads), len(chunks))
            last = next((n for n in range(first + 1, most) if chunks[n][0] in by_start), most)
            share = like._replace(start=chunks[first][0], stop=chunks[last - 1][1])
        planned[share], first = range(first, last), last
    return planned
