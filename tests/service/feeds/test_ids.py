"""Whatever is stored can be deleted, by its id and its version."""

from decimal import Decimal
from itertools import count
from urllib.parse import quote

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from isopleth import ServiceError
from isopleth.algorithms.tables.ids import id_of
from isopleth.service.operations.feeds import arrivals
from tests.support.calls import problem
from tests.support.feeds import PATH, Feed, with_ids
from tests.support.ids import IDS
from tests.support.people import people
from tests.support.service import body_of

ROUTES = ["path", "query", "deletions"]
AWKWARD = ["/products/1", "..", ".", "a\nb", "a//b/", "C17   ", "Jose\u0301", "17.0", "%2F?#", "../../other"]


def delete(feed, route, sent, version):
    if route == "deletions":
        feed.call("POST", "/deletions", json=[{"id": sent, "v": version}, {"id": "other", "v": version}])
    elif route == "query" or sent in (".", ".."):  # which no HTTP client leaves in a path
        feed.call("DELETE", "/records", params={"id": sent, "version": version})
    else:
        feed.call("DELETE", f"/records/{quote(sent, safe='')}", params={"version": version})


def test_any_id_is_stored_decided_on_and_deleted_again(each_api):
    feed, versions = Feed(each_api, version_field="v"), count()
    feed.add([{"id": "anchor", "name": "Ada", "v": 0}])

    @settings(derandomize=True, deadline=None, max_examples=30, suppress_health_check=list(HealthCheck))
    @given(IDS, st.sampled_from(ROUTES), st.sampled_from([[], [2.5], [7]]))
    @example("/products/1", "path", [])
    @example("a\nb ", "path", [])
    @example("17.0", "path", [7])
    def round_trip(sent, route, others):
        batch = [{"id": each, "name": "Bo", "v": next(versions)} for each in (sent, *others)]
        assert str(feed.add(batch)[0]["id"]) == id_of(sent)
        assert feed.decide("anchor", sent, False)["b"] == id_of(sent)
        delete(feed, route, sent if isinstance(sent, str) else id_of(sent), next(versions))
        assert id_of(sent) not in feed.entities()
        assert feed.add(batch[:1])[0]["entity"] is None

    round_trip()
    feed.check()


@pytest.mark.parametrize("route", ROUTES)
def test_a_delete_names_a_record_as_its_csv_did(api, route):
    feed = Feed(api, version_field="v")
    feed.add(b"id,name,v\n17.0,Ada,1\n18.0,Bo,1\n")
    feed.add("id,name,v\n19.0,Cy,1\nC17   ,Di,1\nJose\u0301,Ed,1\n".encode())
    for sent in ("17.0", "18", "19", "C17   ", "Jose\u0301"):
        delete(feed, route, sent, 2)
    assert feed.check() == {}


def test_a_delete_whose_id_is_not_utf8_is_refused(live):
    live.ok("PUT", path := "/v1/feeds/latin", json={"version_field": "v"})
    live.ok("POST", f"{path}/records", json=[{"id": "José", "name": "Ada", "v": 1}])
    for tail in ("records/Jos%E9?version=2", "records?id=Jos%E9&version=2"):
        assert "UTF-8" in problem(live.delete(f"{path}/{tail}"), 422)["detail"]
    live.ok("DELETE", f"{path}/records/Jos%C3%A9")
    live.ok("DELETE", path)


def test_the_client_deletes_any_id(client):
    feed = client.put_feed("..")
    sent = [{"id": each, "name": "Ada"} for each in AWKWARD]
    feed.add(sent)
    for each in AWKWARD:
        feed.remove(each)
    assert feed.records().empty
    with pytest.raises(ServiceError, match="no record"):
        feed.remove("..")
    for chosen in (set(AWKWARD), pd.Series(AWKWARD), pd.DataFrame(sent), sent):
        feed.add(sent)
        assert feed.remove_many(chosen)["deleted"].all()
        assert feed.records().empty
    assert feed.remove_many(set()).empty
    feed.delete()
    assert ".." not in [each["name"] for each in client.feeds()]


