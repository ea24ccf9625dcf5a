"""Monitors that query Prometheus, against a stand-in and with a clock that the test moves."""

import gzip
import time
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import orjson
import pytest
from sqlalchemy import select

from isopleth.algorithms.core.errors import InputError
from isopleth.service import prometheus
from isopleth.service.operations.monitors import polling, queries
from isopleth.service.operations.monitors.polling import Poll
from isopleth.service.settings import Settings
from isopleth.service.store.relations.monitors import monitor_polls
from tests.service.monitors.test_monitors import PATH, call, put
from tests.support.calls import problem
from tests.support.gauges import by, samples
from tests.support.prometheus import answering, failure, steady

HOUR, DAY, EVER = 3600, 86_400, np.inf
DOWN = 503, {}, b"Service Unavailable"


@pytest.fixture
def api(make_api, source):
    return make_api(worker=False, prometheus_url=source.url)


@pytest.fixture
def each_api(make_api, backend, source):
    return make_api(**backend, worker=False, prometheus_url=source.url)


def due(api):
    with api.service.database.read() as connection:
        return connection.scalars(
            select(monitor_polls.c.monitor).where(monitor_polls.c.due_at <= time.time())
        ).all()


def poll(api):
    """As a worker does, until nothing is due."""
    polls = vars(api).setdefault("polls", {})
    while monitors := due(api):
        for monitor in monitors:
            polls.setdefault(monitor, Poll(api.service, monitor)).advance()
    return call(api, "GET", PATH)["polling"]


def minutes(api, clock, count):
    for _ in range(count):
        clock.now += 60
        state = poll(api)
    return state


def fleet(source, size, **faults):
    source.series = [({"host": f"h{n}"}, steady(n, *faults.get(f"h{n}", ()))) for n in range(size)]


def seconds(api, host="h0"):
    return api.table(f"{PATH}/history", key=f'{{host="{host}"}}')["time"].to_numpy().astype(int) // 10**6


def test_a_backfill_pages_nobody_and_a_live_fault_does(each_api, source, clock):
    api, now = each_api, clock.start
    fleet(
        source,
        4,
        h0=[(now - 300, now - 200, 50)],
        h1=[(now - 300, EVER, 50)],
        h2=[(now + 120, now + 240, 50)],
    )
    source.series.append(({"host": "left"}, steady(9, (now - HOUR, EVER, np.nan))))
    made = put(api, query="load", backfill="6h")
    assert (made["step"], made["delay"], made["polling"]["status"]) == (60, 30, "backfilling")
    assert poll(api)["status"] == "live"
    assert seconds(api).tolist() == list(range(int(now) - 6 * HOUR + 60, int(now) + 1, 60))
    assert (by("host", api, "alerting"), by("host", api, "no_data")) == ({}, {})
    minutes(api, clock, 1)
    assert by("host", api, "alerting") == {"h1": 1}
    minutes(api, clock, 5)
    assert by("host", api, "state") == {"h0": 0, "h1": 2, "h2": 2, "h3": 0}
    # The page keeps the value that it was for, though the host has recovered.
    assert by("host", api, "value")["h2"] == pytest.approx(100, abs=5)
    assert by("host", api, "alert_value")["h2"] == pytest.approx(150, abs=5)
    assert by("host", api, "alert_expected")["h2"] == pytest.approx(100, abs=2)
    minutes(api, clock, 20)
    assert by("host", api, "alerting") == {"h1": 1}
    assert (
        put(api, **{name: made[name] for name in ("query", "step", "backfill", "delay", "fields")})["keys"]
        == 5
    )


