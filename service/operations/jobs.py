"""Jobs as callers see them. The row is the job; the broker only carries its id."""

import time
from collections.abc import Callable
from functools import cache

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from sqlalchemy import Connection, Row

from isopleth.algorithms.core.discovery import offered
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import Json
from isopleth.service.broker import LANES, Lane
from isopleth.service.context import Caller, Service
from isopleth.service.errors import Problem, not_found
from isopleth.service.json_text import moment
from isopleth.service.logs import log
from isopleth.service.store import job_rows
from isopleth.service.store.database import after_commit
from isopleth.service.store.relations import new_id

# The function for one kind of job. It gets the id of the subject, does the slow part outside any transaction,
# and may be started again if its worker dies. It returns a function that stores the result, in the
# transaction that marks the job as succeeded. Work that is safe to repeat may store its result itself.
Work = Callable[[Caller, str, Progress], Callable[[Connection], None]]

UNFINISHED = ("queued", "running")
FAULTS = ("out_of_memory", "time_limit", "storage_full", "worker_lost", "internal_error")


@cache
def all_work() -> dict[str, Work]:
    return {
        kind: work for found in offered("isopleth.service.operations", "JOBS") for kind, work in found.items()
    }


def submit(
    caller: Caller, connection: Connection, kind: str, subject: str | None, lane: Lane = "large"
) -> str:
    """Queues a job, which is delivered when the transaction commits, and gives its id.

    `subject` is the id of what it works on. A fit gives None, since its model takes the job's own id.
    """
    limit = caller.service.settings.max_queued
    if job_rows.count_queued(connection, caller.team) >= limit:
        raise Problem(429, "queue_full", f"{limit:,} jobs are waiting. Try again later, or cancel some.")
    job_id = new_id()
    values = {"id": job_id, "team": caller.team, "kind": kind, "subject": subject or job_id, "lane": lane}
    job_rows.queue(connection, [values])
    after_commit(connection, lambda: deliver(caller.service, job_id, lane))
    return job_id


def deliver(service: Service, job_id: str, lane: Lane) -> None:
    try:
        service.broker.send(job_id, lane)
    except Exception as error:
        log("job not delivered; the sweep will try again", error, job=job_id)


def find(caller: Caller, job_id: str) -> Json:
    with caller.database.read() as connection:
        row = job_rows.by_id(connection, caller.team, job_id)
    if row is None:
        raise not_found("job", job_id)
    return {**shown(row), "kind": row.kind}


def shown(row: Row) -> Json:
    times = {name: moment(getattr(row, name)) for name in ("created_at", "started_at", "finished_at")}
    return {"id": row.id, "status": row.status, "progress": row.progress, "error": row.error, **times}


def unfinished(connection: Connection, subject: str, *, queued: bool = False) -> str | None:
    """The id of the newest job for this subject that is queued or, unless `queued`, running."""
    return job_rows.newest(connection, subject, ("queued",) if queued else UNFINISHED)


def forget(connection: Connection, subject: str) -> None:
    """Deletes a subject's jobs. One that is running stops, and stores nothing."""
    job_rows.erase(connection, subject)


def wait(service: Service, job_id: str, seconds: float, check_caller: Callable[[], None]) -> None:
    """Waits until the job ends or the time is up. Polling ever more slowly adds about 5% to the wait."""
    start = time.monotonic()
    while (waited := time.monotonic() - start) < seconds:
        time.sleep(min(max(waited / 20, 0.002), 0.25, seconds - waited))
        check_caller()
        with service.database.read() as connection:
            status = job_rows.status_of(connection, job_id)
        if status not in UNFINISHED or service.drained or (status == "queued" and service.stopping):
            return


def cancel(caller: Caller, job_id: str) -> None:
    """A job that has ended stays as it is."""
    with caller.database.write() as connection:
        job_rows.cancel(connection, caller.team, job_id)


def metrics(service: Service) -> list[Metric]:
    depth = GaugeMetricFamily("isopleth_jobs", "Jobs that are queued or running.", labels=["status", "lane"])
    age = GaugeMetricFamily(
        "isopleth_oldest_job_age_seconds", "Time since the oldest was accepted.", labels=["status", "lane"]
    )
    ended = CounterMetricFamily(
        "isopleth_jobs_ended", "Jobs that have ended.", labels=["kind", "status", "code"]
    )
    with service.database.read() as connection:
        backlog, outcomes = job_rows.backlog(connection), job_rows.outcomes(connection)
    for labels in ((status, lane) for status in UNFINISHED for lane in LANES):
        count, seconds = backlog.get(labels, (0, 0))
        depth.add_metric(labels, count)
        age.add_metric(labels, seconds)
    # Prometheus sees no increase in a counter that first appears at 1.
    totals = {(kind, outcome): 0 for kind in all_work() for outcome in ("succeeded", "cancelled", *FAULTS)}
    for (kind, outcome), total in (totals | outcomes).items():
        failed = outcome not in ("succeeded", "cancelled")
        ended.add_metric([kind, "failed", outcome] if failed else [kind, outcome, ""], total)
    return [depth, age, ended]
