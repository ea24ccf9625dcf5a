"""Polls the monitors whose queries are due.

A worker keeps a monitor under a lease for as long as it lives, so that one alone asks Prometheus and holds
the keys in memory. That each step is judged once does not depend on the lease.
"""

import time
from concurrent.futures import Future, ThreadPoolExecutor

from isopleth.service.context import Service
from isopleth.service.logs import log
from isopleth.service.operations.monitors.keys import unload
from isopleth.service.operations.monitors.polling import Poll
from isopleth.service.store import poll_rows
from isopleth.service.store.relations import new_id

TICK_SECONDS = 0.2
# A thread judges one page of steps and then moves on, so a backfill holds up no other monitor for long.
THREADS = 4


class Poller:
    def __init__(self, service: Service) -> None:
        self._service, self._name = service, new_id()
        self._threads = ThreadPoolExecutor(THREADS, thread_name_prefix="poll")
        self._polls: dict[str, Poll] = {}
        self._running: dict[str, Future] = {}
        self._renew_at = 0.0

    def run(self) -> None:
        """It may be killed at any moment."""
        with self._threads:
            while not self._service.stopping:
                try:
                    self._tick()
                except Exception as error:
                    log("polling failed", error)
                    time.sleep(1)
                time.sleep(TICK_SECONDS)

    def _tick(self) -> None:
        for monitor_id in [each for each, turn in self._running.items() if turn.done()]:
            if error := self._running.pop(monitor_id).exception():
                log("polling failed", error)
        if self._polls and time.monotonic() >= self._renew_at:
            self._renew()
        with self._service.database.read() as connection:
            rows = poll_rows.due(connection, self._name, time.time())
        for row in rows:
            if row.monitor not in self._running and (row.worker == self._name or self._claim(row.monitor)):
                poll = self._polls.setdefault(row.monitor, Poll(self._service, row.monitor))
                self._running[row.monitor] = self._threads.submit(poll.advance)

    def _claim(self, monitor_id: str) -> bool:
        """A worker with a queue of its own leaves a monitor to the others."""
        if len(self._running) >= 2 * THREADS:
            return False
        with self._service.database.write(durable=False) as connection:
            return poll_rows.claim(connection, monitor_id, self._name, self._service.settings.lease_seconds)

    def _renew(self) -> None:
        """Also lets go of the monitors that were deleted, or that another worker has taken."""
        seconds = self._service.settings.lease_seconds
        with self._service.database.write(durable=False) as connection:
            held = poll_rows.renew(connection, self._name, seconds)
        self._renew_at = time.monotonic() + seconds / 3
        for monitor_id in self._polls.keys() - held:
            del self._polls[monitor_id]
            unload(self._service, monitor_id)
