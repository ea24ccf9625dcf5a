"""Read-only keys, on every call of openapi.yaml."""

import json
import logging
import re

import yaml
from click.testing import CliRunner
from sqlalchemy import Engine, event, select

from isopleth.cli import main
from isopleth.service.api.resource import Resource
from isopleth.service.logs import JsonLines
from isopleth.service.operations import keys
from isopleth.service.store.relations import metadata
from tests.support.blobs import blob_records
from tests.support.calls import problem
from tests.support.dedup import with_branches
from tests.support.service import ROOT

PATHS = yaml.load((ROOT / "openapi.yaml").read_text(), yaml.CSafeLoader)["paths"]
# Beside every GET, by operation, with what its query needs. A new one is refused until it is added here.
OPEN_POSTS = {
    "predict": {},
    "evaluate_model": {},
    "evaluate_feed": {},
    "match_records": {},
    "check_records": {"learn": "false"},
    "check_peers": {},
    "backtest": {},
}
OF_ENTITIES = ("review_model", "evaluate_model", "get_model_entities")
WRITES = re.compile(r"\b(INSERT\s+INTO|UPDATE\s+\w+\s+SET|DELETE\s+FROM|COPY|CREATE|DROP)\b", re.IGNORECASE)


def contents(api):
    with api.service.database.read() as connection:
        return {name: sorted(map(repr, connection.execute(select(t)))) for name, t in metadata.tables.items()}


def example_of(operation):
    return operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("example")


def fill(api):
    """Gives the path's variables, and the id of a `dedup` model."""
    model = api.fit(dataset=api.upload([{"x": each["x"], "y": each["y"]} for each in blob_records()]))
    people = with_branches(20)[0].to_pylist()
    entities = api.fit(records=people, algorithm="dedup")["id"]
    api.ok("PUT", "/v1/aliases/main", json={"model": model["id"]})
    api.ok("PUT", "/v1/feeds/main", json={"model": entities})
    api.ok("PUT", "/v1/monitors/main", json={})
    measurements = example_of(PATHS["/v1/monitors/{name}/checks"]["post"])
    api.ok("POST", "/v1/monitors/main/checks", json=measurements * 3)
    api.ok("PUT", "/v1/monitors/empty", json={})
    variables = {"model_id": "@main", "job_id": model["id"], "dataset_id": model["dataset"], "name": "main"}
    return variables | {"kind": "tree", "record_id": "0", "entity": "1"}, entities


def test_it_can_read_predict_match_and_judge_and_changes_nothing(make_api, backend):
    with make_api(**backend) as owner:
        variables, entities = fill(owner)
    # A process that has loaded nothing yet, so that loading is seen to store nothing too.
    api = make_api(**backend, worker=False)
    reader = api.with_key(keys.create(api.service, "dashboard", "default", True, read_only=True))
    before, statements, refused = contents(api), [], 0

    def send(method, path, operation, more, **other):
        name = operation["operationId"]
        query = {"a": 0, "b": 1, "id": 0, "label": 0}
        taken = {each["name"] for each in operation.get("parameters", [])}
        body = [{"a": 0, "b": 1, "same": False}] if "evaluate" in name else example_of(operation)
        return reader.request(
            method,
            path.format(**variables | ({"model_id": entities} if name in OF_ENTITIES else {}) | other),
            params={key: query[key] for key in taken & query.keys()} | more,
            json=body,
            headers={"Idempotency-Key": name},
        )

    def record(_connection, _cursor, statement, *_):
        statements.append(statement)

    event.listen(Engine, "before_cursor_execute", record)
    try:
        for path, item in PATHS.items():
            for method in item.keys() - {"parameters"}:
                operation = item[method]
                needs = {} if method == "get" else OPEN_POSTS.get(operation["operationId"])
                assert bool(operation["x-read-only"]) == (needs is not None), path
                if needs is not None:
                    reply = send(method, path, operation, needs)
                    assert reply.status_code == 200, (method, path, reply.text)
                if needs != {}:
                    problem(send(method, path, operation, {}), 403, "read_only_key")
                    refused += 1
        path = "/v1/monitors/{name}/checks"
        assert send("post", path, PATHS[path]["post"], {"learn": "false"}, name="empty").ok
        assert "learn=false" in send("post", path, PATHS[path]["post"], {"learn": "true"}).json()["detail"]
    finally:
        event.remove(Engine, "before_cursor_execute", record)
    assert refused >= 20
    assert len(statements) > 50
    assert list(filter(WRITES.search, statements)) == []
    assert contents(api) == before


def test_a_route_that_does_not_declare_itself_is_closed(api):
    added = Resource("added", "")
    added.call("POST", "/v1/added", {200: None})(dict)
    api.app.register_blueprint(added)
    api.app.add_url_rule("/v1/plain", "plain", dict)
    key = keys.create(api.service, "dashboard", "default", False, read_only=True)
    for method, path in (("POST", "/v1/added"), ("GET", "/v1/plain")):
        problem(api.with_key(key).request(method, path), 403, "read_only_key")
        api.for_team("default").ok(method, path)
    problem(api.with_key(key).post("/v1/absent"), 404)


def test_the_log_names_the_key_and_never_holds_it(make_api, caplog):
    api = make_api(api_keys=("first-secret", "second-secret"), worker=False)

    def run(*arguments):
        return CliRunner().invoke(main, ["keys", *arguments, "--data-dir", api.service.settings.data_dir])

    made = run("create", "dashboard", "--read-only")
    assert "--team" in made.stderr
    assert "\tcaller,read-only\t" in run("list").output
    secrets = [made.stdout.strip(), "second-secret", "wrong-secret"]
    with caplog.at_level(logging.INFO, "isopleth"):
        for secret in secrets:
            api.with_key(secret).delete("/v1/models/absent")
    text = [JsonLines().format(record) for record in caplog.records]
    lines = [(line.get("key"), line["status"]) for line in map(json.loads, text)]
    assert lines == [("dashboard", 403), ("env:2", 404), (None, 401)]
    assert not any(secret in line for secret in secrets for line in text)
