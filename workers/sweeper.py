"""Recovers the jobs that were lost on the way or by their worker, and runs the operations' own sweeps.

Its process also polls Prometheus.
"""

import time
from threading import Thread

from sqlalchemy import func, select, update

from isopleth.algorithms.core.discovery import offered
from isopleth.service.broker import Lane
from isopleth.service.context import Service
from isopleth.service.errors import Problem
from isopleth.service.logs import log
from isopleth.service.operations.jobs import end
from isopleth.service.store import heartbeat
from isopleth.service.store.database import clock
from isopleth.service.store.relations.core import jobs
from isopleth.workers.leases import IS_LAPSED
from isopleth.workers.poller import Poller

SWEEP_SECONDS = 1.0
# While a queue holds messages, a waiting job's is most likely among them.
PATIENCE_SECONDS = 300.0
IS_WAITING = (jobs.c.status == "queued") | IS_LAPSED
WAITING = select(jobs.c.lane, func.count()).where(IS_WAITING).group_by(jobs.c.lane)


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
        lanes = connection.execute(WAITING).all()
    if lanes:
        _give_up(service)
    for lane, waiting in lanes:
        _redeliver(service, lane, waiting)


def _give_up(service: Service) -> None:
    attempts = service.settings.job_attempts
    detail = (
        f"The job's worker died {attempts} times, most likely killed for lack of memory. Try fewer records."
    )
    spent = IS_WAITING & (jobs.c.attempts >= attempts)
    with service.database.write() as connection:
        end(connection, spent, "failed", Problem(503, "worker_lost", detail).shown())


def _redeliver(service: Service, lane: Lane, waiting: int) -> None:
    lost = IS_LAPSED & (jobs.c.delivered_at < jobs.c.lease_ends_at)
    if (messages := service.broker.depth(lane)) < waiting:
        lost |= IS_WAITING & (
            jobs.c.delivered_at < clock() - (PATIENCE_SECONDS if messages else SWEEP_SECONDS)
        )
    chosen = select(jobs.c.id).where(jobs.c.lane == lane, lost).with_for_update(skip_locked=True)
    with service.database.write() as connection:
        marked = update(jobs).where(jobs.c.id.in_(chosen)).values(delivered_at=clock())
        job_ids = connection.scalars(marked.returning(jobs.c.id)).all()
    for job_id in sorted(job_ids):
        service.broker.send(job_id, lane)
        log("job delivered again", job=job_id)
