"""A lost or full database, and a lost broker."""

import resource
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.service import Running, body_of
from tests.service.samples import blobs, ended, problem, started, submit

LARGE = pa.table({"x": np.random.default_rng(0).random(1_000_000)})
REFUSE_BLOBS = """
CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
CREATE TRIGGER refuse BEFORE INSERT ON blobs FOR EACH ROW WHEN (NEW.chunk > 0) EXECUTE FUNCTION refuse()
"""


@pytest.fixture
def production(servers):
    postgres, redis = servers
    return {"database_url": postgres.new_database(), "broker_url": redis.new_database()}


def test_a_lost_database_or_broker_is_a_503_and_loses_no_job(servers, production, launch):
    postgres, redis = servers
    api = Running(launch("serve", **production).ready())
    running = started(api, submit(api, algorithm="awkward", params={"seconds": 1}))
    postgres.stop()
    try:
        for reply in (api.get("/readyz"), api.get("/v1/models"), api.post("/v1/datasets", json=blobs())):
            problem(reply, 503, "database_unavailable")
            assert reply.headers["Retry-After"]
        api.ok("GET", "/healthz")
    finally:
        postgres.start()
    assert ended(api, running)["status"] == "succeeded"

    redis.stop()
    try:
        problem(api.get("/readyz"), 503, "broker_unavailable")
        accepted = submit(api)
        assert api.predict(running, blobs()[:1])[0]["label"] is not None
    finally:
        redis.start()
    assert ended(api, accepted)["status"] == "succeeded"
    api.ok("GET", "/readyz")


def test_a_database_that_was_never_migrated_is_a_503(backend, launch):
    api = Running(launch("api", **backend).ready())
    problem(api.get("/readyz"), 503, "not_migrated")
    problem(api.get("/v1/models"), 503)


def test_a_write_that_the_disk_refuses_is_a_503_and_corrupts_nothing(launch):
    role = launch("serve").ready()
    api = Running(role)
    model = api.fit(records=blobs())["id"]
    labels = api.labels(model)
    for process in role.processes():
        process.rlimit(resource.RLIMIT_FSIZE, (3 << 20, resource.RLIM_INFINITY))
    problem(api.post("/v1/datasets", **body_of(LARGE)), 503)
    assert (api.get("/v1/datasets").json()["items"], api.labels(model)) == ([], labels)
    for process in role.processes():
        process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert api.table(f"/v1/datasets/{api.upload(LARGE)}/records") == LARGE
    with closing(sqlite3.connect(Path(role.folder, "isopleth-data", "isopleth.db"))) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_full_database_is_named(make_api, backend):
    api = make_api(**backend, worker=False)
    with api.service.database.read() as connection:
        connection.exec_driver_sql(REFUSE_BLOBS if "database_url" in backend else "PRAGMA max_page_count=400")
    problem(api.post("/v1/datasets", **body_of(LARGE)), 503, "storage_full")
    assert api.get("/v1/datasets").json()["items"] == []
    api.upload(blobs())