def test_verdicts_do_not_depend_on_pages_or_downtime(api, source, clock, monkeypatch):
    fleet(source, 3, h1=[(clock.start + HOUR, clock.start + 2 * HOUR, 30)])
    monkeypatch.setattr(queries, "PAGE_SAMPLES", 200)
    put(api, query="load", backfill="5h")
    poll(api)
    clock.now += 5 * HOUR
    poll(api)
    assert by("host", api, "alerting") == {}
    put(api, "sent")
    reply = source.reply(clock.start + 60 * np.arange(-299, 301))
    sent = call(api, "POST", "/v1/monitors/sent/checks", json=reply)["results"]
    polled = call(api, "GET", f"{PATH}/history?limit=5000")["items"]
    assert [{name: row[name] for name in sent[0]} for row in polled] == sent
    assert [row["key"] for row in sent if row["alert"]] == ['{host="h1"}']


def test_a_fault_that_began_in_downtime_pages_once_the_monitor_has_caught_up(api, source, clock, monkeypatch):
    fleet(source, 2, h0=[(clock.start + 600, clock.start + HOUR, 30)], h1=[(clock.start + 600, EVER, 30)])
    put(api, query="load", backfill="1d")
    poll(api)
    clock.now += 3 * HOUR
    monkeypatch.setattr(queries, "PAGE_SAMPLES", 60)
    Poll(api.service, *due(api)).advance()
    assert (samples(api, "alerting"), samples(api, "no_data"), samples(api, "value")) == ([], [], [])
    assert by("monitor", api, "query_lag_seconds") == {"m": 2.5 * HOUR - 50}
    poll(api)
    assert (by("host", api, "alerting"), by("monitor", api, "query_lag_seconds")) == ({"h1": 1}, {"m": 0})


def test_two_workers_that_fetch_the_same_step_judge_it_once(make_api, backend, source, clock):
    first, second = (make_api(**backend, worker=False, prometheus_url=source.url) for _ in range(2))
    fleet(source, 2)
    put(first, query="load")
    both = Barrier(2)
    source.fault = lambda _: both.wait(30) and None
    with ThreadPoolExecutor(2) as threads:
        for _ in range(3):
            # Prometheus may answer otherwise the second time, so the records would not pass for a retry.
            source.series[0] = {"host": "h0"}, lambda times: np.random.default_rng().normal(size=len(times))
            polls = [Poll(api.service, *due(first)) for api in (first, second)]
            list(threads.map(Poll.advance, polls))
            clock.now += 60
    assert (len(source.asked), (seconds(first) - clock.start).tolist()) == (7, [0, 60, 120])


def test_a_step_waits_for_late_samples(api, source, clock):
    source.series = [({"host": "h0"}, lambda times: np.where(times <= clock.now - 200, 1.0, np.nan))]
    put(api, query="load", delay=200)
    poll(api)
    minutes(api, clock, 4)
    assert (seconds(api) - clock.start).tolist() == [-180, -120, -60, 0, 60]


def test_an_outage_shows_and_neither_loses_a_step_nor_makes_keys_silent(each_api, source, clock):
    api, now = each_api, clock.start
    # Prometheus has no samples from when it was down, nor until its next scrape.
    fleet(source, 3, h0=[(now + 60, EVER, 40)], h1=[(now + 180, now + 2 * HOUR + 480, np.nan)])
    put(api, query="load", backfill="1d")
    minutes(api, clock, 2)
    source.fault = lambda _: DOWN
    clock.now += 2 * HOUR
    state = minutes(api, clock, 4)
    assert (state["status"], state["error"]["code"]) == ("failing", "prometheus_unavailable")
    assert (by("monitor", api, "query_up"), by("monitor", api, "query_failures_total")) == (
        {"m": 0},
        {"m": 4},
    )
    assert (by("host", api, "alerting"), samples(api, "no_data")) == ({"h0": 1}, [])
    source.fault, source.warnings = lambda _: None, ["remote read failed"]
    for _ in range(7):
        state = minutes(api, clock, 1)
        assert samples(api, "no_data") == []
    assert (state["status"], state["error"], state["warnings"]) == ("live", None, ["remote read failed"])
    assert (by("monitor", api, "query_up"), by("monitor", api, "query_warnings_total")) == (
        {"m": 1},
        {"m": 7},
    )
    assert set(np.diff(seconds(api, "h2"))) == {60}
    assert seconds(api, "h2")[-1] == clock.now - 40


