"""Recovers the jobs that were lost on the way or by their worker, and runs the operations' own sweeps.

Its process also polls Prometheus.
"""

import time
from threading import Thread

from isopleth.algorithms.core.discovery import offered
from isopleth.service.broker import Lane
from isopleth.service.context import Service
from isopleth.service.errors import Problem
from isopleth.service.logs import log
from isopleth.service.store import heartbeat, job_leases
from isopleth.workers.poller import Poller

SWEEP_SECONDS = 1.0
# While a queue holds messages, a waiting job's is most likely among them. So it is sent again only after this
# long.
PATIENCE_SECONDS = 300.0


def sweep_for_ever(service: Service) -> None:
    """It may be killed at any moment: the next sweep takes up what this one left."""
    if service.settings.prometheus_url:
        Thread(target=Poller(service).run, daemon=True).start()
    while True:
        sweep_once(service)
        time.sleep(SWEEP_SECONDS)


def sweep_once(service: Service) -> None:
    for step in (_free_locks, _recover, *offered("isopleth.service.operations", "sweep")):
        try:
            step(service)
        except Exception as error:
            log("sweep failed", error, step=f"{step.__module__}.{step.__name__}")


def _free_locks(service: Service) -> None:
    if not service.database.embedded:
        with service.database.read() as connection:
            if count := heartbeat.end_silent(connection):
                log("silent transactions ended", count=count)


def _recover(service: Service) -> None:
    with service.database.read() as connection:
        lanes = job_leases.count_waiting(connection)
    if lanes:
        _give_up(service)
    for lane, waiting in lanes:
        _redeliver(service, lane, waiting)


def _give_up(service: Service) -> None:
    attempts = service.settings.job_attempts
    detail = (
        f"The job's worker died {attempts} times, most likely killed for lack of memory. Try fewer records."
    )
    with service.database.write() as connection:
        job_leases.fail_exhausted(connection, attempts, Problem(503, "worker_lost", detail).shown())


def _redeliver(service: Service, lane: Lane, waiting: int) -> None:
    waited_seconds = None
    if (messages := service.broker.depth(lane)) < waiting:  # so some messages may be lost
        waited_seconds = PATIENCE_SECONDS if messages else SWEEP_SECONDS
    with service.database.write() as connection:
        job_ids = job_leases.mark_redelivered(connection, lane, waited_seconds)
    for job_id in sorted(job_ids):
        service.broker.send(job_id, lane)
        log("job delivered again", job=job_id)
