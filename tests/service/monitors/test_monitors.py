"""Monitors over HTTP."""

import io
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pyarrow.parquet as pq
import pytest
from alembic import command
from sqlalchemy import func, insert, select

from isopleth.service.context import Service
from isopleth.service.settings import Settings
from isopleth.service.store.migrate import migrate
from isopleth.service.store.monitor_log import MonitorLog
from isopleth.service.store.relations.monitors import monitor_keys, monitor_pages, monitors
from tests.support.series import START, STEP, daily, lately, records

PATH = "/v1/monitors/m"


def call(api, method, path, **options):
    return api.ok(method, path, **options).json()


def put(api, name="m", **settings):
    return call(api, "PUT", f"/v1/monitors/{name}", json=settings)


def check(api, sent, name="m", **query):
    return call(api, "POST", f"/v1/monitors/{name}/checks", json=sent, params=query)["results"]


def refusal(api, sent):
    reply = api.post(f"{PATH}/checks", json=sent)
    assert reply.status_code == 422, reply.text
    return reply.json()["detail"]


def noise(size, seed=0):
    return np.random.default_rng(seed).normal(size=size)


def alerts(results):
    return [at for at, result in enumerate(results) if result["alert"]]


def test_if_none_match_creates_a_monitor_but_never_replaces_one(api):
    def create(direction):
        return api.request("PUT", PATH, json={"direction": direction}, headers={"If-None-Match": "*"})

    assert create("up").status_code == 201
    refused = create("down")
    assert (refused.status_code, refused.json()["code"]) == (412, "monitor_exists")
    assert call(api, "GET", PATH)["direction"] == "up"


def test_a_metric_that_is_always_zero_then_one_spike_alerts_exactly_once(each_api):
    put(each_api)
    results = check(each_api, records([0] * 200 + [1] + [0] * 100))
    assert alerts(results) == [200]
    assert [r["status"] for r in results[19:21]] == ["insufficient_data", "normal"]
    assert [at for at, r in enumerate(results) if r["status"] == "outlier"] == [200]
    assert results[200]["reasons"] == [
        {
            "field": "value",
            "kind": "value",
            "value": 1,
            "expected": 0,
            "message": "value is 1, above the 0 expected.",
        }
    ]
    assert (results[200]["episode"], results[200]["time"]) == (1, "2023-11-15T14:53:20Z")
    shown = call(each_api, "GET", PATH)
    assert (shown["fields"], shown["time_field"], shown["records"]) == (["value"], "time", 301)


@pytest.mark.parametrize(("count", "spike"), [(4, 200), (9, 25), (19, 20), (20, 20)])
def test_a_new_monitor_alerts_on_a_blatant_outlier(api, count, spike):
    for seed in range(5):
        put(api, name := f"m{seed}")
        results = check(api, records([*100 + noise(count, seed), 100 + spike]), name)
        assert [r["status"] for r in results] == ["insufficient_data"] * count + ["outlier"]
        assert alerts(results) == [count]
        assert results[-1]["reasons"][0]["expected"] == pytest.approx(100, abs=2)


@pytest.mark.parametrize(
    ("values", "direction"), [([0] * 12 + [1, 0, 0, 6], "both"), ([*100 + noise(12), 0], "up")]
)
def test_a_new_monitor_is_quiet_on_blips_and_on_the_other_side(api, values, direction):
    put(api, direction=direction)
    assert {result["status"] for result in check(api, records(values))} == {"insufficient_data"}


def mixed_feed(size):
    """Two hosts, with spikes, a gap, missing values, late records and repeats."""
    rng = np.random.default_rng(1)
    feed = []
    for at in range(size):
        step = at // 2 + 500 * (at > size // 2) - 9 * (at % 97 == 0)
        cpu = 5 * np.sin(step / 4) + rng.normal() + 40 * (at % 211 == 210)
        zone = "x" if at == size - 50 else "abc"[rng.integers(3)]
        memory = None if at % 53 == 7 else rng.normal()
        counts = {"errors": rng.poisson(0.05), "calls_total": 100 * (step % 170) + int(rng.integers(20))}
        measured = {"cpu": cpu, "memory": memory, "zone": zone, **counts}
        feed.append({"time": START + 3600 * step, "host": "ab"[at % 2], **measured})
        if at % 41 == 40:
            feed.append(feed[-30 if at % 2 else 0])
    return feed


