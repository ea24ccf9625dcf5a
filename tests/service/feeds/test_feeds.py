from datetime import date

import numpy as np
import pyarrow as pa
import pytest
from sqlalchemy import select

from isopleth.algorithms.tables.reader import read_table
from isopleth.service.operations.feeds import arrivals, definition, model_seed, writes
from isopleth.service.store import feed_writes
from isopleth.service.store.relations import metadata
from isopleth.workers.leases import Lease
from tests.support.calls import problem
from tests.support.dedup import fit, labelled_set
from tests.support.feeds import PATH, Feed, rebuilding, stored_rows, with_ids
from tests.support.fitting import labels
from tests.support.partitions import partition
from tests.support.people import no_duplicates, pair_f1, people
from tests.support.real_data import real_file

TABLE, TRUTH = people(400)
RECORDS = with_ids(TABLE)
ANA = {"first_name": "Anabel", "surname": "Quixote", "born": "1971-05-09", "street": "8 Windmill Row"}
ANA |= {"postcode": "40417", "city": "Toledo", "email": "dulcinea@mancha.test"}
NAMES, CONTACT = ({name: ANA[name] for name in names} for names in (list(ANA)[:3], list(ANA)[3:]))


@pytest.fixture
def feed(api):
    feed = Feed(api)
    feed.add(RECORDS)
    return feed


def kinds(feed, after):
    return [(change["type"], change["id"]) for change in feed.items("/changes", cursor=after)]


def mark(feed):
    return feed.call("GET", "/changes")["cursor"]


@pytest.mark.parametrize("order", ["shuffled", "by entity"])
def test_a_stream_ends_where_the_batch_does(each_api, order):
    table, truth = people(700, typos=0.25, blanks=0.2)
    records, feed = with_ids(table), Feed(each_api)
    if order == "by entity":
        records = [records[row] for row in np.argsort(truth)]
    feed.stream(records[:12], 1)
    feed.stream(records[12:], 25)
    found = feed.check()
    assert pair_f1(truth, [found[row] for row in range(700)]) > pair_f1(truth, labels(fit(table))) - 0.01


@pytest.mark.parametrize(("name", "source"), [("fake_1000.csv", None), ("restaurants.csv", "source")])
def test_public_sets_streamed(api, name, source):
    table, truth = labelled_set(real_file(f"dedup/{name}"), with_source=bool(source))
    feed = Feed(api, source_field=source)
    feed.stream(with_ids(table), 40)
    found = feed.check()
    batch = pair_f1(truth, labels(fit(table, source_field=source)))
    assert pair_f1(truth, [found[row] for row in range(len(table))]) > batch - 0.01


def test_ids_last_through_new_records_replays_and_rebuilds(feed):
    before, cursor = feed.entities(), mark(feed)
    assert [each["entity"] for each in feed.add(RECORDS)] == [before[row] for row in range(400)]
    first, second = feed.add([{"id": 900, **ANA}, {"id": 901, **ANA, "surname": "Quijote"}])
    assert first["entity"] == second["entity"] > max(before.values())
    feed.rebuild()
    assert feed.check() == before | {900: first["entity"], 901: first["entity"]}
    assert kinds(feed, cursor) == [("created", 900), ("joined", 901)]


@pytest.mark.parametrize("leaves_by", ["delete", "update"])
def test_a_bridge_merges_two_entities_and_its_loss_splits_them(feed, leaves_by):
    older, newer = (
        feed.add([{"id": row, **part}])[0]["entity"] for row, part in ((900, NAMES), (901, CONTACT))
    )
    cursor = mark(feed)
    assert feed.add([{"id": 902, **ANA}])[0]["entity"] == older != newer
    assert kinds(feed, cursor) == [("merged", 901), ("joined", 902)]
    merged = feed.call("GET", f"/entities/{newer}")
    assert (merged["entity"], merged["members"], merged["record"]) == (older, [900, 901, 902], ANA)
    cursor = mark(feed)
    if leaves_by == "delete":
        feed.call("DELETE", "/records/902")
    else:
        feed.add([{**RECORDS[0], "id": 902}])
    assert ("split", 901) in kinds(feed, cursor)
    found = feed.check()
    assert found[900] == older != found[901]
    assert found.get(902) == (None if leaves_by == "delete" else found[0])


