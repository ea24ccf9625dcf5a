"""A Celery worker that runs one lane's jobs, one at a time, in its own process."""

import gc
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from celery import signals

from isopleth.service.broker import TASK, Lane, queue_name
from isopleth.service.context import Service
from isopleth.workers.attempt import run_job


def consume(service: Service, lane: Lane) -> None:
    """Until SIGTERM."""
    # If the machine runs out of memory, the kernel should kill a job rather than the API.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("500")
    celery = service.broker.celery
    celery.task(name=TASK, shared=False)(lambda job_id: run_job(service, job_id, lane))

    @signals.worker_shutting_down.connect(weak=False)
    def drain(**_: Any) -> None:
        service.stopping.set()

    # With a receiver here, Celery leaves the logging as it is.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    signals.worker_ready.connect(lambda **_: gc.freeze(), weak=False)
    celery.Worker(
        hostname=f"{lane}-{os.getpid()}@isopleth",
        queues=[queue_name(lane)],
        pool_cls="solo",
        concurrency=1,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()
