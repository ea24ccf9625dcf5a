"""A large write goes in pieces. It is all or nothing, and holds up no other resource."""

import os
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

import orjson
import pyarrow as pa
import pytest
from sqlalchemy import event, func, select

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.dedup.table import Table
from isopleth.service import turns
from isopleth.service.operations import idempotency
from isopleth.service.operations.feeds import arrivals, definition, writes
from isopleth.service.operations.feeds.memory import FeedMemory
from isopleth.service.operations.idempotency import Once
from isopleth.service.store import bulk, feed_writes, sqlite_file
from isopleth.service.store.exclusive import exclusive
from isopleth.service.store.relations.feeds import feed_replaced
from isopleth.workers.sweeper import sweep_once
from tests.support.calls import problem
from tests.support.feeds import PATH, Feed, paused, stored_rows, with_ids
from tests.support.people import people
from tests.support.servers import eventually
from tests.support.service import Api, Running

RECORDS = with_ids(people(200)[0])
# It adds records, and gives others new content, which merges and splits entities.
LARGE = [*RECORDS[100:], *({**RECORDS[row + 40], "id": row} for row in range(40))]


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(bulk, "ROWS_PER_PIECE", 60)


def everything(feed):
    entities = [feed.api.get(f"{PATH}/entities/{entity}").json().get("records") for entity in range(1, 30)]
    return feed.check(), list(feed.items("/changes")), entities, feed.match(RECORDS[150])


def other_resources_answer(api):
    api.ok("PUT", "/v1/feeds/other")
    api.ok("POST", "/v1/feeds/other/records", json=[{"id": 1, "name": str(time.time())}])
    api.ok("PUT", "/v1/monitors/other")
    api.ok("POST", "/v1/monitors/other/checks", json=[[1]])
    api.upload([[1, 2]])


@pytest.mark.parametrize(
    "during", [(Table, "learn"), (sqlite_file, "giving_way")], ids=["learning", "storing"]
)
def test_others_go_on_and_see_nothing_of_a_write_until_it_ends(make_api, backend, during):
    if during[0] is sqlite_file and "database_url" in backend:
        during = bulk, "put"
    feed, elsewhere = (Feed(make_api(worker=False, **backend)) for _ in range(2))
    feed.add(RECORDS[:100])
    before = everything(elsewhere)
    with paused(*during, partial(feed.add, LARGE), call=4 if during[0] is sqlite_file else 1):
        other_resources_answer(feed.api)
        sweep_once(elsewhere.api.service)
        assert everything(elsewhere) == everything(Feed(make_api(worker=False, **backend))) == before
    assert everything(elsewhere) == everything(feed) != before
    assert len(feed.check()) == 200


@pytest.mark.parametrize("ended_by", ["itself", "the next write", "the sweep"])
def test_a_write_that_fails_at_any_piece_leaves_the_feed_as_it_was(make_api, monkeypatch, ended_by):
    def put(connection, table, *arguments, original=bulk.put, **options):
        if next(calls) == failing:
            raise MemoryError
        original(connection, table, *arguments, **options)

    feed = Feed(make_api(worker=False))
    feed.add(RECORDS[:100])
    before, rows = everything(feed), stored_rows(feed.api)
    for failing in count(2, 3):  # noqa: B007
        with monkeypatch.context() as patch:
            calls = count()
            patch.setattr(bulk, "put", put)
            if ended_by != "itself":  # as if its process had died
                patch.setattr(feed_writes, "tidy", lambda *_: None)
            reply = feed.api.post(f"{PATH}/records", json=LARGE)
        if reply.ok:
            before, rows = everything(feed), None
        assert (stored_rows(feed.api) == rows) == (ended_by == "itself" and not reply.ok)
        assert everything(feed) == before
        if ended_by == "the sweep":
            sweep_once(feed.api.service)
        elif ended_by == "the next write":
            feed.add(RECORDS[50:51])
        assert everything(Feed(make_api(worker=False))) == before
        if reply.ok:
            break
        assert stored_rows(feed.api) == rows
    assert failing > 8
    with feed.api.service.database.read() as connection:
        assert not connection.scalar(select(func.count()).select_from(feed_replaced))


