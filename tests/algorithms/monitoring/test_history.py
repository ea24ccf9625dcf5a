"""Records against their own history."""

import numpy as np
import pytest
from pyarrow import csv

from isopleth.algorithms.monitoring.rows import CAUSES, NORMAL, OUTLIER
from tests.support.nab import standard_score
from tests.support.real_data import real_file
from tests.support.series import DAY, HEALTHY, START, STEP, daily, judged


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def alerts(rows, start=0, stop=None):
    return (start + np.flatnonzero(rows["alert"][start:stop])).tolist()


def causes(rows, at):
    return [CAUSES[cause] for cause in rows["fields"]["cause"][at]]


@pytest.mark.parametrize("name", HEALTHY)
def test_healthy_metrics_alert_at_about_the_false_alarm_rate_or_less(name):
    rows = np.concatenate([judged(HEALTHY[name](np.random.default_rng(seed), 10_000)) for seed in range(3)])
    assert rows["alert"].mean() < 0.002
    assert np.mean(rows["status"] == OUTLIER) < 0.003


@pytest.mark.parametrize(("width", "window"), [(1, 4096), (1, 50), (5, 4096)])
def test_a_short_history_is_quiet_too(width, window):
    rows = np.concatenate([judged(noise(400, width, seed=seed), window=window) for seed in range(30)])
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


def test_earlier_spikes_do_not_hide_later_ones():
    values, spikes = noise(5000), np.arange(600, 5000, 450)
    values[spikes] += 12
    assert judged(values)["alert"][spikes].all()


@pytest.mark.parametrize("shift", [3, -10, 1000])
def test_a_level_shift_alerts_once_and_becomes_the_new_normal(shift):
    values = noise(1400)
    values[1000:] += shift
    rows = judged(values)
    (alert,) = alerts(rows, 1000, 1200)
    assert alert < 1016
    assert (rows["status"][1200:] == NORMAL).mean() > 0.99


def test_the_end_of_an_outage_is_no_second_alert():
    values = 100 + noise(1600)
    values[1000:1300] = 0
    assert alerts(judged(values), 1000, 1400) == [1000]


def test_a_grave_outlier_alerts_although_a_marginal_one_came_just_before():
    values = noise(1100)
    values[1020] = 500
    for marginal in np.arange(3, 8, 0.2):
        values[1000] = marginal
        if (rows := judged(values))["alert"][1000]:
            break
    assert alerts(rows, 1000) == [1000, 1020]


@pytest.mark.parametrize("period", [20, 80])
def test_a_changed_rhythm(period):
    values = 5 * np.sin(np.cumsum(2 * np.pi / np.repeat([47, period], [2000, 100]))) + 0.3 * noise(2100)
    assert len(alerts(judged(values, START + np.arange(2100)), 2000)) == 1


def test_a_metric_that_freezes_at_a_usual_value():
    values = noise(2100)
    values[2000:] = 0
    rows = judged(values)
    assert [causes(rows, at) for at in alerts(rows, 2000)] == [["rhythm"]]


def test_a_usual_value_at_the_wrong_time_of_day():
    # The night sinks so slowly that no step, level or shape is new.
    values = 10 * daily(8 * DAY) + 0.3 * noise(8 * DAY)
    start = 7 * DAY + DAY // 4
    values[start:] = (
        values[start - 1] - np.arange(len(values) - start) / 40 + 0.3 * noise(len(values) - start, seed=1)
    )
    rows = judged(values)
    assert causes(rows, alerts(rows, start)[0]) == ["season"]


def test_weekends_are_learned_and_a_quiet_weekday_is_not_one():
    hours = np.arange(24 * 7 * 8)
    load = np.maximum(np.sin((hours % 24 - 6) * np.pi / 12), 0) * np.where(hours // 24 % 7 < 5, 100, 30)
    holiday = 24 * (7 * 7 + 2)
    load[holiday : holiday + 24] *= 0.3
    found = alerts(judged(load + noise(len(hours)), START + 3600 * hours), 24 * 7 * 2)
    assert [(at - holiday) // 24 for at in found] == [0]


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
    assert standard_score(outcomes) >= 75


@pytest.mark.parametrize("factor", [2, 3, 5])
def test_a_wider_spread_alerts_once_and_hides_no_later_spike(factor):
    for seed in range(6):
        values = noise(1400, seed=seed)
        values[1000:] *= factor
        values[1350] = 12 * factor
        assert alerts(judged(values), 1000)[1:] == [1350]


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
