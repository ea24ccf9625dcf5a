"""Jobs that take too long, take too much or are stopped, on real processes."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.servers import eventually
from benchmarks.service import Api, Role, Running
from tests.service.awkward import PROGRAM
from tests.service.samples import blobs, ended, problem, read, started, submit


def awkward(api, rows=90, **params):
    return submit(api, records=blobs(rows), algorithm="awkward", params=params)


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
    strict.fit(records=blobs())
    assert read(strict, endless)["status"] == "cancelled"


def test_small_fits_pass_large_ones_and_one_that_only_looked_small(strict):
    large = started(strict, awkward(strict, rows=20_001, seconds=1000))
    deceptive = started(strict, awkward(strict, seconds=1000))
    strict.fit(records=blobs())
    assert 0 < read(strict, large)["progress"] < 1
    assert read(strict, deceptive)["status"] == "queued"
    strict.ok("DELETE", f"/v1/models/{large}")
    strict.ok("DELETE", f"/v1/models/{started(strict, deceptive)}")


def test_a_fault_in_a_fit_is_logged_without_the_records(strict):
    records = [{**record, "note": "confidential"} for record in blobs()]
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


def test_sigterm_ends_short_work_hands_back_long_work_and_leaves_no_process(launch, make_api, backend):
    role = launch("serve", **backend, drain_seconds=3).ready()
    api = Running(role)
    api.fit(records=blobs())
    long = started(api, awkward(api, rows=20_001, seconds=1000))
    with ThreadPoolExecutor() as pool:
        short = pool.submit(Api(role.url).fit, records=blobs(), algorithm="awkward", params={"seconds": 1})
        eventually(
            lambda: [model["status"] for model in api.get("/v1/models").json()["items"]][2:] == ["running"]
        )
        api.close()
        processes = role.processes()
        assert role.stop() == 0
        assert short.result()["status"] == "succeeded"
    assert not any(process.is_running() for process in processes)
    assert read(make_api(**backend, worker=False), long)["status"] == "queued"
    assert [line for line in logged(role) if line["level"] != "info"] == []


def test_no_process_outlives_its_supervisor(launch):
    role = launch("serve").ready()
    processes = role.processes()[1:]
    os.kill(role.process.pid, signal.SIGKILL)
    eventually(lambda: not any(p.is_running() and p.status() != "zombie" for p in processes))