def test_a_write_that_is_stopped_at_any_point_leaves_the_feed_as_it_was(each_api):
    def listen(_):
        if next(reports) == last:
            raise TimeoutError

    feed = Feed(each_api)
    feed.add(RECORDS[:100])
    before, caller = everything(feed), replace(each_api.caller, progress=Progress(listen))
    stored = definition.find(caller, "people")
    for last in count(0, 5):  # noqa: B007
        reports = count()
        try:
            writes.upsert(
                caller, stored, arrivals.Arrivals(stored, pa.Table.from_pylist(LARGE), "id"), Once()
            )
            break
        except TimeoutError:
            assert everything(feed) == before
    assert last > 10
    assert len(feed.check()) == 200


def test_large_writes_from_several_processes_lose_nothing(make_api, backend):
    feeds = [Feed(make_api(worker=False, **backend)) for _ in range(3)]
    records = with_ids(people(900)[0])
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda part: feeds[part % 3].add(records[part::6]), range(6)))
    found = feeds[0].check()
    assert found.keys() == set(range(900))
    assert [feed.match(records[7])["entity"] for feed in feeds] == [found[7]] * 3


def test_no_statement_holds_all_of_a_write(each_api, monkeypatch):
    """PostgreSQL takes no message of over 1 GB."""
    monkeypatch.setattr(bulk, "BYTES_PER_PIECE", 100_000)
    feed, sizes = Feed(each_api, fields=["name"]), []
    with each_api.service.database.write() as connection:
        engine = connection.engine
    event.listen(engine, "before_cursor_execute", lambda *call: sizes.append(len(repr(call[3]))))
    feed.add([{"id": row, "name": "Ada", "notes": "x" * 30_000} for row in range(40)])
    assert 60_000 < max(sizes) < 110_000
    assert len(feed.check()) == 40
    monkeypatch.setattr(arrivals, "MAX_RECORD_BYTES", 1000)
    problem(each_api.post(f"{PATH}/records", json=[{"id": 1, "name": "x" * 1000}]), 413, "too_large")


def test_only_so_many_calls_wait_for_one_feed(api, monkeypatch):
    monkeypatch.setattr(turns, "MAX_WAITING_FOR_ONE", 3)
    feed = Feed(api)
    feed.add(RECORDS[:100])
    with ThreadPoolExecutor(8) as pool, paused(Table, "learn", partial(feed.add, LARGE)):
        calls = [pool.submit(api.post, f"{PATH}/match", json=RECORDS[150:151]) for _ in range(8)]
        eventually(lambda: sum(call.done() for call in calls) == 5)
        other_resources_answer(api)
    replies = sorted((call.result() for call in calls), key=lambda reply: reply.status_code)
    assert [reply.json()["results"][0]["entity"] for reply in replies[:3]] == [feed.entities()[150]] * 3
    for reply in replies[3:]:
        assert problem(reply, 429, "resource_busy")
        assert reply.headers["Retry-After"]


def test_a_call_stops_waiting_at_its_time_limit(make_api):
    feed = Feed(make_api(call_seconds=0.3))
    with feed.api.service.turns.take(Progress(), "feed", definition.find(feed.api.caller, "people").id):
        problem(feed.api.post(f"{PATH}/match", json=RECORDS[:1]), 422, "time_limit")
    assert not feed.api.service.turns._queues


@pytest.mark.parametrize("kind", ["feed", "monitor"])
def test_and_so_does_one_that_waits_for_another_process(make_api, backend, kind):
    other, api = make_api(worker=False, **backend), make_api(worker=False, call_seconds=0.3, **backend)
    Feed(other).add(RECORDS[:1])
    other.ok("PUT", "/v1/monitors/m")
    name, path = {
        "feed": ([definition.find(other.caller, "people").id], f"{PATH}/records"),
        "monitor": ([other.caller.team, "m"], "/v1/monitors/m/checks"),
    }[kind]
    records = [{"id": 7, "load": 1, "surname": "Silva"}]
    with ThreadPoolExecutor() as pool:
        with exclusive(other.service.database, kind, *name):
            patient = pool.submit(other.post, path, json=records)
            problem(pool.submit(api.post, path, json=records).result(timeout=20), 422, "time_limit")
            assert not patient.done()
        assert patient.result(timeout=20).ok
    other.ok("POST", path, json=records)


