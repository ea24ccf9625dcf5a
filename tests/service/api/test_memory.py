"""Large calls: slices, streamed replies, admission, and stopping with the caller."""

import gzip
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import count

import numpy as np
import pyarrow as pa
import pytest
import requests

from isopleth import Client
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.tables import writer
from isopleth.algorithms.tables.reader import Upload
from isopleth.service.api import pictures, understanding
from isopleth.service.operations import datasets, results
from isopleth.service.operations.idempotency import Once
from tests.support.awkward import PROGRAM
from tests.support.blobs import blob_records
from tests.support.calls import problem, submit
from tests.support.metrics import references, text_references
from tests.support.people import people
from tests.support.servers import eventually
from tests.support.service import Role, Running, body_of

CASES = {case.metric: case for case in references.CASES + text_references.CASES}


@pytest.fixture
def in_small_slices(monkeypatch):
    def shrink():
        monkeypatch.setattr(results, "SLICE_BYTES", 20_000)
        monkeypatch.setattr(writer, "_JSON_PIECE_BYTES", 500)
        monkeypatch.setattr(pictures, "MEMBER_BYTES_AT_ONCE", 300)
        monkeypatch.setattr(understanding, "rows_per_chunk", lambda _: 2)

    return shrink


def test_predictions_in_slices_are_those_of_the_whole(make_api, in_small_slices):
    api = make_api(embedding_models=text_references.MODELS)
    rng, asked = np.random.default_rng(0), []
    for metric, case in CASES.items():
        fitted = case.sample(rng, 60)
        term = {"fields": fitted.column_names, "metric": metric, **case.options}
        asked.append((api.fit(dataset=api.upload(fitted), distance=[term])["id"], case.sample(rng, 40)))
    for algorithm in ("kmeans", "outliers", "clique"):
        asked.append((api.fit(records=blob_records(), algorithm=algorithm)["id"], blob_records(40, seed=1)))
    table = people(300)[0]
    asked.append((api.fit(dataset=api.upload(table[:200]), algorithm="dedup")["id"], table[190:]))
    whole = [api.predict(*each) for each in asked]
    in_small_slices()
    assert [api.predict(*each) for each in asked] == whole


def test_a_bad_row_in_a_late_slice_is_refused_by_its_own_number(api, in_small_slices):
    places = [{"lat": n / 10, "lon": n / 10} for n in range(60)]
    model = api.fit(records=places, distance="haversine")["id"]
    in_small_slices()
    reply = api.post(f"/v1/models/{model}/predict", json=[*places, {"lat": 95, "lon": 0}])
    assert "Row 61" in problem(reply, 422)["detail"]


def test_streamed_tables_are_those_that_are_sent_whole(api, in_small_slices):
    model = api.fit(records=blob_records())
    paths = [f"/v1/datasets/{model['dataset']}/records?", f"/v1/models/{model['id']}/members?label=0"]
    paths += [
        f"/v1/models/{model['id']}/{name}?" for name in ("labels", "outliers", "memberships", "linkage")
    ]
    urls = [
        f"{path}&{query}" for path in paths for query in ("limit=25&cursor=3", "cursor=999", "format=csv")
    ]
    whole = [api.ok("GET", url).content for url in urls]
    in_small_slices()
    assert [api.ok("GET", url).content for url in urls] == whole
    assert "Content-Length" not in api.get(urls[0]).headers


def test_a_call_past_its_time_says_so(make_api):
    model = make_api().fit(records=blob_records())["id"]
    reply = make_api(worker=False, call_seconds=1e-9).post(f"/v1/models/{model}/predict", json=blob_records())
    assert "ISOPLETH_CALL_SECONDS" in problem(reply, 422, "time_limit")["detail"]


def send_head(api, head, body=b""):
    connection = socket.create_connection(("127.0.0.1", api.role.port))
    connection.sendall(f"{head}\r\nHost: localhost\r\n\r\n".encode() + body)
    return connection


