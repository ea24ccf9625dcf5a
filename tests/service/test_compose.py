"""The compose file, checked without a Docker engine."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.blobs import blob_records
from tests.support.servers import eventually
from tests.support.service import ROOT, Api, Role, environment

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
SECRETS = {"POSTGRES_PASSWORD": "p@ss/word", "ISOPLETH_API_KEYS": "key"}


def compose_config(**variables):
    if not shutil.which("docker-compose"):
        pytest.skip("not installed: docker-compose")
    command = ["docker-compose", "--env-file", os.devnull, "config", "--format=json"]
    return subprocess.run(
        command, cwd=ROOT, env={"PATH": os.environ["PATH"], **variables}, capture_output=True, text=True
    )


def test_it_is_valid_and_publishes_only_the_api():
    services = json.loads(compose_config(**SECRETS).stdout)["services"]
    assert {name for name, service in services.items() if "ports" in service} == {"api"}
    assert {name for name, service in services.items() if "healthcheck" not in service} == {"migrate"}
    assert {name for name, service in services.items() if "volumes" in service} == {"postgres", "redis"}
    for name in ("api", "worker"):
        assert services[name]["depends_on"]["migrate"]["condition"] == "service_completed_successfully"


@pytest.mark.parametrize("absent", SECRETS)
def test_no_secret_has_a_default(absent):
    result = compose_config(**{name: value for name, value in SECRETS.items() if name != absent})
    assert result.returncode != 0
    assert absent in result.stderr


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
