"""Two API machines and two workers serve 200 mixed writes while parts of the service are killed."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import psutil
import pyarrow as pa
import requests
from sqlalchemy import select

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.methods.registry import method_named
from isopleth.service.store.relations.core import job_outcomes
from tests.support.blobs import blob_records
from tests.support.calls import ended
from tests.support.fitting import request_of
from tests.support.service import Api

WRITES = 200
FITS = [("hdbscan", {"min_samples": 4}), ("dbscan", {"eps": 0.8}), ("awkward", {"seconds": 0.3})]


def persist(machines, rng, method, path, key, body):
    """As a careful caller does: try again, at any machine, until the write is acknowledged."""
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with suppress(requests.RequestException), Api(rng.choice(machines).url) as api:
            reply = api.request(method, path, json=body, headers={"Idempotency-Key": key}, timeout=60)
            if reply.status_code != 503:
                assert reply.ok, reply.text
                return reply.json()
        time.sleep(0.1)
    raise TimeoutError(path)


def write(machines, number):
    rng = random.Random(number)
    send = partial(persist, machines, rng, "POST")
    kind = rng.choice(["fit", "feed", "check"])
    if kind == "fit":
        algorithm, params = rng.choice(FITS)
        body = {"records": blob_records(seed=number), "algorithm": algorithm, "params": params}
        return kind, number, (send("/v1/models", str(number), body)["id"], algorithm, params)
    if kind == "feed":
        record = {"id": f"p{number}", "name": f"{rng.getrandbits(48):x} {rng.getrandbits(48):x}"}
        return kind, number, send("/v1/feeds/people/records", str(number), [record])["results"][0]
    record = {"host": f"h{number}", "time": "2027-01-01T00:00:00Z", "load": number}
    return kind, number, send("/v1/monitors/hosts/checks", str(number), [record])["results"][0]


def kill_children(role):
    for process in role.processes()[1:]:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def restart(machine):
    machine.kill()
    machine.start()


def crash(server):
    server.stop()
    time.sleep(0.5)
    server.start()


def expected_labels(number, algorithm, params):
    request = request_of() if algorithm == "awkward" else request_of(algorithm, params)
    records = pa.Table.from_pylist(blob_records(seed=number)).drop_columns("id")
    return method_named(request.algorithm).fit(records, request, Progress()).labels()["label"].to_pylist()


def test_every_accepted_job_ends_once_and_no_acknowledged_write_is_lost(request, backend, launch, make_api):
    observer = make_api(**backend, worker=False)
    observer.ok("PUT", "/v1/feeds/people", json={})
    observer.ok("PUT", "/v1/monitors/hosts", json={"key_fields": ["host"], "time_field": "time"})
    apis = [launch("api", **backend) for _ in range(2)]
    limits = {"lease_seconds": 2, "job_attempts": 20, "large_jobs": 0, "small_job_seconds": 1000}
    workers = [launch("worker", **backend, **limits) for _ in range(2)]
    faults = [partial(kill_children, role) for role in (*apis, *workers) * 2]
    faults += [partial(restart, apis[0]), partial(restart, workers[1])]
    if "database_url" in backend:
        postgres, redis = request.getfixturevalue("servers")
        faults += [
            redis.flush,
            redis.flush,
            partial(crash, redis),
            partial(crash, postgres),
            partial(crash, postgres),
        ]
    random.Random(0).shuffle(faults)
    for api in apis:
        api.ready()

    with ThreadPoolExecutor(4) as pool:
        pending = [pool.submit(write, apis, number) for number in range(WRITES)]
        for turn, fault in enumerate(faults, 1):
            pending[turn * WRITES // (len(faults) + 1)].result()
            fault()
    acknowledged = {kind: {} for kind in ("fit", "feed", "check")}
    for kind, number, outcome in (future.result() for future in pending):
        acknowledged[kind][number] = outcome

    reader = Api(apis[0].ready().url)
    for number, (model, algorithm, params) in acknowledged["fit"].items():
        assert ended(observer, model)["status"] == "succeeded"
        assert reader.labels(model) == expected_labels(number, algorithm, params)
    assert len(observer.get("/v1/models").json()["items"]) == len(acknowledged["fit"])
    with observer.service.database.read() as connection:
        outcomes = connection.execute(select(job_outcomes).where(job_outcomes.c.kind == "fit")).all()
    assert outcomes == [("fit", "succeeded", len(acknowledged["fit"]))]
    stored = observer.table("/v1/feeds/people/records")["id"].to_pylist()
    assert Counter(stored) == Counter(result["id"] for result in acknowledged["feed"].values())
    history = observer.get("/v1/monitors/hosts/history").json()["items"]
    assert sorted(row["values"]["load"] for row in history) == sorted(acknowledged["check"])
