import json
import os
import subprocess
import sys
from pathlib import Path

import jsonschema_rs
import pytest
import schemathesis
import yaml

from tests.support.blobs import blob_records
from tests.support.service import ROOT, running_service

SPECIFICATION = yaml.load((ROOT / "openapi.yaml").read_text(), yaml.CSafeLoader)
OPERATIONS = {
    f"{method} {path}": {**operation, "path_parameters": item.get("parameters")}
    for path, item in SPECIFICATION["paths"].items()
    for method, operation in item.items()
    if method != "parameters"
}
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_the_committed_file_is_what_is_served(api):
    assert api.get("/openapi.json").json() == SPECIFICATION, (
        "Run: python -m isopleth.service.api.specification > openapi.yaml"
    )


def test_it_is_valid_openapi():
    schemathesis.openapi.from_dict(SPECIFICATION).validate()
    assert len({operation["operationId"] for operation in OPERATIONS.values()}) == len(OPERATIONS)


@pytest.mark.parametrize("name", OPERATIONS)
def test_each_operation_has_a_summary_and_true_examples(name):
    operation = OPERATIONS[name]
    assert operation["summary"]
    successes = [reply for status, reply in operation["responses"].items() if status < "300"]
    for message in (operation.get("requestBody", {}), *successes):
        if content := message.get("content"):
            examples = [entry for entry in content.values() if entry.get("example") is not None]
            assert examples
            for entry in examples:
                jsonschema_rs.validate(
                    {**entry["schema"], "components": SPECIFICATION["components"]}, entry["example"]
                )
    assert "example" in str(operation)


def test_the_docs_page_needs_no_network(api):
    page = api.ok("GET", "/docs").text
    assert "https://" not in page
    api.ok("GET", "/docs/swagger-ui-bundle.js")


def test_generated_requests_meet_no_500_and_no_mismatch(tmp_path):
    """`ISOPLETH_FUZZ_EXAMPLES` asks for a longer run."""
    with running_service(api_processes=1) as api:
        model = api.fit(
            dataset=api.upload([{"x": record["x"], "y": record["y"]} for record in blob_records()])
        )
        known = {
            "model_id": model["id"],
            "job_id": model["id"],
            "dataset_id": model["dataset"],
            "name": "example",
        }
        api.ok("PUT", "/v1/feeds/example", json={})
        api.ok("PUT", "/v1/monitors/example", json={})
        (tmp_path / "known.toml").write_text(
            "[parameters]\n" + "".join(f'"path.{k}" = "{v}"\n' for k, v in known.items())
        )
        (tmp_path / "none.toml").write_text("")
        examples = os.environ.get("ISOPLETH_FUZZ_EXAMPLES", "8")
        for config, methods in (("known.toml", "--exclude-method"), ("none.toml", "--include-method")):
            command = [Path(sys.executable).with_name("schemathesis"), "--config-file", config, "run"]
            command += [f"{api.url}/openapi.json", methods, "DELETE", "--checks", CHECKS, "--seed=0"]
            command += [
                "--phases=examples,fuzzing",
                "--max-examples",
                examples,
                "--suppress-health-check=all",
            ]
            result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
            assert result.returncode == 0, result.stdout[-20_000:] + result.stderr
        lines = map(json.loads, api.role.log.read_bytes().splitlines())
        answered = {line["route"] for line in lines if line.get("status") == 200}
    assert {"/v1/models/<model_id>/predict", "/v1/feeds/<name>/records"} <= answered
