"""Episodes open on evidence, last while the metric is broken, and end on recovery or as the new normal."""

import numpy as np
import pytest

from isopleth.algorithms.monitoring.rows import ALERTING, NEW_NORMAL, NORMAL, OUTLIER, RECOVERED
from tests.support.series import MONDAY, START, judged, operations

HOUR, DAY = 3600, 86_400


def series(step, days=4, seed=0):
    """Seconds from the start, and healthy values."""
    times = np.arange(0, days * DAY, step)
    return times, np.random.default_rng(seed).normal(100, 2, len(times))


def seconds_of(times, chosen):
    return times[chosen > 0].tolist()


@pytest.mark.parametrize("step", [10, 60, 300])
@pytest.mark.parametrize("lasts", [300, 3 * HOUR, 20 * HOUR])
def test_an_outage_is_open_while_it_lasts_and_closes_a_quarter_of_an_hour_later(step, lasts):
    times, values = series(step)
    values[is_broken := (times >= 2 * DAY) & (times < 2 * DAY + lasts)] = 0
    rows = judged(values, START + times)
    assert seconds_of(times, rows["alert"]) == [2 * DAY]
    assert ((rows["status"] == OUTLIER) == is_broken).all()
    assert rows["fields"]["expected"][is_broken] == pytest.approx(100, abs=2)
    assert seconds_of(times, rows["phase"] == RECOVERED) == [times[is_broken][-1] + 900]


def test_a_second_fault_is_a_second_alert():
    times, values = series(60)
    starts = [2 * DAY, 2 * DAY + 3 * HOUR, 2 * DAY + 6 * HOUR, 3 * DAY + 12 * HOUR]
    for start in starts:
        values[(times >= start) & (times < start + 2 * HOUR)] = 0
    assert seconds_of(times, judged(values, START + times)["alert"]) == starts


@pytest.mark.parametrize("step", [60, 900])
@pytest.mark.parametrize("shift", [8, -20, 2000])
def test_a_lasting_change_is_the_new_normal_after_a_day(step, shift):
    times, values = series(step, days=18)
    values[times >= 9 * DAY] += shift
    rows = judged(values, START + times)
    (alert,), (end,) = seconds_of(times, rows["alert"]), seconds_of(times, rows["phase"] == NEW_NORMAL)
    assert 9 * DAY <= alert <= 9 * DAY + 12 * step
    assert end == alert + DAY
    assert (rows["status"][times > end] == NORMAL).all()
    assert np.median(rows["fields"]["expected"][times > end]) == pytest.approx(100 + shift, abs=1)


def test_the_return_from_a_change_that_was_accepted_is_no_alert_but_the_next_outage_is():
    times, values = series(300, days=9)
    values[((times >= 3 * DAY) & (times < 4.5 * DAY)) | (times >= 8.7 * DAY)] = 0
    assert seconds_of(times, judged(values, START + times)["alert"]) == [
        3 * DAY,
        times[times >= 8.7 * DAY][0],
    ]


@pytest.mark.parametrize("factor", [3, 5])
def test_a_wider_spread_is_one_episode_and_hides_no_later_spike(factor):
    times, values = series(60, days=6)
    values[times >= 3 * DAY] = 100 + factor * (values[times >= 3 * DAY] - 100)
    values[-10] = 100 + 25 * factor
    rows = judged(values, START + times)
    first, last = seconds_of(times, rows["alert"])
    assert (first, last) == (pytest.approx(3 * DAY + 1800, abs=1800), times[-10])


def test_one_spike_does_not_hold_its_episode_open_and_hide_the_next_fault():
    for seed in range(20):
        values = np.random.default_rng(seed).normal(100, 3, 2500)
        values[2400], values[2406:2409] = 160, 40
        rows = judged(values, START + 600 * np.arange(2500))
        assert np.flatnonzero(rows["alert"][2400:2410]).tolist() == [0, 6]


def test_an_episode_alerts_once_it_has_lasted_min_duration():
    times, values = series(60)
    values[3000] = values[3006] = values[4000:4004] = values[5000:5030] = 500
    rows = judged(values, START + times, min_duration=300)
    assert np.flatnonzero(rows["alert"]).tolist() == [5005]
    assert ((rows["status"] == OUTLIER) == (values == 500)).all()
    assert (rows["phase"][5005:5030] == ALERTING).all()


def test_min_deviation_ignores_smaller_changes_and_widens_the_band():
    times, values = series(60)
    values[3000] += 40
    values[4000:4300] -= 20
    values[5000] += 60
    rows = judged(values, START + times, min_deviation=50)
    assert np.flatnonzero(rows["status"] == OUTLIER).tolist() == [5000]
    assert (rows["fields"]["upper"] - rows["fields"]["expected"] > 49.999)[20:].all()


def test_a_minute_of_times_far_ahead_blinds_nothing():
    times, values = series(10, days=1)
    times[4000:4006] += 8 * HOUR
    values[4100] = 0
    rows = judged(values, START + times, window=1000)
    assert np.flatnonzero(rows["status"][20:] != NORMAL).tolist() == [4080]


def events(rows, start=0):
    """The alerts, recoveries and acceptances, counted from that record."""
    chosen = rows["alert"], rows["phase"] == RECOVERED, rows["phase"] == NEW_NORMAL
    return [np.flatnonzero(each[start:]).tolist() for each in chosen]


