"""What a person on call gets: bands, reasons, silent keys, and no pages for history."""

import time
from itertools import pairwise

import numpy as np
import pytest

from tests.service.monitors.test_monitors import PATH, alerts, call, check, noise, put
from tests.support.calls import problem
from tests.support.gauges import by
from tests.support.series import START, STEP, lately, records


def statuses(api):
    return {item["key"]: item["status"] for item in call(api, "GET", f"{PATH}/keys")["items"]}


def test_a_verdict_has_a_band_and_a_reason_that_says_what_happened(api):
    put(api)
    values = 200 + 4 * noise(2400)
    values[1200], values[1600:1700], values[2300:] = 900, values[1600:1700] + 14, 201
    results = check(api, records(values))
    spike, shift, stuck = (results[at] for at in alerts(results))
    assert spike["lower"]["value"] < spike["expected"]["value"] == pytest.approx(200, abs=3)
    assert 210 < spike["upper"]["value"] < 235
    messages = [result["reasons"][0]["message"] for result in (spike, shift, stuck)]
    assert messages[0].startswith("value is 900, above the 20")
    assert messages[1].startswith("value has lately been about 1")
    assert "%, above the expected 20" in messages[1]
    assert messages[2].startswith("value has been exactly 201 for ")
    assert [result["ended"] for result in results[1200:1205]] == [None, None, None, "recovered", None]


def test_history_says_how_each_episode_ended_and_is_read_by_time(each_api):
    put(each_api, key_fields=["host"])
    values = noise(1200)
    values[400], values[700:] = 50, values[700:] + 30
    sent = check(each_api, records(noise(5), host="a") + records(values, host="b"))[5:]
    rows = each_api.table(f"{PATH}/history", outliers="true").to_pylist()
    endings = {(row["episode"], row["episode_ending"]) for row in rows}
    assert endings == {(1, "recovered"), (2, "new_normal")}
    span = {"start": sent[399]["time"], "end": START + STEP * 401, "limit": 2}
    first = call(each_api, "GET", f"{PATH}/history", params=span)
    rest = call(each_api, "GET", f"{PATH}/history", params=span | {"cursor": first["next"]})
    assert [{name: row[name] for name in sent[0]} for row in first["items"] + rest["items"]] == sent[399:402]
    assert "start" in problem(each_api.get(f"{PATH}/history?start=soon"), 422)["detail"]


def test_a_window_in_time_keeps_that_long_and_forgets_the_rest(each_api):
    assert put(each_api, window="1d12h")["window"] == "1d12h"
    sent = records(noise(3000))
    results = [result for at in range(0, 3000, 500) for result in check(each_api, sent[at : at + 500])]
    assert len(each_api.table(f"{PATH}/history")) == 36 * 12
    old, kept = check(each_api, [sent[100], sent[2700]])
    assert (old["status"], kept) == ("unscored", results[2700])
    assert call(each_api, "GET", PATH)["records"] == 3000


@pytest.mark.parametrize(
    "setting",
    [
        {"window": "35"},
        {"window": "0d"},
        {"time_zone": "Mars/Olympus"},
        {"time_zone": "Europe"},
        {"no_data_after": 0},
    ],
)
def test_a_bad_setting_is_named(api, setting):
    assert problem(api.put(PATH, json=setting), 422)["errors"].keys() == setting.keys()


def test_a_backfill_pages_nobody_and_the_same_fault_today_does(each_api):
    put(each_api, key_fields=["host"])
    fault = [0] * 60 + [9]
    assert len(alerts(check(each_api, records(fault, host="past") + lately(fault, host="now")))) == 2
    paging = [line for line in each_api.get("/metrics").text.splitlines() if "monitor_alerting{" in line]
    assert ['key="now"' in line for line in paging] == [True]
    assert call(each_api, "GET", PATH)["alerting"] == 1


def test_a_key_has_no_data_when_it_is_behind_the_others_or_the_clock(each_api, monkeypatch):
    put(each_api, key_fields=["host"], no_data_after=900)
    gone = lately(noise(60), host="gone")
    ahead = [{"time": int(time.time()) + 8 * 3600, "host": "ahead", "value": 0}]
    check(each_api, lately(noise(60), host="up") + gone[:55] + ahead)
    assert statuses(each_api) == {"up": "normal", "gone": "no_data", "ahead": "insufficient_data"}
    assert by("key", each_api, "no_data") == {"gone": 1}
    check(each_api, gone[55:])
    assert statuses(each_api)["gone"] == "normal"
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 1000)
    assert set(statuses(each_api).values()) == {"no_data"}


@pytest.mark.parametrize(("made", "late"), [(lately, 3), (lately, 100), (records, 3)])
@pytest.mark.parametrize("in_one_check", [False, True])
def test_late_records_do_not_make_a_key_silent(make_api, made, late, in_one_check):
    api = make_api(worker=False)
    put(api, key_fields=["host"])
    up, delayed = made(noise(200), host="up"), made(noise(200), host="delayed")
    gone = made(noise(200), host="gone")[:100]
    check(api, up + gone + delayed[late:] + (delayed[:late] if in_one_check else []))
    for part in () if in_one_check else (delayed[: late - 1], delayed[late - 1 : late]):
        check(make_api(worker=False), part)
    assert statuses(api) == {"up": "normal", "delayed": "normal", "gone": "no_data"}


