"""Plain versions of the metrics on numbers, categories and series."""

import math
import statistics
from datetime import datetime
from functools import partial

import numpy as np
from scipy import linalg, stats
from scipy.spatial import distance as peer
from sklearn.metrics.pairwise import haversine_distances

from tests.support.metrics.cases import Case
from tests.support.metrics.samples import (
    bits,
    categories,
    complete_numbers,
    dicts,
    mixed,
    numbers,
    places,
    series,
    times,
    tracks,
    wide_series,
)


def entries(row):
    """The row's numbers by position or key."""
    if None in row.values():
        return None
    found = {}
    for name, value in row.items():
        items = value if isinstance(value, list) else [value]
        for position, item in enumerate(items):
            key, number = item if isinstance(item, tuple) else (position, item)
            found[name, key] = number
    return found


def on_vectors(measure):
    def reference(fitted):
        keys = sorted({key for row in fitted for key in entries(row) or ()})

        def vector(row):
            return None if entries(row) is None else np.array([entries(row).get(key, 0.0) for key in keys])

        between = measure(np.array([vector(row) for row in fitted if entries(row) is not None]))
        return lambda a, b: None if None in (entries(a), entries(b)) else between(vector(a), vector(b))

    return reference


def mahalanobis(fitted):
    return partial(peer.mahalanobis, VI=np.linalg.pinv(np.cov(fitted.T), hermitian=True))


def complete(measure):
    return lambda fitted: lambda a, b: None if None in (*a.values(), *b.values()) else measure(a, b)


def great_circle(a, b):
    (lat, lon), (other_lat, other_lon) = np.radians(a), np.radians(b)
    across = math.cos(lat) * math.cos(other_lat) * math.sin((lon - other_lon) / 2) ** 2
    return 2 * 6_371_008.8 * math.asin(min(math.sqrt(math.sin((lat - other_lat) / 2) ** 2 + across), 1))


def gap(x, y):
    return abs((x - y).total_seconds() if isinstance(x, datetime) else x - y)


def around(a, b, period):
    return sum(min(gap(a[name], b[name]) % period, -gap(a[name], b[name]) % period) for name in a)


def hamming(a, b):
    shared = [name for name in a if a[name] is not None and b[name] is not None]
    differences = [np.atleast_1d(np.not_equal(a[name], b[name])) for name in shared]
    return np.concatenate(differences).mean() if shared else None


def gower(fitted):
    ranges = {}
    for name in fitted[0]:
        values = [row[name] for row in fitted if row[name] is not None]
        ranges[name] = 0 if isinstance(values[0], str | bool) else gap(max(values), min(values))

    def between(a, b):
        shared = [name for name in a if a[name] is not None and b[name] is not None]
        gaps = [gap(a[n], b[n]) / ranges[n] if ranges[n] else a[n] != b[n] for n in shared]
        return np.mean(gaps) if shared else None

    return between


def attributes(row):
    values = list(row.values())
    lists = [values] if isinstance(values[0], float) else [value or [] for value in values]
    return [np.array(value, float) for value in lists]


def on_steps(measure):
    def steps(row):
        found = attributes(row)
        together = np.column_stack(found) if all(map(len, found)) else np.empty((0, 1))
        return together[np.isfinite(together).all(axis=1)]

    return lambda fitted: (
        lambda a, b: measure(steps(a), steps(b)) if len(steps(a)) and len(steps(b)) else None
    )


def dtw(x, y, window=None):
    costs, total = peer.cdist(x, y, "sqeuclidean").tolist(), {(-1, -1): 0}
    shift = math.inf if window is None else window
    for i in range(len(x)):
        for j in range(len(y)):
            if -shift - max(len(x) - len(y), 0) <= j - i <= shift + max(len(y) - len(x), 0):
                before = (total.get(cell, math.inf) for cell in ((i - 1, j), (i, j - 1), (i - 1, j - 1)))
                total[i, j] = costs[i][j] + min(before)
    return math.sqrt(total[len(x) - 1, len(y) - 1])


def pearson(x, y):
    if len(set(x)) == 1 or len(set(y)) == 1:
        return float(len(set(x)) == len(set(y)))
    return statistics.correlation(x, y)


def cross_correlation(x, y, max_lag=100, min_overlap=0.5):
    shorter, found = min(len(x), len(y)), []
    for lag in range(-min(max_lag, len(x)), min(max_lag, len(y)) + 1):
        left, right = x[max(-lag, 0) :], y[max(lag, 0) :]
        overlap = min(len(left), len(right))
        if overlap >= max(min_overlap * shorter, min(3, shorter)):
            found.append(
                statistics.fmean(map(pearson, left[:overlap].T.tolist(), right[:overlap].T.tolist()))
            )
    return 1 - max(found)


def nearest_points(x, y, gather, ground="euclidean"):
    if ground == "haversine":
        gaps = 6_371_008.8 * haversine_distances(np.radians(x), np.radians(y))
    else:
        gaps = peer.cdist(x, y)
    return max(gather(gaps.min(axis=0)), gather(gaps.min(axis=1)))


def samples(row):
    return [values[np.isfinite(values)] for values in attributes(row)]


def ks(a, b, measure="statistic"):
    found = []
    for x, y in zip(samples(a), samples(b), strict=True):
        if len(x) and len(y):
            statistic = max(abs((x <= value).mean() - (y <= value).mean()) for value in (*x, *y))
            found.append(
                statistic if measure == "statistic" else 1 - stats.ks_2samp(x, y, method="exact").pvalue
            )
    return len(samples(a)) * np.mean(found) if found else None


