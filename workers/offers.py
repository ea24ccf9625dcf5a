"""What a fit's worker writes and reads to share its tasks. It writes only while it holds the fit's lease."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain

import numpy as np
from sqlalchemy import Connection

from isopleth.service.errors import STORE_ERRORS
from isopleth.service.logs import log
from isopleth.service.operations.jobs import UNFINISHED
from isopleth.service.store import blobs, job_leases, job_rows, model_rows, shares
from isopleth.service.store.codec import Encoded
from isopleth.service.store.shares import SHARES, Share
from isopleth.workers.leases import Lease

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
        """Stores a blob unless it is there, and gives the bytes written.

        Each chunk has its own transaction, to let other writers in. The first chunk is written last, so
        whoever finds it knows that the blob is whole.
        """
        fit = self.lease.job.id
        with self._write() as connection:
            if shares.stored(connection, fit, name):
                return 0
            blobs.remove(connection, fit, name)
        chunks = enumerate(encoded.chunks())
        first = next(chunks)
        for number, data in chain(chunks, [first]):
            with self._write() as connection:
                blobs.put_chunk(connection, fit, name, number, data)
        return encoded.size

    def estimated_seconds(self) -> float:
        """The fit's estimated time. Only a fit that compares all pairs has one, and other jobs give 0."""
        with self.lease.service.database.read() as connection:
            report = model_rows.report(connection, self.lease.job.id)
        return (report or {}).get("plan", {}).get("estimated_seconds") or 0

    def earlier(self, like: Share) -> set[Share]:
        """What earlier attempts at the fit have queued or finished of this task."""
        with self.lease.service.database.read() as connection:
            return shares.offered(connection, like) | shares.finished(connection, like)

    def queue(self, new: list[Share]) -> None:
        job, broker = self.lease.job, self.lease.service.broker
        row = {"team": job.team, "kind": "share", "subject": job.id, "lane": SHARES}
        with self._write() as connection:
            job_rows.queue(connection, [{"id": share.name, **row} for share in new])
        try:
            if broker.depth(SHARES) < MAX_MESSAGES:
                for share in new:
                    broker.send(share.name, SHARES)
        except Exception as error:
            log("shares not delivered; the sweep will try again", error, job=job.id)

    def take_back(self, share: Share) -> bool:
        """Unless another worker has it, or has finished it."""
        with self._write() as connection:
            return job_leases.take_back(connection, share)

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
            job_leases.withdraw(connection, like)

    def discard(self) -> None:
        with suppress(*STORE_ERRORS), self._write() as connection:
            shares.discard(connection, self.lease.job.id)

    def tidy(self) -> None:
        """After an attempt. During an upgrade, a release without shares may have ended the fit."""
        database, fit = self.lease.service.database, self.lease.job.id
        with database.write() as connection:
            if job_rows.status_of(connection, fit) not in UNFINISHED:
                shares.discard(connection, fit)
        database.reclaim()