@pytest.mark.parametrize(
    "distance", [None, [{"fields": ["zone"], "metric": "exact"}, {"fields": ["cpu"], "metric": "euclidean"}]]
)
def test_verdicts_depend_on_neither_batching_nor_the_process_that_answers(make_api, backend, distance):
    first, second = make_api(worker=False, **backend), make_api(worker=False, **backend)
    fields = ["cpu", "memory", "errors", "calls_total"]
    settings = {"fields": fields, "key_fields": ["host"], "window": 150, "distance": distance}
    feed = mixed_feed(900)
    put(first, "whole", **settings)
    put(first, "pieces", **settings)
    whole, pieces, rng = check(first, feed, "whole"), [], np.random.default_rng(2)
    while len(pieces) < len(feed):
        size = rng.choice([1, 1, 2, 7, 40, 64])
        pieces += check([first, second][rng.integers(2)], feed[len(pieces) :][:size], "pieces")
    assert pieces == whole
    assert {result["status"] for result in whole} == {"normal", "outlier", "insufficient_data", "unscored"}
    restarted, more = make_api(worker=False, **backend), mixed_feed(1000)[-60:]
    assert check(restarted, more, "pieces") == check(first, more, "whole")
    assert restarted.table("/v1/monitors/pieces/history").equals(first.table("/v1/monitors/whole/history"))


def test_a_retried_request_gets_its_verdicts_and_is_not_learned_twice(api):
    put(api)
    sent = records([*noise(100), 50])
    assert check(api, sent) == check(api, sent)
    assert check(api, sent[-1:])[0]["alert"]
    assert call(api, "GET", PATH)["records"] == 101
    assert check(api, [sent[-1] | {"value": 0}])[0]["status"] == "normal"
    assert call(api, "GET", PATH)["records"] == 102


def test_without_times_equal_records_are_new_unless_they_share_an_idempotency_key(api):
    put(api)
    check(api, [[1, 2], [1, 2]])
    for _ in range(2):
        reply = call(api, "POST", f"{PATH}/checks", json=[[1, 2]], headers={"Idempotency-Key": "k"})
        assert reply["results"][0]["time"] is None
    assert call(api, "GET", PATH)["records"] == 3


def test_learn_false_judges_each_record_alone_and_stores_nothing(api):
    put(api)
    assert check(api, [{"other": 1}], learn="false")[0]["status"] == "insufficient_data"
    check(api, records(noise(300)))
    probes = records([30, *noise(1000, 1), 30], 300)
    together = check(api, probes, learn="false")
    assert [check(api, [probes[at]], learn="false")[0] for at in (0, 5, -1)] == [
        together[at] for at in (0, 5, -1)
    ]
    assert together[0]["alert"]
    assert call(api, "GET", PATH)["records"] == 300
    assert check(api, probes[:1]) == together[:1]


def test_a_failed_write_leaves_no_trace_in_memory(api, monkeypatch):
    put(api)
    check(api, records(noise(100)))
    with monkeypatch.context() as patch:
        patch.setattr(MonitorLog, "append", lambda *_: 1 / 0)
        assert api.post(f"{PATH}/checks", json=records([40], 100)).status_code == 500
    assert check(api, records([40], 101))[0]["alert"]
    assert call(api, "GET", PATH)["records"] == 101


def test_concurrent_writers_lose_nothing(make_api, backend):
    processes = [make_api(worker=False, **backend) for _ in range(2)]
    put(processes[0])
    sent = records(noise(80))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda at: check(processes[at % 2], sent[at : at + 1]), range(len(sent))))
    history = processes[0].table(f"{PATH}/history").to_pylist()
    assert sorted(row["values"]["value"] for row in history) == sorted(record["value"] for record in sent)


