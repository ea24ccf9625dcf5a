"""A slow or large check holds up nobody else, can be stopped, and is all or nothing."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from itertools import count

import numpy as np
import pytest
from sqlalchemy import func, select

from isopleth.algorithms.monitoring.history import History
from isopleth.service.api.calls import Call
from isopleth.service.errors import Problem
from isopleth.service.operations.monitors import arrivals, lifecycle
from isopleth.service.store import bulk, monitor_rows
from isopleth.service.store.relations.monitors import monitor_keys, monitor_pages
from isopleth.workers.sweeper import sweep_once
from tests.support.calls import problem
from tests.support.feeds import paused
from tests.support.series import records

PATH = "/v1/monitors/m"
SENT = records(np.random.default_rng(0).normal(size=900), host="a")


def check(api, sent, name="m"):
    return api.ok("POST", f"/v1/monitors/{name}/checks", json=sent).json()["results"]


def pages(api):
    with api.service.database.read() as connection:
        return connection.scalar(select(func.count()).select_from(monitor_pages))


def start(api, **settings):
    for name in ("m", "alone"):
        api.ok("PUT", f"/v1/monitors/{name}", json={"key_fields": ["host"], "window": 300, **settings})
        check(api, SENT[:50], name)
        check(api, SENT[50:100], name)


def test_only_checks_of_the_same_monitor_wait_for_a_slow_one(make_api, backend):
    first, second = make_api(worker=False, **backend), make_api(worker=False, **backend)
    start(first)
    with ThreadPoolExecutor() as pool, paused(History, "check", partial(check, first, SENT[100:101])) as slow:
        following = pool.submit(check, second, SENT[101:])
        expected = check(first, SENT[100:], "alone")
        second.upload([[1, 2]])
        assert not wait([following], timeout=0.2).done
    assert slow.result() + following.result() == expected


def test_a_check_in_chunks_and_steps_gives_and_stores_the_same(each_api, monkeypatch):
    start(each_api)
    expected = check(each_api, SENT[100:], "alone")
    monkeypatch.setattr(arrivals, "VALUES_PER_CHUNK", 99)
    monkeypatch.setattr(bulk, "ROWS_PER_PIECE", 2)
    assert check(each_api, SENT[100:]) == expected
    assert each_api.table(f"{PATH}/history") == each_api.table("/v1/monitors/alone/history")
    assert pages(each_api) <= 2 * (600 // 32 + 2)


def test_a_check_that_fails_after_its_pages_are_stored_leaves_nothing(each_api, monkeypatch):
    def put(connection, table, *arguments, original=bulk.put):
        if table is monitor_keys:
            raise MemoryError
        original(connection, table, *arguments)

    start(each_api)
    before = pages(each_api), each_api.table(f"{PATH}/history")
    with monkeypatch.context() as patch:
        patch.setattr(bulk, "ROWS_PER_PIECE", 2)
        patch.setattr(bulk, "put", put)
        problem(each_api.post(f"{PATH}/checks", json=SENT[100:] + records([0] * 70, host="b")), 503)
    assert (pages(each_api), each_api.table(f"{PATH}/history")) == before
    assert check(each_api, SENT[200:]) == check(each_api, SENT[200:], "alone")


@pytest.mark.parametrize("distance", [None, [{"fields": ["value"], "metric": "euclidean"}]])
def test_a_check_that_is_stopped_midway_is_not_learned(api, monkeypatch, distance):
    def third_report_fails(*_):
        if next(reports) == 2:
            raise Problem(422, "time_limit", "")

    reports = count()
    start(api, distance=distance)
    with monkeypatch.context() as patch:
        patch.setattr(arrivals, "VALUES_PER_CHUNK", 99)
        patch.setattr(Call, "_check", third_report_fails)
        problem(api.post(f"{PATH}/checks", json=SENT[100:]), 422, "time_limit")
    assert check(api, SENT[300:]) == check(api, SENT[300:], "alone")


def test_a_check_stops_while_it_is_being_stored(each_api, monkeypatch):
    def put(*arguments, original=bulk.put):
        original(*arguments)
        patch.setattr(Call, "check_caller", hung_up)

    def hung_up(*_):
        raise Problem(400, "caller_gone", "")

    start(each_api)
    before = pages(each_api), each_api.table(f"{PATH}/history")
    with monkeypatch.context() as patch:
        patch.setattr(bulk, "ROWS_PER_PIECE", 2)
        patch.setattr(bulk, "put", put)
        problem(each_api.post(f"{PATH}/checks", json=SENT[100:]), 400, "caller_gone")
    assert (pages(each_api), each_api.table(f"{PATH}/history")) == before


def test_many_verdicts_are_given_again_under_their_idempotency_key(each_api):
    start(each_api)
    sent = {"json": records([0] * 1200 + [90], 100, host="a"), "headers": {"Idempotency-Key": "k"}}
    first, again = (each_api.ok("POST", f"{PATH}/checks", **sent).json()["results"] for _ in range(2))
    assert (
        first
        == again
        == check(each_api, sent["json"][:900], "alone") + check(each_api, sent["json"][900:], "alone")
    )
    assert first[-1]["reasons"]


def test_too_many_keys_are_refused(api):
    start(api)
    body = "host,time,value\n" + "".join(f"h{n},1700000000,1\n" for n in range(arrivals.MAX_KEYS + 1))
    assert "keys in one check" in problem(api.post(f"{PATH}/checks", data=body), 413)["detail"]


@pytest.mark.parametrize("key", ["web-1  ", "Jose\u0301", "a\0b", "..", "a\nb"])
def test_a_key_is_found_and_deleted_as_it_was_sent(each_api, key):
    each_api.ok("PUT", PATH, json={"key_fields": ["host"]})
    check(each_api, records([1], host=key))
    assert len(each_api.table(f"{PATH}/history", key=key)) == 1
    assert each_api.ok("DELETE", f"{PATH}/keys", params={"key": key}).json() == {"deleted": 1}


def test_the_sweep_ends_a_delete_that_was_cut_short(each_api, monkeypatch):
    start(each_api)
    each_api.ok("DELETE", "/v1/monitors/alone")
    with monkeypatch.context() as patch:
        patch.setattr(monitor_rows, "erase", lambda *_: None)
        each_api.ok("DELETE", PATH)
    assert each_api.get("/v1/monitors").json()["items"] == []
    assert "monitor=" not in each_api.get("/metrics").text
    assert pages(each_api)
    monkeypatch.setattr(lifecycle, "ABANDONED_SECONDS", -1)
    sweep_once(each_api.service)
    assert not pages(each_api)


def test_a_last_chunk_with_few_new_records_is_stored_in_its_place(api, monkeypatch):
    start(api, window=64)
    sent = SENT[100:601] + SENT[600:601] * 499
    expected = check(api, sent, "alone")
    monkeypatch.setattr(arrivals, "VALUES_PER_CHUNK", 500)
    assert check(api, sent) == expected
    assert check(api, SENT[601:602]) == check(api, SENT[601:602], "alone")
    assert api.table(f"{PATH}/history") == api.table("/v1/monitors/alone/history")


def test_a_check_holds_no_more_keys_than_the_cache_would(make_api):
    def peak(api):
        tracemalloc.start()
        try:
            verdicts = api.ok("POST", f"{PATH}/checks?learn=false", json=probes).json()["results"]
            return verdicts, tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    roomy, tight = make_api(worker=False), make_api(worker=False, cache_mb=1)
    tight.ok("PUT", PATH, json={"key_fields": ["host"]})
    check(tight, [each | {"host": f"h{n}"} for n in range(500) for each in SENT[:100]])
    probes = [records([9], 1000, host=f"h{n}")[0] for n in range(500)]
    (expected, all_windows), (found, some_windows) = peak(roomy), peak(tight)
    assert found == expected
    assert some_windows < all_windows * 0.7
