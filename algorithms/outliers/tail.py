"""The one calibration: from a sample of some quantity, the chance that a healthy record has a value as high.

Within the sample, that chance is a rank. Beyond it, it is a posterior predictive probability from the peaks
over a threshold (Pickands 1975): the average of a Gaussian, a log-normal and many power-law tails, each
weighted by its evidence. A short sample rules none of them out, so its p-values are cautious, not wrong.

Each function takes many quantities at once, one to a row.
"""

import math

import numpy as np

from isopleth.algorithms.core.progress import spans
from isopleth.algorithms.outliers.contamination import count_apart, count_unexplained
from isopleth.algorithms.outliers.priors import (
    INDEX_RATE,
    INDEX_SHAPE,
    LAST_RANK,
    LOG_NORMAL_SHIFT,
    MAX_BEND,
    MAX_CURVATURE,
    MAX_TAIL_SHARE,
    MIN_BEND,
    POWER_LAW_CURVATURE,
    SHORT_SAMPLE,
    TAIL_ROOTS,
)
from isopleth.algorithms.outliers.simd.detectors import look_up

# The inverse scales of a power law are integrated out on this grid.
BENDS = np.geomspace(MIN_BEND, MAX_BEND, 8)
# The p-value is tabulated at these powers of the sample's size, and then at these many median excesses.
RANK_POWERS = np.linspace(1, 0, 24)
EXCESSES = np.expm1(np.geomspace(0.1, 200, 40))
# Beyond these, the table and the squares of excesses would overflow.
MAX_VALUE, MAX_EXCESS = 1e200, 1e100
# This bounds the memory that a wide vector takes.
ROWS_PER_CHUNK = 64


