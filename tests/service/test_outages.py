"""A lost or full database, and a lost broker."""

import resource
import signal
import sqlite3
import subprocess
from contextlib import closing
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pytest

from isopleth.service.cache import Recent
from isopleth.service.operations import keys
from tests.support.blobs import blob_records
from tests.support.calls import ended, problem, started, submit
from tests.support.servers import Redis
from tests.support.service import Running, body_of

LARGE = pa.table({"x": np.random.default_rng(0).random(1_000_000)})
REFUSE_BLOBS = """
CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
CREATE TRIGGER refuse BEFORE INSERT ON blobs FOR EACH ROW WHEN (NEW.chunk > 0) EXECUTE FUNCTION refuse()
"""


def test_a_lost_database_or_broker_is_a_503_and_loses_no_job(servers, production, launch, tmp_path):
    postgres, redis = servers
    api = Running(launch("serve", **production, large_jobs=0, small_job_seconds=1000).ready())
    running = started(api, submit(api, algorithm="awkward", params={"until": str(tmp_path / "go")}))
    postgres.stop()
    (tmp_path / "go").touch()
    try:
        for reply in (
            api.get("/readyz"),
            api.get("/v1/models"),
            api.post("/v1/datasets", json=blob_records()),
        ):
            problem(reply, 503, "database_unavailable")
            assert reply.headers["Retry-After"]
        api.ok("GET", "/healthz")
    finally:
        postgres.start()
    assert ended(api, running)["status"] == "succeeded"

    in_hand = started(api, submit(api, algorithm="awkward", params={"until": str(tmp_path / "go on")}))
    behind = submit(api)
    redis.stop()
    (tmp_path / "go on").touch()
    try:
        assert ended(api, in_hand)["status"] == "succeeded"
        api.ok("GET", "/readyz")
        assert "isopleth_broker_up 0.0" in api.get("/metrics").text
        accepted = submit(api)
        assert api.predict(running, blob_records()[:1])[0]["label"] is not None
    finally:
        redis.start()
    assert [ended(api, model)["status"] for model in (behind, accepted)] == ["succeeded"] * 2
    assert "isopleth_broker_up 1.0" in api.get("/metrics").text


def test_a_broker_that_hangs_holds_up_one_call_and_no_health_check(production, make_api):
    with Redis() as redis:
        api = make_api(
            **production | {"broker_url": f"{redis.new_database()}?socket_timeout=0.3"}, worker=False
        )
        submit(api)
        redis.process.send_signal(signal.SIGSTOP)
        celery = api.service.broker.celery
        with patch.object(celery, "send_task", wraps=celery.send_task) as send:
            submit(api), submit(api)
        assert send.call_count == 1
        api.ok("GET", "/readyz")
        assert "isopleth_broker_up 0.0" in api.get("/metrics").text


def test_while_the_database_is_down_what_needs_none_is_served(servers, production, make_api):
    postgres, _ = servers
    named, mixed = (make_api(**production, worker=False, api_keys=given) for given in ((), ("key",)))
    key = keys.create(named.service, "scraper", "ops", operator=True)
    assert "isopleth_database_up 1.0" in mixed.with_key(key).get("/metrics").text
    postgres.stop()
    try:
        Recent.outlast()
        for api in (named, mixed):
            lines = api.with_key(key).ok("GET", "/metrics").text.splitlines()
            assert [line for line in lines if line[0] != "#"] == ["isopleth_database_up 0.0"]
            for path in ("/healthz", "/", "/docs"):
                api.with_key(None).ok("GET", path, headers={"Host": "isopleth.example"})
            # The key may have been revoked since.
            problem(api.with_key(key).get("/v1/catalog"), 503, "database_unavailable")
        problem(mixed.with_key(None).get("/metrics"), 401)
        mixed.ok("GET", "/v1/catalog")
        metrics = mixed.get("/metrics").text
        assert "isopleth_database_up 0.0" in metrics and "isopleth_broker_up 1.0" in metrics
    finally:
        postgres.start()


def test_a_database_that_was_never_migrated_is_a_503(make_api, backend, monkeypatch):
    monkeypatch.setattr("tests.support.in_process.migrate", lambda _: None)
    api = make_api(**backend, worker=False)
    problem(api.get("/readyz"), 503, "not_migrated")
    problem(api.get("/v1/models"), 503, "not_migrated")


def assert_sound(api):
    with closing(sqlite3.connect(api.service.database.file)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_write_that_the_disk_refuses_is_a_503_and_corrupts_nothing(launch, make_api):
    reader = make_api()
    api = Running(launch("api", data_dir=reader.service.settings.data_dir).ready())
    model = reader.fit(records=blob_records())["id"]
    for process in api.role.processes():
        process.rlimit(resource.RLIMIT_FSIZE, (3 << 20, resource.RLIM_INFINITY))
    problem(api.post("/v1/datasets", **body_of(LARGE)), 503)
    assert (api.get("/v1/datasets").json()["items"], api.labels(model)) == ([], reader.labels(model))
    for process in api.role.processes():
        process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert api.table(f"/v1/datasets/{api.upload(LARGE)}/records") == LARGE
    assert_sound(reader)


@pytest.fixture
def small_disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=110m", "tmpfs", folder]).returncode:
        pytest.skip("not allowed to mount a small disk")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_full_disk_is_named_stops_no_small_job_and_can_be_emptied(small_disk, make_api):
    api = make_api(data_dir=str(small_disk))
    problem(api.post("/v1/datasets", **body_of(pa.concat_tables([LARGE] * 14))), 503, "storage_full")
    model = api.fit(records=blob_records())["id"]
    kept = []
    for table in (LARGE, LARGE.slice(0, 50_000)):
        while (reply := api.post("/v1/datasets", **body_of(table))).ok:
            kept.append(reply.json()["id"])
        problem(reply, 503, "storage_full")
    assert set(api.labels(model)) >= {0, 1, 2}
    for dataset in kept[:3]:
        api.ok("DELETE", f"/v1/datasets/{dataset}")
    assert api.table(f"/v1/datasets/{api.upload(LARGE)}/records") == LARGE
    assert_sound(api)


def test_a_full_database_is_named(make_api, backend, monkeypatch):
    api = make_api(**backend, worker=False)
    if "database_url" in backend:
        with api.service.database.read() as connection:
            connection.exec_driver_sql(REFUSE_BLOBS)
    else:
        monkeypatch.setattr("isopleth.service.store.sqlite_file.max_pages", lambda _: 400)
    problem(api.post("/v1/datasets", **body_of(LARGE)), 503, "storage_full")
    assert api.get("/v1/datasets").json()["items"] == []
    api.upload(blob_records())