def test_the_merged_record_prefers_any_value_to_a_placeholder(feed):
    results = feed.add(
        [{"id": 900 + at, **ANA, "city": city} for at, city in enumerate(["unknown", "unknown", "Ely"])]
    )
    assert feed.call("GET", f"/entities/{results[0]['entity']}")["record"]["city"] == "Ely"


def test_match_ranks_entities_and_stores_nothing(feed):
    before = feed.entities()
    for record in RECORDS[:20]:
        reply = feed.match({**record, "id": None})
        assert reply["entity"] == reply["candidates"][0]["entity"] == before[record["id"]]
    assert feed.match(ANA)["entity"] is None
    assert feed.check() == before


def test_older_versions_are_ignored(api):
    feed = Feed(api, id_field="key", version_field="at")
    versions = ["2024-05-01T12:00:00+02:00", "2024-05-01T10:30:00Z", "2024-05-01T11:00:00+03:00"]
    records = [{"key": "a/1", "at": at, "name": name} for at, name in zip(versions, "xyz", strict=True)]
    feed.add(records)
    (result,) = feed.add(records[:1])
    assert feed.call("GET", f"/entities/{result['entity']}")["record"]["name"] == "y"
    assert (
        "Row 1 needs a number"
        in api.post(f"{PATH}/records", json=[{"key": "b", "name": "x"}]).json()["detail"]
    )
    feed.call("DELETE", "/records/a/1")
    assert feed.check() == {}
    assert feed.add(records) == [{"id": "a/1", "entity": None, "probability": None}] * 3
    assert feed.check() == {}
    assert feed.add([{**records[0], "at": "2024-06-01"}])[0]["entity"] > result["entity"]


def test_a_delete_with_a_version_may_come_early_or_late(each_api):
    feed = Feed(each_api, version_field="v")
    feed.call("DELETE", "/records/1", params={"version": 5})
    feed.add([{"id": 1, "v": 4, **ANA}, {"id": 2, "v": 4, **ANA}, {"id": 3, "v": 4, **NAMES}])
    feed.call("DELETE", "/records/2", params={"version": 3})
    feed.call("DELETE", "/records/3", params={"version": 6})
    feed.add([{"id": 3, "v": 5, **NAMES}])
    feed.rebuild()
    assert list(feed.check()) == [2]
    assert each_api.request("DELETE", f"{PATH}/records/2", params={"version": "soon"}).status_code == 422


def test_decisions_hold_through_rebuilds_and_updates(feed):
    twin = next(row for row in range(1, 400) if np.count_nonzero(TRUTH[row] == TRUTH) == 2)
    other = int(np.flatnonzero(TRUTH[twin] == TRUTH).sum() - twin)
    feed.add([{"id": 900, **ANA}])
    assert len(set(feed.decide(twin, other, False)["entities"])) == 2
    assert len(set(feed.decide(twin, 900, True)["entities"])) == 1
    refused = feed.api.post(f"{PATH}/decisions", json={"a": 900, "b": other, "same": True})
    assert (refused.status_code, refused.json()["code"]) == (409, "contradictory_decision")
    feed.add([{"id": 900, **NAMES}, {**RECORDS[twin], "id": 901}])
    feed.rebuild()
    found = feed.check()
    assert found[900] == found[twin] != found[other]
    feed.call("DELETE", "/records/900")
    assert len(set(feed.decide(other, twin, True)["entities"])) == 1