class Tails:
    """For each row of `sample`, the -log p of any value. NaN is missing, and each row has five values.

    Up to `max_share` of a row may be outliers. `left_out` counts them, and the tail is that of the rest.
    If it is `two_sided`, the rows are fields: low values have a tail too, and p is the chance on a value's
    own side.
    """

    def __init__(self, sample: np.ndarray, max_share: float, *, two_sided: bool = False) -> None:
        sample = np.ascontiguousarray(sample.clip(-MAX_VALUE, MAX_VALUE))
        falling, sizes = -np.sort(-sample), np.count_nonzero(~np.isnan(sample), axis=1)
        self._pivots, self._cap = np.full(len(sample), -np.inf), math.log(sample.shape[1])
        # A field is often just Gaussian or log-normal. A measure made from fields, such as a gap, is not.
        odds = min(1, sample.shape[1] / SHORT_SAMPLE) ** 2 if two_sided else 1
        if two_sided:
            self._pivots = _at(falling, sizes // 2)
            falling, sizes = np.vstack([falling, -np.sort(sample)]), np.tile(sizes, 2)
        chunks = spans(len(falling), ROWS_PER_CHUNK)
        fits = [_fitted(falling[a:b], sizes[a:b], max_share, odds) for a, b in chunks]
        self._knots, self._neg_log_p, self.left_out = map(np.concatenate, zip(*fits, strict=True))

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


def _fitted(falling: np.ndarray, sizes: np.ndarray, max_share: float, odds: float) -> tuple[np.ndarray, ...]:
    """The table of each row, and how many of its largest values were left out of it."""
    left_out = count_apart(falling, sizes, max_share)
    knots, neg_log_p = _tabulated(falling, left_out, sizes, odds)
    # The values that the tail of the rest explains come back in, which may explain more of them.
    while True:
        before = left_out.copy()
        for row in before.nonzero()[0]:
            p_values = np.exp(-np.interp(falling[row, : before[row]], knots[row], neg_log_p[row]))
            left_out[row] = count_unexplained(sizes[row] * p_values)
        if not (rows := left_out < before).any():
            return knots, neg_log_p, left_out
        knots[rows], neg_log_p[rows] = _tabulated(falling[rows], left_out[rows], sizes[rows], odds)


def _at(rows: np.ndarray, places: np.ndarray) -> np.ndarray:
    """From each row, the values at its own place or places."""
    return rows[np.arange(len(rows)), places.T].T


def _tabulated(
    falling: np.ndarray, starts: np.ndarray, stops: np.ndarray, odds: float
) -> tuple[np.ndarray, np.ndarray]:
    """Rising values and the -log p of each, from the part of each row between its start and its stop."""
    starts, sizes = starts[:, None], (stops - starts)[:, None]
    depths = np.minimum(TAIL_ROOTS * np.sqrt(sizes), MAX_TAIL_SHARE * sizes).astype(int)
    last = np.minimum(LAST_RANK, depths + 1)
    bulk = _at(falling, starts + np.rint(last * (sizes / last) ** RANK_POWERS).astype(int) - 1)
    # Equal values share the last of their ranks.
    ranks = (
        np.array([row.searchsorted(at, "right") for row, at in zip(-falling, -bulk, strict=True)]) - starts
    )

    thresholds, lowest, highest = _at(falling, starts + depths), bulk[:, :1], bulk[:, -1:]
    excesses = _at(falling, starts + np.minimum(np.arange(depths.max()), depths)) - thresholds
    # A tie at the top is no proof that nothing lies beyond: one excess as large as the range stands in.
    ranges = np.where(thresholds > lowest, thresholds - lowest, 1.0)
    excesses[:, :1] = np.where(excesses[:, :1] > 0, excesses[:, :1], ranges)
    counts = np.count_nonzero(excesses, axis=1, keepdims=True)
    units = _at(excesses, counts // 2).clip(excesses[:, :1] / MAX_EXCESS)
    levels = np.where(
        (lowest >= 0) & (thresholds > 0), thresholds, thresholds - lowest + LOG_NORMAL_SHIFT * units
    )
    at = (highest - thresholds) / units + np.r_[0, EXCESSES]
    levels = levels.clip(units / MAX_EXCESS, units * MAX_EXCESS) / units
    log_p = _log_survival(excesses / units, counts / (sizes + 1), levels, at, odds)
    tail = np.log((sizes + 1) / np.minimum(ranks[:, -1:], counts + 1)) + log_p[:, :1] - log_p[:, 1:]
    return np.hstack([bulk, highest + units * EXCESSES]), np.hstack([np.log((sizes + 1) / ranks), tail])


def _log_survival(
    excesses: np.ndarray, shares: np.ndarray, levels: np.ndarray, at: np.ndarray, odds: float
) -> np.ndarray:
    """The log chance of an excess beyond each of `at`, plus a constant. An excess of 0 is padding.

    `shares` of the sample exceed the threshold, which is `levels` above 0. `odds` are those of a power law
    against each other kind of tail. Each is exponential once it is transformed, so its rate integrates out.
    """
    counts = np.count_nonzero(excesses, axis=1, keepdims=True)
    # In units of its mean excess, a Gaussian's cumulative hazard is close to x + curvature * x ** 2.
    curvature = np.minimum(MAX_CURVATURE, -0.25 / np.log(shares))

    def squared(sample: np.ndarray, at: np.ndarray, curvature: np.ndarray) -> tuple[np.ndarray, ...]:
        """The sample and `at` under that transform, and its log Jacobian on the sample."""
        curve = curvature * counts / _sum(sample)
        return sample * (1 + curve * sample), at * (1 + curve * at), _sum(np.log1p(2 * curve * sample))

    def gaussian(sample: np.ndarray, at: np.ndarray) -> np.ndarray:
        squares, squares_at, jacobian = squared(sample, at, curvature)
        # A square has one degree of freedom, where an exponential value has two.
        return jacobian - counts * (np.log(total := _sum(squares)) + np.log1p(2 * squares_at / total) / 2)

    logs = np.log1p(excesses / levels)
    log_normal = gaussian(logs, np.log1p(at / levels)) - _sum(logs) - counts * np.log(levels)

    # Lomax's law on squares, as in Student's t: under each bend, log(1 + bend * square) is exponential.
    squares, squares_at, jacobian = squared(excesses, at, POWER_LAW_CURVATURE * curvature)
    bends = BENDS[:, None, None] / _at(squares, counts // 2)
    bent = _sum(np.log1p(bends * squares))
    grid_step = math.log(BENDS[1] / BENDS[0])
    prior = math.log(odds * grid_step * INDEX_RATE**INDEX_SHAPE) - math.lgamma(INDEX_SHAPE)
    evidence = (
        prior + _sum(np.log(counts + np.arange(INDEX_SHAPE))) + jacobian + counts * np.log(bends) - bent
    )
    power_laws = evidence - (counts + INDEX_SHAPE) * np.log(INDEX_RATE + bent + np.log1p(bends * squares_at))

    terms = np.concatenate([[gaussian(excesses, at), log_normal], power_laws])
    largest = terms.max(axis=0)
    return largest + np.log(np.exp(np.maximum(terms - largest, -50)).sum(axis=0))


def _sum(values: np.ndarray) -> np.ndarray:
    return values.sum(axis=-1, keepdims=True)