def test_health_is_answered_while_calls_queue_for_one_feed(launch):
    api = Running(launch("serve").ready())
    Feed(api).add(RECORDS[:1])
    file = (api.role.folder / "isopleth-data/isopleth.db").resolve()
    with closing(sqlite3.connect(file)) as database:
        (feed_id,) = database.execute("SELECT id FROM feeds").fetchone()

    def write(record):
        with Api(api.url) as own:
            return own.post(f"{PATH}/records", json=[record]).status_code

    waiting = turns.MAX_WAITING_FOR_ONE + 1
    with ThreadPoolExecutor(waiting + 9) as pool, sqlite_file.named_lock(file, ("feed", feed_id), wait=True):
        calls = [pool.submit(write, RECORDS[0]) for _ in range(waiting + 9)]
        eventually(lambda: sum(call.done() for call in calls) == 9)
        api.ok("GET", "/healthz", timeout=30)
        other_resources_answer(api)
    assert sorted(call.result() for call in calls) == [200] * waiting + [429] * 9


def test_a_kept_reply_is_serialised_before_the_transaction(api, monkeypatch):
    def insert(once, connection, outcome, original=idempotency.Once._insert):
        assert isinstance(outcome, orjson.Fragment)
        original(once, connection, outcome)

    monkeypatch.setattr(idempotency.Once, "_insert", insert)
    feed = Feed(api)
    first, again, unchanged = (feed.add(RECORDS[:5], headers={"Idempotency-Key": key}) for key in "aab")
    assert first == again == unchanged


@pytest.mark.parametrize("tail", ["", "/records/1"])
def test_a_delete_does_not_wait_for_a_backup_and_the_sweep_then_erases(make_api, tail):
    feed = Feed(make_api(worker=False))
    file = feed.api.service.database.file

    def traces():
        return sum(path.read_bytes().count(b"Zzyzxqua") for path in file.parent.glob("isopleth.db*"))

    feed.add([{"id": 1, "name": "Zzyzxqua"}, {"id": 2, "name": "Ada"}])
    with ThreadPoolExecutor() as pool, closing(sqlite3.connect(file)) as backup:
        backup.executescript("BEGIN; SELECT * FROM jobs")
        pool.submit(feed.call, "DELETE", tail).result(timeout=30)
        sweep_once(feed.api.service)
        assert backup.in_transaction
        assert Path(f"{file}-wal").stat().st_size
    sweep_once(feed.api.service)
    assert not Path(f"{file}-wal").stat().st_size
    assert not traces()


def test_the_sweep_removes_old_lock_files_but_none_that_is_held(api):
    file = api.service.database.file
    Feed(api).add(RECORDS[:1])
    with sqlite_file.named_lock(file, ("held",), wait=True):
        for path in (locks := list(file.parent.glob("locks/*"))):
            os.utime(path, (0, 0))
        sweep_once(api.service)
        assert (len(locks), len(list(file.parent.glob("locks/*")))) == (2, 1)
        with pytest.raises(BlockingIOError), sqlite_file.named_lock(file, ("held",), wait=False):
            pass


def test_a_feed_larger_than_the_cache_stays_loaded_beside_a_monitor(make_api, backend, monkeypatch):
    feed = Feed(make_api(cache_mb=2, **backend))
    feed.add(RECORDS)
    feed.api.ok("PUT", "/v1/monitors/m", json={"key_fields": ["host"]})
    monkeypatch.delattr(FeedMemory, "replay")
    for hosts in (1, 2000):
        feed.api.ok("POST", "/v1/monitors/m/checks", json=[{"host": n, "load": 1} for n in range(hosts)])
        feed.api.ok("POST", "/v1/monitors/m/checks", json=[{"host": n, "load": 1} for n in range(hosts)])
        assert feed.match(RECORDS[0])["entity"]