def test_a_reply_that_fails_midway_never_looks_complete(launch, make_api, tmp_path):
    dataset = make_api(worker=False).upload(pa.table({"x": np.arange(1000)}))
    api = Running(launch("serve", call_seconds=1e-9, api_keys="key", data_dir=tmp_path / "data").ready())
    path = f"/v1/datasets/{dataset}/records?format=csv"
    with pytest.raises((requests.exceptions.ChunkedEncodingError, requests.ConnectionError)):
        api.get(path)
    # Without chunks, only a reset tells the end of a reply from a break.
    head = f"GET {path} HTTP/1.0\r\nAuthorization: Bearer key"
    with send_head(api, head) as connection, pytest.raises(ConnectionResetError):
        connection.makefile("rb").read()
    api.ok("GET", "/healthz")


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A real API process with 500 MB."""
    folder = tmp_path_factory.mktemp("memory")
    with Role("serve", folder, PROGRAM, api_processes=1, api_memory_mb=500) as role:
        yield Running(role)


def log_line(api, request_id):
    return eventually(lambda: next((json.loads(n) for n in api.role.log.open() if request_id in n), None))


def test_work_stops_when_its_caller_has_gone(small):
    def texts(count, length):
        letters = np.random.default_rng(count).integers(97, 123, (count, length), np.uint8)
        return pa.table({"text": [row.tobytes().decode() for row in letters]})

    model = small.fit(dataset=small.upload(texts(100, 1000)), distance="levenshtein")["id"]
    body = body_of(texts(20_000, 1000))["data"]
    head = f"POST /v1/models/{model}/predict HTTP/1.1\r\nX-Request-Id: left-1\r\nContent-Length: {len(body)}"
    send_head(small, head, body).close()
    assert log_line(small, "left-1")["code"] == "caller_gone"


def test_an_upload_stores_nothing_when_its_caller_has_gone(small):
    before, body = small.get("/v1/datasets").json(), b"name,born\n" + b"Ann Lee,23/04/1971\n" * 500_000
    head = f"POST /v1/datasets HTTP/1.1\r\nX-Request-Id: left-3\r\nContent-Length: {len(body)}"
    send_head(small, head, body).close()
    assert log_line(small, "left-3").get("code") == "caller_gone"
    assert small.get("/v1/datasets").json() == before


def test_nor_when_it_is_stopped_at_any_point(each_api):
    def listen(_):
        if next(reports) == last:
            raise TimeoutError

    caller, table = replace(each_api.caller, progress=Progress(listen)), pa.table({"x": [1], "y": [2]})
    for last in count():  # noqa: B007
        reports = count()
        with suppress(TimeoutError):
            datasets.create(caller, Upload(table, pa.table({})), datasets.StorageOptions(), Once())
            break
        assert not each_api.get("/v1/datasets").json()["items"]
    assert last > 2


def test_a_wait_ends_when_its_caller_has_gone(small):
    endless = submit(small, algorithm="awkward", params={"seconds": 1000})
    send_head(small, f"GET /v1/models/{endless} HTTP/1.1\r\nX-Request-Id: left-2\r\nPrefer: wait=900").close()
    assert log_line(small, "left-2")["code"] == "caller_gone"
    small.ok("DELETE", f"/v1/models/{endless}")


def test_what_the_process_cannot_hold_is_refused_and_nothing_is_stored(small):
    before = small.get("/v1/datasets").json()
    nested = gzip.compress(b"[%b{}]" % (b'{"a":[{}]},' * 2_000_000), 1)
    for path, body in [
        ("/v1/datasets", bytes(300 << 20)),
        ("/v1/datasets", iter([bytes(1 << 20)] * 300)),
        ("/v1/datasets", gzip.compress(b"1" * (10 << 20)) * 30),
        ("/v1/datasets", gzip.compress(b"x\n" + b"1\n" * 19_000_000, 1)),
        ("/v1/models", nested),
        ("/v1/peer-checks", nested),
    ]:
        assert "ISOPLETH_API_MEMORY_MB" in problem(small.post(path, data=body), 413, "too_large")["detail"]
    own_keys = [{f"k{n}": 1} for n in range(8000)]
    assert "8,000 different keys" in problem(small.post("/v1/datasets", json=own_keys), 413)["detail"]
    assert small.get("/v1/datasets").json() == before


def test_calls_that_do_not_fit_together_take_turns(small):
    records = pa.table({"x": np.zeros(4_000_000)})

    def upload(_):
        with Client(small.url, retries=20) as client:
            dataset = client.upload(records)
            dataset.delete()
            return dataset.info["rows"]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(upload, range(6))) == [len(records)] * 6
