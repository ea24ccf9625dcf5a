"""What was stored gives the same answers after an upgrade, and after the documented backup and restore."""

import gzip
import json
import os
import re
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path
from unittest.mock import ANY

import pytest
from click.testing import CliRunner

from isopleth.cli import main
from tests.support.blobs import blob_records
from tests.support.calls import ended, submit
from tests.support.gauges import by
from tests.support.servers import postgres_program
from tests.support.service import ROOT, Api, Running
from tests.support.stored_sample import FOLDER, PEOPLE, readings, visits

RELEASES = sorted(sample.name for sample in FOLDER.iterdir())


@pytest.fixture(params=RELEASES)
def stored(request, backend):
    """Puts a release's store into the backend, and gives what was recorded with it."""

    def content(name):
        return gzip.decompress((FOLDER / request.param / f"{name}.gz").read_bytes())

    if "database_url" in backend:
        psql = [postgres_program("psql"), "--quiet", "--set=ON_ERROR_STOP=1", backend["database_url"]]
        subprocess.run(psql, input=content("postgresql.sql"), check=True, stdout=subprocess.DEVNULL)
        recorded = json.loads(content("postgresql-answers.json"))
    else:
        Path(backend["data_dir"]).mkdir()
        Path(backend["data_dir"], "isopleth.db").write_bytes(content("isopleth.db"))
        recorded = json.loads(content("answers.json"))
    return recorded if isinstance(recorded, dict) else {"answers": recorded, "keys": {}, "queued": None}


def assert_still(now, then, where):
    """A later release may add keys."""
    if isinstance(then, dict):
        for key in then:
            assert_still(now[key], then[key], f"{where} {key}")
    elif isinstance(then, list):
        for position, (new, old) in enumerate(zip(now, then, strict=True)):
            assert_still(new, old, f"{where} {position}")
    else:
        assert now == (pytest.approx(then) if isinstance(then, float) else then), where


def lasting(path, answer, algorithm):
    """The part of an answer that was stored. Scores that each call works out again may improve."""
    if path.endswith("/outliers"):
        return sorted(item["id"] for item in answer["items"])
    if path.endswith("/predict") and algorithm not in ("dedup", "outliers"):
        return [result["label"] for result in answer["results"]]
    if "results" in answer:
        return len(answer["results"])
    if path.endswith("/keys"):
        # Whether a key is still alerting depends on the clock.
        return [(item["key"], item["records"]) for item in answer["items"]]
    return {name: value for name, value in answer.items() if name not in ("alerting", "no_data")}


def test_a_released_store_gives_the_same_answers(stored, backend, make_api):
    api, algorithm = make_api(**backend, worker=False).with_key(stored["keys"].get("ours")), None
    for method, path, body, then in stored["answers"]:
        algorithm, now = then.get("algorithm", algorithm), api.ok(method, path, json=body).json()
        assert_still(lasting(path, now, algorithm), lasting(path, then, algorithm), path)


def test_the_upgrade_makes_no_reporting_key_silent(stored, backend, make_api, monkeypatch):
    api = make_api(**backend, worker=False).with_key(stored["keys"].get("ours"))

    def keys():
        names = [monitor["name"] for monitor in api.ok("GET", "/v1/monitors").json()["items"]]
        return [key for name in names for key in api.ok("GET", f"/v1/monitors/{name}/keys").json()["items"]]

    checked_at = max(datetime.fromisoformat(key["checked_at"]).timestamp() for key in keys())
    monkeypatch.setattr(time, "time", lambda: checked_at + 600)
    # The records of web-2 end nine hours before those of web-1.
    assert {key["key"] for key in keys() if key["status"] == "no_data"} <= {"web-2"}
    reporting = {key["key"] or "" for key in keys() if key["status"] != "no_data"}
    assert reporting <= by("key", api, "state").keys()