@pytest.mark.parametrize("step", [6 * HOUR, DAY, 7 * DAY])
@pytest.mark.parametrize("factor", [0, 1.4])
def test_at_a_coarse_step_a_lasting_change_is_no_recovery_and_pages_once(step, factor):
    times, values = series(step, days=300 * step // DAY)
    values[202:] *= factor
    assert events(judged(values, START + times), 202) == [[0], [], [7]]


def test_a_min_duration_of_days_is_waited_for():
    times, values = series(300, days=8)
    values[3 * 288 :] += 50
    rows = judged(values, START + times, min_duration=2 * DAY)
    assert seconds_of(times, rows["alert"]) == [5 * DAY]


@pytest.mark.parametrize(("step", "factor", "shift"), [(300, 0, 0), (HOUR, 1, 40), (HOUR, 1.5, 0)])
def test_a_lasting_change_of_a_weekly_metric_seldom_pages_twice(step, factor, shift):
    pages = []
    for weekday in range(7):
        times, values = series(step, days=50, seed=weekday)
        values *= np.where(times // DAY % 7 >= 5, 0.6, 1)
        start = ((28 + weekday) * DAY + 10 * HOUR) // step
        values[start:] = factor * values[start:] + shift
        pages.append(events(judged(values, MONDAY + times), start)[0])
    assert all(alerts[0] == 0 for alerts in pages)
    assert sum(map(len, pages)) <= 10


@pytest.mark.parametrize(("factor", "shift"), [(1, 300), (4, 0)])
def test_a_quiet_weekend_moves_with_a_lasting_change_and_is_still_watched(factor, shift):
    others = 0
    for weekday in range(7):
        times, values = series(900, days=52, seed=weekday)
        values *= np.where(times // DAY % 7 >= 5, 0.2, 1) * (1 - 0.5 * np.cos(times * 2 * np.pi / DAY))
        start, fault = (28 + weekday) * 96 + 40, 45 * 96 + 48
        values[start:] = factor * values[start:] + shift
        values[fault : fault + 4] *= 0.7
        alerts = judged(values, MONDAY + times)["alert"]
        assert alerts[[start, fault]].all()
        others += alerts[start:].sum() - 2
    # These are 21 weeks in all, in which two false alarms are due.
    assert others <= 2


def changed(metric, seed, factor, shift=0):
    """Five-minute values of a seasonal metric that changes for good in its fifth week, and where it does."""
    times, metrics = operations(46, seed)
    values, start = metrics[metric][::5], (28 + seed) * 288 + 150
    values[start:] = factor * values[start:] + shift
    return times[::5], values, start


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("metric", "factor", "shift"),
    [("latency", 3, 0), ("cpu", 3, 0), ("jobs", 3, 0), ("requests", 0.5, 0), ("jobs", 1, 100)],
)
def test_a_lasting_change_pages_once_though_its_noise_grows_or_it_is_hidden_at_times(
    metric, factor, shift, seed
):
    times, values, start = changed(metric, seed, factor, shift)
    week = slice(start + 8 * 288)
    assert events(judged(values[week], times[week]), start) == [[0], [], [288]]


def test_a_change_with_a_wild_start_hides_no_later_spike():
    times, values, start = changed("latency", 0, 1, 100)
    values[start : start + 12 : 2] = 1e6
    values[-10] += 120
    assert events(judged(values, times), start)[0] == [0, len(values) - 10 - start]


def test_a_noisy_change_that_is_taken_back_hides_no_later_spike():
    times, values, start = changed("latency", 0, 5)
    values[start + 400 :] /= 5
    values[-10] += 150
    assert events(judged(values, times), start)[0] == [0, len(values) - 10 - start]


@pytest.mark.parametrize("minutes", [20, 600])
def test_the_way_back_from_the_side_that_is_not_watched_is_no_alert_but_going_past_it_is(minutes):
    times, values = series(60, days=5)
    values[3000 : 3000 + minutes] += 50
    values[6000 : 6000 + minutes] += 50
    values[6000 + minutes :] -= 50
    assert events(judged(values, START + times, direction="down"))[0] == [6000 + minutes]


def test_a_field_that_is_missing_when_a_change_is_accepted_keeps_a_forecast():
    times, values = series(HOUR, days=8)
    both = np.column_stack([values, values[::-1]])
    both[100:] += 50
    both[110:130, 1] = np.nan
    times[115:] += DAY
    rows = judged(both, START + times)
    assert NEW_NORMAL in rows["phase"][115:130]
    assert rows["fields"]["expected"][130:] == pytest.approx(150, abs=10)


def test_seasons_are_learned_again_after_a_day_of_times_far_ahead():
    times, values = series(300, days=16)
    values[100::288] += 50
    times[288:576] += 365 * DAY
    assert not judged(values, START + times)["alert"][100::288][8:].any()


def test_at_a_step_of_a_month_the_last_two_records_are_no_season_for_a_fault():
    times, values = series(30 * DAY, days=30 * 212)
    values[202:] = 0
    assert events(judged(values, START + times), 202) == [[0], [], [7]]


@pytest.mark.parametrize("length", range(1, 8))
def test_a_fault_of_a_few_records_closes_as_soon_as_a_long_one(length):
    waits = []
    for seed in range(9):
        times, values = series(60, 2, seed)
        values[2000 : 2000 + length] += 100
        waits.append((judged(values, START + times)["phase"][2000 + length :] == RECOVERED).argmax() + 1)
    assert np.median(waits) == 15
