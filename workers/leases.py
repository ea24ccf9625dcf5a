"""A worker holds a job by a lease, which it renews. Only the holder can end the job."""

from collections.abc import Callable
from dataclasses import dataclass
from secrets import token_hex

from sqlalchemy import ColumnElement, Connection, Row, bindparam, select, update

from isopleth.algorithms.core.state import Json
from isopleth.service.broker import Lane
from isopleth.service.context import Service
from isopleth.service.operations.jobs import deliver, end
from isopleth.service.store.database import clock
from isopleth.service.store.relations.core import jobs

IS_LAPSED = (jobs.c.status == "running") & (jobs.c.lease_ends_at < clock())
CLAIM = (
    update(jobs)
    .where(jobs.c.id == bindparam("job"), jobs.c.lane == bindparam("in_lane"))
    .where((jobs.c.status == "queued") | IS_LAPSED, jobs.c.attempts < bindparam("most_attempts"))
    .values(status="running", progress=0, attempts=jobs.c.attempts + 1, started_at=clock())
    .values(lease=bindparam("token"), lease_ends_at=clock() + bindparam("seconds"))
    .returning(jobs)
)
LOCK = (
    select(jobs.c.id)
    .where(jobs.c.id == bindparam("job"), jobs.c.lease == bindparam("token"))
    .with_for_update()
)


class LeaseLost(Exception):
    """The job was cancelled, deleted or given to another worker."""


@dataclass(frozen=True)
class Lease:
    service: Service
    job: Row

    @classmethod
    def claim(cls, service: Service, job_id: str, lane: Lane) -> "Lease | None":
        """None if the job has ended or another worker holds it."""
        limits = {"most_attempts": service.settings.job_attempts, "seconds": service.settings.lease_seconds}
        with service.database.write(durable=False) as connection:
            claimed = connection.execute(
                CLAIM, {"job": job_id, "in_lane": lane, "token": token_hex(8), **limits}
            )
            job = claimed.first()
        return cls(service, job) if job else None

    @property
    def _held(self) -> ColumnElement[bool]:
        return (jobs.c.id == self.job.id) & (jobs.c.lease == self.job.lease)

    def renew(self, progress: float) -> bool:
        ends_at = clock() + self.service.settings.lease_seconds
        with self.service.database.write(durable=False) as connection:
            renewal = update(jobs).where(self._held).values(progress=progress, lease_ends_at=ends_at)
            return connection.execute(renewal).rowcount > 0

    def lock(self, connection: Connection) -> None:
        """Nobody can end the job or take it over until this transaction ends."""
        if not connection.scalar(LOCK, {"job": self.job.id, "token": self.job.lease}):
            raise LeaseLost

    def succeed(self, store: Callable[[Connection], None]) -> None:
        with self.service.database.write() as connection:
            # Asked first, to write nothing in vain, and again last, so that no lock holds up the renewals.
            if not connection.scalar(select(jobs.c.id).where(self._held)):
                raise LeaseLost
            store(connection)
            if not end(connection, self._held, "succeeded"):
                raise LeaseLost

    def fail(self, error: Json) -> None:
        with self.service.database.write() as connection:
            end(connection, self._held, "failed", error)

    def hand_back(self, lane: Lane) -> None:
        """Queue the job again, through no fault of its own."""
        waiting = {"status": "queued", "progress": 0, "lease": None, "started_at": None, "lane": lane}
        change = update(jobs).values(**waiting, attempts=jobs.c.attempts - 1, delivered_at=clock())
        with self.service.database.write() as connection:
            connection.execute(change.where(self._held))
        deliver(self.service, self.job.id, lane)
