"""The compose file, checked without a Docker engine."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest
import yaml

from tests.support.blobs import blob_records
from tests.support.servers import Postgres, eventually, postgres_program
from tests.support.service import ROOT, Api, Role, environment

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
SECRETS = {"POSTGRES_PASSWORD": "p@ss/word", "ISOPLETH_API_KEYS": "key"}
PAGE = (ROOT / "docs" / "operations.md").read_text()
# Stands for Docker. Every command first reads the file as `config` does, and `exec` runs its program here.
DOCKER = """
docker() {
    docker-compose config --quiet
    if [ "$2 $3 $4" = "exec -T postgres" ]; then shift 4; "$@"; fi
}
"""


def compose(*arguments, folder=ROOT, **variables):
    if not shutil.which("docker-compose"):
        pytest.skip("not installed: docker-compose")
    variables["PATH"] = os.environ["PATH"]
    return subprocess.run(
        ["docker-compose", *arguments], cwd=folder, env=variables, capture_output=True, text=True
    )


def compose_config(**variables):
    return compose("--env-file", os.devnull, "config", "--format=json", **variables)


def test_it_is_valid_and_publishes_only_the_api():
    services = json.loads(compose_config(**SECRETS).stdout)["services"]
    assert {name for name, service in services.items() if "ports" in service} == {"api"}
    assert {name for name, service in services.items() if "healthcheck" not in service} == {"migrate"}
    assert all("volumes" in service for service in services.values())
    assert {name for name, service in services.items() if "public" in service["networks"]} == {
        "api",
        "worker",
    }
    for name in ("api", "worker"):
        assert services[name]["depends_on"]["migrate"]["condition"] == "service_completed_successfully"


@pytest.mark.parametrize("absent", SECRETS)
def test_no_secret_has_a_default(absent):
    result = compose_config(**{name: value for name, value in SECRETS.items() if name != absent})
    assert result.returncode != 0
    assert absent in result.stderr


@pytest.mark.usefixtures("servers")
def test_the_documented_commands_work_in_a_fresh_shell(make_api, tmp_path):
    def run(commands, port=0):
        script = DOCKER + re.sub(r"(?m)^\$ ", "", commands)
        path = f"{Path(postgres_program('pg_dump')).parent}:{os.environ['PATH']}"
        variables = {"PATH": path, "PGHOST": "127.0.0.1", "PGPORT": str(port)}
        subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=variables, check=True)

    def create_database():
        with psycopg.connect(postgres.url("postgres"), autocommit=True) as admin:
            admin.execute("DROP DATABASE IF EXISTS isopleth WITH (FORCE)")
            admin.execute("CREATE DATABASE isopleth")

    blocks = re.findall(r"```console\n(.*?)```", PAGE, re.DOTALL)
    start, backup, restore = (block for block in blocks if "docker compose" in block)
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    assert compose("config", folder=tmp_path).returncode != 0
    run(start)
    first = compose("config", folder=tmp_path).stdout
    run(start)
    assert compose("config", folder=tmp_path).stdout == first != ""
    assert (tmp_path / ".env").stat().st_mode & 0o077 == 0

    with Postgres(fsync=False) as postgres:
        create_database()
        with make_api(database_url=postgres.url("isopleth")) as api:
            labels = api.labels(model := api.fit(records=blob_records())["id"])
        run(backup, postgres.port)
        create_database()
        run(restore, postgres.port)
        with make_api(database_url=postgres.url("isopleth")) as api:
            assert api.labels(model) == labels


def test_its_commands_and_health_checks_make_one_service_with_no_shared_disk(servers, tmp_path):
    postgres, redis = servers
    values = {"database_url": postgres.new_database(), "broker_url": redis.new_database(), "api_keys": "key"}

    def role(name, copy=0):
        given = [variable for variable in SERVICES[name]["environment"] if variable.startswith("ISOPLETH_")]
        settings = {key: values[key] for key in (variable[9:].lower() for variable in given)}
        native = Role(name, tmp_path / f"{name}{copy}", **settings, api_processes=1)
        native.arguments = on_loopback(SERVICES[name]["command"], native.port)
        return native

    def on_loopback(command, port):
        program, *arguments = (
            word.replace("8000", str(port)).replace("0.0.0.0", "127.0.0.1") for word in command
        )
        return [str(Path(sys.executable).with_name(program)), *arguments]

    def healthy(name, native):
        check = on_loopback(SERVICES[name]["healthcheck"]["test"][1:], native.port)
        return subprocess.run(check, env=environment(**native.settings), capture_output=True).returncode == 0

    assert not healthy("worker", role("worker"))
    assert role("migrate").start().process.wait() == 0
    with role("worker") as worker, role("api", 1) as first, role("api", 2) as second:
        assert eventually(lambda: healthy("api", first)) and healthy("worker", worker)
        one, other = Api(first.url, "key"), Api(second.url, "key")
        model = other.fit(dataset=one.upload(blob_records()))["id"]
        assert one.labels(model) == [result["label"] for result in other.predict(model, blob_records())]
    assert list(tmp_path.glob("*/isopleth-data")) == []
