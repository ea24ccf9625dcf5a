"""One attempt at a job, watched by a thread that renews the lease and holds the job to its limits."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from threading import Event, Thread

import psutil
from sqlalchemy import Connection

from isopleth.algorithms.core.machine import usable_cores, usable_memory
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.neighbors.planner import allowing
from isopleth.service.broker import Lane
from isopleth.service.context import Caller, Service
from isopleth.service.errors import STORE_ERRORS, Problem, as_problem
from isopleth.service.logs import log
from isopleth.service.operations.jobs import all_work
from isopleth.service.store.shares import SHARES, Share, is_share
from isopleth.workers.helper import helper_of
from isopleth.workers.leases import Lease, LeaseLost
from isopleth.workers.splitter import Splitter

WATCH_SECONDS = 0.05
RENEW_SECONDS = 0.4
# Work that does not report progress cannot be interrupted, so after this long its process is ended.
GRACE_SECONDS = 2.0
# After it declines a share, a worker stands aside so that another takes it.
DECLINED_SECONDS = 0.5


class Interrupted(Exception):
    """Raised inside the work when the watching thread wants it to stop."""


def run_job(service: Service, job_id: str, lane: Lane, *, may_exit: bool = True) -> None:
    """If the database is lost on the way, the lease lapses and the job runs again."""
    lane = SHARES if is_share(job_id) else lane
    try:
        if lease := Lease.claim(service, job_id, lane):
            {"small": Attempt, "large": LargeAttempt, SHARES: ShareAttempt}[lane](lease, may_exit).run()
    except STORE_ERRORS as error:
        log("job left for another attempt", error, job=job_id)


class Attempt:
    def __init__(self, lease: Lease, may_exit: bool) -> None:
        self.lease, self.job, self.may_exit = lease, lease.job, may_exit
        self.settings = lease.service.settings
        self.memory_mb = self.settings.job_memory_mb or int(0.75 * usable_memory()) >> 20
        self.began = time.monotonic()
        self.fraction_done = 0.0
        self.interrupted = False
        self.worked = Event()
        self.ended = Event()

    def run(self) -> None:
        Thread(target=self._watch, daemon=True).start()
        try:
            progress = Progress(self._on_progress, self.settings.job_threads or usable_cores())
            store = self._work(Caller(self.lease.service, self.job.team), progress)
            self.worked.set()
            self._succeed(store)
            self._log("job succeeded")
        except (Interrupted, LeaseLost):
            self._log("job stopped")
        except MemoryError:
            self._fail(self._out_of_memory())
        except Exception as error:
            problem = as_problem(error)
            if problem.code == "database_unavailable":
                raise
            self._fail(problem, error if problem.status >= 500 else None)
        finally:
            self.ended.set()

    def _work(self, caller: Caller, progress: Progress) -> Callable[[Connection], None]:
        with allowing(self.settings.max_fit_hours):
            return all_work()[self.job.kind](caller, self.job.subject, progress)

    def _succeed(self, store: Callable[[Connection], None]) -> None:
        """A restart of the database should not cost the work."""
        deadline = time.monotonic() + self.settings.lease_seconds
        while time.monotonic() < deadline:
            with suppress(*STORE_ERRORS):
                return self.lease.succeed(store)
            time.sleep(RENEW_SECONDS)
        return self.lease.succeed(store)

    def _on_progress(self, fraction: float) -> None:
        if self.interrupted:
            raise Interrupted
        self.fraction_done = min(max(self.fraction_done, float(fraction)), 0.99)

    def _watch(self) -> None:
        renewed = self.began
        while not self.ended.wait(WATCH_SECONDS):
            now = time.monotonic()
            if not self.worked.is_set() and (settle := self._check_limits(now)):
                return self._interrupt(settle)
            if now - renewed >= RENEW_SECONDS:
                renewed = now
                with suppress(*STORE_ERRORS):
                    if not self.lease.renew(self.fraction_done) and not self.worked.is_set():
                        return self._interrupt(lambda: None)
        return None

    def _check_limits(self, now: float) -> Callable[[], None] | None:
        """If the job has passed a limit, a function that records why it stops."""
        if psutil.Process().memory_info().rss >> 20 > self.memory_mb:
            return self._fail_for_memory
        if now - self.began > self.settings.job_seconds:
            detail = f"The job passed its limit of {self.settings.job_seconds:g} seconds. Try fewer records."
            return partial(self._fail, Problem(503, "time_limit", detail))
        if self.job.lane == "small" and now - self.began > self.settings.small_job_seconds:
            return partial(self.lease.hand_back, "large")
        if self.lease.service.drained:
            return partial(self.lease.hand_back, self.job.lane)
        return None

    def _interrupt(self, settle: Callable[[], None]) -> None:
        # Settled first, since a process that is stopping exits as soon as the work does.
        with suppress(*STORE_ERRORS):
            settle()
        self.interrupted = True
        if not self.ended.wait(GRACE_SECONDS):
            self._exit()

    def _fail_for_memory(self) -> None:
        self._fail(self._out_of_memory())
        # At once, before it takes more; and a process that kept the memory would fail the next job too.
        self._exit()

    def _exit(self) -> None:
        if self.may_exit:
            self._log("job's process ended")
            os._exit(1)

    def _out_of_memory(self) -> Problem:
        detail = f"The job ran out of memory, of which it may take {self.memory_mb:,} MB. Try fewer records."
        return Problem(503, "out_of_memory", detail)

    def _fail(self, problem: Problem, error: Exception | None = None) -> None:
        self.lease.fail(problem.shown())
        self._log("job failed", error, code=problem.code)

    def _log(self, event: str, error: Exception | None = None, **facts: str) -> None:
        job, seconds = self.job, round(time.monotonic() - self.began, 3)
        log(
            event,
            error,
            job=job.id,
            kind=job.kind,
            team=job.team,
            attempt=job.attempts,
            seconds=seconds,
            **facts,
        )


class LargeAttempt(Attempt):
    """One whose long tasks are split."""

    def __init__(self, lease: Lease, may_exit: bool) -> None:
        super().__init__(lease, may_exit)
        self.splitter = Splitter(lease)

    def run(self) -> None:
        helper_of(self.lease.service).unload()
        super().run()
        if self.splitter.has_offered:
            self.splitter.offers.tidy()

    def _work(self, caller: Caller, progress: Progress) -> Callable[[Connection], None]:
        self.splitter.offer_head_start()
        store = super()._work(caller, replace(progress, sharer=self.splitter))
        if self.splitter.has_offered:
            # The job's end would discard them too, but the model may need their room.
            self.splitter.offers.discard()
        return store


class ShareAttempt(Attempt):
    """A share never fails. It goes back to the queue, and at the latest the fit's own worker takes it."""

    has_declined = False

    def run(self) -> None:
        super().run()
        if self.has_declined:
            time.sleep(DECLINED_SECONDS)

    def _work(self, caller: Caller, progress: Progress) -> Callable[[Connection], None]:
        return helper_of(caller.service).work(
            caller, Share.named(self.job.id), self.memory_mb << 20, progress
        )

    def _fail(self, problem: Problem, error: Exception | None = None) -> None:
        self.has_declined = True
        self.lease.hand_back(SHARES)
        if helper_of(self.lease.service).decline(Share.named(self.job.id)):
            self._log("share declined", error, code=problem.code)