def test_each_key_has_its_own_history(api):
    put(api, key_fields=["site", "host"])
    check(api, records(noise(100), site="a/b", host="NA") + records(100 + noise(100), site="a", host="b/NA"))
    low, high = check(
        api, records([100], 100, site="a/b", host="NA") + records([100], 100, site="a", host="b/NA")
    )
    assert (low["key"], low["status"], high["key"], high["status"]) == (
        "a%2Fb/NA",
        "outlier",
        "a/b%2FNA",
        "normal",
    )
    assert {item["key"]: item["episode"] for item in call(api, "GET", f"{PATH}/keys")["items"]} == {
        "a%2Fb/NA": 1,
        "a/b%2FNA": None,
    }
    assert len(call(api, "GET", f"{PATH}/history", params={"key": low["key"]})["items"]) == 101


def test_history_holds_the_window_with_each_episodes_start_and_end(each_api):
    put(each_api, window=200, key_fields=["host"])
    values = np.zeros(1000)
    values[[850, 852, 998]] = 5, 9, 70
    sent = check(each_api, records(values, host="a") + records(values[:5], host="b"))
    rows, cursor = [], ""
    while cursor is not None:
        page = call(each_api, "GET", f"{PATH}/history", params={"limit": 50, "cursor": cursor})
        rows, cursor = rows + page["items"], page["next"]
    assert [{name: row[name] for name in sent[0]} for row in rows] == sent[800:]
    spans = [(row["episode"], row["episode_start"], row["episode_end"]) for row in rows if row["episode"]]
    assert spans == [(1, sent[850]["time"], sent[852]["time"])] * 2 + [(2, sent[998]["time"], None)]
    first = call(each_api, "GET", f"{PATH}/history?outliers=true&limit=2")
    rest = call(each_api, "GET", f"{PATH}/history", params={"outliers": "true", "cursor": first["next"]})
    assert first["items"] + rest["items"] == [row for row in rows if row["episode"]]
    assert len(each_api.get(f"{PATH}/history?format=csv").text.splitlines()) == 206
    assert pq.read_table(io.BytesIO(each_api.get(f"{PATH}/history?format=parquet").content)).num_rows == 205


def test_old_pages_are_deleted_and_so_is_everything_with_the_monitor(api):
    def pages():
        with api.caller.database.read() as connection:
            return connection.scalar(select(func.count()).select_from(monitor_pages))

    put(api, window=64)
    for start in range(0, 1000, 50):
        check(api, records(noise(50), start))
    assert 3 <= pages() <= 6  # the window, those since the last state, and that state
    assert api.delete(PATH).status_code == 204
    assert (pages(), api.get(PATH).status_code, api.post(f"{PATH}/checks", json=[[1]]).status_code) == (
        0,
        404,
        404,
    )
    assert put(api)["records"] == 0
    assert api.table(f"{PATH}/history").num_rows == 0


def test_only_the_columns_are_fixed_once_there_are_records(api):
    assert api.put(PATH, json={"fields": ["x"]}).status_code == 201
    assert api.put(PATH, json={}).status_code == 200
    check(api, records(noise(300)))
    assert api.put(PATH, json={"fields": ["x"]}).status_code == 409
    assert api.put(PATH, json={"key_fields": ["host"]}).status_code == 409
    assert put(api, fields=["value"], direction="up", window=100)["records"] == 300
    assert [r["status"] for r in check(api, records([-30, 0, 30], 300))] == ["normal", "normal", "outlier"]