def test_a_released_store_takes_writes(stored, backend, make_api, launch):
    make_api(**backend, worker=False)  # migrates
    url, keys = launch("serve", **backend).ready().url, stored["keys"]
    api = Api(url, keys.get("ours"))
    earlier = api.ok("GET", "/v1/models").json()["items"][0]
    refit = api.fit(dataset=earlier["dataset"], align_with=earlier["id"])
    assert api.labels(refit["id"]) == api.labels(earlier["id"])
    api.ok("PUT", "/v1/aliases/old", json={"model": earlier["id"]})
    alike = api.ok("GET", "/v1/models", params={"algorithm": earlier["algorithm"]}).json()["items"]
    assert (alike[0]["id"], alike[0]["aliases"]) == (earlier["id"], ["old"])

    feed = "/v1/feeds/people"
    log = api.ok("GET", f"{feed}/changes").json()["items"]
    cursor = next(then["cursor"] for _, path, _, then in stored["answers"] if path == f"{feed}/changes")
    api.ok("POST", f"{feed}/records", json=[{**PEOPLE[20], "id": "copy", "version": 1}])
    api.ok("DELETE", f"{feed}/records/p30")
    job = api.ok("POST", f"{feed}/rebuild", headers={"Prefer": "wait=60"}).json()
    assert job["status"] == "succeeded"
    entities = {item["id"]: item["entity"] for item in api.ok("GET", f"{feed}/records").json()["items"]}
    assert entities["copy"] == entities["p20"]
    assert entities["p1"] == entities["p2"]  # as was decided
    assert not {"p3", "p30"} & entities.keys()
    assert api.ok("GET", f"{feed}/changes").json()["items"][: len(log)] == log
    # It has learned again, and the log holds every move.
    moves = log + api.ok("GET", f"{feed}/changes?cursor={cursor}").json()["items"]
    assert entities == {
        record: entity for record, entity in {m["id"]: m["entity"] for m in moves}.items() if entity
    }

    spike = [{"time": 1_800_007_200, "load": 900}]
    assert api.ok("POST", "/v1/monitors/hosts/checks", json=spike).json()["results"][0]["status"] == "outlier"
    if not keys:
        return  # the first release's store has no more

    assert ended(api, stored["queued"])["summary"]["clusters"] == 3
    assert entities["p0"] != entities["p40"]
    late = [{**PEOPLE[n], "phone": "old", "version": 2} for n in (3, 9)]
    api.ok("POST", f"{feed}/records", json=late)
    assert api.ok("GET", f"{feed}/records").json()["items"] == [
        {"id": record, "entity": entity, "probability": ANY} for record, entity in entities.items()
    ]
    for name, records in (("keyed", readings(600, 603, "web-1")), ("visits", visits(300, 303))):
        results = api.ok("POST", f"/v1/monitors/{name}/checks", json=records).json()["results"]
        assert [result["status"] for result in results] == ["normal"] * 3
    assert Api(url, keys["theirs"]).ok("GET", "/v1/models").json()["items"] == []
    assert [Api(url, key).get("/v1/models").status_code for key in (keys["revoked"], None)] == [401, 401]


def test_the_documented_backup_and_restore(request, backend, make_api, launch, tmp_path):
    page = (ROOT / "docs" / "operations.md").read_text().partition("## Backup and restore")[2]
    embedded, production = re.findall(r"```console\n(.*?)```", page, re.DOTALL)[:2]
    variables = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    if "database_url" in backend:
        postgres, redis = request.getfixturevalue("servers")
        script, restored = (
            production,
            {"database_url": postgres.new_database(), "broker_url": redis.new_database()},
        )
        variables["PATH"] += f":{Path(postgres_program('pg_dump')).parent}"
        variables |= {
            "ISOPLETH_DATABASE_URL": backend["database_url"],
            "EMPTY_DATABASE_URL": restored["database_url"],
        }
    else:
        backend = {"data_dir": str(tmp_path / "isopleth-data")}
        script, restored = embedded, {"data_dir": str(tmp_path / "restored")}
    with make_api(**backend) as working:
        model = working.fit(records=blob_records())["id"]
    original = make_api(**backend, worker=False)
    waiting = submit(original)
    subprocess.run(["sh", "-ec", re.sub(r"(?m)^\$ ", "", script)], cwd=tmp_path, env=variables, check=True)
    copy = Running(launch("serve", **restored).ready())
    assert copy.labels(model) == original.labels(model)
    assert ended(copy, waiting)["status"] == "succeeded"


def test_the_keys_commands_make_a_new_store_but_leave_an_old_one_alone(tmp_path):
    def run(folder, *command):
        return CliRunner().invoke(main, [*command, "--data-dir", str(folder)])

    mistaken = run(new := tmp_path / "new", "keys", "list")
    assert (mistaken.exit_code, f"No service has used {new}" in mistaken.stderr) == (1, True)
    first, second = (run(new, "keys", "create", name) for name in ("first", "second"))
    assert (first.exit_code, f"a new database in {new}" in first.stderr, second.stderr) == (0, True, "")
    (tmp_path / "isopleth.db").write_bytes(gzip.decompress((FOLDER / "0414601/isopleth.db.gz").read_bytes()))
    assert "Run `isopleth migrate`" in run(tmp_path, "keys", "list").output
    assert run(tmp_path, "migrate", "--check").exit_code == 1
    assert run(tmp_path, "migrate").exit_code == run(tmp_path, "keys", "list").exit_code == 0
