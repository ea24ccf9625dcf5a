"""The service, its pages and its client behind a real nginx."""

import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from isopleth import Client, ServiceError
from tests.support.blobs import blob_records
from tests.support.calls import problem
from tests.support.certificates import certificate
from tests.support.servers import Nginx
from tests.support.service import ROOT, Api, environment, running_service

RECIPE = (ROOT / "docs" / "operations.md").read_text().partition("## Behind a proxy")[2]
(_, FIRST_STEP), (_, SITE) = re.findall(r"```(console|nginx)\n(.*?)```", RECIPE, re.DOTALL)[:2]


def proxy(location):
    nginx = Nginx()
    return nginx.serving(f"server {{ listen 127.0.0.1:{nginx.port}; {location} }}")


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    """The documented steps, on a service that began without keys."""
    own, nginx = certificate(tmp_path_factory.mktemp("tls"), "IP:127.0.0.1"), Nginx()
    with running_service(api_processes=1, large_jobs=0) as direct:
        site = SITE.replace("http://127.0.0.1:8000", direct.url).replace("443", f"127.0.0.1:{nginx.port}")
        site = site.replace("/etc/ssl/example.com", str(own.file.with_suffix("")))
        variables = environment() | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        command = ["sh", "-c", FIRST_STEP.removeprefix("$ ")]
        key = subprocess.check_output(command, cwd=direct.role.folder, env=variables, text=True).strip()
        with nginx.serving(site), Api(f"https://127.0.0.1:{nginx.port}", key) as api:
            api.verify = str(own.file)
            yield SimpleNamespace(api=api, key=key, url=f"{api.url}/isopleth", authority=str(own.file))


@pytest.mark.parametrize(
    "settings",
    [
        "",
        "proxy_set_header Host $host;",
        "proxy_http_version 1.1; proxy_set_header X-Forwarded-For $remote_addr;",
        "proxy_http_version 1.1; proxy_set_header X-Real-IP $remote_addr;",
    ],
)
def test_without_keys_a_proxy_opens_nothing(live, settings):
    if "1.1" not in settings:
        # nginx's default up to 1.29.6.
        settings += "proxy_http_version 1.0;"
    with proxy(f"location / {{ proxy_pass {live.url}; {settings} }}") as nginx:
        outside = Api(f"http://127.0.0.1:{nginx.port}")
        for reply in (outside.get("/v1/models"), outside.put("/v1/feeds/x"), outside.get("/metrics")):
            problem(reply, 403, "foreign_host")
            assert "isopleth keys create" in reply.json()["detail"]


def test_the_recipe_needs_a_key_and_keeps_its_prefix(recipe):
    api = recipe.api
    problem(api.get("/isopleth/v1/models", headers={"Authorization": None}), 401)
    # Longer than nginx takes by default.
    dataset = api.ok("POST", "/isopleth/v1/datasets", data=b"x\n" + b"1.25\n" * 500_000)
    model = api.ok("POST", "/isopleth/v1/models", json={"records": blob_records()})
    for reply in (dataset, model):
        assert api.ok("GET", reply.headers["Location"]).json()["id"] == reply.json()["id"]
    assert api.get("/isopleth/openapi.json").json()["servers"] == [{"url": "/isopleth"}]
    assert api.ok("GET", "/isopleth/docs/").url == f"{recipe.url}/docs"
    assert "/isopleth/docs" in api.get("/isopleth/absent").json()["detail"]


def test_the_client_verifies_the_proxy_and_works_through_it(recipe, monkeypatch, two_blobs):
    with pytest.raises(ServiceError, match="certificate verify failed"):
        Client(recipe.url, recipe.key, retries=0).models()
    monkeypatch.setenv("SSL_CERT_FILE", recipe.authority)
    with pytest.raises(ServiceError, match="mismatch"):
        Client(recipe.url.replace("127.0.0.1", "localhost"), recipe.key, retries=0).models()
    with Client(recipe.url, recipe.key) as client:
        assert client.fit(two_blobs, "kmeans", params={"n_clusters": 2}).labels()["label"].nunique() == 2


def test_the_recipe_leaves_the_ids_in_a_path_alone(recipe):
    api, feed = recipe.api, "/isopleth/v1/feeds/pages"
    api.ok("PUT", feed, json={"id_field": "id"})
    api.ok("POST", f"{feed}/records", json=[{"id": "a//b?", "name": "Ann"}, {"id": "a/b?", "name": "Bo"}])
    api.ok("DELETE", f"{feed}/records/a%2F%2Fb%3F")
    assert api.table(f"{feed}/records")["id"].to_pylist() == ["a/b?"]


@pytest.mark.parametrize("prefix", ["//other.example", "https://other.example", "/a b", "/\\other.example"])
def test_a_prefix_cannot_name_another_host(make_api, prefix):
    api = make_api(api_keys=("key",), worker=False)
    reply = api.post("/v1/datasets", json=blob_records(), headers={"X-Forwarded-Prefix": prefix})
    assert reply.headers["Location"] == f"/v1/datasets/{reply.json()['id']}"


def test_the_pages_work_under_a_prefix_that_the_proxy_does_not_tell(page):
    with (
        running_service(api_processes=1, large_jobs=0, api_keys="key") as api,
        proxy(f"location /a/b/ {{ proxy_pass {api.url}/; }}") as nginx,
    ):
        base, replies = f"http://127.0.0.1:{nginx.port}/a/b", []
        page.on("response", lambda reply: replies.append((reply.url, reply.status)))
        page.add_init_script("sessionStorage.setItem('isopleth-key', 'key')")
        page.goto(f"{base}/#clusters/{api.fit(records=blob_records())['id']}")
        expect(page.locator("#summary")).to_contain_text("cluster")
        page.get_by_role("link", name="API", exact=True).click()
        page.get_by_text("Check that the process answers").click()
        page.get_by_role("button", name="Try it out").click()
        with page.expect_response(f"{base}/healthz"):
            page.get_by_role("button", name="Execute").click()
        page.locator(".opblock-post [data-path='/v1/models']").click()
        expect(page.locator(".opblock-post.is-open .opblock-section-request-body")).to_be_visible()
        expect(page.locator(".errors-wrapper")).to_be_hidden()
        page.close()
    assert [reply for reply in replies if not reply[0].startswith(base) or reply[1] >= 400] == []
