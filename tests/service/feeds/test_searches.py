"""Searching models and feeds, deciding with care, and changing what a full feed compares."""

import pytest

from isopleth.service.operations import dedup_models
from isopleth.service.operations.feeds import lifecycle
from isopleth.service.store import feed_rows
from tests.support.calls import problem
from tests.support.feeds import PATH, Feed, rebuilding, with_ids
from tests.support.partitions import partition
from tests.support.people import people

TABLE, _ = people(300)
ODD = {"id": 1234567890123456789, "first_name": "Zoë", "surname": '100%_"Ñu"'}
RECORDS = [*with_ids(TABLE), ODD]


def holds(record, words):
    return all(any(word in str(value or "").lower() for value in record.values()) for word in words.split())


def test_models_and_feeds_are_searched_alike(make_api, backend, monkeypatch):
    monkeypatch.setattr(feed_rows, "IDS_PER_QUERY", 70)
    monkeypatch.setattr(dedup_models, "ROWS_PER_SEARCH", 70)
    api = make_api(**backend)
    model = api.fit(dataset=api.upload(RECORDS), algorithm="dedup")["id"]
    feed = Feed(api, model=model)
    words = f"{RECORDS[7]['surname'][1:3]} 1".lower()
    sought = {record["id"] for record in RECORDS if holds(record, words)}
    assert 1 < len(sought) < 100

    for path in (PATH, f"/v1/models/{model}"):

        def get(tail, path=path, **query):
            return api.ok("GET", path + tail, params=query).json()

        merged = {each.pop("entity"): each for each in get("/entities")["items"]}
        first = get("/search", limit=5)
        found = first["items"] + get("/search", cursor=first["next"])["items"]
        assert first["total"] == len(found) == len(merged)
        assert [each["size"] for each in found] == sorted((m["size"] for m in merged.values()), reverse=True)
        for each in found:
            assert [member["id"] for member in each["members"]] == merged[each["entity"]]["members"]
            assert each["record"]["surname"] == merged[each["entity"]]["surname"]
        assert get("/search", min_size=2)["total"] == sum(each["size"] > 1 for each in found)

        members = [member for each in get("/search", search=words)["items"] for member in each["members"]]
        assert {member["id"] for member in members if member["matches"]} == sought
        for text in ('ZOE %_"nu"', "1234567890123456789"):
            [[member]] = (each["members"] for each in get("/search", search=text)["items"])
            assert (member["id"], member["record"]["surname"]) == (ODD["id"], ODD["surname"])
        assert get("/search", search="first_name")["items"] == []
        last = found[0]["members"][-1]
        assert get("/search", id=last["id"], max_members=1)["items"] == [found[0] | {"members": [last]}]
        problem(api.get(f"{path}/search?id=absent"), 422, "unknown_id")
        problem(api.get(f"{path}/search?search={'x' * 201}"), 422)

        reason = get("/reason", id=last["id"])["reason"]
        assert reason["same"]
        assert {reason["a"], reason["b"]} <= set(merged[found[0]["entity"]]["members"])
        asked = get("/review")["items"]
        about = [pair for pair in asked if any(holds(RECORDS[min(pair[end], 300)], "an") for end in "ab")]
        assert 0 < len(about) < len(asked)
        assert get("/review", search="an")["items"] == about

    feed.call("DELETE", f"/records/{ODD['id']}")
    assert feed.call("GET", "/search?search=zoe+nu+100")["total"] == 0
    assert feed.call("GET", "/search")["total"] == len(merged) - 1
    stranger = api.for_team("other")
    for path in (PATH, f"/v1/models/{model}"):
        problem(stranger.get(f"{path}/search"), 404)


def test_feeds_are_found_by_name_and_listed_newest_first(make_api, backend):
    api = make_api(**backend)
    for name in ("Doctors 50%25", "shops", "doctors 500"):
        api.ok("PUT", f"/v1/feeds/{name}", json={})
    for search, names in (("DOC", ["doctors 500", "Doctors 50%"]), ("0%", ["Doctors 50%"])):
        listed = api.ok("GET", "/v1/feeds", params={"search": search, "order": "newest"}).json()
        assert [each["name"] for each in listed["items"]] == names