def test_by_default_a_key_has_no_data_after_ten_steps_and_an_hour(api):
    put(api, key_fields=["host"])
    hosts = {"up": 60, "late": 50, "gone": 45}
    check(api, [each for host, count in hosts.items() for each in records(noise(count), host=host)])
    assert statuses(api) == {"up": "normal", "late": "normal", "gone": "no_data"}


@pytest.mark.parametrize(
    "settings", [{}, {"text_fields": ["path", "agent"]}, {"fields": ["path", "agent"], "distance": "exact"}]
)
def test_a_text_never_seen_is_an_outlier_where_new_ones_have_been_rare(make_api, settings):
    first, second, rng = make_api(worker=False), make_api(worker=False), np.random.default_rng(0)
    put(first, **settings)
    sent = [
        record | {"path": f"/page/{rng.integers(6)}", "agent": "curl", "request": f"r-{at}"}
        for at, record in enumerate(records(noise(700)))
    ]
    sent[500]["path"], sent[600]["path"], sent[650]["agent"] = "/etc", "/ädmin", "scanner"
    del sent[680]["agent"]
    results = check(first, sent[:550]) + check(second, sent[550:])
    assert [(at, [r["value"] for r in results[at]["reasons"]]) for at in alerts(results)] == [
        (500, ["/etc"]),
        (600, ["/ädmin"]),
        (650, ["scanner"]),
    ]
    assert first.table(f"{PATH}/history")["values"][650].as_py()["agent"] == "scanner"
    assert check(first, sent[495:505]) == results[495:505]


@pytest.mark.parametrize(
    ("share", "stop", "ending"), [(1, 900, "new_normal"), (0.4, 900, "new_normal"), (1, 450, "recovered")]
)
def test_a_new_text_keeps_its_episode_open_while_it_comes(make_api, share, stop, ending):
    first, is_failed = make_api(worker=False), np.random.default_rng(0).random(900) < share
    is_failed[:400], is_failed[400:402], is_failed[stop:] = False, True, False
    put(first)
    states = np.where(is_failed, "failed", "ok").tolist()
    sent = [record | {"state": state} for record, state in zip(records(noise(900)), states, strict=True)]
    results = check(first, sent[:420]) + check(make_api(worker=False), sent[420:])
    ((end, ended),) = [(at, result["ended"]) for at, result in enumerate(results) if result["ended"]]
    assert (alerts(results), ended) == ([400], ending)
    assert end == (454 if ending == "recovered" else 688 + is_failed[688:].argmax())
    outliers = [at for at, result in enumerate(results) if result["status"] == "outlier"]
    assert outliers == np.flatnonzero(is_failed[: end + 1]).tolist()


def test_a_key_whose_state_is_of_another_version_learns_again_from_its_records(make_api):
    first = make_api(worker=False)
    for name in ("m", "same"):
        put(first, name)
        check(first, records(noise(1500)), name)
    with first.service.database.write() as connection:
        one = "page = -2 AND monitor IN (SELECT min(id) FROM monitors)"
        spoiled = f"UPDATE monitor_pages SET rows = x'00' WHERE {one}"
        assert connection.exec_driver_sql(spoiled).rowcount == 1
    second, more = make_api(worker=False), records([0, 30], 1500)
    assert check(second, more) == check(second, more, "same")


def test_times_further_ahead_than_the_window_neither_blind_a_key_nor_delete_its_history(api):
    put(api, window="6h")
    sent = lately(noise(1400), step=1)
    for record in sent[200:1300]:
        record["time"] += 8 * 3600
    check(api, sent[:1300])
    assert {result["status"] for result in check(api, sent[1300:])} == {"normal"}
    assert len(api.table(f"{PATH}/history")) == 1400


@pytest.mark.parametrize(("made", "ahead"), [(lately, 1), (lately, 50), (records, 1), (records, 20)])
def test_history_is_whole_while_the_newest_records_are_far_ahead(api, made, ahead):
    put(api, window="1d")
    sent = made(noise(200 + ahead))
    for record in sent[200:]:
        record["time"] += 365 * 86_400
    check(api, sent)
    assert len(api.table(f"{PATH}/history")) == len(sent)


def test_a_wrong_year_in_a_backfill_blinds_nothing(api):
    put(api)
    sent = records(noise(4300))
    for record in sent[4200:4250]:
        record["time"] += 365 * 86_400
    assert {result["status"] for result in check(api, sent)[4250:]} == {"normal"}


def test_after_new_settings_verdicts_do_not_depend_on_when_a_process_loaded_the_key(make_api):
    # The shift was no outlier when it began, and is one by the new settings.
    first, values = make_api(worker=False), noise(900)
    values[500:] += 30
    sent = records(values)
    for name in ("m", "same"):
        put(first, name, min_deviation=100)
        check(first, sent[:600], name)
        put(first, name)
        check(first, sent[600:610], name)
    assert check(make_api(worker=False), sent[610:]) == check(first, sent[610:], "same")


