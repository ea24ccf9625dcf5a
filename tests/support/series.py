"""Generated metrics, healthy and not."""

import time

import numpy as np
from scipy.signal import lfilter

from isopleth.algorithms.monitoring.batch import Batch
from isopleth.algorithms.monitoring.history import History
from isopleth.algorithms.monitoring.rows import unjudged
from isopleth.algorithms.monitoring.watch import Watch, Window

START, STEP, DAY = 1_700_000_000, 300, 288


def daily(size):
    return np.sin(np.arange(size) * 2 * np.pi / DAY)


HEALTHY = {
    "Gaussian": lambda rng, size: rng.normal(size=size),
    "heavy-tailed": lambda rng, size: rng.standard_t(3, size),
    "log-normal": lambda rng, size: rng.lognormal(size=size),
    "seasonal": lambda rng, size: 10 * daily(size) + rng.normal(size=size),
    "drifting": lambda rng, size: 0.01 * np.arange(size) + rng.normal(size=size),
    "counts": lambda rng, size: rng.poisson(3, size).astype(float),
    "rare errors": lambda rng, size: rng.poisson(0.02, size).astype(float),
}


def judged(values, seconds=None, window=None, rate=None, counters=(), **settings):
    """The rows of one key after `values`, a column for each field, went through a fresh history."""
    values = np.asarray(values, float).reshape(len(values), -1)
    seconds = START + STEP * np.arange(len(values)) if seconds is None else np.asarray(seconds)
    width = values.shape[1]
    history = History(Watch(width, Window.of(window, width), rate, counters=counters, **settings))
    rows = unjudged((seconds * 10**6).astype(np.int64), values, counters)
    return history.check(Batch(rows), learn=True).rows


def records(values, start=0, **constant):
    return [{"time": START + STEP * at, "value": float(x), **constant} for at, x in enumerate(values, start)]


def lately(values, step=STEP, **constant):
    """Records that end now."""
    start = int(time.time()) - step * (len(values) - 1)
    return [{"time": start + step * at, "value": float(x), **constant} for at, x in enumerate(values)]


MONDAY, MINUTES_A_DAY = 1_767_571_200, 1440


def operations(days, seed=0):
    """The times of a healthy service's minutes from a Monday on, and its metrics."""
    rng, minutes = np.random.default_rng(seed), np.arange(days * MINUTES_A_DAY)
    size, hour, day = len(minutes), minutes % MINUTES_A_DAY / 60, minutes // MINUTES_A_DAY

    def wander(memory, deviation):
        kept = 1 - 1 / memory
        return lfilter([deviation * np.sqrt(1 - kept**2)], [1, -kept], rng.normal(size=size))

    load = (1 - 0.8 * np.cos((hour - 3) * np.pi / 12)) * np.where(day % 7 < 5, 1, 0.6)
    return MONDAY + 60 * minutes, {
        "requests": rng.poisson(500 * load * np.exp(wander(20, 0.03))).astype(float),
        "latency": 100 * (1 + 0.1 * load) * rng.lognormal(0, 0.08, size),
        "cpu": 30 + 15 * load + wander(5, 2) + rng.normal(size=size),
        "errors": rng.poisson(0.5 * load).astype(float),
        "memory": 60 + 0.05 * day + wander(100, 0.3) + rng.normal(0, 0.2, size),
        "jobs": np.where((hour >= 4) & (hour < 4.5), 500, 100) * rng.normal(1, 0.05, size),
    }


# The metric, the hours of the day at which the fault starts and ends, and what it does to the values.
INCIDENTS = {
    "a slow leak": ("memory", 0, 23, lambda x: x + 6 * np.arange(len(x)) / MINUTES_A_DAY),
    "a partial outage": ("requests", 14, 15, lambda x: np.round(0.7 * x)),
    "a silent night": ("requests", 3, 3.75, lambda x: 0 * x),
    "a missed batch": ("jobs", 4, 4.5, lambda x: x / 5),
    "20% more latency": ("latency", 10, 12, lambda x: 1.2 * x),
    "a dead host": ("cpu", 10, 16, lambda x: 0 * x),
}


def with_incident(name, day, seed=0):
    """The times and values up to the end of that day, and the records of the fault."""
    (times, metrics), (metric, start, end, fault) = operations(day + 1, seed), INCIDENTS[name]
    span = slice(*(int(day * MINUTES_A_DAY + 60 * hour) for hour in (start, end)))
    metrics[metric][span] = fault(metrics[metric][span])
    return times, metrics[metric], span
