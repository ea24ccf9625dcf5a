import gzip
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from isopleth.service.operations.feeds import definition, lifecycle, model_seed, rebuild_job, unlisted, warmup
from isopleth.service.operations.feeds.memory import FeedMemory, stored_estimates
from isopleth.service.store import feed_writes
from isopleth.service.store.relations import metadata
from isopleth.workers.attempt import run_job
from tests.support.feeds import PATH, Feed, paused, rebuilding, stored_rows, with_ids
from tests.support.people import no_duplicates, pair_f1, people
from tests.support.servers import eventually
from tests.support.service import running_service
from tests.support.stored_sample import FOLDER

RECORDS = with_ids(people(300)[0])


def test_two_processes_taking_one_person_at_once_yield_one_entity(make_api, backend):
    feeds, barrier = [Feed(make_api(**backend)) for _ in range(2)], Barrier(2)
    feeds[0].add(RECORDS)
    strangers = no_duplicates(15, seed=5)[0].to_pylist()

    def take(side):
        for number, person in enumerate(strangers):
            barrier.wait(60)
            feeds[side].add([{"id": 1000 + 2 * number + side, **person}])

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(take, range(2)))
    found = feeds[1].check()
    assert [found[row] for row in range(1000, 1030, 2)] == [found[row] for row in range(1001, 1030, 2)]
    feeds[0].call("DELETE", "/records/1000")
    feeds[0].call("DELETE", "/records/1001")
    assert feeds[1].match(strangers[0])["entity"] is None


def test_a_rebuild_takes_in_the_writes_made_while_it_ran(make_api, backend):
    api = make_api(worker=False, **backend)
    table, truth = people(2600)
    feed, records = Feed(api), with_ids(table)
    feed.add(records[:2400])
    with rebuilding(api):
        feed.add([*records[2400:], {**records[9], "id": 3}])
        feed.call("DELETE", "/records/0")
        feed.decide(1, 2, True)
        before = feed.entities()
    found = feed.check()
    assert found.keys() == before.keys()
    assert (found[1], found[3]) == (found[2], found[9])
    assert sum(found[row] != before[row] for row in found) < 5
    assert pair_f1(truth[4:], [found[row] for row in range(4, 2600)]) > 0.99
    assert feed.match(records[2599])["entity"] == found[2599]


def test_a_rebuild_takes_in_a_threshold_set_while_it_ran(api):
    feed = Feed(api)
    feed.add(with_ids(people(300, typos=0.3, blanks=0.3)[0]))
    with rebuilding(api):
        loose, strict = feed.call("GET")["entities"], feed.call("PUT", json={"threshold": 0.9999})["entities"]
    assert len(set(feed.check().values())) > (loose + strict) / 2 > loose


def test_two_processes_rank_equal_candidates_alike(make_api, backend):
    first = Feed(make_api(**backend))
    first.add(RECORDS)
    person = no_duplicates(1, seed=5)[0].to_pylist()[0]
    for record_id in range(930, 900, -3):
        first.add([{"id": each, **person, "note": chr(each)} for each in range(record_id, record_id + 3)])
    for record_id in range(903, 930):
        first.decide(record_id, record_id + 1, False)
    found, second = first.match(person), Feed(make_api(**backend))
    assert len(found["candidates"]) > 1
    assert second.match(person) == found
    assert [second.match(record) for record in RECORDS[:10]] == [
        first.match(record) for record in RECORDS[:10]
    ]


def test_other_writes_go_on_while_a_model_fills_a_feed_and_a_crash_leaves_nothing(api, monkeypatch):
    def crash_at_the_third(records):
        assert api.get("/v1/feeds").json()["items"] == []
        with api.caller.database.write():
            pieces.append(stored_rows(api))
        if len(pieces) == 3:
            raise MemoryError
        return records

    pieces, model = [], api.fit(dataset=api.upload(RECORDS), algorithm="dedup")["id"]
    monkeypatch.setattr(model_seed, "ROWS_PER_REVISION", 50)
    monkeypatch.setattr(model_seed, "as_texts", crash_at_the_third)
    monkeypatch.setattr(lifecycle, "_destroy", lambda *_: None)
    assert api.put(PATH, json={"model": model}).status_code >= 500
    unlisted.sweep(api.caller.service)
    assert pieces[0] < pieces[1] < pieces[2] == stored_rows(api)
    monkeypatch.setattr(unlisted, "ABANDONED_SECONDS", 0)
    unlisted.sweep(api.caller.service)
    eventually(lambda: not stored_rows(api), 30, "the sweep")


def test_a_process_loads_a_large_feed_before_it_is_asked(make_api, monkeypatch):
    Feed(make_api()).add(RECORDS)
    api = make_api()
    monkeypatch.setattr(warmup, "SLOW_TO_LOAD", 300)
    warmup.warm(api.caller.service, set())
    monkeypatch.delattr(FeedMemory, "replay")
    assert Feed(api).match(RECORDS[0])["entity"]