def test_a_field_is_watched_as_the_kind_that_it_is_named_as(api):
    settings = {"fields": ["value"], "text_fields": ["code"]}
    put(api, **settings)
    refused = api.post(f"{PATH}/checks", json=[{"time": START, "value": "timeout", "code": 504}])
    assert "'value'" in problem(refused, 422)["detail"]
    results = check(api, records(noise(300), code=200) + records([0], 300, code=500))
    assert [(reason["kind"], reason["value"]) for reason in results[-1]["reasons"]] == [("new_value", "500")]
    assert put(api, **settings).items() >= settings.items()
    assert api.put(PATH, json=settings | {"text_fields": []}).status_code == 409
    put(api, "numbers", text_fields=[])
    check(api, records([1], note="private"), "numbers")
    assert api.table("/v1/monitors/numbers/history")["values"].to_pylist() == [{"value": 1}]


@pytest.mark.parametrize("hours_ago", [3, 77])
def test_a_backfill_that_ends_in_an_episode_does_not_page_a_live_key(each_api, hours_ago):
    put(each_api)
    live, past = lately(noise(30), step=60), lately([*noise(200, 1), 50, 50], step=60)
    check(each_api, live[:-3])
    results = check(each_api, [record | {"time": record["time"] - 3600 * hours_ago} for record in past])
    assert alerts(results) == [200]
    assert statuses(each_api) == {None: "normal"}
    for record in live[-3:-1]:
        assert call(each_api, "GET", PATH)["alerting"] == 0
        check(each_api, [record])
    assert "monitor_alerting{" not in each_api.get("/metrics").text
    check(each_api, [live[-1] | {"value": 50}])
    assert call(each_api, "GET", PATH)["alerting"] == 1


@pytest.mark.parametrize("cuts", [[], [100], [100, 300, 390, 400, 401]])
def test_a_backfill_pages_nobody_however_it_is_split_but_a_late_sender_does(each_api, clock, cuts):
    put(each_api, key_fields=["host"])
    sent = lately([*noise(400), 50, 50, 50], step=300, host="late")
    *past, later = [record | {"time": record["time"] - 3 * 3600} for record in sent]
    check(each_api, lately([0], host="live"))
    results = []
    for start, stop in pairwise([0, *cuts, None]):
        clock.now += 60
        results += check(each_api, past[start:stop])
        assert (by("key", each_api, "alerting"), by("key", each_api, "no_data")) == ({}, {})
    assert alerts(results) == [400]
    clock.now += 3600
    check(each_api, [later])
    assert by("key", each_api, "alerting") == {"late": 1}


@pytest.mark.parametrize(("size", "pause"), [(6, 600), (72, 7200)])
def test_a_backfill_that_takes_hours_pages_nobody(api, clock, size, pause):
    put(api)
    sent = [each | {"time": each["time"] - 3 * 3600} for each in lately([*noise(214), 50, 50])]
    for start in range(0, len(sent), size):
        clock.now += pause
        results = check(api, sent[start : start + size])
    assert alerts(results) == [size - 2]
    assert (by("key", api, "alerting"), by("key", api, "no_data")) == ({}, {})


def test_a_late_sender_pages_though_its_delay_varies(api, clock):
    put(api)
    sent = [each | {"time": each["time"] - 3 * 3600} for each in lately([*noise(119), 50])]
    check(api, sent[:100])
    for at, record in enumerate(sent[100:]):
        clock.now += 2 * STEP * (at % 2)
        check(api, [record])
    assert call(api, "GET", PATH)["alerting"] == 1


def test_a_key_that_only_a_backfill_had_does_not_page_for_no_data(api):
    put(api, key_fields=["host"])
    check(api, records(noise(30), host="past") + lately(noise(30), host="now"))
    assert statuses(api)["past"] == "no_data"
    assert "monitor_no_data{" not in api.get("/metrics").text


@pytest.mark.parametrize("cuts", [[], [200], [250], [200, 250, 251], range(0, 700, 70)])
def test_a_backfill_that_jumps_past_the_window_leaves_the_key_able_to_judge(make_api, cuts):
    sent = records([*noise(699), 40])
    for record in sent[200:250]:
        record["time"] += 365 * 86_400
    put(api := make_api(worker=False), window="1d")
    parts = [sent[start:stop] for start, stop in zip([0, *cuts], [*cuts, 700], strict=True) if stop > start]
    results = [result for part in parts for result in check(make_api(worker=False), part)]
    assert ([result["status"] for result in results[250:]], alerts(results)) == (
        ["normal"] * 449 + ["outlier"],
        [699],
    )
    # What it has learned and since forgotten is still not learned twice.
    assert [result["status"] for result in check(api, [sent[10], sent[260]])] == ["unscored"] * 2
    assert call(api, "GET", PATH)["records"] == 700
