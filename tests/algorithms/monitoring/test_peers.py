"""Series against the rest of their fleet."""

import numpy as np
import pytest

from isopleth.algorithms.monitoring.peers import PeerOptions, check_peers
from tests.support.fleets import START, STEP, fleet, range_reply


def strays(values, **options):
    verdicts = check_peers(STEP * np.arange(values.shape[1], dtype=float), values.T, PeerOptions(**options))
    return sorted({interval.series for interval in verdicts.intervals})


def post(api, reply, **query):
    return api.ok("POST", "/v1/peer-checks", json=reply, params=query).json()


HEALTHY = {
    "Gaussian": lambda rng, shape: rng.normal(size=shape),
    "heavy-tailed": lambda rng, shape: rng.standard_t(3, shape),
    "rare errors": lambda rng, shape: rng.poisson(0.1, shape).astype(float),
    "constant": lambda rng, shape: np.full(shape, 0.3),
    "own levels": lambda rng, shape: rng.normal(size=shape) + rng.normal(size=(shape[0], 1)),
    "noise that swells with the load": lambda rng, shape: (
        rng.poisson(np.geomspace(5, 5000, shape[1]), shape) * 1.0
    ),
    "two kinds": lambda rng, shape: rng.normal(size=shape) + 30 * (np.arange(shape[0]) % 2)[:, None],
}


@pytest.mark.parametrize("size", [6, 20, 200])
@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_fleet_is_quiet(name, size):
    found = [strays(HEALTHY[name](np.random.default_rng(seed), (size, 200))) for seed in range(5)]
    assert sum(map(len, found)) <= size // 100


@pytest.mark.parametrize("size", [3, 5, 20, 300])
@pytest.mark.parametrize("stretch", [slice(40, 50), slice(60, None), slice(None)])
def test_one_series_that_leaves_the_pack_is_named(size, stretch):
    values = fleet(size)
    values[1, stretch] += 15
    assert strays(values) == [1]


def test_a_fault_shared_by_several_is_not_a_kind_of_host():
    values = fleet(20)
    values[:4, 50:] += 20
    assert strays(values) == [0, 1, 2, 3]


@pytest.mark.parametrize("sizes", [(10, 10), (20, 4), (150, 50)])
def test_with_two_kinds_each_host_is_held_to_its_own(sizes):
    values = np.vstack([fleet(sizes[0]), 2 * fleet(sizes[1], level=60, seed=1)])
    assert strays(values) == []
    values[0, 30:50] = values[-2, 30:50]
    values[-1, 80:90] -= 30
    assert strays(values) == [0, len(values) - 1]


def test_options_narrow_what_counts():
    values = fleet(20)
    values[0, 20:26] += 30
    values[1, 40:80] -= 8
    values[2, 100] += 50
    values[3, 60:90] += 3.2
    assert strays(values, sensitivity=0.4) == [0, 1]
    assert 3 in strays(values, sensitivity=0.7)
    assert strays(values, sensitivity=0) == [0]
    assert strays(values, sensitivity=0.4, direction="up") == [0]
    assert strays(values, direction="down") == [1]
    assert strays(values, sensitivity=0.4, min_duration=6 * STEP) == [1]
    assert strays(values, min_duration=0, min_deviation=20) == [0, 2]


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


def test_a_series_that_is_scraped_less_often_can_be_an_outlier():
    values = fleet(10)
    values[5] += 30
    values[5:7, np.arange(120) % 4 > 0] = np.nan
    (interval,) = check_peers(np.arange(120.0), values.T, PeerOptions()).intervals
    assert (interval.series, interval.start, interval.end) == (5, 0, 116)
