"""What the service counts on from Celery and its transports."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock, patch

import pytest

from isopleth.algorithms.methods.registry import all_methods
from isopleth.service.broker import Broker, queue_name
from isopleth.service.folder_transport import Channel
from isopleth.service.settings import Settings
from tests.support.awkward import METHOD
from tests.support.blobs import blob_records
from tests.support.calls import read, started, submit
from tests.support.service import Running


def test_a_busy_worker_keeps_no_job_from_a_free_one(launch, make_api, backend):
    api = make_api(**backend, worker=False)
    role = launch("worker", **backend, small_jobs=2, large_jobs=0, small_job_seconds=1000)
    with patch.dict(all_methods(), awkward=METHOD):
        endless = started(api, submit(api, algorithm="awkward", params={"seconds": 1000}))
    api.fit(records=blob_records())
    repeats = role.log.read_text().count("delivered again")
    for _ in range(8):
        api.fit(records=blob_records())
    assert read(api, endless)["status"] == "running"
    assert role.log.read_text().count("delivered again") <= repeats + 1


def test_another_program_s_celery_settings_are_ignored(launch, monkeypatch):
    for name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL"):
        monkeypatch.setenv(f"CELERY_{name}", "memory://")
    for name in ("RESULT_BACKEND", "CONFIG_MODULE"):
        monkeypatch.setenv(f"CELERY_{name}", "absent")
    role = launch("serve").ready()
    model = Running(role).post("/v1/models", json={"records": blob_records()}, headers={"Prefer": "wait=30"})
    assert model.json()["status"] == "succeeded"
    assert '"error"' not in role.log.read_text()


@pytest.mark.parametrize(("has_pipes", "most_looks"), [(True, 2), (False, 35)])
def test_the_embedded_queue_wakes_an_idle_consumer(tmp_path, monkeypatch, has_pipes, most_looks):
    if not has_pipes:
        monkeypatch.setattr("os.mkfifo", Mock(side_effect=PermissionError))
    broker, received = Broker(Settings(data_dir=str(tmp_path))), []
    with (
        broker.celery.connection_for_read() as connection,
        connection.Consumer(
            broker.celery.amqp.queues[queue_name("small")],
            callbacks=[lambda body, _: received.append(body[0])],
            no_ack=True,
        ),
        patch.object(Channel, "_get", autospec=True, side_effect=Channel._get) as look,
        ThreadPoolExecutor() as pool,
    ):
        with pytest.raises(socket.timeout):
            connection.drain_events(timeout=0.3)
        assert look.call_count <= most_looks
        pending = pool.submit(connection.drain_events, timeout=60)
        time.sleep(0.1)
        broker.send("job", "small")
        pending.result(30)
    assert received == [["job"]]