def on_profiles(profile, fewest=1):
    def reference(fitted):
        units = [np.concatenate(values).std() for values in zip(*map(samples, fitted), strict=True)]
        profiles = {}

        def of(row):
            if id(row) not in profiles:
                enough = min(map(len, samples(row))) >= fewest
                profiles[id(row)] = (
                    np.concatenate(list(map(profile, samples(row), units))) if enough else None
                )
            return profiles[id(row)]

        return lambda a, b: None if of(a) is None or of(b) is None else math.dist(of(a), of(b))

    return reference


def autocorrelation(values, lag):
    centred = values - values.mean()
    return centred[lag:] @ centred[: len(values) - lag] / (centred @ centred) if np.ptp(values) else 0


def features(values, unit):
    length, level = len(values), [values.mean() / unit, values.std() / unit]
    if not np.ptp(values):
        return level + [0] * 8
    bands = [0.0] * 6
    for cycles in range(1, length):
        wave = np.exp(-2j * np.pi * cycles * np.arange(length) / length)
        octave = sum(64 * min(cycles, length - cycles) > length * 2**power for power in range(5))
        bands[octave] += abs(values @ wave) ** 2 / (length**2 * values.var())
    return [*level, pearson(values, range(length)), autocorrelation(values, 1), *np.sqrt(bands)]


def yule_walker(values, unit, order):
    correlations = [autocorrelation(values, lag) for lag in range(1, order + 1)]
    return linalg.solve_toeplitz([1, *correlations[:-1]], correlations)


VECTOR_MEASURES = [
    ("euclidean", {}, peer.euclidean),
    ("squared_euclidean", {}, peer.sqeuclidean),
    ("manhattan", {}, peer.cityblock),
    ("chebyshev", {}, peer.chebyshev),
    ("minkowski", {"p": 3}, partial(peer.minkowski, p=3)),
    ("minkowski", {"p": 1}, peer.cityblock),
    ("cosine", {}, lambda x, y: peer.cosine(x, y) if x.any() and y.any() else None),
    ("gaussian_kernel", {}, lambda x, y: 1 - math.exp(-peer.sqeuclidean(x, y))),
]
EVEN = partial(series, lengths=(14, 15))
CASES = [
    *(
        Case(name, options, sample, on_vectors(lambda fitted, measure=measure: measure))
        for name, options, measure in VECTOR_MEASURES
        for sample in (numbers, dicts)
    ),
    Case("mahalanobis", {}, numbers, on_vectors(mahalanobis)),
    Case("mahalanobis", {}, partial(dicts, keys=5), on_vectors(mahalanobis)),
    *(
        Case(
            "euclidean",
            {"standardize": name},
            sample,
            on_vectors(lambda x, spread=spread: partial(peer.seuclidean, V=spread(x, axis=0) ** 2)),
        )
        for name, spread, sample in [
            ("zscore", np.std, complete_numbers),
            ("minmax", np.ptp, complete_numbers),
            ("robust", stats.iqr, complete_numbers),
            ("zscore", np.std, partial(dicts, keys=5)),
        ]
    ),
    Case("haversine", {}, places, complete(lambda a, b: great_circle(list(a.values()), list(b.values())))),
    Case("time", {}, times, complete(lambda a, b: sum(gap(a[name], b[name]) for name in a))),
    Case("cyclic", {"period": 86400}, times, complete(partial(around, period=86400))),
    Case("cyclic", {"period": 360}, places, complete(partial(around, period=360))),
    Case("exact", {}, categories, complete(lambda a, b: float(a != b))),
    Case("hamming", {}, categories, lambda fitted: hamming),
    Case("hamming", {}, bits, lambda fitted: hamming),
    Case("gower", {}, mixed, gower),
    Case("gower", {}, categories, gower),
    *(
        Case("dtw", options, sample, on_steps(partial(dtw, **options)))
        for options in ({}, {"window": 0}, {"window": 2})
        for sample in (series, EVEN, wide_series)
    ),
    *(
        Case("cross_correlation", options, series, on_steps(partial(cross_correlation, **options)))
        for options in ({}, {"max_lag": 2}, {"min_overlap": 1})
    ),
    *(
        Case(name, options, sample, on_steps(partial(nearest_points, gather=gather, **options)))
        for name, gather in (("chamfer", np.mean), ("hausdorff", np.max))
        for options, sample in (({}, tracks), ({}, wide_series), ({"ground": "haversine"}, tracks))
    ),
    Case("ks", {}, series, lambda fitted: ks),
    Case("ks", {"measure": "p_value"}, series, lambda fitted: partial(ks, measure="p_value")),
    Case("summary", {}, series, on_profiles(lambda x, unit: [x.mean(), x.std(), x.min(), x.max()])),
    Case(
        "summary",
        {"statistics": ["median", "sum", "count"]},
        series,
        on_profiles(lambda x, unit: [np.median(x), x.sum(), len(x)]),
    ),
    Case("distribution", {}, series, on_profiles(lambda x, unit: stats.norm.fit(x))),
    Case("features", {}, partial(series, lengths=(1, 80)), on_profiles(features)),
    Case("autoregressive", {"order": 2}, series, on_profiles(partial(yule_walker, order=2), fewest=3)),
]
