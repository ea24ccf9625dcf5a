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


def test_a_search_finds_part_of_a_name_or_alias_and_a_whole_id(each_api):
    api = each_api
    first, second = (api.upload(blob_records(), name=name) for name in ("50%_Shops", "500 shops"))
    a, b = api.fit(dataset=first, name="Weekly/1")["id"], api.fit(dataset=second)["id"]
    api.ok("PUT", "/v1/aliases/weekly-live", json={"model": b})
    for search, found in {"SHOP": [first, second], "0%_": [first], second: [second], "x": []}.items():
        assert ids(api, "datasets", search=search) == found
    for search, found in {"weekly": [a, b], "y/1": [a], "@Week": [b], b: [b], "_": []}.items():
        assert ids(api, "models", search=search) == found
    assert ids(api, "models", search="weekly", dataset=first) == [a]
    for kind in ("datasets", "models", "feeds", "monitors"):
        problem(api.get(f"/v1/{kind}", params={"search": "x" * 201}), 422)
    assert ids(api.for_team("other"), "models", search="weekly") == []


def test_a_search_ignores_case_in_any_alphabet_and_takes_symbols_as_text(each_api):
    """The tests' PostgreSQL has the C locale, under which it knows the case of ASCII alone."""
    api, symbols = each_api, "***=(a|b)[c]{2}^$.?+\\ \n#"
    greek, marked = (api.upload([[1]], name=name) for name in ("Ärzte Οδός", symbols))
    for search in ("ärzte ΟΔΌΣ", "ÄRZTE οδόσ", "δός"):
        assert ids(api, "datasets", search=search) == [greek]
    for search in (symbols.upper(), ".", "\\"):
        assert ids(api, "datasets", search=search) == [marked]
    assert ids(api, "datasets", search="arzte") == ids(api, "datasets", search="ß" * 200) == []


def test_models_and_datasets_are_renamed(each_api):
    api = each_api
    model = api.fit(dataset=api.upload(blob_records(), name="old"), name="old")
    api.ok("PUT", "/v1/aliases/live", json={"model": model["id"]})
    api.labels("@live")  # so that a copy with the old name is in use
    for path in (f"/v1/datasets/{model['dataset']}", "/v1/models/@live"):
        for name in ("new", None):
            assert api.ok("PATCH", path, json={"name": name}).json()["name"] == name
            assert api.ok("GET", path).json()["name"] == name
        for body in ({}, {"name": 1}, {"name": "x" * 201}, {"name": "a\0"}):
            assert list(problem(api.patch(path, json=body), 422)["errors"]) == ["name"]
    problem(api.patch("/v1/models/absent", json={"name": "new"}), 404)
