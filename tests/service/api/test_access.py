import socket
from collections import defaultdict

import pytest
from click.testing import CliRunner
from sqlalchemy import select

from isopleth.cli import main
from isopleth.service.store.relations.core import api_keys
from tests.support.blobs import blob_records
from tests.support.calls import problem

CALLS = [("GET", "/v1/models"), ("POST", "/v1/datasets"), ("GET", "/v1/catalog"), ("GET", "/metrics")]


def run(api, *arguments):
    return CliRunner().invoke(main, [*arguments, "--data-dir", api.service.settings.data_dir])


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Host": "other.example"}, "foreign_host"),
        ({"Host": "localhost.other.example:8000"}, "foreign_host"),
        ({"Host": "127.0.0.1.other.example"}, "foreign_host"),
        ({"X-Forwarded-For": "127.0.0.1"}, "foreign_host"),
        ({"X-Forwarded-Proto": "https"}, "foreign_host"),
        ({"Forwarded": "for=127.0.0.1"}, "foreign_host"),
        ({"X-Real-IP": "127.0.0.1"}, "foreign_host"),
        ({"CF-Connecting-IP": "127.0.0.1"}, "foreign_host"),
        ({"Via": "1.1 Caddy"}, "foreign_host"),
        ({"Origin": "https://other.example"}, "cross_site"),
        ({"Origin": "http://localhost:3000"}, "cross_site"),
        ({"Origin": "null"}, "cross_site"),
        ({"Sec-Fetch-Site": "cross-site"}, "cross_site"),
    ],
)
def test_without_keys_other_hosts_and_sites_are_refused(api, headers, code):
    for method, path in CALLS:
        problem(api.request(method, path, headers=headers, json=blob_records()), 403, code)


def test_without_keys_this_machine_and_its_own_pages_are_served(api):
    for host in ("localhost:8000", "127.0.0.1:8000", "[::1]:8000"):
        api.ok(
            "GET",
            "/v1/models",
            headers={"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"},
        )
    api.ok("GET", "/docs", headers={"Sec-Fetch-Site": "cross-site"})


@pytest.mark.parametrize("command", ["serve", "api"])
def test_without_keys_no_other_address_is_bound(api, command, monkeypatch):
    monkeypatch.setattr("isopleth.service.server.Server", None)
    monkeypatch.setattr("isopleth.workers.supervisor.supervise", None)
    monkeypatch.setattr("isopleth.service.logs.log_to_stderr", lambda: None)
    result = run(api, command, "--host", "0.0.0.0")
    assert result.exit_code == 1
    assert "ISOPLETH_API_KEYS" in result.output


def test_a_port_in_use_is_named_at_once(api, monkeypatch):
    monkeypatch.setattr("isopleth.service.logs.log_to_stderr", lambda: None)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run(api, "serve", f"--port={taken.getsockname()[1]}")
    assert result.exit_code == 1
    assert "already in use" in result.output


def test_with_keys_only_health_checks_and_pages_are_open(make_api):
    api = make_api(api_keys=("old", "new"))
    for key in (None, "wrong", "ol", "old,new", "é"):
        for method, path in CALLS:
            reply = api.with_key(key).request(method, path)
            problem(reply, 401)
            assert reply.headers["WWW-Authenticate"] == "Bearer"
    for path in ("/healthz", "/readyz", "/docs", "/openapi.json"):
        api.with_key(None).ok("GET", path, headers={"Host": "isopleth.example"})
    dataset = api.with_key("old").upload(blob_records())
    api.with_key("new").ok("GET", f"/v1/datasets/{dataset}", headers={"Host": "isopleth.example"})


def test_named_keys_are_made_rotated_and_revoked_from_the_command_line(api):
    api.ok("GET", "/v1/models")
    old = run(api, "keys", "create", "shop-1", "--team", "shop").output.strip()
    problem(api.get("/v1/models"), 401)
    dataset = api.with_key(old).upload(blob_records())
    assert "exists" in run(api, "keys", "create", "shop-1").output
    new = run(api, "keys", "create", "shop-2", "--team", "shop", "--operator").output.strip()
    assert "isopleth_jobs" not in api.with_key(old).ok("GET", "/metrics").text
    run(api, "keys", "revoke", "shop-1")
    problem(api.with_key(old).get("/v1/models"), 401)
    api.with_key(new).ok("GET", f"/v1/datasets/{dataset}")
    api.with_key(new).ok("GET", "/metrics")
    listing = run(api, "keys", "list").output
    assert [line.split()[-1] for line in listing.splitlines()] == ["revoked", "active"]
    with api.service.database.read() as connection:
        assert new not in listing + str(connection.execute(select(api_keys)).all())
    run(api, "keys", "revoke", "shop-2")
    problem(api.get("/v1/models"), 401)


def test_a_team_finds_nothing_of_another_s_by_any_call(each_api):
    ours, theirs = each_api.for_team("ours"), each_api.for_team("theirs")
    once = {"Idempotency-Key": "same"}
    dataset = ours.ok("POST", "/v1/datasets", json=blob_records(), headers=once).json()["id"]
    model = ours.fit(dataset=dataset)["id"]
    labels = ours.labels(model)
    ours.ok("PUT", "/v1/feeds/shared", json={})
    ours.ok("PUT", "/v1/monitors/shared", json={})
    names = {"model_id": model, "job_id": model, "dataset_id": dataset, "name": "shared", "kind": "tree"}
    tried = 0
    for path, operations in ours.get("/openapi.json").json()["paths"].items():
        for method in operations.keys() & {"get", "post", "delete"} if "{" in path else ():
            parameters = operations[method].get("parameters", [])
            query = {p["name"]: 1 for p in parameters if p["in"] == "query" and p.get("required")}
            body = operations[method].get("requestBody", {}).get("content", {}).get("application/json", {})
            url = path.format_map(defaultdict(lambda: "0", names))
            reply = theirs.request(method, url, params=query, json=body.get("example"))
            assert reply.status_code == 404, (method, path, reply.text)
            tried += 1
    assert tried > 25
    problem(theirs.post("/v1/models", json={"dataset": dataset}), 404)
    problem(theirs.post("/v1/models", json={"records": blob_records(), "align_with": model}), 404)
    for kind in ("datasets", "models", "feeds", "monitors"):
        assert theirs.get(f"/v1/{kind}").json()["items"] == []
        assert len(ours.get(f"/v1/{kind}").json()["items"]) == 1
    assert theirs.ok("POST", "/v1/datasets", json=blob_records(), headers=once).json()["id"] != dataset
    assert ours.labels(model) == labels