def test_ids_that_an_earlier_release_stored_stay_in_reach(make_api, backend, monkeypatch):
    old = ["17.0", "18", "18.0", "19.0", "x" * 300, *(["a\0b"] if "data_dir" in backend else [])]
    with monkeypatch.context() as patch:
        patch.setattr(arrivals, "as_ids", lambda column: column)
        patch.setattr(arrivals, "can_be_stored", bool)
        feed = Feed(make_api(**backend), version_field="v")
        feed.add([{"id": each, "name": "Ada", "v": 1} for each in old])
        feed.call("POST", "/deletions", json=[{"id": "19.0", "v": 5}])
    feed = Feed(make_api(**backend), version_field="v")
    results = feed.add([{"id": each, "name": "Bo", "v": 2} for each in [*old, 17]])
    assert [each["id"] for each in results if each["entity"]] == [*old[:3], *old[4:], "17.0"]
    assert feed.decide("18", "18.0", False)["b"] == "18.0"
    delete(feed, "path", "18.0", 3)
    assert feed.check().keys() == set(old) - {"18.0", "19.0"}
    for each in ("17", "18", *old[4:]):
        delete(feed, "query", each, 3)
    assert feed.check() == {}
    assert feed.add([{"id": 17, "name": "Cy", "v": 3}])[0]["entity"] is None


@pytest.mark.parametrize("bad", ["x" * 300, "a\0b"])
def test_a_model_with_an_id_that_a_feed_cannot_hold_seeds_none(each_api, bad):
    records = [{**record, "id": f"p{record['id']}"} for record in with_ids(people(20)[0])]
    model = each_api.fit(records=[*records, {**records[0], "id": bad}], algorithm="dedup")["id"]
    assert "row 21" in problem(each_api.put(PATH, json={"model": model}), 422)["detail"]
    assert each_api.get("/v1/feeds").json()["items"] == []


def test_deletions_are_all_or_nothing(each_api):
    feed = Feed(each_api, id_field="key", version_field="v")
    feed.add([{"key": record.pop("id"), **record, "v": 2} for record in with_ids(people(60)[0])])
    feed.decide(1, 2, True)
    before, good = feed.check(), [{"key": key, "v": 2} for key in range(40)]
    for bad in ({"key": 50}, {"key": 50, "v": "soon"}, {"v": 2}, {"key": "a\0b", "v": 2}):
        assert "ow 41" in problem(each_api.post(f"{PATH}/deletions", json=[*good, bad]), 422)["detail"]
    assert feed.check() == before
    sent = {"json": [*good, {"key": 50, "v": 1}, {"key": 99, "v": 9}], "headers": {"Idempotency-Key": "k"}}
    results = feed.call("POST", "/deletions", **sent)["results"]
    assert results == [{"id": key, "deleted": key < 40} for key in (*range(40), 50, 99)]
    assert feed.call("POST", "/deletions", **sent)["results"] == results
    assert feed.check().keys() == set(range(40, 60))
    assert feed.add([{"key": 99, "surname": "Late", "v": 8}])[0]["entity"] is None
    feed.call("POST", "/deletions", data="id,v\n" + "".join(f"{key},3\n" for key in range(60)))
    assert feed.check() == {}
    assert feed.add([{"key": 1, "surname": "Again", "v": 4}])[0]["entity"] > max(before.values())


NANOSECONDS = [1_714_557_600_123_456_002, 1_714_557_600_123_456_001]


