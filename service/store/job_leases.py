"""How workers take, hold and give back jobs. A `job` here is the row that `claim` gave, with its token."""

from collections.abc import Sequence
from secrets import token_hex

from sqlalchemy import ColumnElement, Connection, Row, bindparam, delete, func, select, update

from isopleth.algorithms.core.state import Json
from isopleth.service.store import job_rows, shares
from isopleth.service.store.database import clock
from isopleth.service.store.relations.core import jobs
from isopleth.service.store.shares import Share

IS_LAPSED = (jobs.c.status == "running") & (jobs.c.lease_ends_at < clock())
IS_WAITING = (jobs.c.status == "queued") | IS_LAPSED
IS_UNCLAIMED = jobs.c.status.not_in(("running", "succeeded")) | IS_LAPSED
CLAIM = (
    update(jobs)
    .where(jobs.c.id == bindparam("job"), jobs.c.lane == bindparam("in_lane"))
    .where(IS_WAITING, jobs.c.attempts < bindparam("max_attempts"))
    .values(status="running", progress=0, attempts=jobs.c.attempts + 1, started_at=clock())
    .values(lease=bindparam("token"), lease_ends_at=clock() + bindparam("seconds"))
    .returning(jobs)
)
HELD = select(jobs.c.id).where(jobs.c.id == bindparam("job"), jobs.c.lease == bindparam("token"))
HELD_AND_LOCKED = HELD.with_for_update()
COUNT_WAITING = select(jobs.c.lane, func.count()).where(IS_WAITING).group_by(jobs.c.lane)
TAKE_BACK = delete(jobs).where(jobs.c.id == bindparam("share"), IS_UNCLAIMED)


def claim(connection: Connection, job_id: str, lane: str, seconds: float, max_attempts: int) -> Row | None:
    """None if the job has ended, or another worker holds it."""
    values = {"job": job_id, "in_lane": lane, "seconds": seconds, "max_attempts": max_attempts}
    return connection.execute(CLAIM, {**values, "token": token_hex(8)}).first()


def _while_held(job: Row) -> ColumnElement[bool]:
    return (jobs.c.id == job.id) & (jobs.c.lease == job.lease)


def is_held(connection: Connection, job: Row, *, lock: bool = False) -> bool:
    """With `lock`, nobody can end the job or take it over until this transaction ends."""
    return bool(connection.scalar(HELD_AND_LOCKED if lock else HELD, {"job": job.id, "token": job.lease}))


def renew(connection: Connection, job: Row, seconds: float, progress: float) -> bool:
    """False if the lease is lost."""
    renewal = update(jobs).where(_while_held(job)).values(progress=progress, lease_ends_at=clock() + seconds)
    return connection.execute(renewal).rowcount > 0


def end(connection: Connection, job: Row, status: str, error: Json | None = None) -> bool:
    """False if the lease is lost."""
    return job_rows.end(connection, _while_held(job), status, error)


def hand_back(connection: Connection, job: Row, lane: str) -> None:
    """Queues the job again. This attempt is not counted."""
    waiting = {"status": "queued", "progress": 0, "lease": None, "started_at": None, "lane": lane}
    change = update(jobs).values(**waiting, attempts=jobs.c.attempts - 1, delivered_at=clock())
    connection.execute(change.where(_while_held(job)))


def count_waiting(connection: Connection) -> Sequence[Row]:
    """Each lane that has jobs which no worker holds, and their number."""
    return connection.execute(COUNT_WAITING).all()


def fail_exhausted(connection: Connection, max_attempts: int, error: Json) -> None:
    """Ends the waiting jobs that have no attempt left."""
    job_rows.end(connection, IS_WAITING & (jobs.c.attempts >= max_attempts), "failed", error)


def mark_redelivered(connection: Connection, lane: str, waited_seconds: float | None) -> Sequence[str]:
    """Gives the ids of the jobs to send again, and notes that they have been sent.

    They are those whose lease has lapsed since they were last sent and, with `waited_seconds`, those that
    have waited that long.
    """
    is_lost = IS_LAPSED & (jobs.c.delivered_at < jobs.c.lease_ends_at)
    if waited_seconds is not None:
        is_lost |= IS_WAITING & (jobs.c.delivered_at < clock() - waited_seconds)
    chosen = select(jobs.c.id).where(jobs.c.lane == lane, is_lost).with_for_update(skip_locked=True)
    marked = update(jobs).where(jobs.c.id.in_(chosen)).values(delivered_at=clock())
    return connection.scalars(marked.returning(jobs.c.id)).all()


def take_back(connection: Connection, share: Share) -> bool:
    """Deletes a share's job. False if another worker holds it, or has finished it."""
    return connection.execute(TAKE_BACK, {"share": share.name}).rowcount > 0


def withdraw(connection: Connection, like: Share) -> None:
    """Takes back all the shares of the same task."""
    connection.execute(delete(jobs).where(shares.jobs_like(like), IS_UNCLAIMED))