def test_a_series_that_ends_pages_for_a_day_and_is_deleted_after_eight(each_api, source, clock):
    fleet(source, 2, h1=[(clock.start + 3600, EVER, np.nan)])
    put(each_api, query="load", step=600)
    for wait, paging, keys in ((HOUR, [], 2), (2 * HOUR, ["h1"], 2), (DAY, [], 2), (8 * DAY, [], 1)):
        clock.now += wait
        poll(each_api)
        assert (list(by("host", each_api, "no_data")), call(each_api, "GET", PATH)["keys"]) == (paging, keys)


def test_series_that_keep_changing_stop_the_monitor_until_idle_keys_are_deleted(
    api, source, clock, monkeypatch
):
    monkeypatch.setattr(polling, "MAX_HELD_KEYS", 2)
    put(api, query="load")
    for n in range(4):
        source.series = [({"request": str(n)}, steady(n))]
        state = minutes(api, clock, 1)
    assert "Delete idle keys" in state["error"]["detail"]
    assert call(api, "DELETE", f"{PATH}/keys?idle=100") == {"deleted": 2}
    assert minutes(api, clock, 1)["status"] == "live"


def test_a_step_on_which_the_query_always_fails_is_skipped_but_a_broken_query_waits(api, source, clock):
    fleet(source, 1)
    bad = clock.start - 60 * np.array([50, 49])
    collision = failure(422, "execution", "found duplicate series for the match group")
    source.fault = lambda times: np.isin(times, bad).any() and collision
    put(api, query="a / b", backfill="2h")
    assert "duplicate series" in poll(api)["error"]["detail"]
    assert minutes(api, clock, 2).items() >= {"status": "live", "skipped_steps": 2}.items()
    assert len(seconds(api)) == 120
    source.fault = lambda _: collision
    assert minutes(api, clock, 6).items() >= {"status": "failing", "skipped_steps": 2}.items()
    source.fault = lambda _: None
    put(api, query="a / on (host) b")
    poll(api)
    assert len(seconds(api)) == 126


def test_a_reply_that_is_too_large_is_fetched_in_parts(api, source, clock, monkeypatch):
    monkeypatch.setattr(prometheus, "MAX_REPLY_BYTES", 2000)
    fleet(source, 2)
    put(api, query="load", backfill="3h")
    assert (poll(api)["status"], len(seconds(api))) == ("live", 180)


def test_samples_beyond_the_range_that_was_asked_for_are_left_out(api, source, clock):
    fleet(source, 1)
    source.fault = lambda times: (
        200,
        {},
        orjson.dumps(source.reply(np.r_[times[0] - 60, times, times[-1] + 60])),
    )
    put(api, query="load")
    minutes(api, clock, 2)
    assert (seconds(api) - clock.start).tolist() == [0, 60, 120]


def test_a_large_fleet_keeps_fewer_records_unless_it_has_a_window(api, source, clock, monkeypatch):
    monkeypatch.setattr(polling, "KEPT_RECORDS", 10_000)
    fleet(source, 2)
    put(api, query="load", backfill="6d")
    put(api, "long", query="load", backfill="6d", window="35d")
    poll(api)
    kept, whole = (api.table(f"/v1/monitors/{name}/history", key='{host="h0"}') for name in ("m", "long"))
    assert (len(kept), len(whole)) == (pytest.approx(5000, abs=32), 6 * 1440)
    assert kept == whole[-len(kept) :]


