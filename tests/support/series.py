"""Generated metrics, healthy and not."""

import numpy as np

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
