"""Jobs that take too long, take too much or are stopped, on real processes."""

import json
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from unittest.mock import patch

import pytest

from isopleth.algorithms.methods.registry import all_methods
from tests.support.awkward import METHOD, PROGRAM
from tests.support.blobs import blob_records
from tests.support.calls import ended, problem, read, started, submit
from tests.support.servers import eventually
from tests.support.service import Api, Role, Running


def awkward(api, rows=90, **params):
    return submit(api, records=blob_records(rows), algorithm="awkward", params=params)


def logged(role):
    return [json.loads(line) for line in role.log.read_text().splitlines()]


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    limits = {"job_memory_mb": 500, "job_attempts": 2, "lease_seconds": 1.5, "small_job_seconds": 2}
    with Role("serve", tmp_path_factory.mktemp("strict"), PROGRAM, api_processes=1, **limits) as role:
        yield Running(role)


def test_a_fit_that_takes_too_much_memory_fails_alone_with_that_cause(strict):
    greedy, next_in_line = awkward(strict, megabytes=900, seconds=1), submit(strict)
    assert ended(strict, greedy)["error"]["code"] == "out_of_memory"
    assert "500 MB" in problem(strict.get(f"/v1/models/{greedy}/labels"), 409, "model_failed")["detail"]
    assert ended(strict, next_in_line)["status"] == "succeeded"


def test_a_fit_that_kills_its_worker_is_not_tried_for_ever(strict):
    fatal, next_in_line = awkward(strict, die=True), submit(strict)
    assert ended(strict, fatal)["error"]["code"] == "worker_lost"
    assert ended(strict, next_in_line)["status"] == "succeeded"


@pytest.mark.parametrize("silent", [False, True])
def test_a_cancel_frees_the_worker(strict, silent):
    endless = started(strict, awkward(strict, seconds=1000, silent=silent))
    assert strict.post(f"/v1/models/{endless}/cancel").json()["status"] == "cancelled"
    strict.fit(records=blob_records())
    assert read(strict, endless)["status"] == "cancelled"


def test_small_fits_pass_large_ones_and_one_that_only_looked_small(strict):
    large = started(strict, awkward(strict, rows=20_001, seconds=1000))
    deceptive = awkward(strict, seconds=1000)
    strict.fit(records=blob_records())
    eventually(lambda: 0 < read(strict, large)["progress"] < 1)
    assert read(strict, deceptive)["status"] == "queued"
    strict.ok("DELETE", f"/v1/models/{large}")
    strict.ok("DELETE", f"/v1/models/{started(strict, deceptive)}")


def test_a_fault_in_a_fit_is_logged_without_the_records(strict):
    records = [{**record, "note": "confidential"} for record in blob_records()]
    model = ended(strict, submit(strict, records=records, algorithm="awkward", params={"fault": True}))
    assert model["error"]["code"] == "internal_error"
    (line,) = eventually(lambda: [line for line in logged(strict.role) if line.get("job") == model["id"]])
    assert line["exception"] == "KeyError"
    assert "confidential" not in strict.role.log.read_text() + str(model["error"])


def test_a_fit_that_takes_too_long_fails_alone_with_that_cause(launch):
    api = Running(launch("serve", job_seconds=3).ready())
    endless, next_in_line = awkward(api, seconds=1000, silent=True), submit(api)
    assert ended(api, endless)["error"]["code"] == "time_limit"
    assert ended(api, next_in_line)["status"] == "succeeded"


def stopped_cleanly(role, processes):
    assert role.process.wait(60) == 0
    assert not any(process.is_running() for process in processes)
    assert [line for line in logged(role) if line["level"] != "info"] == []


def waiting_caller(pool, api, **params):
    """A call that waits for its fit, once that runs."""
    body = {"records": blob_records(), "algorithm": "awkward", "params": params, "name": "awaited"}
    headers = {"Prefer": "wait=100", "Connection": "close"}
    call = pool.submit(Api(api.url).post, "/v1/models", json=body, headers=headers)

    def models():
        return api.get("/v1/models").json()["items"]

    eventually(lambda: any((model["name"], model["status"]) == ("awaited", "running") for model in models()))
    api.close()
    return call


def test_sigterm_lets_work_in_hand_end_and_leaves_no_process(launch, tmp_path):
    role = launch("serve", drain_seconds=1000, small_job_seconds=1000).ready()
    with ThreadPoolExecutor() as pool:
        call = waiting_caller(pool, Running(role), until=str(tmp_path / "go"))
        processes = role.processes()
        role.process.terminate()
        eventually(lambda: not all(process.is_running() for process in processes), what="an idle one to end")
        (tmp_path / "go").touch()
        assert call.result().json()["status"] == "succeeded"
    stopped_cleanly(role, processes)


def test_sigterm_hands_back_work_that_outlasts_the_drain(launch, make_api, backend):
    api = make_api(**backend, worker=False)
    role = launch("worker", **backend, drain_seconds=0.2, small_job_seconds=1000)
    with patch.dict(all_methods(), awkward=METHOD):
        long = started(api, awkward(api, seconds=1000))
    processes = role.processes()
    role.process.terminate()
    stopped_cleanly(role, processes)
    assert read(api, long)["status"] == "queued"


def test_ctrl_c_hands_back_work_without_a_drain_and_leaves_no_process(launch, make_api, tmp_path):
    role = launch("serve", data_dir=tmp_path / "data", drain_seconds=1000, small_job_seconds=1000).ready()
    with ThreadPoolExecutor() as pool:
        waiting_caller(pool, Running(role), seconds=1000)
        processes = role.processes()
        os.killpg(role.process.pid, signal.SIGINT)
        stopped_cleanly(role, processes)
    assert [model["status"] for model in make_api(worker=False).get("/v1/models").json()["items"]] == [
        "queued"
    ]


def test_ctrl_c_stops_the_service_while_callers_connect(launch):
    role = launch("serve", drain_seconds=1000, api_processes=1).ready()
    processes = role.processes()
    with ExitStack() as connections:
        for _ in range(20):
            connections.enter_context(socket.create_connection(("127.0.0.1", role.port)))
        os.killpg(role.process.pid, signal.SIGINT)
        stopped_cleanly(role, processes)


def test_no_process_outlives_its_supervisor(launch):
    role = launch("serve").ready()
    processes = role.processes()[1:]
    os.kill(role.process.pid, signal.SIGKILL)
    eventually(lambda: not any(p.is_running() and p.status() != "zombie" for p in processes))
