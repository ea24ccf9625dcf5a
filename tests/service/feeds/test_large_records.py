"""What is stored may be far larger than the call that reads it."""

import tracemalloc

import numpy as np
import pyarrow as pa
import pytest

from isopleth.algorithms.dedup.records import Records
from isopleth.service.admission import ProcessMemory
from isopleth.service.operations.feeds import definition
from isopleth.service.operations.feeds.memory import size_of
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
        # It is 13 to 21 MB, by how the threads' pieces overlap. The whole would be over 40.
        assert tracemalloc.get_traced_memory()[1] < 30e6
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


def prose(seed, size):
    letters = np.random.default_rng(seed).integers(97, 123, size, np.uint8)
    letters[6::7] = ord(" ")
    return letters.tobytes().decode()


def test_long_compared_text_is_never_held_whole(make_api, backend, monkeypatch):
    def parse(records, table, original=Records.parse):
        held.append(pa.total_allocated_bytes() - before)
        return original(records, table)

    held, before = [], pa.total_allocated_bytes()
    monkeypatch.setattr(Records, "parse", parse)
    records = [{"id": number, "body": prose(number, 200_000)} for number in range(60)]
    Feed(make_api(worker=False, **backend)).stream(records, 5)
    feed = Feed(make_api(worker=False, **backend))
    entity = feed.match(records[7])["entity"]
    assert max(held) < 6e6
    assert records[7] in feed.call("GET", f"/entities/{entity}")["records"]


def test_long_values_are_equal_only_if_all_their_letters_are(make_api):
    text = "Zoë " + prose(0, 5000)
    bodies = [text, text.upper().replace(" ", ", "), text + "s", "short", None]
    writer = Feed(make_api(worker=False))
    writer.add([{"id": number, "body": body} for number, body in enumerate(bodies)])
    for feed in (writer, Feed(make_api(worker=False))):
        assert feed.match({"body": text})["entity"] == feed.entities()[0]
    hashes = []
    for api in (writer.api, feed.api):
        memory = api.service.cache.peek(("feed", definition.find(api.caller, "people").id))
        hashes.append(memory.table.records.values.content_hashes[memory.ledger.rows("01234")].tolist())
    assert hashes[0] == hashes[1]
    assert [hashes[0].index(each) for each in hashes[0]] == [0, 0, 2, 3, 4]


def test_a_feeds_text_counts_towards_its_memory(make_api, monkeypatch):
    feed = Feed(api := make_api(worker=False))
    feed.add([{"id": row, **{f"c{n}": prose((row, n), 900) for n in range(10)}} for row in range(200)])
    assert api.service.cache.size > size_of(definition.find(api.caller, "people")) + 5e6
    monkeypatch.setattr(ProcessMemory, "capacity", lambda _: 20 << 20)
    problem(make_api(worker=False).post(f"{PATH}/match", json=[{"c0": "Ada"}]), 413, "too_large")


@pytest.mark.parametrize("compared", [["name"], ["name", "body"]])
def test_rules_read_all_of_a_long_value(make_api, compared):
    text = prose(0, 5000)
    named = [("Ada Byron", text), ("Tom Okafor", text.upper().replace(" ", ", ")), ("Ada Byron", text + "s")]
    records = [{"id": number, "name": name, "body": body} for number, (name, body) in enumerate(named)]
    settings = {"fields": compared, "match_on": [["body"]], "must_agree": ["body"]}
    Feed(make_api(worker=False), **settings).add(records[:1])
    (feed := Feed(make_api(worker=False), **settings)).add(records[1:])
    entities = feed.entities()
    assert entities[0] == entities[1] != entities[2]
