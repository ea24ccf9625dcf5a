"""Range replies in, and each key's series out."""

import gzip
import subprocess

import numpy as np
import orjson
import pytest

from tests.service.monitors.test_monitors import PATH, alerts, call, check, noise, put
from tests.support.calls import problem
from tests.support.fleets import fleet, range_reply
from tests.support.gauges import by, samples
from tests.support.installed import program
from tests.support.series import lately, records


def reply_of(*labels):
    reply = range_reply(fleet(len(labels), 30))
    for series, own in zip(reply["data"]["result"], labels, strict=True):
        series["metric"] = own
    return reply


def test_a_range_reply_is_judged_as_its_records_are(each_api):
    values = fleet(3)
    values[1, 100], values[2, 50] = 500, np.nan
    reply = range_reply(values)
    reply["data"]["result"][0]["values"][7][1] = "NaN"
    plain = [
        {"time": time, "instance": series["metric"]["instance"], "load": None if x == "NaN" else float(x)}
        for series in reply["data"]["result"]
        for time, x in series["values"]
    ]
    for name in ("m", "plain"):
        put(each_api, name, key_fields=["instance"], fields=["load"])
    results = check(each_api, reply)
    assert (results, alerts(results)) == (check(each_api, plain, "plain"), [220])
    assert check(each_api, plain) == results == check(each_api, reply, "plain")
    zipped = gzip.compress(orjson.dumps(reply, option=orjson.OPT_SORT_KEYS | orjson.OPT_INDENT_2))
    assert call(each_api, "POST", f"{PATH}/checks", data=zipped)["results"] == results


def test_each_series_is_a_key_that_can_be_named(each_api):
    long = {"a": "x" * 300}
    odd = [
        {"a": 'x",b="y'},
        {"a": "x", "b": "y"},
        {"a": "e\u0301\0"},
        {"a": "\xe9\0"},
        long,
        long | {"b": "1"},
        {},
    ]
    put(each_api)
    results = check(each_api, reply_of({"b": "2", "__name__": "up", "a": "1", "empty": ""}, *odd))
    keys = list(dict.fromkeys(result["key"] for result in results))
    assert (len(keys), keys[0], keys[-1]) == (8, 'up{a="1",b="2"}', "{}")
    assert [len(each_api.table(f"{PATH}/history", key=key)) for key in keys] == [30] * 8
    assert len(samples(each_api, "value")) == 8
    assert "query_range" in problem(each_api.post(f"{PATH}/checks", json=records([1])), 422)["detail"]


@pytest.mark.parametrize(
    ("settings", "sent", "told"),
    [
        ({}, {"status": "error", "errorType": "timeout", "error": "too slow"}, "too slow"),
        ({}, {"data": {"resultType": "vector", "result": []}}, "query_range"),
        ({}, reply_of({"a": 1}), "is text"),
        ({}, {"data": {"resultType": "matrix", "result": [{"values": [[1e14, "1"]]}]}}, "seconds"),
        ({"key_fields": ["a"]}, reply_of({"a": "1"}, {"b": "1"}), "no label 'a'"),
        ({"key_fields": ["a"]}, reply_of({"a": "1"}, {"a": "1", "b": "1"}), "2 series have the key"),
        ({"fields": ["x", "y"]}, reply_of({}), "one number"),
    ],
)
def test_a_reply_that_does_not_fit_is_refused(api, settings, sent, told):
    put(api, **settings)
    assert told in problem(api.post(f"{PATH}/checks", json=sent), 422)["detail"]
    assert call(api, "GET", PATH)["records"] == 0


def test_records_that_resemble_a_reply_are_records(api):
    put(api, fields=["value"])
    line = orjson.dumps({"status": "error", "errorType": "timeout", "value": 1})
    for body, count in ((line, 1), (line + b"\n" + line, 2)):
        assert len(call(api, "POST", f"{PATH}/checks", data=body)["results"]) == count


def test_metrics_have_each_keys_newest_verdict_under_its_key_fields(each_api):
    put(each_api, key_fields=["zone", "host"])
    sent = [record | {"twice": 2 * record["value"]} for record in lately(noise(64), zone="eu/1", host="a%2F")]
    newest = check(each_api, sent)[-1]
    check(each_api, [sent[5] | {"value": 0.5}])
    own = {"team": "default", "monitor": "m", "key": newest["key"], "zone": "eu/1", "host": "a%2F"}
    assert (samples(each_api, "score"), samples(each_api, "state")) == ([(own, newest["score"])], [(own, 0)])
    for name in ("value", "expected", "lower", "upper"):
        numbers = newest.get(name, sent[-1])
        assert samples(each_api, name) == [
            (own | {"field": field}, numbers[field]) for field in ("value", "twice")
        ]
    assert call(each_api, "GET", f"{PATH}/keys")["items"][0]["labels"] == {"zone": "eu/1", "host": "a%2F"}


