"""A worker holds a job by a lease, which it renews. Only the holder can end the job."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import Connection, Row

from isopleth.algorithms.core.state import Json
from isopleth.service.broker import Lane
from isopleth.service.context import Service
from isopleth.service.operations.jobs import deliver
from isopleth.service.store import job_leases


class LeaseLost(Exception):
    """The job was cancelled, deleted or given to another worker."""


@dataclass(frozen=True)
class Lease:
    service: Service
    job: Row

    @classmethod
    def claim(cls, service: Service, job_id: str, lane: Lane) -> "Lease | None":
        """None if the job has ended or another worker holds it."""
        settings = service.settings
        with service.database.write(durable=False) as connection:
            job = job_leases.claim(connection, job_id, lane, settings.lease_seconds, settings.job_attempts)
        return cls(service, job) if job else None

    def renew(self, progress: float) -> bool:
        with self.service.database.write(durable=False) as connection:
            return job_leases.renew(connection, self.job, self.service.settings.lease_seconds, progress)

    def lock(self, connection: Connection) -> None:
        """Nobody can end the job or take it over until this transaction ends."""
        if not job_leases.is_held(connection, self.job, lock=True):
            raise LeaseLost

    def succeed(self, store: Callable[[Connection], None]) -> None:
        with self.service.database.write() as connection:
            # Checked first, to write nothing in vain. The row is locked only last, so that renewals go on.
            if not job_leases.is_held(connection, self.job):
                raise LeaseLost
            store(connection)
            if not job_leases.end(connection, self.job, "succeeded"):
                raise LeaseLost

    def fail(self, error: Json) -> None:
        with self.service.database.write() as connection:
            job_leases.end(connection, self.job, "failed", error)

    def hand_back(self, lane: Lane) -> None:
        """Queues the job again, without counting this attempt."""
        with self.service.database.write() as connection:
            job_leases.hand_back(connection, self.job, lane)
        deliver(self.service, self.job.id, lane)
