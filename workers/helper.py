"""Works on the shares of other workers' fits, and keeps a fit's index from one share to the next."""

import gc
import time
from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from threading import Thread
from weakref import WeakKeyDictionary

import psutil
import pyarrow as pa
from cachetools import LRUCache
from sqlalchemy import Connection

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.sharing import Basis, RowTask, Span
from isopleth.algorithms.methods.shared_tasks import TASKS, restore_basis
from isopleth.service.context import Caller, Service
from isopleth.service.errors import STORE_ERRORS, Problem
from isopleth.service.logs import log
from isopleth.service.operations import datasets, fits, jobs, models
from isopleth.service.store import blobs, job_rows
from isopleth.service.store.codec import Encoded
from isopleth.service.store.shares import HEAD_START, Share
from isopleth.workers.release import RELEASE

IDLE_CHECK_SECONDS = 1.0
# A cautious guess at a fit's memory, for each byte of its dataset, until its own worker has told.
MEMORY_PER_BYTE = 8


class Reached(Exception):
    """Raised to end a fit at its first task, whose basis it carries."""

    def __init__(self, basis: Basis) -> None:
        self.basis = basis


def _stop_at(task: RowTask, _: Progress) -> None:
    raise Reached(task.basis)


@dataclass
class Loaded:
    name: str
    basis: Basis
    inputs_name: str = ""
    task: RowTask | None = None
    # A task may read the rows that it writes, so running a span again takes fresh inputs.
    spent: set[Span] = field(default_factory=set)


class Helper:
    """One for each process that takes shares."""

    def __init__(self) -> None:
        self._loaded: Loaded | None = None
        self._declined: LRUCache[str, bool] = LRUCache(maxsize=256)

    def work(
        self, caller: Caller, share: Share, memory_limit: int, progress: Progress
    ) -> Callable[[Connection], None]:
        if share.release != RELEASE:
            raise _refusal("other_release")
        if share.recipe_name in self._declined:
            raise _refusal("declined")
        if share.task == HEAD_START:
            self._start_ahead(caller, share, memory_limit, progress)
            return lambda _: None
        task = self._task(caller, share, memory_limit, progress.between(0, 0))
        first, last = (bisect_left(task.chunks, (row, 0)) for row in share.span)
        progress.map(task.run, task.chunks[first:last])
        result = Encoded({"rows": task.rows(share.span)})
        return lambda connection: blobs.put(connection, share.fit, share.name, result)

    def decline(self, share: Share) -> bool:
        """Leaves all the shares on this basis to others. Tells whether that is news."""
        is_new = share.recipe_name not in self._declined
        self._declined[share.recipe_name] = True
        if is_new and self._holds(share.recipe_name):
            self.unload()
        return is_new

    def unload(self) -> None:
        if self._loaded:
            self._loaded = None
            gc.collect()
            pa.default_memory_pool().release_unused()

    def _holds(self, name: str) -> bool:
        return (loaded := self._loaded) is not None and loaded.name == name

    def _start_ahead(self, caller: Caller, share: Share, memory_limit: int, progress: Progress) -> None:
        """Runs the fit itself as far as its first task. Only shares with that basis's fingerprint use it."""
        self.unload()
        began, held = time.perf_counter(), _resident_bytes()
        _require_memory(held + MEMORY_PER_BYTE * _dataset(caller, share).row.bytes, memory_limit)
        try:
            fits.fit(caller, share.fit, replace(progress, sharer=_stop_at))
        except Reached as reached:
            basis = reached.basis
        else:
            return
        self._hold(caller, share._replace(basis=basis.fingerprint), basis, began, held)

    def _task(self, caller: Caller, share: Share, memory_limit: int, progress: Progress) -> RowTask:
        if not self._holds(share.recipe_name):
            self.unload()
        loaded = self._loaded
        if not (loaded and loaded.inputs_name == share.inputs_name) or share.span in loaded.spent:
            inputs = blobs.load(caller.database, share.fit, share.inputs_name)
            if not loaded:
                _require_memory(inputs["memory"], memory_limit)
                loaded = self._load(caller, share, progress)
            chunks = list(map(tuple, inputs["chunks"].tolist()))
            task = TASKS[inputs["kind"]](loaded.basis, chunks, **inputs["arguments"])
            if task.reads_rows:
                task.fill((0, chunks[-1][1]), inputs["rows"])
            loaded.inputs_name, loaded.task, loaded.spent = share.inputs_name, task, set()
        loaded.spent.add(share.span)
        assert loaded.task
        return loaded.task

    def _load(self, caller: Caller, share: Share, progress: Progress) -> Loaded:
        began, held = time.perf_counter(), _resident_bytes()
        basis = restore_basis(
            blobs.load(caller.database, share.fit, share.recipe_name),
            lambda: _dataset(caller, share).records,
            progress,
        )
        # Libraries may round otherwise on another processor.
        if basis.fingerprint != share.basis:
            raise _refusal("other_bits")
        return self._hold(caller, share, basis, began, held)

    def _hold(self, caller: Caller, share: Share, basis: Basis, began: float, held: int) -> Loaded:
        loaded = self._loaded = Loaded(share.recipe_name, basis)
        Thread(target=self._unload_after, args=[caller.service, share], daemon=True).start()
        seconds = round(time.perf_counter() - began, 3)
        log("fit joined", job=share.fit, seconds=seconds, memory_bytes=_resident_bytes() - held)
        return loaded

    def _unload_after(self, service: Service, share: Share) -> None:
        while self._holds(share.recipe_name) and not service.stopping:
            with suppress(*STORE_ERRORS), service.database.read() as connection:
                has_ended = job_rows.status_of(connection, share.fit) not in jobs.UNFINISHED
                if has_ended and self._holds(share.recipe_name):
                    self.unload()
            time.sleep(IDLE_CHECK_SECONDS)


def _dataset(caller: Caller, share: Share) -> datasets.Dataset:
    return datasets.find(caller, models.row_of(caller, share.fit).dataset)


def _resident_bytes() -> int:
    return psutil.Process().memory_info().rss


def _require_memory(needed: int, limit: int) -> None:
    """Declines unless `needed` bytes fit both the job's limit and what this machine has free."""
    if needed > min(limit, _resident_bytes() + psutil.virtual_memory().available):
        raise _refusal("out_of_memory")


def _refusal(code: str) -> Problem:
    return Problem(409, code, "This worker leaves the share to others.")


_helpers: WeakKeyDictionary[Service, Helper] = WeakKeyDictionary()


def helper_of(service: Service) -> Helper:
    return _helpers.setdefault(service, Helper())
