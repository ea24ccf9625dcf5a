"""Carries job ids to the workers. The database holds the jobs, so a message may be lost or repeated."""

import time
from pathlib import Path
from typing import Any, Literal

from celery import Celery

from isopleth.service import redis_transport
from isopleth.service.settings import Settings

Lane = Literal["small", "large", "shares"]
LANES: tuple[Lane, ...] = ("small", "large", "shares")
# The queues that each kind of worker process reads, in turn. So a large job waits for at most one share of
# another fit.
TAKEN_BY: dict[Lane, tuple[Lane, ...]] = {"small": ("small",), "large": ("large", "shares")}
TASK = "isopleth.run_job"
# After a failed send, none is tried for this many times as long as it took.
PAUSE_FACTOR = 5


class Broker:
    def __init__(self, settings: Settings) -> None:
        self._is_redis = bool(settings.broker_url)
        self._paused_until = 0.0
        self.celery = Celery("isopleth", set_as_current=False, fixups=[])
        self.celery.conf.update(
            accept_content=["json"],
            task_ignore_result=True,
            task_publish_retry_policy={"max_retries": 1, "interval_start": 0, "interval_step": 0},
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            broker_channel_error_retry=True,
            worker_enable_remote_control=False,
            # No limit on prefetching: with one, a single acknowledgement that Redis missed would stop the
            # worker for good. A solo worker takes no message while it runs a job, so it hoards none.
            worker_prefetch_multiplier=0,
            **_transport(settings),
        )

    def preload(self) -> None:
        """Imports what Celery would at the first message. It makes no connection, so a fork may follow."""
        celery = self.celery
        _ = celery.amqp, celery.backend, celery.events, celery.connection_for_write().get_transport_cls()

    def send(self, job_id: str, lane: Lane) -> None:
        """Raises if the broker cannot be reached.

        After a failure it raises at once for a while, so that a broker that hangs does not hold up every
        caller.
        """
        if (began := time.monotonic()) < self._paused_until:
            raise ConnectionError("The broker failed a moment ago.")
        try:
            self.celery.send_task(TASK, (job_id,), queue=queue_name(lane), ignore_result=True)
        except Exception:
            now = time.monotonic()
            self._paused_until = now + PAUSE_FACTOR * (now - began)
            raise

    def check(self) -> None:
        """Raises a `Problem` if the broker will never do, and any other error if it cannot be used now."""
        with self.celery.connection_for_write() as connection:
            if self._is_redis:
                redis_transport.check(connection)
            # A write, which a replica or a full server refuses.
            self.celery.amqp.queues[queue_name("small")].declare(channel=connection.default_channel)

    def depth(self, lane: Lane) -> int:
        """How many messages wait. Raises if the broker cannot be reached."""
        with self.celery.pool.acquire(block=True) as connection:
            return connection.default_channel.queue_declare(queue_name(lane)).message_count


def queue_name(lane: Lane) -> str:
    return f"isopleth.{lane}"


def _transport(settings: Settings) -> dict[str, Any]:
    if settings.broker_url:
        return redis_transport.celery_settings(settings.broker_url)
    return {
        "broker_url": "folder://localhost",
        "broker_transport": "isopleth.service.folder_transport:Transport",
        "broker_transport_options": {"folder": str(Path(settings.data_dir).resolve() / "queue")},
    }
