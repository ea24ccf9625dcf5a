"""Limits, logs and metrics, on a real server."""

import gzip
import json
import resource
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.awkward import PROGRAM
from tests.support.blobs import blob_records
from tests.support.calls import problem, submit
from tests.support.servers import eventually
from tests.support.service import Api, Role, Running

KEY = "a-secret-key"
MAX_BODY_BYTES = 4_000_000


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    settings = {"api_keys": KEY, "api_processes": 2, "max_waits": 3, "max_body_bytes": MAX_BODY_BYTES}
    with Role("serve", tmp_path_factory.mktemp("http"), PROGRAM, **settings) as role:
        yield Running(role)


def send_raw(server, head, body=b""):
    with socket.create_connection(("127.0.0.1", server.role.port)) as connection:
        connection.sendall(
            f"{head}\r\nHost: localhost\r\nAuthorization: Bearer {KEY}\r\n\r\n".encode() + body
        )
        connection.shutdown(socket.SHUT_WR)
        return json.loads(connection.makefile("rb").read().partition(b"\r\n\r\n")[2])


def test_a_body_that_is_too_large_or_cut_off_stores_nothing(server):
    assert send_raw(server, f"POST /v1/datasets HTTP/1.1\r\nContent-Length: {10**12}")["status"] == 413
    for framing, body in (
        ("Content-Length: 99", b"x\n1\n"),
        ("Transfer-Encoding: chunked", b"4\r\nx\n1\n\r\n"),
    ):
        assert send_raw(server, f"POST /v1/datasets HTTP/1.1\r\n{framing}", body)["code"] == "incomplete_body"
    problem(server.post("/v1/datasets", data=iter([b"x\n", b"1\n" * (MAX_BODY_BYTES // 2)])), 413)
    assert server.get("/v1/datasets").json()["items"] == []


def test_a_caller_that_does_not_hang_up_holds_up_nobody(launch):
    api = Running(launch("api").ready())
    with ExitStack() as stack:
        for _ in range(30):
            # gunicorn waits two seconds for each, which would make this a minute.
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", api.role.port)))
            connection.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
        time.sleep(0.3)
        api.ok("GET", "/healthz", timeout=10)


def test_connections_are_kept_whatever_the_limits_on_waits_and_files(tmp_path):
    role = Role("api", tmp_path, api_processes=1, max_waits=2000)
    role.arguments[:0] = ["prlimit", "--nofile=256:"]
    with role, ExitStack() as stack:
        callers = [stack.enter_context(Api(role.url)) for _ in range(300)]
        assert {api.get("/healthz").headers["Connection"] for api in callers} == {"keep-alive"}
    assert len({json.loads(line)["pid"] for line in role.log.open() if "/healthz" in line}) == 1


def test_input_past_a_limit_is_refused_under_a_memory_cap(launch):
    role = launch("serve", max_body_bytes=MAX_BODY_BYTES).ready()
    api = Running(role)
    api.upload(b"x,y\n1,a\n")
    for process in role.processes():
        cap = process.memory_info().data + (400 << 20)
        process.rlimit(resource.RLIMIT_DATA, (cap, cap))
    gigabytes = gzip.compress(b"1\n" * (5 << 20)) * 300
    term = {"fields": ["x"], "metric": "euclidean"}
    for path, options, status, named in [
        ("/v1/datasets", {"data": gigabytes}, 413, "decompression"),
        ("/v1/models", {"data": gigabytes}, 413, "decompression"),
        ("/v1/datasets", {"json": [{f"c{n}": 1 for n in range(30_000)}]}, 413, "columns"),
        ("/v1/datasets", {"json": [{f"c{n}": 1} for n in range(20_000)]}, 413, "values"),
        ("/v1/datasets", {"json": [{"text": "x" * 2_000_000}]}, 422, "1,000,000"),
        ("/v1/datasets", {"data": b"[" * 2000 + b"]" * 2000}, 422, "nesting"),
        ("/v1/models", {"json": {"records": blob_records(), "distance": [term] * 5000}}, 422, "terms"),
        (
            "/v1/models",
            {"json": {"records": blob_records(), "params": {"min_samples": 10**12}}},
            422,
            "min_samples",
        ),
    ]:
        assert named in problem(api.post(path, **options), status)["detail"]
    api.fit(records=blob_records())


def test_waiting_callers_are_bounded_and_starve_nobody(server):
    model = server.fit(records=blob_records())["id"]
    endless = submit(server, records=blob_records(20_001), algorithm="awkward", params={"seconds": 1000})

    def wait():
        with Api(server.url, KEY) as api:
            return api.get(f"/v1/models/{endless}", headers={"Prefer": "wait=100"}).status_code

    with ThreadPoolExecutor(100) as pool:
        waits = [pool.submit(wait) for _ in range(100)]
        eventually(lambda: sum(wait.done() for wait in waits) >= 94)
        server.ok("GET", "/healthz")
        server.predict(model, blob_records()[:1])
        server.ok("POST", f"/v1/models/{endless}/cancel")
    statuses = [wait.result() for wait in waits]
    assert set(statuses) == {200, 429}
    assert statuses.count(200) <= 6


def test_logs_carry_request_ids_and_neither_keys_nor_records(server):
    model = server.fit(
        records=[{**record, "id": f"confidential-{record['id']}"} for record in blob_records()]
    )["id"]
    server.ok("GET", f"/v1/models/{model}/explain?a=confidential-r0&b=confidential-r1")
    server.delete("/v1/feeds/people/records/confidential")
    assert send_raw(server, f"GET /v1/models HTTP/1.1\r\nAuthorization Bearer {KEY}")["status"] == 400
    refusal = server.post(
        f"/v1/models/{model}/predict", json=[{"x": "confidential"}], headers={"X-Request-Id": "r-1"}
    )
    assert problem(refusal, 422)["request_id"] == refusal.headers["X-Request-Id"] == "r-1"
    text = server.role.log.read_text()
    (line,) = (line for line in map(json.loads, text.splitlines()) if line.get("request_id") == "r-1")
    assert (line["route"], line["model_id"], line["status"]) == ("/v1/models/<model_id>/predict", model, 422)
    assert KEY not in text
    assert "confidential" not in text


def test_metrics_count_every_process_even_one_that_died(server):
    def counted():
        with Api(server.url, KEY) as api:
            families = text_string_to_metric_families(api.ok("GET", "/metrics").text)
        samples = [sample for family in families for sample in family.samples]
        assert {"isopleth_jobs", "isopleth_oldest_job_age_seconds"} <= {sample.name for sample in samples}
        return sum(
            s.value for s in samples if s.name.endswith("_count") and s.labels["route"] == "/v1/catalog"
        )

    for turn in (1, 2):
        for _ in range(10):
            with Api(server.url, KEY) as api:
                api.ok("GET", "/v1/catalog")
        assert counted() == 10 * turn
        answered = {json.loads(line)["pid"] for line in server.role.log.open() if "/v1/catalog" in line}
        doomed = [process for process in server.role.processes() if process.pid in answered]
        for process in doomed:
            process.kill()
        psutil.wait_procs(doomed)
    server.close()
    assert counted() == 20


def test_the_call_after_a_refused_body_is_answered(server):
    refused = b"POST /v1/datasets HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\n[]"
    with socket.create_connection(("127.0.0.1", server.role.port), timeout=20) as connection:
        connection.sendall(refused + b"GET /healthz HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n")
        replies = connection.makefile("rb").read()
    assert replies.startswith(b"HTTP/1.1 401") and b"HTTP/1.1 200" in replies
