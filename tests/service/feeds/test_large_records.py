"""What is stored may be far larger than the call that reads it."""

import tracemalloc

import pytest

from isopleth.service.admission import ProcessMemory
from isopleth.service.operations.feeds import definition
from isopleth.service.store import feed_rows
from tests.support.calls import problem
from tests.support.feeds import PATH, Feed

NOTES = {number: "x" * (500_000 if number % 2 else number) for number in range(1, 161)}


@pytest.fixture
def store(make_api, backend):
    """One entity of 40 MB, in short and long records."""
    feed = Feed(make_api(worker=False, **backend), fields=["name"])
    feed.add([{"id": number, "name": "Ada Lovelace", "note": note} for number, note in NOTES.items()])
    return backend | {"worker": False}


def test_a_feed_is_loaded_and_counted_in_pieces(make_api, store):
    feed = Feed(api := make_api(**store), fields=["name"])
    feed_id = definition.find(api.caller, "people").id
    tracemalloc.start()
    try:
        entity = feed.match({"name": "Ada Lovelace"})["entity"]
        with api.service.database.read() as connection:
            assert feed_rows.count_columns(connection, feed_id) == {"name": 160, "note": 160}
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()
    assert {each["id"]: each["note"] for each in feed.call("GET", f"/entities/{entity}")["records"]} == NOTES


def test_a_call_that_reads_more_than_the_process_can_hold_is_refused(make_api, store, monkeypatch):
    feed = Feed(api := make_api(**store), fields=["name"])
    before, records = feed.check(), [{"id": number, "name": "Bo"} for number in NOTES]
    monkeypatch.setattr(ProcessMemory, "capacity", lambda _: 60 << 20)
    problem(api.get(f"{PATH}/entities/{before[1]}"), 413, "too_large")
    for call in ("records", "deletions"):
        problem(api.post(f"{PATH}/{call}", json=records), 413, "too_large")
    assert feed.check() == before
    for start in range(0, len(records), 20):
        feed.call("POST", "/deletions", json=records[start : start + 20])
    assert feed.check() == {}


def test_an_entitys_absent_values_count_towards_its_memory(api, monkeypatch):
    feed = Feed(api, fields=["name"])
    entity = feed.add([{"id": number, "name": "Ada Lovelace"} for number in range(400)])[0]["entity"]
    feed.add([{"id": -1, "name": "Bo", **{f"key{number}": "x" for number in range(3000)}}])
    monkeypatch.setattr(ProcessMemory, "capacity", lambda _: 60 << 20)
    problem(api.get(f"{PATH}/entities/{entity}"), 413, "too_large")