@pytest.mark.parametrize("min_duration", [0, 300])
def test_peers_page_for_a_host_and_a_zone_but_not_for_what_all_share(each_api, source, clock, min_duration):
    def fault(start, stop, change):
        return clock.start + 60 * start, clock.start + 60 * stop, change

    shared, zone = fault(1, EVER, 300), {f"h{n}": [fault(10, 100, 40)] for n in range(8, 12)}
    own = {"h0": [fault(2, 9, 40)], "h1": [fault(2, 4, 40)], **zone}
    fleet(source, 12, **{f"h{n}": [shared, *own.get(f"h{n}", [])] for n in range(12)})
    put(each_api, query="load", against="peers", min_duration=min_duration)
    minutes(each_api, clock, 6 if min_duration else 3)
    assert by("host", each_api, "alerting") == {}
    minutes(each_api, clock, 1)
    assert by("host", each_api, "alerting") == {"h0": 1}
    assert by("host", each_api, "alert_expected")["h0"] == pytest.approx(400, abs=2)
    assert by("host", each_api, "score")["h0"] > 1 > by("host", each_api, "score")["h2"]
    for wait, paging in ((30, zone), (50, zone), (40, {})):
        clock.now += 60 * wait
        poll(each_api)
        assert by("host", each_api, "alerting").keys() == paging.keys()
    alerts = [row for row in call(each_api, "GET", f"{PATH}/history?outliers=true")["items"] if row["alert"]]
    assert (len(alerts), alerts[0]["p_value"], alerts[0]["reasons"][0]["kind"]) == (5, None, "peers")


def test_peers_are_grouped_by_a_label(api, source, clock):
    source.series = [
        ({"host": f"h{n}", "role": "ab"[n < 3]}, steady(n, (0, EVER, 500 * (n < 3)))) for n in range(9)
    ]
    put(api, query="load", against="peers", group_by=["role"])
    put(api, "all", query="load", against="peers")
    minutes(api, clock, 4)
    assert [labels["monitor"] for labels, _ in samples(api, "alerting")] == ["all"] * 3
    problem(api.put(PATH, json={"query": "load", "against": "peers", "group_by": ["rol"]}), 422)


def test_only_the_teams_that_the_operator_allows_may_query(make_api, source, clock):
    fleet(source, 1)
    problem(make_api(worker=False).put(PATH, json={"query": "load"}), 422, "not_available")
    api = make_api(worker=False, prometheus_url=source.url, prometheus_teams=("shop",))
    shop, other = api.for_team("shop"), api.for_team("other")
    problem(other.put(PATH, json={"query": "load"}), 403, "forbidden")
    problem(other.post("/v1/backtests", json={"query": "load", "backfill": "1h"}), 403, "forbidden")
    assert source.asked == []
    put(shop, query="load")
    Poll(make_api(worker=False, prometheus_url=source.url).service, *due(api)).advance()
    assert (call(shop, "GET", PATH)["polling"]["error"]["code"], len(source.asked)) == ("forbidden", 1)


def test_credentials_go_to_the_operators_address_alone(make_api, source, clock):
    url = source.url.replace("//", "//reader:s%40cret@") + "/prefix/"
    api = make_api(worker=False, prometheus_url=url, prometheus_headers=("X-Scope-OrgID: tenant",))
    elsewhere = []
    with answering(lambda *call: elsewhere.append(call) or DOWN) as address:
        text = f'up{{a="&start=0#\r\nHost: {address}"}} @http://{address}/'
        source.fault = lambda _: (307, {"Location": f"http://{address}/"}, b"")
        put(api, query=text)
        shown = orjson.dumps(poll(api)).decode()
    assert (elsewhere, "redirect" in shown, "cret" in shown, "127.0.0.1" in shown) == ([], True, False, False)
    path, headers, form = source.asked[-1]
    assert (path, form["query"], headers["X-Scope-OrgID"]) == ("/prefix/api/v1/query_range", text, "tenant")
    assert headers["Authorization"] == f"Basic {b64encode(b'reader:s@cret').decode()}"


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        ((401, {}, b"secret"), "credentials"),
        ((200, {}, b"<html>secret"), "not with a query's result"),
        ((200, {"Content-Length": "99"}, b"{"), "broke off"),
        ((200, {"Content-Encoding": "gzip"}, b"secret"), "broke off"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(b'{"status": "success"}')), "cannot be judged"),
        (failure(503, "timeout", "query timed out in expression evaluation"), "timed out"),
    ],
)
def test_a_bad_answer_is_named(api, source, clock, answer, told):
    source.fault = lambda _: answer
    put(api, query="load", backfill="1h")
    detail = poll(api)["error"]["detail"]
    assert told in detail
    assert "secret" not in detail


