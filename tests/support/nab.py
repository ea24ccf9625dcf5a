"""The standard profile of the Numenta Anomaly Benchmark (Lavin and Ahmad 2015)."""

import math
from itertools import groupby

import numpy as np

FALSE_ALERT_COST = 0.11


def worth(position):
    """Near 1 at the start of a window (position -1), 0 at its end, and -1 long after."""
    return -1.0 if position > 3 else -math.tanh(2.5 * position)


def windows_of(labels):
    start = 0
    for label, run in groupby(labels):
        length = len(list(run))
        if label:
            yield start, start + length
        start += length


def standard_score(outcomes):
    """From (labels, alerts) for each series: 0 for silence, 100 for one alert as each window starts."""
    points = possible = 0
    for labels, alerts in outcomes:
        probation, windows = min(750, int(0.15 * len(labels))), list(windows_of(labels))
        earned = {window: -1.0 for window in windows if window[1] > probation}
        for row in probation + np.flatnonzero(alerts[probation:]):
            start, stop = max((window for window in windows if window[0] <= row), default=(None, None))
            if labels[row]:
                earned[start, stop] = max(
                    earned[start, stop], worth((row - stop) / (stop - start)) / worth(-1)
                )
            else:
                points += FALSE_ALERT_COST * (
                    -1 if stop is None else worth((row - stop + 1) / (stop - start - 1))
                )
        points += sum(earned.values()) + len(windows)
        possible += 2 * len(windows)
    return 100 * points / possible