def test_review_shows_doubtful_pairs_until_they_are_decided(api):
    feed, records = Feed(api), with_ids(people(500, typos=0.3, blanks=0.4)[0])
    feed.add(records)
    pairs, found = list(feed.items("/review", limit=3)), feed.entities()
    assert len(pairs) > 3
    for pair in pairs:
        assert pair["same"] == (found[pair["a"]] == found[pair["b"]])
        sent = {name: text and text.strip() for name, text in records[pair["a"]].items() if name != "id"}
        assert {each["field"]: each["a"] for each in pair["fields"]} == sent
    feed.decide(pairs[0]["a"], pairs[0]["b"], False)
    assert {pairs[0]["a"], pairs[0]["b"]} not in [{pair["a"], pair["b"]} for pair in feed.items("/review")]


def test_a_feed_starts_from_a_model(api):
    model = api.fit(dataset=api.upload(RECORDS), algorithm="dedup")["id"]
    feed = Feed(api, model=model)
    found = feed.check()
    assert partition([found[row] for row in range(400)]) == partition(api.labels(model))
    api.ok("DELETE", f"/v1/models/{model}")
    assert api.put(PATH, json={"model": model}).status_code == 200
    assert feed.add([{**RECORDS[7], "id": 900}])[0]["entity"] == found[7]
    other = api.fit(records=[[1, 2], [3, 4], [5, 7]], algorithm="dbscan", params={"eps": 1, "min_samples": 1})
    assert api.put("/v1/feeds/other", json={"model": other["id"]}).status_code == 422


def test_a_feed_from_a_model_matches_dates_however_they_are_written(api):
    table = no_duplicates(300, typos=0)[0].select(["surname", "born"]).drop_null()
    sent = [
        {**record, "born": f"{date.fromisoformat(record['born']):%d/%m/%Y}"}
        for record in with_ids(pa.concat_tables([table, table.slice(0, 100)]))
    ]
    feed = Feed(api, model=api.fit(dataset=api.upload(sent), algorithm="dedup")["id"])
    found = feed.entities()
    assert [feed.match(record)["entity"] for record in sent[100:130]] == [
        found[row] for row in range(100, 130)
    ]


def test_a_model_takes_over_an_emptied_feed_and_its_log(each_api, monkeypatch):
    monkeypatch.setattr(model_seed, "ROWS_PER_REVISION", 50)
    feed = Feed(each_api)
    (first,) = feed.add([{"id": 900, **ANA}])
    feed.call("DELETE", "/records/900")
    model = each_api.fit(dataset=each_api.upload(RECORDS), algorithm="dedup")["id"]
    feed.call("PUT", json={"model": model})
    found = feed.check()
    assert partition([found[row] for row in range(400)]) == partition(each_api.labels(model))
    assert first["entity"] not in found.values()
    assert kinds(feed, 0)[:2] == [("created", 900), ("deleted", 900)]
    feed.call("DELETE")
    assert stored_rows(each_api) == 0


def test_a_feed_keeps_the_threshold_of_its_model(api):
    dataset = api.upload(people(300, typos=0.3, blanks=0.3)[0])
    model = api.fit(dataset=dataset, algorithm="dedup", params={"threshold": 0.9999})["id"]
    feed = Feed(api, model=model)
    assert feed.call("PUT", json={"model": model})["threshold"] == 0.9999
    feed.rebuild()
    assert (
        feed.call("GET")["entities"]
        == len(set(api.labels(model)))
        > len(set(api.labels(model, threshold=0.5)))
    )


def test_a_record_from_a_model_without_versions_can_be_updated(api):
    feed = Feed(api, model=api.fit(dataset=api.upload(RECORDS), algorithm="dedup")["id"], version_field="v")
    (result,) = feed.add([{"id": 7, **ANA, "v": 2}])
    feed.add([{**RECORDS[7], "v": 1}])
    assert feed.call("GET", f"/entities/{result['entity']}")["record"] == {**ANA, "v": "2"}