def test_labels_stay_text_and_never_replace_ours(api):
    text = '"} 1\nisopleth_database_up{x="\\'
    names = [
        "team",
        "exported_team",
        "severity",
        "a b",
        "a_b",
        "1st",
        "__address__",
        "größe",
        'x="1",y',
        "job",
    ]
    put(api, key_fields=names)
    check(api, lately([0] * 50 + [9], **dict.fromkeys(names, "v") | {"team": text}))
    ((labels, _),) = samples(api, "alerting")
    assert (labels["team"], labels["exported_team"], labels["exported_exported_team"]) == (
        "default",
        "v",
        text,
    )
    assert labels.keys() == {
        *("team", "monitor", "key", "exported_team", "exported_exported_team", "exported_severity", "a_b"),
        *("exported_a_b", "_1st", "exported___address__", "gr__e", "x__1__y", "job", "key_job"),
    }
    page = b"".join(line for line in api.get("/metrics").content.splitlines(True) if b"_monitor_" in line)
    subprocess.run([program("promtool"), "check", "metrics"], input=page, check=True)


def test_bands_are_bounded_and_keys_in_trouble_go_first(make_api):
    api = make_api(worker=False, metrics_bands=3)
    put(api, key_fields=["host"])
    check(api, [each for host in "abcdz" for each in lately([0] * 50 + [9 * (host == "z")], host=host)])
    assert by("host", api, "state") == {"z": 2, "a": 0, "b": 0}
    none = make_api(worker=False, metrics_bands=0)
    assert (samples(none, "value"), by("host", none, "alert_value")) == ([], {"z": 9})


def test_a_teams_key_sees_its_own_monitors_alone(make_api, backend):
    api = make_api(
        **backend, worker=False, api_keys=("operator",), public_url="https://example.com/isopleth/"
    )
    for team in ("shop", "bank"):
        put(session := api.for_team(team), key_fields=["host"])
        check(session, lately([0] * 50 + [9], host=f"{team}-1"))
    lines = [line for line in session.ok("GET", "/metrics").text.splitlines() if not line.startswith("#")]
    assert [line for line in lines if 'team="bank"' not in line] == [
        "isopleth_database_up 1.0",
        'isopleth_explorer_info{url="https://example.com/isopleth"} 1.0',
    ]
    assert (list(by("host", session, "value")), sorted(by("team", api, "alerting"))) == (
        ["bank-1"],
        ["bank", "shop"],
    )


def test_a_backtest_takes_records_or_a_reply(api):
    values = noise(300)
    values[200] = 40
    sent = records(values, host="a")
    tried = call(api, "POST", "/v1/backtests", json={"key_fields": ["host"], "records": sent + sent[150:]})
    put(api, key_fields=["host"])
    results = check(api, sent)
    (alert,) = tried["results"]
    assert (alert["labels"], alert["time"], alert["reasons"]) == (
        {"host": "a"},
        *map(results[200].get, ("time", "reasons")),
    )
    assert [alert["end"]] == [result["time"] for result in results if result["ended"]]
    assert call(api, "POST", "/v1/backtests", json={"records": range_reply([values])})["alerts"] == 1
    for body in ({}, {"records": sent, "query": "up"}):
        problem(api.post("/v1/backtests", json=body), 422)


def test_the_client_sends_a_reply_and_tries_settings(client):
    values = fleet(2)
    values[1, 100] = 500
    monitor = client.put_monitor("replies")
    assert monitor.check(range_reply(values))["alert"].sum() == 1
    tried = monitor.backtest(range_reply(values))
    assert (tried["labels"].tolist(), tried.attrs["records"]) == ([{"instance": "host-1"}], 240)
    history = monitor.history()
    frame = history[["key", "time"]].assign(load=[each["value"] for each in history["values"]])
    assert (
        monitor.backtest(frame, fields=["load"], key_fields=["key"])["time"].tolist()
        == tried["time"].tolist()
    )
    monitor.delete()