@pytest.mark.parametrize(
    "versions",
    [
        ["2024-05-01T10:00:00.123456002Z", "2024-05-01T12:00:00.123456001+02:00"],
        ["9000-05-01T10:00:00.000002", "9000-05-01T10:00:00.000001"],
        NANOSECONDS,
        pa.array(NANOSECONDS, pa.timestamp("ns", "UTC")),
        pa.array([Decimal(each).scaleb(-9) for each in NANOSECONDS]),
    ],
    ids=["text", "far", "whole", "timestamp", "decimal"],
)
def test_the_newer_of_two_versions_wins_by_its_last_digit(api, versions):
    feed, table = (
        Feed(api, version_field="v"),
        pa.table({"id": [1, 1], "name": ["new", "old"], "v": versions}),
    )
    as_sent = (lambda part: part.to_pylist()) if isinstance(versions, list) else (lambda part: part)
    for part in (table, table[1:]):
        (result, *_) = feed.add(as_sent(part))
        assert feed.call("GET", f"/entities/{result['entity']}")["record"]["name"] == "new"
    for part, deleted in ((table[1:], False), (table[:1], True)):
        reply = feed.call("POST", "/deletions", **body_of(as_sent(part)))
        assert reply["results"][0]["deleted"] == deleted


@pytest.mark.parametrize("others", [0, 3000])
@pytest.mark.parametrize(
    "written", ["1714557600.12345699{}", "1.71455760012345699{}e9", "171455760012345699{}.0"]
)
def test_a_version_that_is_a_json_number_keeps_its_digits(api, written, others):
    def body(name, digit):
        record = (
            f'{{"id": 1, "name": "{name}", "note": ": {written.format(1)}", "V": {written.format(digit)}}}'
        )
        return (
            "[" + '{"id": 2, "name": "Bo", "note": "one of many others", "V": 1.5},' * others + record + "]"
        )

    feed = Feed(api, version_field="v")
    feed.add(body("new", 9).encode())
    entity = feed.add(body("old", 8).encode())[-1]["entity"]
    record = feed.call("GET", f"/entities/{entity}")["records"][0]
    assert record == {"id": 1, "name": "new", "note": f": {written.format(1)}", "v": written.format(9)}
    assert not feed.call("POST", "/deletions", data=body("", 8))["results"][-1]["deleted"]
    feed.call("DELETE", "/records/1", params={"version": written.format(9)})
    assert 1 not in feed.check()


@pytest.mark.parametrize(
    ("sent", "is_rounded"),
    [
        ("2024-05-01T10:00:00.123456902Z", True),
        ("2024-05-01T10:00:00.123456Z", False),
        ("1714557600.123456902", True),
        ("1714557600.123", False),
        (pa.array(NANOSECONDS[:1], pa.timestamp("ns", "UTC")), True),
        (pa.array([1_714_557_600_123_456_000], pa.timestamp("ns", "UTC")), False),
    ],
)
def test_a_model_whose_versions_were_rounded_seeds_no_feed(api, sent, is_rounded):
    def put(**query):
        dataset = api.upload(records, **query)
        model = api.fit(dataset=dataset, algorithm="dedup", params={"fields": ["name"]})["id"]
        return api.put(PATH, json={"model": model, "version_field": "v"})

    is_text = isinstance(sent, str)
    records = (
        [{"id": 1, "name": "Ada", "v": sent}]
        if is_text
        else pa.table({"id": [1], "name": ["Ada"], "v": sent})
    )
    if is_rounded:
        assert "types=v:text" in problem(put(), 422)["detail"]
    assert put(**{"types": "v:text"} if is_rounded else {}).status_code == 201
    stored = api.get(f"{PATH}/entities/1").json()["record"]["v"]
    assert stored == sent if is_text else stored.endswith("6002Z" if is_rounded else "456Z")


def test_deletions_take_a_version_only_in_a_feed_that_has_them(api):
    feed, record = Feed(api), {"id": 1, "name": "Ada", "version": "2"}
    feed.add([record])
    reply = api.post(f"{PATH}/deletions", json=[{"id": 1, "version": 1}])
    assert "version_field" in problem(reply, 422)["detail"]
    assert feed.call("POST", "/deletions", json=[record])["results"] == [{"id": 1, "deleted": True}]