@pytest.mark.parametrize("role", ["source_field", "version_field"])
def test_an_empty_feed_takes_any_columns_and_finds_its_roles(api, role):
    feed = Feed(api, **{role: "batch"})
    assert feed.match(ANA)["entity"] is None
    first, second = feed.add([{"id": 1, "Batch": 1, **ANA}, {"id": 2, "Batch": 1, **ANA}])
    assert (first["entity"] == second["entity"]) == (role == "version_field")


def test_the_same_fields_in_another_order_are_no_change(api):
    feed = Feed(api, fields=["surname", "born"])
    feed.add(RECORDS[:5])
    assert feed.call("PUT", json={"fields": ["born", "surname"]})["fields"] == ["surname", "born"]


def test_only_the_threshold_of_a_feed_with_records_can_change(api):
    feed = Feed(api, fields=["surname"])
    feed.call("PUT", json={})
    feed.add(with_ids(people(300, typos=0.3, blanks=0.3)[0]))
    assert api.put(PATH, json={"fields": ["surname"]}).status_code == 409
    entities = feed.call("GET")["entities"]
    assert feed.call("PUT", json={"threshold": 0.9999})["entities"] > entities
    feed.check()
    feed.call("DELETE")
    assert api.get(PATH).status_code == 404
    assert Feed(api).check() == {}


def test_columns_may_come_late_and_ids_may_turn_to_text(api):
    feed = Feed(api)
    feed.add(
        [{"id": record["id"], "surname": record["surname"]} for record in with_ids(no_duplicates(30)[0])]
    )
    feed.add(b"id,Surname,born,zip\nx,Quixote,03/04/1971,02134\n")
    (result,) = feed.add([{"id": "y", "surname": "Quixote", "born": "03/04/1971", "zip": 2134}])
    entity = feed.call("GET", f"/entities/{result['entity']}")
    assert (entity["members"], entity["record"]["zip"]) == (["x", "y"], "02134")
    assert {each["id"]: each["entity"] for each in feed.items("/records", limit=7)} == feed.check()


@pytest.mark.parametrize(
    ("method", "tail", "body", "status", "words"),
    [
        ("POST", "/records", [{"id": 900, **ANA}, ANA], 422, "Row 2 has no 'id'"),
        ("POST", "/records", [ANA], 422, "Row 1 has no 'id'"),
        ("POST", "/records", [{"id": "x" * 300, **ANA}], 422, "256 characters"),
        ("POST", "/records", [{"id": 900, "surnme": "x"}], 422, "Did you mean 'surname'"),
        ("POST", "/decisions", {"a": 1, "b": 1, "same": True}, 422, "two different"),
        ("POST", "/decisions", {"a": 1, "b": 900, "same": True}, 422, "No record has the id 900"),
        ("DELETE", "/records/900", None, 404, "no record '900'"),
        ("DELETE", "/records/1?version=2", None, 422, "version_field"),
        ("GET", "/entities/99999", None, 404, "no entity"),
        ("GET", "/entities/first", None, 404, "no entity"),
        ("PUT", "", {"fields": ["id"]}, 422, "another role"),
    ],
)
def test_bad_calls_name_their_cause_and_change_nothing(feed, method, tail, body, status, words):
    before = feed.entities()
    reply = feed.api.request(method, PATH + tail, json=body)
    assert reply.status_code == status
    assert words in reply.json()["detail"]
    assert feed.check() == before