def test_a_large_feed_learns_again_in_the_background(make_api):
    feed, records = Feed(make_api(worker=False)), with_ids(people(3000)[0])
    feed.add(records[:2100])
    feed.add(records[2100:2150])
    assert feed.call("GET")["rebuild"] is None
    feed.add(records[2150:])
    assert feed.call("GET")["rebuild"]
    make_api()
    feed.settle()
    assert len(feed.check()) == 3000


def test_another_process_takes_up_a_feed_of_one_record(make_api):
    (first,) = Feed(make_api()).add(RECORDS[:1])
    assert Feed(make_api()).match(RECORDS[0])["candidates"][0]["entity"] == first["entity"]


def test_a_feed_of_an_earlier_release_learns_again_when_written_to(make_api, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/isopleth.db").write_bytes(
        gzip.decompress((FOLDER / "0.1.0/isopleth.db.gz").read_bytes())
    )
    api = make_api()
    (feed,) = api.ok("GET", "/v1/feeds").json()["items"]
    path = f"/v1/feeds/{feed['name']}"
    before = api.table(f"{path}/records").to_pylist()
    record = api.ok("GET", f"{path}/entities/{before[0]['entity']}").json()["records"][0]
    (result,) = api.ok("POST", f"{path}/records", json=[{**record, feed["id_field"]: 10**6}]).json()[
        "results"
    ]
    assert result["entity"] == before[0]["entity"]
    with api.caller.database.read() as connection:
        assert stored_estimates(connection, definition.find(api.caller, feed["name"]))


def test_a_write_that_fails_leaves_no_trace(api, monkeypatch):
    def fail(*_, **__):
        raise OperationalError("", {}, OSError())

    feed, person = Feed(api), no_duplicates(1, seed=5)[0].to_pylist()[0]
    feed.add(RECORDS)
    with monkeypatch.context() as patch:
        patch.setattr(feed_writes, "save", fail)
        assert api.post(f"{PATH}/records", json=[{"id": 900, **person}]).status_code == 503
    assert feed.match(person)["entity"] is None
    assert len(feed.check()) == 300


def test_a_deleted_record_leaves_no_content_in_the_store(each_api, tmp_path):
    feed, records = Feed(each_api, version_field="v"), [{**record, "v": 1} for record in RECORDS]
    secret = {"id": 150, "v": 1, "surname": "Zzyzxqua", "email": "zzyzxqua@hidden.test"}
    feed.add(records[:100])
    feed.add([{**secret, "city": "Zzyzxquaton"}], headers={"Idempotency-Key": "first"})
    feed.add([*records[100:150], secret, *records[151:]])
    feed.decide(150, 1, True)
    feed.rebuild()

    def traces():
        with each_api.caller.database.read() as connection:
            rows = repr([connection.execute(select(table)).all() for table in metadata.tables.values()])
        files = b"".join(path.read_bytes() for path in tmp_path.glob("data/isopleth.db*"))
        return (rows.encode() + files).lower().count(b"zzyzxqua")

    assert traces()
    feed.call("DELETE", "/records/150")
    assert not traces()


def test_an_acknowledged_write_survives_a_kill():
    with running_service(api_processes=1) as api:
        feed = Feed(api)
        feed.add(RECORDS[:299])
        (last,) = feed.add(RECORDS[299:])
        api.role.kill()
        api.role.start().ready()
        assert feed.check()[299] == feed.match(RECORDS[299])["entity"] == last["entity"]


def test_a_rebuild_sees_the_writes_that_a_running_one_missed_and_a_second_changes_nothing(make_api, backend):
    api = make_api(worker=False, **backend)
    feed, records = Feed(api), with_ids(people(2900, typos=0.3, blanks=0.4)[0])
    feed.add(records[:2050])
    feed.add(records[2050:2150])
    automatic = feed.call("GET")["rebuild"]
    assert feed.call("POST", "/rebuild")["id"] == automatic  # which has not begun
    with paused(rebuild_job, "Rebuilt", lambda: run_job(api.service, automatic, "small", may_exit=False)):
        feed.add(records[2150:])
        asked = feed.call("POST", "/rebuild")["id"]
        run_job(api.service, asked, "small", may_exit=False)
    assert [api.get(f"/v1/jobs/{job}").json()["status"] for job in {automatic, asked}] == ["succeeded"] * 2
    before = feed.check(), list(feed.items("/changes"))
    run_job(api.service, feed.call("POST", "/rebuild")["id"], "small", may_exit=False)
    assert (feed.check(), list(feed.items("/changes"))) == before


def test_a_process_lets_go_of_a_feed_that_another_deleted(make_api):
    feed = Feed(make_api(worker=False))
    feed.add(RECORDS[:5])
    make_api(worker=False).ok("DELETE", PATH)
    assert feed.api.service.cache.size
    warmup.warm(feed.api.service, set())
    assert not feed.api.service.cache.size
