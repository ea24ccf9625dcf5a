"""Jobs as callers see them. The row is the job; the broker only carries its id."""

import time
from collections.abc import Callable
from functools import cache

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from sqlalchemy import ColumnElement, Connection, Row, bindparam, delete, func, insert, select, text, update

from isopleth.algorithms.core.discovery import offered
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import Json
from isopleth.service.broker import LANES, Lane
from isopleth.service.context import Caller, Service
from isopleth.service.errors import Problem, not_found
from isopleth.service.json_text import moment
from isopleth.service.logs import log
from isopleth.service.store import shares
from isopleth.service.store.database import after_commit, clock
from isopleth.service.store.relations import new_id
from isopleth.service.store.relations.core import job_outcomes, jobs

# Does the slow part for a subject, outside any transaction, and may be started again. What it returns stores
# the result, and commits only together with the job's success. Work that is safe to repeat may store its own.
Work = Callable[[Caller, str, Progress], Callable[[Connection], None]]

UNFINISHED = ("queued", "running")
FAULTS = ("out_of_memory", "time_limit", "storage_full", "worker_lost", "internal_error")
IS_UNFINISHED = (jobs.c.status == "queued") | (jobs.c.status == "running")
STATUS = select(jobs.c.status).where(jobs.c.id == bindparam("id"))
QUEUED = select(func.count()).where(
    jobs.c.status == "queued", jobs.c.team == bindparam("team"), jobs.c.lane != shares.SHARES
)
INSERT = insert(jobs).values(
    status="queued", progress=0, attempts=0, created_at=clock(), delivered_at=clock()
)
COUNT_OUTCOME = text(
    "INSERT INTO job_outcomes VALUES (:kind, :outcome, 1)"
    " ON CONFLICT (kind, outcome) DO UPDATE SET total = job_outcomes.total + 1"
)


@cache
def all_work() -> dict[str, Work]:
    return {
        kind: work for found in offered("isopleth.service.operations", "JOBS") for kind, work in found.items()
    }


def submit(
    caller: Caller, connection: Connection, kind: str, subject: str | None, lane: Lane = "large"
) -> str:
    """Queue a job, which is delivered when the transaction commits. With no subject it is its own."""
    limit = caller.service.settings.max_queued
    if connection.execute(QUEUED, {"team": caller.team}).scalar_one() >= limit:
        raise Problem(429, "queue_full", f"{limit:,} jobs are waiting. Try again later, or cancel some.")
    job_id = new_id()
    values = {"id": job_id, "team": caller.team, "kind": kind, "subject": subject or job_id, "lane": lane}
    connection.execute(INSERT, values)
    after_commit(connection, lambda: deliver(caller.service, job_id, lane))
    return job_id


def deliver(service: Service, job_id: str, lane: Lane) -> None:
    try:
        service.broker.send(job_id, lane)
    except Exception as error:
        log("job not delivered; the sweep will try again", error, job=job_id)


def find(caller: Caller, job_id: str) -> Json:
    with caller.database.read() as connection:
        row = connection.execute(select(jobs).where(jobs.c.id == job_id, jobs.c.team == caller.team)).first()
    if row is None:
        raise not_found("job", job_id)
    return {**shown(row), "kind": row.kind}


def shown(row: Row) -> Json:
    times = {name: moment(getattr(row, name)) for name in ("created_at", "started_at", "finished_at")}
    return {"id": row.id, "status": row.status, "progress": row.progress, "error": row.error, **times}


def unfinished(connection: Connection, subject: str, *, queued: bool = False) -> str | None:
    """The id of the newest job for this subject that is queued or, unless `queued`, running."""
    state = jobs.c.status == "queued" if queued else IS_UNFINISHED
    query = select(jobs.c.id).where(jobs.c.subject == subject, state)
    return connection.scalar(query.order_by(jobs.c.id.desc()).limit(1))


def wait(service: Service, job_id: str, seconds: float, check_caller: Callable[[], None]) -> None:
    """Until the job ends or the time is up. Polling ever more slowly adds about a twentieth to the wait."""
    start = time.monotonic()
    while (waited := time.monotonic() - start) < seconds:
        time.sleep(min(max(waited / 20, 0.002), 0.25, seconds - waited))
        check_caller()
        with service.database.read() as connection:
            status = connection.scalar(STATUS, {"id": job_id})
        if status not in UNFINISHED or service.drained or (status == "queued" and service.stopping):
            return


def cancel(caller: Caller, job_id: str) -> None:
    """A job that has ended stays as it is."""
    with caller.database.write() as connection:
        end(connection, (jobs.c.id == job_id) & (jobs.c.team == caller.team), "cancelled")


def end(connection: Connection, which: ColumnElement[bool], status: str, error: Json | None = None) -> bool:
    """End these jobs, and tell whether any was still unfinished."""
    progress = {"progress": 1.0} if status == "succeeded" else {}
    change = update(jobs).values(status=status, error=error, lease=None, finished_at=clock(), **progress)
    ended = connection.execute(
        change.where(which, IS_UNFINISHED).returning(*jobs.c["id", "kind", "lane"])
    ).all()
    for job_id, kind, lane in ended:
        if lane == "large":
            shares.discard(connection, job_id)
        connection.execute(COUNT_OUTCOME, {"kind": kind, "outcome": error["code"] if error else status})
    return bool(ended)


def forget(connection: Connection, subject: str) -> None:
    """Delete a subject's jobs. One that is running stops, and stores nothing."""
    # A fit goes before its shares, since until then it can add more.
    connection.execute(delete(jobs).where(jobs.c.id == subject))
    connection.execute(delete(jobs).where(jobs.c.subject == subject))


def metrics(service: Service) -> list[Metric]:
    depth = GaugeMetricFamily("isopleth_jobs", "Jobs that are queued or running.", labels=["status", "lane"])
    age = GaugeMetricFamily(
        "isopleth_oldest_job_age_seconds", "Time since the oldest was accepted.", labels=["status", "lane"]
    )
    ended = CounterMetricFamily(
        "isopleth_jobs_ended", "Jobs that have ended.", labels=["kind", "status", "code"]
    )
    groups = select(jobs.c.status, jobs.c.lane, func.count(), clock() - func.min(jobs.c.created_at))
    with service.database.read() as connection:
        rows = connection.execute(groups.where(IS_UNFINISHED).group_by(jobs.c.status, jobs.c.lane)).all()
        outcomes = connection.execute(select(job_outcomes)).all()
    found = {(status, lane): (count, seconds) for status, lane, count, seconds in rows}
    for labels in ((status, lane) for status in UNFINISHED for lane in LANES):
        count, seconds = found.get(labels, (0, 0))
        depth.add_metric(labels, count)
        age.add_metric(labels, seconds)
    # Prometheus sees no increase in a counter that first appears at 1.
    totals = {(kind, outcome): 0 for kind in all_work() for outcome in ("succeeded", "cancelled", *FAULTS)}
    totals |= {(kind, outcome): total for kind, outcome, total in outcomes}
    for (kind, outcome), total in totals.items():
        failed = outcome not in ("succeeded", "cancelled")
        ended.add_metric([kind, "failed", outcome] if failed else [kind, outcome, ""], total)
    return [depth, age, ended]
