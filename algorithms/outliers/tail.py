"""The one calibration: from a sample of some quantity, the chance that a healthy record has a value as high.

Within the sample, that chance is a rank. For its largest values and beyond, it comes from `tail_model`.
Each function takes many quantities at once, one to a row.
"""

import math

import numpy as np

from isopleth.algorithms.core.networks import Weights
from isopleth.algorithms.outliers.priors import LAST_RANK, MAX_CLUMP, MAX_EXPECTED, MAX_SCATTERED, NEIGHBOURS
from isopleth.algorithms.outliers.simd.detectors import look_up
from isopleth.algorithms.outliers.tail_model import Kind, Summary, shipped, summarize

# Beyond this, the table would overflow.
MAX_VALUE = 1e200


class Tails:
    """For each row of `sample`, the -log p of any value. NaN is missing, and each row has five values.

    Some of a row may be outliers. `left_out` counts them, and the tail is that of the rest. The low values
    of a field have a tail too, and p is the chance on a value's own side.
    """

    def __init__(self, sample: np.ndarray, kind: Kind) -> None:
        two_sided = kind == Kind.FIELD
        rising = np.empty(((1 + two_sided) * len(sample), sample.shape[1]))
        own = sample.clip(-MAX_VALUE, MAX_VALUE, out=rising[: len(sample)])
        own.sort()
        sizes = np.array([row.searchsorted(np.nan) for row in own])
        self._pivots, self._cap = np.full(len(sample), -np.inf), math.log(sample.shape[1])
        if two_sided:
            self._pivots = own[np.arange(len(own)), (sizes - 1) // 2]
            for row, mirrored, size in zip(own, rising[len(own) :], sizes, strict=True):
                np.negative(row[size - 1 :: -1], out=mirrored[:size])
                mirrored[size:] = np.nan
            sizes = np.tile(sizes, 2)
        weights = shipped()
        self.left_out = count_outliers(weights, rising, sizes, kind)
        summary = clean_summary(rising, sizes - self.left_out, kind)
        self._knots, self._neg_log_p = summary.table(weights, "clean")

    def discount(self, shares: np.ndarray) -> None:
        """Divides each row's p-values by its share of a test."""
        self._neg_log_p += np.log(shares)[:, None]

    def largest_and_sum(self, values: np.ndarray) -> np.ndarray:
        """Of the -log p in each column. In the sum, none counts for more than a rank could."""
        out = np.empty((2, values.shape[1]))
        look_up(values, self._pivots, self._knots, self._neg_log_p, self._cap, out)
        return out

    def largest(self, values: np.ndarray) -> np.ndarray:
        return self.largest_and_sum(values)[0]


def max_outliers(sizes: np.ndarray, kind: Kind) -> np.ndarray:
    """Only gaps show that outliers are scattered. A group no larger than a neighbourhood counts as such."""
    max_share = MAX_SCATTERED if kind == Kind.GAP else MAX_CLUMP
    return np.maximum(max_share * sizes, np.clip(MAX_SCATTERED * sizes, 1, NEIGHBOURS)).astype(int)


def robust_summary(rising: np.ndarray, sizes: np.ndarray, kind: Kind) -> Summary:
    """Its anchor is the largest value that cannot be an outlier."""
    return summarize(rising, sizes, max_outliers(sizes, kind) + 1, kind)


def clean_summary(rising: np.ndarray, sizes: np.ndarray, kind: Kind) -> Summary:
    return summarize(rising, sizes, np.minimum(LAST_RANK, np.sqrt(sizes).astype(int)), kind)


def count_outliers(weights: Weights, rising: np.ndarray, sizes: np.ndarray, kind: Kind) -> np.ndarray:
    """How many of each row's largest values to leave out, so that they do not lengthen the tail.

    A count passes if few of that many values are expected to be healthy (Benjamini and Hochberg 1995). The
    largest such count would take the healthy rim too. So it is the one with the greatest excess mass (Müller
    and Sawitzki 1991), in which a healthy value costs less the larger the group.
    """
    tables = robust_summary(rising, sizes, kind).table(weights, "robust")
    limits = max_outliers(sizes, kind)
    counts = np.arange(1, limits.max() + 1)
    neg_log_p = np.zeros((len(rising), len(counts)))
    for out, row, size, limit, *table in zip(neg_log_p, rising, sizes, limits, *tables, strict=True):
        out[:limit] = np.interp(row[size - limit : size], *table)[::-1]
    expected = sizes[:, None] * np.exp(-neg_log_p)
    gains = counts - expected / (MAX_EXPECTED * np.sqrt(counts))
    gains[expected > MAX_EXPECTED * counts] = 0
    return np.where(gains.max(axis=1) > 0, gains.argmax(axis=1) + 1, 0)
