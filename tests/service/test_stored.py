"""What was stored gives the same answers after an upgrade, and after the documented backup and restore."""

import gzip
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.servers import postgres_program
from benchmarks.service import ROOT, Running
from tests.service.samples import blobs, ended, submit
from tests.service.stored_sample import FOLDER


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


def test_the_store_of_each_release_opens_with_the_same_answers(make_api, tmp_path):
    samples = sorted(FOLDER.iterdir())
    assert samples
    for sample in samples:
        (data_dir := tmp_path / sample.name).mkdir()
        (data_dir / "isopleth.db").write_bytes(gzip.decompress((sample / "isopleth.db.gz").read_bytes()))
        api = make_api(data_dir=str(data_dir), worker=False)
        for method, path, body, answer in json.loads(
            gzip.decompress((sample / "answers.json.gz").read_bytes())
        ):
            assert_still(api.ok(method, path, json=body).json(), answer, f"{sample.name} {path}")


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
        model = working.fit(records=blobs())["id"]
    original = make_api(**backend, worker=False)
    waiting = submit(original)
    subprocess.run(["sh", "-ec", re.sub(r"(?m)^\$ ", "", script)], cwd=tmp_path, env=variables, check=True)
    copy = Running(launch("serve", **restored).ready())
    assert copy.labels(model) == original.labels(model)
    assert ended(copy, waiting)["status"] == "succeeded"
