"""A Celery worker that runs one lane's jobs, one at a time, in its own process."""

import gc
import os
import signal
from contextlib import suppress
from pathlib import Path
from threading import Lock

import pyarrow as pa

from isopleth.service.broker import TAKEN_BY, TASK, Lane, queue_name
from isopleth.service.context import Service
from isopleth.service.store.shares import is_share
from isopleth.workers.attempt import run_job

# If the machine runs out of memory, the kernel should kill a share first, then a job, and the API last.
JOB_OOM_SCORE, SHARE_OOM_SCORE = 500, 1000


def _offer_to_oom_killer(score: int) -> None:
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text(str(score))


def consume(service: Service, lane: Lane) -> None:
    """Until a signal. The job in hand may end after SIGTERM, and is handed back at once after SIGINT."""
    _offer_to_oom_killer(JOB_OOM_SCORE)
    celery, busy = service.broker.celery, Lock()

    def stop(number: int, _frame: object) -> None:
        # Celery's own shutdown takes seconds, and would start more jobs meanwhile.
        service.stop(at_once=number == signal.SIGINT)
        if not busy.locked():
            os._exit(0)

    @celery.task(name=TASK, shared=False)
    def run(job_id: str) -> None:
        if lane == "large":
            _offer_to_oom_killer(SHARE_OOM_SCORE if is_share(job_id) else JOB_OOM_SCORE)
        with busy:
            run_job(service, job_id, lane)
        if service.stopping:
            os._exit(0)
        if lane == "large" and not is_share(job_id):
            gc.collect()
            pa.default_memory_pool().release_unused()

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)
    celery.set_current()
    celery.WorkController(
        hostname=f"{lane}-{os.getpid()}@isopleth",
        queues=list(map(queue_name, TAKEN_BY[lane])),
        pool_cls="solo",
        concurrency=1,
        ready_callback=lambda _: gc.freeze(),
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()
