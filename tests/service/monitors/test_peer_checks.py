"""Peer checks over HTTP."""

import numpy as np
import pytest

from tests.support.fleets import START, STEP, fleet, range_reply


def post(api, reply, **query):
    return api.ok("POST", "/v1/peer-checks", json=reply, params=query).json()


def test_the_reply_gives_intervals_and_the_band(api):
    values = fleet(12)
    values[4, 30:41] += 25
    values[4, 35] = np.nan
    reply = post(api, range_reply(values))
    assert [result["status"] for result in reply["results"]] == ["normal"] * 4 + ["outlier"] + ["normal"] * 7
    stray, band = reply["results"][4], reply["band"]
    assert stray["metric"] == {"instance": "host-4"}
    assert stray["intervals"] == [{"start": START + 30 * STEP, "end": START + 40 * STEP, "direction": "up"}]
    assert stray["score"] > 1 > reply["results"][0]["score"]
    assert band["times"] == [START + STEP * at for at in range(120)]
    assert ((band["lower"] < values[0]) & (values[0] < band["upper"])).all()
    assert (values[4, 30:35] > band["upper"][30:35]).all()


def test_unequal_lengths_gaps_and_the_string_nan_are_accepted(api):
    values = fleet(8)
    values[0, :70] = values[1, 20:40] = values[2, 2:] = values[3] = np.nan
    reply = range_reply(values)
    series = reply["data"]["result"]
    series[4]["values"][5][1], series[4]["values"][6][1] = "NaN", "+Inf"
    series[5]["values"] = [[time, "NaN"] for time, _ in series[5]["values"]]
    statuses = [result["status"] for result in post(api, reply)["results"]]
    assert [at for at, status in enumerate(statuses) if status != "normal"] == [2, 3, 5]
    assert set(statuses) == {"normal", "insufficient_data"}


@pytest.mark.parametrize("shape", [(0, 0), (1, 50), (2, 50), (10, 1), (10, 0)])
def test_too_little_is_insufficient_data_never_normal(api, shape):
    results = post(api, range_reply(fleet(*shape)))["results"]
    assert [(result["status"], result["score"]) for result in results] == [
        ("insufficient_data", None)
    ] * shape[0]


def test_raw_samples_scraped_at_staggered_times_are_lined_up(api):
    values = fleet(6)
    values[2, 50:70] += 25
    reply = range_reply(values)
    for host, series in enumerate(reply["data"]["result"]):
        series["values"] = [[time + 4.3 * host, value] for time, value in series["values"]]
    assert [result["status"] == "outlier" for result in post(api, reply)["results"]] == [
        h == 2 for h in range(6)
    ]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ([], "query_range"),
        ({"status": "error", "error": "parse error at char 3"}, "parse error"),
        ({"data": {"resultType": "vector", "result": []}}, "vector"),
        ({"data": {"resultType": "matrix", "result": [7]}}, "series"),
        ({"data": {"resultType": "matrix", "result": [{"histograms": []}]}}, "histogram"),
        ({"data": {"resultType": "matrix", "result": [{"values": [[1, "high"]]}]}}, "a time and a number"),
        ({"data": {"resultType": "matrix", "result": [{"values": [[1]]}]}}, "a time and a number"),
        ({"data": {"resultType": "matrix", "result": [{"values": [["NaN", "1"]]}]}}, "a time and a number"),
    ],
)
def test_another_body_is_refused_with_its_cause(api, body, words):
    reply = api.post("/v1/peer-checks", json=body)
    assert reply.status_code == 422
    assert words in reply.json()["detail"]


@pytest.mark.parametrize("stagger", [0, 0.731])
@pytest.mark.parametrize("presence", [0.4, 0.15])
def test_series_that_are_seldom_present_keep_every_step(api, presence, stagger):
    values = fleet(40)
    absent = np.random.default_rng(1).random(values.shape) > presence
    absent[7, 60:63], absent[0, 0] = False, False
    values[7, 60:63] *= 50
    reply = range_reply(np.where(absent, np.nan, values))
    for host, series in enumerate(reply["data"]["result"]):
        series["values"] = [[time + 0.781 + stagger * host, value] for time, value in series["values"]]
    checked = post(api, reply)
    assert len(checked["band"]["times"]) == (~absent).any(axis=0).sum()
    assert [at for at, result in enumerate(checked["results"]) if result["status"] == "outlier"] == [7]


def test_the_warnings_of_prometheus_are_passed_on(api):
    notes = {"warnings": ["partial response"], "infos": ["metric might not be a counter"]}
    assert notes.items() <= post(api, range_reply(fleet(3)) | notes).items()
    assert post(api, range_reply(fleet(3)))["warnings"] == []


@pytest.mark.parametrize("slow", [3, 10])
def test_slow_hosts_are_reported_unless_a_named_label_parts_them(api, slow):
    values = fleet(30)
    values[:slow] *= 10
    reply = range_reply(values)
    for host, series in enumerate(reply["data"]["result"]):
        series["metric"] |= {"zone": "ab"[host % 2]} | ({"role": "batch"} if host < slow else {})
    for query in ({}, {"group_by": "zone"}):
        results = post(api, reply, **query)["results"]
        assert [result["status"] for result in results] == ["outlier"] * slow + ["normal"] * (30 - slow)
        assert results[0]["intervals"] == [{"start": START, "end": START + 119 * STEP, "direction": "up"}]
    parted = post(api, reply, group_by="role")
    assert {result["status"] for result in parted["results"]} == {"normal"}
    packs = [(pack["labels"], pack["size"]) for pack in parted["band"]["packs"]]
    assert packs == [({"role": ""}, 30 - slow), ({"role": "batch"}, slow)]
    alone = post(api, reply, group_by=["role", "instance"])["results"]
    assert {result["status"] for result in alone} == {"insufficient_data"}


def test_a_label_that_no_series_has_is_refused(api):
    reply = api.post("/v1/peer-checks", json=range_reply(fleet(5)), params={"group_by": "instanse"})
    assert reply.status_code == 422
    assert "'instance'" in reply.json()["detail"]
