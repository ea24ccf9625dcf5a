"""Filters and orders of the lists of models and datasets."""

from tests.support.blobs import blob_records
from tests.support.calls import problem, submit


def ids(api, kind, **query):
    return [item["id"] for item in api.ok("GET", f"/v1/{kind}", params=query).json()["items"]]


def test_filters_combine(make_api, backend):
    api = make_api(**backend, worker=False)
    first, second = (api.upload(blob_records(), name=name) for name in ("50%_a", "50%_ab"))
    a = submit(api, dataset=first, name="weekly")
    b = submit(api, dataset=second, name="weekly", algorithm="kmeans")
    c = submit(api, dataset=second)
    api.ok("POST", f"/v1/models/{c}/cancel")
    assert ids(api, "models", status="queued") == ids(api, "models", name="weekly") == [a, b]
    assert ids(api, "models", algorithm="hdbscan", order="newest") == [c, a]
    assert ids(api, "models", dataset=second, status="cancelled") == [c]
    assert ids(api, "models", dataset=first, algorithm="kmeans") == []
    assert ids(api, "datasets", name="50%_a") == [first]
    assert ids(api, "datasets", order="newest") == [second, first]
    for query in ("status=done", "order=new", "algorithm=kmean"):
        assert list(problem(api.get(f"/v1/models?{query}"), 422)["errors"]) == [query.partition("=")[0]]


def test_newest_first_neither_repeats_nor_skips_while_the_list_changes(each_api):
    api, query = each_api, {"order": "newest", "limit": 2, "name": "kept"}
    made = [api.upload([[1]], name=name) for name in ["kept", "other"] * 5][::2]
    seen, cursor = [], None
    for _ in range(3):
        page = api.ok("GET", "/v1/datasets", params=query | {"cursor": cursor}).json()
        seen += [item["id"] for item in page["items"]]
        api.upload([[1]], name="kept")
        api.ok("DELETE", f"/v1/datasets/{seen[-1]}")
        if cursor := page["next"]:
            problem(api.get("/v1/datasets", params={"cursor": cursor}), 422)
    assert (seen, cursor) == (made[::-1], None)
    forwards = api.get("/v1/datasets?limit=1").json()["next"]
    problem(api.get("/v1/datasets", params=query | {"cursor": forwards}), 422)
