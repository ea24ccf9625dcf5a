"""Days, weeks and months, at any step and across a change of the clocks."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from isopleth.algorithms.monitoring.batch import Batch
from isopleth.algorithms.monitoring.history import History
from isopleth.algorithms.monitoring.rows import CAUSES, OUTLIER, unjudged
from isopleth.algorithms.monitoring.watch import Watch, Window, zone_transitions
from tests.support.series import INCIDENTS, MONDAY, judged, operations, with_incident


def factors(size, seed=0):
    return np.random.default_rng(seed).normal(1, 0.04, size)


def seconds(times):
    return times.as_unit("s").asi8


@pytest.mark.parametrize("metric", ["requests", "latency", "cpu", "errors", "memory", "jobs"])
def test_a_healthy_key_pages_at_most_once_in_four_weeks(metric):
    # The first day is not counted: nothing can know a batch before its first run.
    series = (operations(29, seed) for seed in range(3))
    assert np.mean([judged(metrics[metric], times)["alert"][1440:].sum() for times, metrics in series]) <= 1


def first_day(step, seed):
    """A day from some hour on, of a metric that triples in the course of the morning."""
    times = MONDAY + 5000 * seed + np.arange(0, 86_400, step)
    hour = times % 86_400 / 3600
    return times, (100 + 200 * expit(3 * (hour - 8)) * expit(3 * (18 - hour))) * factors(len(times), seed)


@pytest.mark.parametrize("step", [10, 60, 300])
def test_the_first_morning_is_no_alert_but_an_outage_on_that_day_is(step):
    for seed in range(10):
        times, values = first_day(step, seed)
        values[(outage := len(times) * 9 // 10) :] = 0
        (alert,) = np.flatnonzero(judged(values, times)["alert"])
        assert 0 <= times[alert] - times[outage] < 120


@pytest.mark.parametrize("day", [9, 24])
@pytest.mark.parametrize("name", INCIDENTS)
def test_an_incident_pages_once_and_ends_with_the_fault(name, day):
    times, values, span = with_incident(name, day)
    rows = judged(values, times)
    assert rows["alert"][span].sum() == 1
    assert rows["phase"][span.stop + 45] == 0
    assert not rows["alert"][span.stop :].any()


@pytest.mark.parametrize("step", [86_400, 21_600, 3600, 420])
@pytest.mark.parametrize("weekend", [0, 0.3])
def test_a_weekday_at_the_level_of_a_weekend(step, weekend):
    times = np.arange(0, 87 * 86_400, step)
    day = times // 86_400
    curve = 1 if step == 86_400 else 1 - 0.8 * np.cos(times * 2 * np.pi / 86_400)
    values = 10_000 * np.where((day % 7 < 5) & (day < 86), 1, weekend) * curve * factors(len(times))
    rows = judged(values.round(), MONDAY + times)
    assert rows["alert"][day == 86].any()
    assert rows["alert"][(day >= 14) & (day < 86)].sum() <= 1
    noon = np.searchsorted(times, 86 * 86_400 + (step < 86_400) * 43_200)
    assert rows["fields"]["expected"][noon, 0] == pytest.approx(
        10_000 if step == 86_400 else 18_000, rel=0.15
    )


@pytest.mark.parametrize("step", [300, 1800])
@pytest.mark.parametrize("weekend", [0.2, 0.5, 1.5])
@pytest.mark.parametrize("weekday", range(7))
def test_a_flat_metric_with_another_level_all_weekend_is_learned(weekday, weekend, step):
    pages = []
    for hour in range(0, 24, 4):
        times = weekday * 86_400 + hour * 3600 + np.arange(0, 28 * 86_400, step)
        values = 100 * np.where(times // 86_400 % 7 >= 5, weekend, 1) * factors(len(times), hour)
        pages.append(judged(values, MONDAY + times)["alert"][7 * 86_400 // step :].sum())
    # A key that began on a weekend may not have seen a whole one in its first week.
    assert np.mean(pages) <= 2


@pytest.mark.parametrize(("day", "pages"), [(5, False), (6, False), (7, True)])
def test_a_young_key_may_fall_at_midnight_only_on_the_weekend(day, pages):
    times = np.arange(3 * 86_400, day * 86_400 + 3600, 60)
    curve = 1 + 0.5 * np.cos(times * 2 * np.pi / 86_400)
    is_low = times >= day * 86_400
    rows = judged(500 * curve * np.where(is_low, 0.3, 1) * factors(len(times)), MONDAY + times)
    assert rows["alert"][is_low].any() == pages


@pytest.mark.parametrize("step", ["1D", "1h", "10min"])
@pytest.mark.parametrize("busy", ["is_month_start", "is_month_end"])
def test_a_day_of_the_month_is_learned_and_then_missed(step, busy):
    times = pd.date_range("2026-01-12", "2026-07-05", freq=step)
    is_busy = getattr(times, busy)
    is_missed = is_busy & (times > "2026-06-20")
    values = 100 * np.where(is_busy & ~is_missed, 3, 1) * factors(len(times))
    rows = judged(values, seconds(times))
    assert rows["alert"][is_missed].any()
    is_known = (times > "2026-02-10") & (times < "2026-06-20")
    assert not rows["alert"][is_known & is_busy].any()
    assert rows["alert"][is_known].sum() <= 3


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
@pytest.mark.parametrize("change", ["2026-03-29T01:00Z", "2026-10-25T01:00Z"])
@pytest.mark.parametrize("step", ["15min", "1min"])
@pytest.mark.parametrize(("opens", "closes"), [(8, 18), (4, 4.5)])
def test_office_hours_and_a_batch_across_a_change_of_the_clocks(zone, change, step, opens, closes):
    change = pd.Timestamp(change)
    times = pd.date_range(change - pd.Timedelta(days=16), change + pd.Timedelta(days=10), freq=step)
    local = times.tz_convert("Europe/Berlin")
    hour, day = np.asarray(local.hour + local.minute / 60), np.asarray((times - change).days)
    is_on = (hour >= opens) & (hour < closes)
    rows = judged(
        np.where(is_on & (day != 2), 1000, 100) * factors(len(times)), seconds(times), time_zone=zone
    )
    assert rows["alert"][(day >= 0) & (day != 2)].sum() <= (zone is None)
    assert (rows["status"][is_on & (day == 2)] == OUTLIER).all()
    assert CAUSES[rows["fields"]["cause"][is_on & (day == 2)][0, 0]] == "season"


def test_a_daily_job_that_starts_a_little_early_or_late_is_learned():
    rng, values = np.random.default_rng(0), 100 * factors(20 * 288)
    values[100 + 288 * np.arange(20) + rng.integers(-1, 2, 20)] += 300
    assert judged(values)["alert"][3 * 288 :].sum() <= 1


def test_traffic_that_doubles_for_good_keeps_its_season():
    times, metrics = operations(32)
    values, start = metrics["requests"], 22 * 1440 + 600
    values[start:] *= 2
    values[31 * 1440 + 180 :][:45] = 0
    first, *others, last = start + np.flatnonzero(judged(values, times)["alert"][start:])
    assert (first, last) == (start, 31 * 1440 + 180)
    assert len(others) <= 1


@pytest.mark.parametrize("zone", ["America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu", "UTC"])
def test_a_zone_gives_the_offsets_that_pandas_does(zone):
    times = pd.date_range("2025-01-01", "2027-01-01", freq="15min", tz="UTC")
    starts, offsets = zone_transitions(zone)
    found = offsets[starts.searchsorted(seconds(times), "right") - 1]
    assert (found == seconds(times.tz_convert(zone).tz_localize(None)) - seconds(times)).all()


def test_a_daily_record_that_is_only_judged_gets_the_verdict_that_it_would_if_learned():
    days = np.arange(60)
    values = np.where(days % 7 < 5, 100, 20) * factors(60)
    history, times = History(Watch(1, Window.of(None, 1))), (MONDAY + 86_400 * days) * 10**6
    for day in days:
        tried, learned = (
            history.check(Batch(unjudged(times[day, None], values[day, None, None])), learn).rows
            for learn in (False, True)
        )
        assert day < 2 or tried.tobytes() == learned.tobytes()