def test_a_feed_with_no_records_or_no_columns_is_searched(api):
    feed = Feed(api)
    for query in ("", "?search=ana"):
        assert feed.call("GET", f"/search{query}") == {"items": [], "next": None, "total": 0}
    feed.add([{"id": 1}, {"id": 2, "name": "Ana"}])
    feed.call("DELETE", "/records/2")
    [found] = feed.call("GET", "/search?search=1")["items"]
    assert found["members"] == [{"id": 1, "matches": True, "record": {}}]


def test_the_second_to_decide_a_pair_can_ask_to_be_told(make_api, backend):
    one, other = (Feed(make_api(**backend)) for _ in range(2))
    one.add(RECORDS)
    one.call("POST", "/decisions?replace=false", json={"a": 1, "b": ODD["id"], "same": False})
    for same in (True, False):
        pairs = [{"a": 2, "b": 3, "same": False}, {"a": ODD["id"], "b": 1, "same": same}]
        refused = problem(
            other.api.post(f"{PATH}/decisions?replace=false", json=pairs), 409, "already_decided"
        )
        assert "different" in refused["detail"]
    problem(other.api.delete(f"{PATH}/decisions?a=1&b={ODD['id']}&same=true"), 409, "already_decided")
    other.decide(4, 5, False)
    assert other.call("GET", "/decisions?limit=1")["total"] == 2
    found = other.call("GET", "/decisions?search=zoe+100&records=true")
    assert (found["total"], found["items"][0]["records"][1]["surname"]) == (1, ODD["surname"])
    other.call("DELETE", f"/decisions?a=1&b={ODD['id']}&same=false")
    assert [(each["a"], each["b"]) for each in one.items("/decisions")] == [(4, 5)]


def grouped(feed):
    return partition([entity for _, entity in sorted(feed.check().items())])


@pytest.mark.parametrize("large", [lifecycle.LARGE_FEED, 10])
def test_a_full_feed_is_patched_to_what_a_new_one_would_be(make_api, monkeypatch, tmp_path, large):
    monkeypatch.setattr(lifecycle, "LARGE_FEED", large)
    records = [record | {"shop": f"s{record['id'] % 2}"} for record in RECORDS]
    feed, elsewhere = (Feed(make_api(), threshold=0.4) for _ in range(2))
    fields = [{"field": "surname", "as": "code"}, "first_name"]
    fresh = Feed(
        make_api(data_dir=str(tmp_path / "other")), fields=fields, source_field="shop", threshold=0.4
    )
    for each in (feed, fresh):
        each.add(records)
        each.decide(0, 2, True)
        each.rebuild()
    before = grouped(feed)
    assert elsewhere.match(records[5])["entity"]
    for changes, words in (
        ({"fields": ["surnme"]}, "Did you mean 'surname'"),
        ({"source_field": "Shop", "fields": ["shop"]}, "another role"),
        ({"id_field": "shop"}, "id_field"),
    ):
        assert words in problem(feed.api.patch(PATH, json=changes), 422)["detail"]

    shown = feed.call("PATCH", json={"fields": fields, "source_field": "Shop"})
    assert (shown["threshold"], shown["source_field"], "shop" in shown["columns"]) == (0.4, "shop", True)
    assert elsewhere.call("GET", "/reason?id=0")["reason"]["same"]
    feed.settle()
    assert grouped(feed) == grouped(fresh) != before
    assert elsewhere.call("GET", "/explain?a=0&b=1") == fresh.call("GET", "/explain?a=0&b=1")
    elsewhere.call("PATCH", json={"fields": None, "source_field": None})
    feed.settle()
    assert grouped(feed) == before


def test_a_rebuild_from_before_a_patch_does_not_undo_it(make_api):
    feed = Feed(make_api(worker=False))
    feed.add(RECORDS)
    with rebuilding(feed.api):
        compared = feed.call("PATCH", json={"fields": [{"field": "surname", "as": "code"}]})["compared"]
    assert feed.call("GET")["compared"] == compared == [{"field": "surname", "as": "code"}]
