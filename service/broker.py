"""Carries job ids to the workers. The database holds the jobs, so a message may be lost or repeated."""

from pathlib import Path
from typing import Any, Literal

from celery import Celery

from isopleth.service.settings import Settings

Lane = Literal["small", "large"]
LANES: tuple[Lane, ...] = ("small", "large")
TASK = "isopleth.run_job"


class Broker:
    def __init__(self, settings: Settings) -> None:
        self.celery = Celery("isopleth", set_as_current=False, fixups=[])
        self.celery.conf.update(
            accept_content=["json"],
            task_ignore_result=True,
            task_publish_retry_policy={"max_retries": 1, "interval_start": 0, "interval_step": 0},
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            broker_channel_error_retry=True,
            worker_enable_remote_control=False,
            # With a limit, one acknowledgement that Redis misses would stop the worker for good.
            # A solo worker takes no message while it runs a job, so it hoards none.
            worker_prefetch_multiplier=0,
            **_transport(settings),
        )

    def preload(self) -> None:
        """Imports what Celery would at the first message. It makes no connection, so a fork may follow."""
        celery = self.celery
        _ = celery.amqp, celery.backend, celery.events, celery.connection_for_write().get_transport_cls()

    def send(self, job_id: str, lane: Lane) -> None:
        self.celery.send_task(TASK, (job_id,), queue=queue_name(lane), ignore_result=True)

    def depth(self, lane: Lane) -> int:
        """How many messages wait. Raises if the broker cannot be reached."""
        with self.celery.pool.acquire(block=True) as connection:
            return connection.default_channel.queue_declare(queue_name(lane)).message_count


def queue_name(lane: Lane) -> str:
    return f"isopleth.{lane}"


def _transport(settings: Settings) -> dict[str, Any]:
    if settings.broker_url:
        options = {"socket_connect_timeout": 2, "socket_timeout": 5, "max_retries": 0}
        return {"broker_url": settings.broker_url, "broker_transport_options": options}
    return {
        "broker_url": "folder://localhost",
        "broker_transport": "isopleth.service.folder_transport:Transport",
        "broker_transport_options": {"folder": str(Path(settings.data_dir).resolve() / "queue")},
    }