def test_a_distance_watches_records_of_any_type(api):
    terms = [
        {"fields": ["lat", "lon"], "metric": "haversine"},
        {"fields": ["agent"], "metric": "levenshtein"},
    ]
    put(api, distance=terms)
    rng = np.random.default_rng(0)
    longitudes = (rng.normal(0, 0.01, 300) + 360) % 360 - 180
    sent = [{"lat": rng.normal(10, 0.01), "lon": x, "agent": f"curl/8.{rng.integers(3)}"} for x in longitudes]
    sent[200]["agent"], sent[280]["lat"] = "an entirely different program", 50
    results = check(api, sent)
    assert alerts(results) == [200, 280]
    assert [(r["field"], r["value"]) for r in results[200]["reasons"]] == [("agent", sent[200]["agent"])]
    assert "lat" in [reason["field"] for reason in results[280]["reasons"]]
    assert "120" in refusal(api, [sent[0] | {"lat": 120}])


def test_a_csv_with_gaps_and_the_string_nan_is_accepted(api):
    put(api, fields=["value"])
    lines = [f"{START + STEP * at},{x:.3f},note" for at, x in enumerate(daily(50))]
    lines[40:42] = [f"{START + STEP * 40},NaN,", f"{START + STEP * 41},,"]
    body = "\n".join(["Timestamp,Value,comment", *lines])
    results = call(api, "POST", f"{PATH}/checks", data=body)["results"]
    assert [result["status"] for result in results[39:43]] == ["normal", "unscored", "unscored", "normal"]


def test_bad_records_are_refused_by_name_and_nothing_is_stored(api):
    put(api, key_fields=["host"])
    good = records([1, 2], host="a")
    assert "number" in refusal(api, [{"host": "a", "note": "text"}])
    assert check(api, []) == []
    check(api, good)
    assert "Row 2 has no 'time'" in refusal(api, [good[0], {"host": "a", "value": 1}])
    assert "Row 1 has no 'host'" in refusal(api, records([1]))
    assert "busy" in refusal(api, [good[0] | {"value": "busy"}])
    assert "'value'" in refusal(api, [{"time": START, "host": "a", "valeu": 1}])
    assert "'disk'" in refusal(api, [good[0] | {"disk": 1}])
    assert "at most 256" in refusal(api, records([1], host="h" * 300))
    assert call(api, "GET", PATH)["records"] == 2


@pytest.mark.parametrize(
    "settings",
    [
        {"window": 3},
        {"false_alarm_rate": 0},
        {"direction": "sideways"},
        {"feilds": ["x"]},
        {"fields": ["x"], "key_fields": ["x"]},
        {"distance": "euclidian"},
        {"distance": 7},
    ],
)
def test_bad_settings_are_refused(api, settings):
    assert api.put(PATH, json=settings).status_code == 422


def test_a_team_sees_only_its_own_monitors(api):
    ours, theirs = api.for_team("a"), api.for_team("b")
    put(ours)
    check(ours, records([1]))
    assert [theirs.get(PATH + end).status_code for end in ("", "/history", "/keys")] == [404] * 3
    assert call(theirs, "GET", "/v1/monitors")["items"] == []
    assert put(theirs)["records"] == 0


def test_a_process_notices_that_a_monitor_was_made_again_elsewhere(make_api):
    first, second = make_api(worker=False), make_api(worker=False)
    put(first)
    for start in (0, 30):
        check(first, records(noise(30), start))
    second.delete(PATH)
    put(second, fields=["other"])
    assert check(first, [{"other": 1}])[0]["status"] == "insufficient_data"


def test_a_boolean_is_watched_as_one_or_zero(api):
    put(api, fields=["up"])
    results = check(api, [{"up": True}] * 40 + [{"up": None}, {"up": False}])
    assert [result["status"] for result in results[-3:]] == ["normal", "unscored", "outlier"]


def test_a_distance_may_use_the_time_field(api):
    put(api, time_field="time", distance=[{"fields": ["time"], "metric": "time"}])
    assert alerts(check(api, records([0] * 60) + records([0], 500))) == [60]


