"""Records against their own history."""

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv

from isopleth.algorithms.monitoring.batch import Batch
from isopleth.algorithms.monitoring.kernel.detector import Detector
from isopleth.algorithms.monitoring.rows import BAND, CAUSES, OUTLIER, unjudged
from isopleth.algorithms.monitoring.verdicts import verdict_columns
from isopleth.algorithms.monitoring.watch import Watch, Window
from tests.support.nab import standard_score
from tests.support.real_data import real_file
from tests.support.series import DAY, HEALTHY, START, STEP, daily, judged, operations


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def alerts(rows, start=0, stop=None):
    return (start + np.flatnonzero(rows["alert"][start:stop])).tolist()


def causes(rows, at):
    return [CAUSES[cause] for cause in rows["fields"]["cause"][at]]


@pytest.mark.parametrize("name", HEALTHY)
def test_healthy_metrics_alert_at_about_the_false_alarm_rate_or_less(name):
    series = (HEALTHY[name](np.random.default_rng(seed), 10_000) for seed in range(3))
    rows = np.concatenate([judged(values, rate=0.001) for values in series])
    assert np.mean(rows["status"] == OUTLIER) < 0.003


@pytest.mark.parametrize(("width", "window"), [(1, 4096), (1, 50), (5, 4096)])
def test_a_short_history_is_quiet_too(width, window):
    rows = np.concatenate(
        [judged(noise(400, width, seed=seed), window=window, rate=0.001) for seed in range(30)]
    )
    assert rows["alert"].mean() < 0.001


def test_the_rate_moves_the_share_of_outliers():
    shares = [np.mean(judged(noise(20_000), rate=rate)["status"] == OUTLIER) for rate in (1e-5, 1e-3, 1e-2)]
    assert shares[0] <= 1e-4 < shares[1] < 2e-3 < shares[2] < 2e-2


@pytest.mark.parametrize("before", [24, 100, 3000])
def test_a_spike_is_one_outlier_with_its_reason(before):
    values = 50 + noise(before + 30)
    values[before] = 65
    rows = judged(values)
    assert np.flatnonzero(rows["status"][before:] == OUTLIER).tolist() == [0]
    assert causes(rows, before) == ["value"]
    assert rows["fields"]["expected"][before, 0] == pytest.approx(50, abs=1)


@pytest.mark.parametrize("name", HEALTHY)
def test_a_value_outside_its_band_is_an_outlier_and_the_band_holds_the_forecast(name):
    rows = judged(HEALTHY[name](np.random.default_rng(0), 5000), rate=0.01)[20:]
    value, expected, lower, upper = (rows["fields"][part][:, 0] for part in ("value", *BAND))
    assert ((lower <= expected) & (expected <= upper)).all()
    assert (rows["status"][(value < lower) | (value > upper)] == OUTLIER).all()


def test_the_forecast_follows_a_season_and_a_trend_within_a_narrow_band():
    truth = 100 + 30 * daily(30 * DAY) + np.arange(30 * DAY) / DAY
    found = judged(truth + noise(len(truth)))["fields"][-3 * DAY :, 0]
    assert np.abs(found["expected"] - truth[-3 * DAY :]).mean() < 1
    assert 6 < np.median(found["upper"] - found["lower"]) < 16


def test_one_fault_among_many_healthy_fields_is_found():
    values = noise(2000, 30)
    values[1900, 7] = 14
    assert alerts(judged(values), 300) == [1900]


def test_fields_that_jump_together_are_an_outlier_where_each_alone_is_not():
    values = noise(3000, 8)
    values[2800, 0] = values[2900, :3] = 5.5
    rows = judged(values)
    assert (alerts(rows, 2700), causes(rows, 2900).count("together") > 1) == ([2900], True)


def test_the_detector_goes_on_from_its_state_as_if_it_had_never_stopped():
    times, metrics = operations(24)
    values = np.column_stack([metrics["requests"], metrics["errors"]])
    watch, rows = Watch(2, Window.of(None, 2)), unjudged(times * 10**6, values)
    state = Detector(watch).state()
    for part in np.array_split(rows, 37):
        detector = Detector(watch)
        assert detector.restore(state)
        detector.judge(part, None, True)
        state = detector.state()
    assert rows.tobytes() == judged(values, times).tobytes()
    assert not Detector(Watch(1, watch.window)).restore(state)


def test_earlier_spikes_do_not_hide_later_ones():
    values, spikes = noise(5000), np.arange(600, 5000, 450)
    values[spikes] += 12
    assert judged(values)["alert"][spikes].all()


def test_a_metric_that_freezes_at_a_usual_value():
    values = noise(2100)
    values[2000:] = 0
    rows = judged(values)
    assert [causes(rows, at) for at in alerts(rows, 2000)] == [["stuck"]]


def test_a_usual_value_at_the_wrong_time_of_day():
    # The night sinks so slowly that no step, level or shape is new.
    values = 10 * daily(8 * DAY) + 0.3 * noise(8 * DAY)
    start = 7 * DAY + DAY // 4
    values[start:] = (
        values[start - 1] - np.arange(len(values) - start) / 40 + 0.3 * noise(len(values) - start, seed=1)
    )
    rows = judged(values)
    assert causes(rows, alerts(rows, start)[0]) == ["season"]


def test_a_daily_job_is_learned():
    values = noise(10 * DAY)
    values[100::DAY] += 50
    assert not judged(values)["alert"][100::DAY][3:].any()


