"""PostgreSQL refuses a NUL in text. Wherever a caller puts one, it is stored or refused as bad input."""

import re

from tests.support.blobs import blob_records
from tests.support.calls import problem

NUL = "a\0b"


def test_a_model_id_with_a_nul_names_nothing(each_api):
    problem(each_api.put("/v1/feeds/f", json={"model": NUL}), 404, "not_found")


def test_a_nul_in_a_body_is_never_the_services_fault(each_api):
    rows = [{"id": n, NUL: n % 3, "text": f"{NUL}{n % 2}", "x": n} for n in range(12)]
    fits = [{name: NUL} for name in ("name", "id_field", "algorithm", "distance", "order_by", "align_with")]
    fits += [{"params": {NUL: 1}}, {"types": {NUL: "text"}}, {"group_by": [NUL]}, {"algorithm": "dedup"}, {}]
    calls = [("POST", "/v1/models", {"records": rows, **each}) for each in fits]
    calls += [("POST", "/v1/models", {"dataset": NUL}), ("POST", "/v1/datasets", rows)]
    settings = [{}, {"fields": [NUL]}, *({f"{role}_field": NUL} for role in ("id", "source", "version"))]
    for number, each in enumerate(settings):
        feed = f"/v1/feeds/f{number}"
        calls += [("PUT", feed, each), ("POST", f"{feed}/decisions", {"a": NUL, "b": 1, "same": True})]
        for sent in (rows, [rows[0] | {"id": NUL}], [rows[0] | {NUL: NUL}]):
            calls += [("POST", f"{feed}/{call}", sent) for call in ("records", "match", "deletions")]
    settings = [{}, {"fields": [NUL]}, {"time_field": NUL}, {"key_fields": ["text"]}, {"distance": "gower"}]
    for number, each in enumerate(settings):
        calls += [("PUT", f"/v1/monitors/m{number}", each), ("POST", f"/v1/monitors/m{number}/checks", rows)]
    calls += [("GET", f"/v1/{kind}", None) for kind in ("models", "datasets", "feeds", "monitors")]
    for number, (method, path, body) in enumerate([*calls, ("GET", "/metrics", None)]):
        headers = {"Prefer": "wait=60", "Idempotency-Key": str(number)}
        reply = each_api.request(method, path, json=body, headers=headers)
        assert reply.status_code < 500, (path, body)
        assert '"code":"internal_error"' not in reply.text, (path, body)


def test_a_nul_in_a_url_is_never_the_services_fault(each_api):
    model = each_api.fit(records=blob_records())
    each_api.ok("PUT", "/v1/feeds/main")
    each_api.ok("PUT", "/v1/monitors/main")
    known = {"model_id": model["id"], "job_id": model["id"], "dataset_id": model["dataset"], "name": "main"}
    paths = each_api.ok("GET", "/openapi.json").json()["paths"]
    for path, item in paths.items():
        real = re.sub(r"{(\w+)}", lambda found: known.get(found[1], "a%00b"), path)
        for method in item.keys() - {"parameters"}:
            names = [each["name"] for each in item[method].get("parameters", ()) if each.get("in") == "query"]
            urls = [re.sub(r"{\w+}", "a%00b", path), *(f"{real}?{name}=a%00b" for name in names)]
            for url in [*urls, real] if "%00" in real else urls:
                assert each_api.request(method.upper(), url, json={}).status_code < 500, (method, url)