@pytest.mark.parametrize("name", ["prometheus_url", "public_url", "prometheus_headers"])
def test_a_wrong_address_stops_the_service_and_is_not_quoted(name):
    with pytest.raises(InputError, match=f"ISOPLETH_{name.upper()}") as refused:
        Settings.from_environment({f"ISOPLETH_{name.upper()}": "user@secret"})
    assert "secret" not in refused.value.detail


@pytest.mark.parametrize(
    ("settings", "field"),
    [
        ({"step": 60}, "step"),
        ({"against": "peers"}, "against"),
        ({"query": " "}, "query"),
        ({"query": "up", "backfill": "14"}, "backfill"),
        ({"query": "up", "backfill": "500d"}, "backfill"),
        ({"query": "up", "key_fields": ["host"]}, "key_fields"),
        ({"query": "up", "group_by": ["role"]}, "group_by"),
        ({"query": "up", "against": "peers", "false_alarm_rate": 0.1}, "false_alarm_rate"),
    ],
)
def test_a_bad_setting_is_named(api, settings, field):
    assert list(problem(api.put(PATH, json=settings), 422)["errors"]) == [field]


def test_a_monitor_keeps_its_history_under_a_new_query_and_stops_when_deleted(api, source, clock):
    fleet(source, 2)
    put(api, query="load", backfill="1h")
    minutes(api, clock, 2)
    for other in ({}, {"query": "load", "against": "peers"}):
        problem(api.put(PATH, json=other), 409, "monitor_holds_records")
    problem(api.post(f"{PATH}/checks", json=[{"value": 1}]), 422, "not_available")
    del source.series[1]
    put(api, query='load{host="h0"}', step=120)
    minutes(api, clock, 30)
    assert (np.diff(seconds(api)).tolist(), samples(api, "no_data")) == ([60] * 61 + [120] * 15, [])
    api.ok("DELETE", PATH)
    clock.now += HOUR
    assert due(api) == []


@pytest.mark.parametrize("against", ["history", "peers"])
def test_a_backtest_lists_the_alerts_of_a_backfill_and_stores_nothing(
    api, source, clock, monkeypatch, against
):
    monkeypatch.setattr(queries, "PAGE_SAMPLES", 500)
    now, settings = clock.start, {"query": "load", "backfill": "6h", "against": against}
    fleet(source, 6, h3=[(now - 2 * HOUR, now - HOUR, 40)], h1=[(now - 600, EVER, 40)])
    with api.service.database.read() as connection:
        before = list(connection.connection.iterdump())
        tried = call(api, "POST", "/v1/backtests", json=settings)
        assert list(connection.connection.iterdump()) == before
    assert (tried["alerts"], tried["keys"], tried["records"]) == (2, 6, 6 * 360)
    assert [(each["labels"]["host"], each["ended"]) for each in tried["results"]] == [
        ("h3", "recovered"),
        ("h1", None),
    ]
    put(api, **settings)
    poll(api)
    raised = [row for row in call(api, "GET", f"{PATH}/history?outliers=true")["items"] if row["alert"]]
    assert [(row["time"], row["reasons"]) for row in raised[::-1]] == [
        (each["time"], each["reasons"]) for each in tried["results"]
    ]
    assert call(api, "POST", "/v1/backtests", json=settings | {"min_deviation": 60})["alerts"] == 0
    assert list(problem(api.post("/v1/backtests", json={"query": "load"}), 422)["errors"]) == ["backfill"]
