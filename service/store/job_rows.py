"""The rows of jobs, from queueing to their end. `job_leases` has what the workers do in between."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, delete, func, insert, select, text, update

from isopleth.algorithms.core.state import Json
from isopleth.service.store import shares
from isopleth.service.store.database import clock
from isopleth.service.store.relations.core import job_outcomes, jobs

IS_UNFINISHED = (jobs.c.status == "queued") | (jobs.c.status == "running")
STATUS = select(jobs.c.status).where(jobs.c.id == bindparam("id"))
COUNT_QUEUED = select(func.count()).where(
    jobs.c.status == "queued", jobs.c.team == bindparam("team"), jobs.c.lane != shares.SHARES
)
QUEUE = insert(jobs).values(status="queued", progress=0, attempts=0, created_at=clock(), delivered_at=clock())
COUNT_OUTCOME = text(
    "INSERT INTO job_outcomes VALUES (:kind, :outcome, 1)"
    " ON CONFLICT (kind, outcome) DO UPDATE SET total = job_outcomes.total + 1"
)


def queue(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    """Each row has an `id`, a `team`, a `kind`, a `subject` and a `lane`."""
    connection.execute(QUEUE, rows)


def by_id(connection: Connection, team: str, job_id: str) -> Row | None:
    return connection.execute(select(jobs).filter_by(id=job_id, team=team)).first()


def status_of(connection: Connection, job_id: str) -> str | None:
    return connection.scalar(STATUS, {"id": job_id})


def count_queued(connection: Connection, team: str) -> int:
    """Without the shares of split fits, which no caller asked for."""
    return connection.execute(COUNT_QUEUED, {"team": team}).scalar_one()


def newest(connection: Connection, subject: str, statuses: Sequence[str]) -> str | None:
    """The id of the subject's newest job that has one of these statuses."""
    query = select(jobs.c.id).where(jobs.c.subject == subject, jobs.c.status.in_(statuses))
    return connection.scalar(query.order_by(jobs.c.id.desc()).limit(1))


def backlog(connection: Connection) -> dict[tuple[str, str], tuple[int, float]]:
    """By status and lane: how many jobs are unfinished, and the age of the oldest in seconds."""
    query = select(jobs.c.status, jobs.c.lane, func.count(), clock() - func.min(jobs.c.created_at))
    rows = connection.execute(query.where(IS_UNFINISHED).group_by(jobs.c.status, jobs.c.lane))
    return {(status, lane): (count, seconds) for status, lane, count, seconds in rows}


def outcomes(connection: Connection) -> dict[tuple[str, str], int]:
    """How many jobs have ever ended, by kind and outcome. The outcome of a failure is its error's code."""
    return {(kind, outcome): total for kind, outcome, total in connection.execute(select(job_outcomes))}


def cancel(connection: Connection, team: str, job_id: str) -> None:
    end(connection, (jobs.c.id == job_id) & (jobs.c.team == team), "cancelled")


def end(connection: Connection, which: ColumnElement[bool], status: str, error: Json | None = None) -> bool:
    """Ends these jobs, and tells whether any was still unfinished."""
    progress = {"progress": 1.0} if status == "succeeded" else {}
    change = update(jobs).values(status=status, error=error, lease=None, finished_at=clock(), **progress)
    change = change.where(which, IS_UNFINISHED).returning(*jobs.c["id", "kind", "lane"])
    ended = connection.execute(change).all()
    for job_id, kind, lane in ended:
        if lane == "large":
            shares.discard(connection, job_id)
        connection.execute(COUNT_OUTCOME, {"kind": kind, "outcome": error["code"] if error else status})
    return bool(ended)


def erase(connection: Connection, subject: str) -> None:
    """Deletes all of a subject's jobs."""
    # A fit goes before its shares, since until then it can add more.
    connection.execute(delete(jobs).filter_by(id=subject))
    connection.execute(delete(jobs).filter_by(subject=subject))
