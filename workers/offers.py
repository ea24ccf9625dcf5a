"""What a fit's worker writes and reads to share its tasks. It writes only while it holds the fit's lease."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection, bindparam, delete, insert, select

from isopleth.service.errors import STORE_ERRORS
from isopleth.service.logs import log
from isopleth.service.operations.jobs import INSERT, STATUS, UNFINISHED
from isopleth.service.store import blobs, shares
from isopleth.service.store.codec import Encoded
from isopleth.service.store.relations import core
from isopleth.service.store.shares import SHARES, Share
from isopleth.workers.leases import IS_LAPSED, Lease

REPORT = select(core.models.c.report).where(core.models.c.id == bindparam("id"))
IS_UNCLAIMED = core.jobs.c.status.not_in(("running", "succeeded")) | IS_LAPSED
TAKE_BACK = delete(core.jobs).where(core.jobs.c.id == bindparam("share"), IS_UNCLAIMED)
# The messages of shares that were taken back pile up while no worker is idle. Past this many, no more are
# sent, and the sweep delivers the waiting shares once the queue is empty.
MAX_MESSAGES = 256


@dataclass(frozen=True)
class Offers:
    lease: Lease

    @contextmanager
    def _write(self) -> Iterator[Connection]:
        """Not durable: whatever a power cut undoes is worked out again."""
        with self.lease.service.database.write(durable=False) as connection:
            self.lease.lock(connection)
            yield connection

    def publish(self, name: str, encoded: Encoded) -> int:
        """Gives the bytes written. A chunk at a time lets other writers in, and the first marks the whole."""
        fit = self.lease.job.id
        with self._write() as connection:
            if shares.stored(connection, fit, name):
                return 0
            blobs.remove(connection, fit, name)
        chunks = enumerate(encoded.chunks())
        first = next(chunks)
        for part in (chunks, [first]):
            for number, data in part:
                with self._write() as connection:
                    row = {"owner": fit, "name": name, "chunk": number, "data": data}
                    connection.execute(insert(core.blobs), row)
        return encoded.size

    def estimated_seconds(self) -> float:
        """Of a fit that compares all pairs, as it was checked. For any other job, 0."""
        with self.lease.service.database.read() as connection:
            report = connection.scalar(REPORT, {"id": self.lease.job.id})
        return (report or {}).get("plan", {}).get("estimated_seconds") or 0

    def earlier(self, like: Share) -> set[Share]:
        """What earlier attempts at the fit have queued or finished of this task."""
        with self.lease.service.database.read() as connection:
            return shares.offered(connection, like) | shares.finished(connection, like)

    def queue(self, new: list[Share]) -> None:
        job, broker = self.lease.job, self.lease.service.broker
        row = {"team": job.team, "kind": "share", "subject": job.id, "lane": SHARES}
        with self._write() as connection:
            connection.execute(INSERT, [{"id": share.name, **row} for share in new])
        try:
            if broker.depth(SHARES) < MAX_MESSAGES:
                for share in new:
                    broker.send(share.name, SHARES)
        except Exception as error:
            log("shares not delivered; the sweep will try again", error, job=job.id)

    def take_back(self, share: Share) -> bool:
        """Unless another worker has it, or has finished it."""
        with self._write() as connection:
            return connection.execute(TAKE_BACK, {"share": share.name}).rowcount > 0

    def keep(self, share: Share, rows: list[np.ndarray]) -> None:
        """For the next attempt, should this worker die."""
        with suppress(*STORE_ERRORS), self._write() as connection:
            blobs.put(connection, share.fit, share.name, Encoded({"rows": rows}))

    def finished(self, like: Share) -> set[Share]:
        with self.lease.service.database.read() as connection:
            return shares.finished(connection, like)

    def result(self, share: Share) -> list[np.ndarray]:
        return blobs.load(self.lease.service.database, share.fit, share.name)["rows"]

    def withdraw(self, like: Share) -> None:
        """The task is done. A share that is running is left to end, so that its worker keeps its index."""
        with suppress(*STORE_ERRORS), self._write() as connection:
            connection.execute(delete(core.jobs).where(shares.jobs_like(like), IS_UNCLAIMED))

    def discard(self) -> None:
        with suppress(*STORE_ERRORS), self._write() as connection:
            shares.discard(connection, self.lease.job.id)

    def tidy(self) -> None:
        """After an attempt. During an upgrade, a release without shares may have ended the fit."""
        database, fit = self.lease.service.database, self.lease.job.id
        with database.write() as connection:
            if connection.scalar(STATUS, {"id": fit}) not in UNFINISHED:
                shares.discard(connection, fit)
        database.reclaim()