def test_two_usual_numbers_that_do_not_go_together():
    load = noise(1500)
    values = np.column_stack([load, 1000 * (load + 0.05 * noise(1500, seed=1))])
    values[1400] = 1.5, -1500
    rows = judged(values)
    assert rows["alert"][1400]
    assert "combination" in causes(rows, 1400)


def test_only_the_field_at_fault_is_named():
    values = noise(600, 3)
    values[500, 1] = 20
    assert causes(judged(values), 500) == [None, "value", None]


def test_a_gap_and_a_late_record_on_a_wave_are_no_outliers():
    steps = np.concatenate([np.arange(1500), np.arange(1644, 1900), [1550], np.arange(1900, 2000)])
    rows = judged(30 * daily(2000)[steps] + 0.3 * noise(len(steps)), START + STEP * steps)
    assert alerts(rows, 1490) == []


@pytest.mark.parametrize(
    "values", [np.full(3000, 0.1), 1e12 + np.arange(3000), np.arange(3000) % 7, np.full(3000, 1e300)]
)
def test_steady_metrics_never_alert(values):
    assert alerts(judged(values)) == []


@pytest.mark.parametrize(("direction", "expected"), [("both", [300, 400]), ("up", [300]), ("down", [400])])
def test_direction(direction, expected):
    values = noise(500)
    values[[300, 400]] = 20, -20
    assert alerts(judged(values, direction=direction), 290) == expected


@pytest.mark.parametrize("scale", [1e-20, 1e20])
def test_units_do_not_matter(scale):
    values = noise(1000)
    values[700] = 15
    assert alerts(judged(scale * values)) == alerts(judged(values))


def test_the_numenta_benchmark():
    outcomes = []
    for table in map(csv.read_csv, real_file("monitoring").iterdir()):
        rows = judged(table["value"], table["timestamp"].to_numpy().astype("datetime64[s]").astype(int))
        outcomes.append((table["label"].to_numpy(), rows["alert"]))
    assert standard_score(outcomes) >= 72


@pytest.mark.parametrize("unit", [1, 1 / 60])
@pytest.mark.parametrize("mean", [0.01, 0.03, 0.1])
def test_rare_errors_are_quiet_from_the_start_and_hide_no_burst(mean, unit):
    counts = np.random.default_rng(0).poisson(mean, (20, 1000))
    counts[:, 990:995] += 8
    rows = np.array([judged(unit * series) for series in counts])
    assert np.mean(rows["status"][:, :990] == OUTLIER) < 0.002
    assert rows["alert"][:, 990].sum() >= 18


def test_a_steady_trickle_of_errors_alerts_where_single_ones_do_not():
    values = np.zeros(1100)
    values[10:1000:45] = values[1050:] = 1
    (alert,) = alerts(judged(values))
    assert 1050 < alert < 1062


def test_the_same_spike_on_a_constant_alerts_again():
    values = np.zeros(300)
    values[[100, 160]] = 50
    assert alerts(judged(values)) == [100, 160]


def test_a_counter_alerts_when_it_stalls_but_not_for_resets_gaps_or_late_records():
    steps = 3000 + 50 * noise(1000)
    steps[900:910] = 0
    totals = steps.cumsum()
    for reset in (5, 300, 620):
        totals[reset:] -= totals[reset] - 700
    order = np.r_[:400, 401:406, 400, 406:500, 503:600, 700:1000]
    rows = judged(totals[order], START + STEP * order, rate=1e-4, counters=(0,))
    assert order[alerts(rows)].tolist() == [900]


def test_a_supposed_counter_that_falls_is_watched_as_it_is():
    values = 50 + noise(300)
    values[250] = 5
    rows = judged(values, counters=(0,))
    assert (alerts(rows), rows["fields"]["value"][250, 0]) == ([250], 5)


@pytest.mark.parametrize("seed", range(12))
def test_wild_values_and_times_give_sound_verdicts_and_leave_the_key_working(seed):
    rng = np.random.default_rng(seed)
    wild = [0, 1, -1, 1e-320, 1e-30, 1e30, -1e300, 1.7e308, np.nan]
    values = np.vstack([noise(3000, 3, seed=seed) * rng.choice([0, 1e-200, 1, 1e200], 3), noise(6000, 3)])
    for start in rng.integers(0, 2500, 12):
        values[start : start + rng.choice([1, 5, 400]), rng.integers(3)] = rng.choice(wild)
    values[-1] = 1e6
    steps = np.r_[rng.choice([0, 1, 300, 300, 300, 300, -900, 10**7, -(10**7)], 3000), np.full(6000, 300)]
    watch = Watch(3, Window.of(500, 3), counters=(2,) * (seed % 2))
    rows = unjudged((START + steps.cumsum()) * 10**6, values, watch.counters)
    Detector(watch).judge(rows, None, True)
    table = pa.table(verdict_columns(Batch(rows), ["a", "b", "c"], []))
    is_judged = rows["status"] <= OUTLIER
    assert np.isfinite(rows["neg_log_p"][is_judged]).all()
    assert np.isfinite(rows["fields"]["expected"][-1]).all()
    assert all((row["status"] == "outlier") == (row["reasons"] != "[]") for row in table.to_pylist())
    assert np.mean(rows["status"][-1000:] == OUTLIER) < 0.01