@pytest.mark.parametrize(("fields", "width"), [(list(ANA), 5000), (None, 150)], ids=["stored", "compared"])
@pytest.mark.parametrize("leaves_by", ["delete", "update"])
def test_nothing_remains_of_a_wide_record(each_api, fields, width, leaves_by):
    feed = Feed(each_api, fields=fields)
    feed.add([{**record, "blank": None} for record in RECORDS[:50]])
    wide = {"id": 900, **ANA, **{f"wide{n}": "x" if n % 2 else None for n in range(width)}}
    feed.add([{"id": 800, **ANA, "city": "long " * 20_000}, wide])
    assert len(feed.call("GET", "/entities/1")["record"]) == len(ANA) + width // 2
    stored = definition.find(each_api.caller, "people")
    read = read_table(b'[{"id": 1, "city": "Ely"}]', expected=arrivals.expected(stored), verbatim=True)
    assert read.column_names == ["city", "id"]
    if leaves_by == "delete":
        feed.call("DELETE", "/records/900")
    else:
        feed.add([{"id": 900, **ANA}])
    assert feed.call("GET", "/entities/1")["record"].keys() == set(ANA)
    with each_api.caller.database.read() as connection:
        assert "wide" not in repr(
            [connection.execute(select(each)).all() for each in metadata.tables.values()]
        )
    feed.check()


def test_a_feed_takes_first_records_that_are_blank(api):
    feed = Feed(api)
    feed.add([{"id": 1, "name": None, "city": ""}])
    feed.add([{"id": 2, "name": None, "city": ""}])
    feed.add([{"id": 1, "name": None, "city": "Ely"}, {"id": 3, "name": "Ada"}])
    feed.add([{"id": 1, "name": None, "city": None}, {"id": 3, "name": None}])
    assert len(feed.check()) == 3


@pytest.mark.parametrize("leaves_by", ["delete", "update"])
def test_nor_of_one_that_leaves_during_a_rebuild(make_api, backend, monkeypatch, leaves_by):
    monkeypatch.setattr(writes, "SMALL_FEED", 10)
    feed = Feed(make_api(worker=False, **backend))
    feed.add(RECORDS[:50])
    feed.add([{"id": 900, **ANA, "wide": "x"}])
    with rebuilding(feed.api):
        feed.call("DELETE", "/records/900") if leaves_by == "delete" else feed.add([{"id": 900, **ANA}])
    assert "wide" not in repr(feed.call("GET")["compared"])
    feed.check()


def test_a_delete_just_before_a_rebuild_ends_queues_another(make_api, monkeypatch):
    monkeypatch.setattr(writes, "SMALL_FEED", 10)
    feed = Feed(api := make_api(worker=False))
    feed.add([*RECORDS[:50], {"id": 900, **ANA, "wide": "x"}])
    assert Lease.claim(api.service, running := feed.call("POST", "/rebuild")["id"], "small")
    feed.call("DELETE", "/records/900")
    assert feed.call("GET")["rebuild"] not in (running, None)


def test_columns_that_an_earlier_release_left_are_counted_at_the_next_write(each_api):
    feed = Feed(each_api, fields=["surname"])
    feed.add([{"id": 1, "surname": "Silva", "notes": "a"}, {"id": 2, "surname": "Moreau", "notes": "b"}])
    stored = definition.find(each_api.caller, "people")
    with each_api.caller.database.write() as connection:
        feed_writes.save(
            connection, stored.id, columns=[*stored.columns, "gone"], column_counts=[], counted_at=0
        )
    feed.call("DELETE", "/records/2")
    assert feed.call("GET", "/entities/1")["record"] == {"surname": "Silva", "notes": "a"}


def test_a_cursor_of_a_feed_that_was_made_again_is_refused(each_api):
    feed = Feed(each_api)
    feed.add(RECORDS[:5])
    cursor = mark(feed)
    assert feed.call("GET", "/changes", params={"cursor": cursor}) == {
        "items": [],
        "next": None,
        "cursor": cursor,
    }
    feed.call("DELETE")
    feed = Feed(each_api)
    for records in ([], RECORDS[:5], RECORDS[:9]):
        feed.add(records)
        for unknown in (cursor, "5", "999"):
            problem(each_api.get(f"{PATH}/changes", params={"cursor": unknown}), 409, "unknown_cursor")
    problem(each_api.get(f"{PATH}/changes?cursor=-5"), 422)
    assert len(list(feed.items("/changes", limit=2))) == 9
