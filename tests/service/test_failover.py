"""The database loses its last commits, while the API processes that made them live on."""

import sqlite3
from contextlib import ExitStack, closing
from types import SimpleNamespace

import numpy as np
import pytest

from tests.support.calls import problem
from tests.support.feeds import PATH, Feed, rebuilding, with_ids
from tests.support.people import no_duplicates, people
from tests.support.series import records
from tests.support.servers import Postgres, Standby, eventually

RECORDS = with_ids(people(200)[0])
STRANGERS = no_duplicates(12, seed=5)[0].to_pylist()


@pytest.fixture(params=["restored file", "promoted standby"])
def store(request, tmp_path):
    """`mark()` is the last moment that survives `fail()`."""
    with ExitStack() as stack:
        if request.param == "restored file":
            copy = stack.enter_context(closing(sqlite3.connect(":memory:")))

            def live():
                return stack.enter_context(closing(sqlite3.connect(tmp_path / "data/isopleth.db")))

            yield SimpleNamespace(
                settings={}, mark=lambda: live().backup(copy), fail=lambda: copy.backup(live())
            )
            return
        request.getfixturevalue("servers")
        primary = stack.enter_context(Postgres(fsync=False))
        url, standby = primary.new_database(), stack.enter_context(Standby(primary))
        yield SimpleNamespace(
            settings={
                "database_url": url.replace(f":{primary.port}", f":{primary.port},127.0.0.1:{standby.port}")
            },
            mark=lambda: (standby.catch_up(), standby.cut_off()),
            fail=lambda: (primary.stop(), standby.promote()),
        )


def reconnect(*processes):
    for api in processes:
        eventually(lambda api=api: api.get("/v1/feeds").ok)


def test_feeds_notice_and_a_lost_cursor_is_refused(store, make_api):
    behind, level, ahead, writer = feeds = [Feed(make_api(worker=False, **store.settings)) for _ in range(4)]
    writer.add(RECORDS)
    kept = writer.call("GET", "/changes")["cursor"]
    store.mark()
    for number in range(3):
        writer.add([{"id": 900 + number, **STRANGERS[number]}])
    assert all(feed.match(STRANGERS[2])["entity"] for feed in feeds)
    lost = writer.call("GET", "/changes")["cursor"]
    with rebuilding(writer.api):
        store.fail()
        reconnect(*(feed.api for feed in feeds))
        # Each process next looks when the feed has fewer revisions than it knows of, as many, and more.
        for feed, numbers in ((ahead, []), (level, [3, 4, 5]), (behind, [6])):
            for number in numbers:
                writer.add([{"id": 900 + number, **STRANGERS[number]}])
            found = [feed.match(stranger)["entity"] for stranger in STRANGERS[:7]]
            assert found == [writer.entities().get(900 + number) for number in range(7)]
            problem(feed.api.get(f"{PATH}/changes", params={"cursor": lost}), 409, "unknown_cursor")
    assert [change["id"] for change in writer.items("/changes", cursor=kept)] == [903, 904, 905, 906]
    assert writer.check().keys() == {*range(200), 903, 904, 905, 906}


def test_monitors_notice(store, make_api):
    def check(api, sent, name="m", **query):
        return api.ok("POST", f"/v1/monitors/{name}/checks", json=sent, params=query).json()["results"]

    behind, level, ahead, writer = processes = [make_api(worker=False, **store.settings) for _ in range(4)]
    usual = records(np.random.default_rng(0).normal(size=105), host="a")
    for name in ("m", "reference", "changed"):
        writer.ok("PUT", f"/v1/monitors/{name}", json={"key_fields": ["host"]})
        check(writer, usual[:50], name)
        check(writer, usual[50:100], name)
    store.mark()
    probes = [*records([60], 200, host="a"), *records([60], 200, host="new")]
    for at in range(3):
        check(writer, records([50 + at], 100 + at, host="a") + records([0] * 30, 30 * at, host="new"))
    writer.ok("PUT", "/v1/monitors/changed", json={"key_fields": ["host"], "direction": "down"})
    for api in processes:
        assert check(api, probes, learn="false") != check(api, probes, "reference", learn="false")
        assert check(api, probes[:1], "changed", learn="false")[0]["status"] == "normal"
    store.fail()
    reconnect(*processes)
    for api, sent in ((ahead, []), (level, usual[100:103]), (behind, usual[103:])):
        for record in sent:
            assert check(writer, [record]) == check(writer, [record], "reference")
        assert check(api, probes, learn="false") == check(writer, probes, "reference", learn="false")
    writer.ok("PUT", "/v1/monitors/changed", json={"key_fields": ["host"], "direction": "up"})
    assert check(level, probes[:1], "changed", learn="false")[0]["status"] == "outlier"