@pytest.mark.parametrize(("direction", "expected"), [("both", [200, 280]), ("up", [200]), ("down", [280])])
def test_direction_applies_to_the_numbers_of_a_distance(api, direction, expected):
    terms = [
        {"fields": ["value"], "metric": "euclidean"},
        {"fields": ["zone"], "metric": "exact", "scale": 0.1},
    ]
    put(api, distance=terms, direction=direction)
    values = noise(400)
    values[[200, 280, 360]] = 30, -30, 0
    sent = records(values, zone="a")
    sent[360]["zone"] = "b"
    assert sorted({200, 280, 360}.intersection(alerts(check(api, sent)))) == [*expected, 360]


def test_a_field_named_total_is_a_counter_and_history_shows_it_as_sent(api):
    put(api)
    steps = 3000 + 30 * noise(200)
    steps[180] = 0
    sent = [{"time": START + STEP * at, "calls_total": total} for at, total in enumerate(steps.cumsum())]
    results = check(api, sent)
    assert {result["status"] for result in results[:32]} == {"insufficient_data"}
    assert alerts(results) == [180]
    assert results[180]["reasons"][0].items() >= {"value": 0, "expected": pytest.approx(10, abs=0.1)}.items()
    assert check(api, sent) == results
    assert api.table(f"{PATH}/history")["values"][180].as_py() == {"calls_total": sent[180]["calls_total"]}
    assert put(api)["counters"] == ["calls_total"]
    assert api.put(PATH, json={"counters": []}).status_code == 409


def test_counters_can_be_named(api):
    for name, counters in (("m", ["value"]), ("none", [])):
        put(api, name, counters=counters)
    assert "'value'" in refusal(api, [{"calls_total": 1}])
    check(api, [{"value": 1, "calls_total": 1}])
    check(api, [{"calls_total": 1}], "none")
    assert [shown["counters"] for shown in call(api, "GET", "/v1/monitors")["items"]] == [["value"], None]


def test_the_episode_of_a_key_that_falls_silent_lapses_at_the_keys_own_pace(each_api, monkeypatch):
    put(each_api, key_fields=["host"])
    brisk, slow = lately([0] * 50 + [9], host="brisk"), lately([0] * 50 + [9], step=86_400, host="daily")
    check(each_api, brisk + slow)
    assert call(each_api, "GET", PATH)["alerting"] == 2
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 33 * STEP)
    assert [key["episode"] for key in call(each_api, "GET", f"{PATH}/keys")["items"]] == [None, 1]


def test_deleted_keys_start_afresh_in_every_process(make_api, backend):
    first, second = make_api(worker=False, **backend), make_api(worker=False, **backend)
    put(first, key_fields=["host"])
    for start in (0, 50):
        check(first, records(noise(50), start, host="a") + records(noise(50), start, host="b"))
    assert second.delete(f"{PATH}/keys").status_code == 422
    assert call(second, "DELETE", f"{PATH}/keys?idle=3600") == {"deleted": 0}
    assert call(second, "DELETE", f"{PATH}/keys?key=a") == {"deleted": 1}
    results = check(first, records([0], 100, host="a") + records([0], 100, host="b"))
    assert [result["status"] for result in results] == ["insufficient_data", "normal"]
    assert len(first.table(f"{PATH}/history")) == 102
    assert call(second, "DELETE", f"{PATH}/keys?idle=0") == {"deleted": 2}


def test_an_open_episode_of_the_first_release_stays_open(make_api, backend, monkeypatch):
    named = {"id": "1", "team": "default", "name": "m", "settings": {}, "revision": 0, "created_at": 0}
    state = {"learned": 50, "episodes": 2, "alerting": True, "status": "outlier", "checked_at": time.time()}
    with monkeypatch.context() as patch, closing(Service(Settings(**backend))) as service:
        patch.setattr(command, "upgrade", lambda config, _, upgrade=command.upgrade: upgrade(config, "0003"))
        migrate(service.database)
        with service.database.write() as connection:
            connection.execute(insert(monitors).values(named))
            connection.execute(insert(monitor_keys).values(monitor="1", key='"a"', rows=b"", **state))
    api = make_api(worker=False, **backend)
    assert call(api, "GET", PATH).items() >= {"records": 50, "alerting": 1}.items()
