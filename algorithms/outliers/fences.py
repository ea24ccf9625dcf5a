"""A short table cannot show the shape of its tails, but it can show a value far beyond the rest of its field.

Every field of numbers has an outer fence, and a bell-shaped one a nearer fence too. Both are set in standard
deviations of the records that are not strays, so that a stray hides neither itself nor another.
"""

import math

import numpy as np

from isopleth.algorithms.core.medians import medians
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.outliers.detectors import column_units, deviation_weights, side_by_side
from isopleth.algorithms.outliers.simd.detectors import largest_offsets

MAX_RECORDS = 500
# The -log p at a fence. It falls steeply inside, so that ordinary records are left to the detectors.
FENCE_NEG_LOG_P, STEEPNESS = 11.0, 30
# In deviations: 12 at 10 records and 14 at 400. Past it, the chance falls only as a long tail's does.
OUTER_FENCE, OUTER_GROWTH, OUTER_STEEPNESS = 10.5, 0.6, 6
# A tail's length is the standard deviation over the median offset: 1.5 if Gaussian, 3.6 if log-normal.
SHORT_TAIL, LONG_TAIL = 1.7, 3.6
BELL_FENCE, MIN_FOR_BELL = 6.2, 25
# The square of the Gaussian deviate that no fence is nearer than, once Student's t has widened it.
MIN_SQUARE = 17.0
# A stray is this many times as far out as the next value, and as the fourth-power mean of those inside it.
GAP, STRAY = 1.5, 4.6
STRAY_SHARE = 0.06


class Fences:
    """`suspect` marks the records that the detectors take for contamination."""

    def __init__(self, sample: Points, parts: list[int], suspect: np.ndarray) -> None:
        self._parts = parts
        values = side_by_side(sample, parts)
        size, width = values.shape
        offsets = np.abs(values - medians(values, axis=0))
        max_strays = max(1, min(5, size // 8), int(STRAY_SHARE * size))
        known, is_stray = ~np.isnan(values), offsets > _reach(offsets, max_strays)
        used, suspect = known & ~is_stray, suspect | is_stray.any(axis=1)
        if np.count_nonzero(suspect) <= 2 * max_strays:
            used[suspect] = False
        self._centre, deviations, counts = _moments(values, used)
        varies = deviations > 1e-10 * np.abs(self._centre)
        deviations = np.where(varies, deviations, 1)
        standard = np.where(used & varies, values - self._centre, 0) / deviations
        bells, self.kurtosis = _bell_fences(standard, counts)

        # Values that repeat the median say nothing of the spread.
        differs = used & (offsets > 0)
        outer = _outer_fences(deviations / medians(np.where(differs, offsets, np.nan), axis=0), size, varies)
        freedom = np.minimum(counts - 1, differs.sum(axis=0)).clip(1)
        # Student's quantile, after Wallace (1959).
        least = np.sqrt(freedom * np.expm1((MIN_SQUARE + 2 * math.log(width)) / (freedom - 0.5)))

        whole = _moments(values, known)[1]
        heed = whole * deviation_weights(whole**2, column_units(sample, parts))
        self._weights = heed * varies / deviations / np.maximum([outer, bells], least)
        self._slopes = np.array([[min(OUTER_STEEPNESS, size - 2)], [STEEPNESS]])

    def neg_log_p(self, queries: Points) -> np.ndarray:
        values, offsets = side_by_side(queries, self._parts), np.empty((2, len(queries)))
        for weights, out in zip(self._weights, offsets, strict=True):
            largest_offsets(values, self._centre, weights, out)
        logs = np.log(offsets.clip(1e-9, 1e100))
        return FENCE_NEG_LOG_P + np.minimum(STEEPNESS * logs, self._slopes * logs).max(axis=0)


def _reach(offsets: np.ndarray, max_strays: int) -> np.ndarray:
    """For each column, the offset before the first wide gap among the `max_strays` largest, if any."""
    rising = np.sort(np.fmax(offsets, 0), axis=0)
    inner, outer = rising[-max_strays - 1 : -1], rising[-max_strays:]
    ranks = np.arange(max_strays, 0, -1)[:, None]
    counts = (offsets >= 0).sum(axis=0) - ranks
    powers = np.square(np.square(np.minimum(rising, 1e70))).cumsum(axis=0)[-max_strays - 1 : -1]
    # A larger group may be a kind of record, so it must lie twice as far.
    stray = np.where(ranks > max(2, STRAY_SHARE * len(offsets)), 2 * STRAY, STRAY)
    is_gap = outer > np.maximum(stray * (powers / counts.clip(1)) ** 0.25, GAP * inner)
    # The rarer value of a flag is no stray.
    return np.where(is_gap & (inner > 0), inner, np.inf).min(axis=0)


def _outer_fences(lengths: np.ndarray, size: int, varies: np.ndarray) -> np.ndarray:
    """They retreat from a field with a very long tail, and from a table with many long ones."""
    lengths = np.where(varies & (lengths > 0), lengths, SHORT_TAIL)
    long_tails = (np.minimum(lengths, LONG_TAIL) - SHORT_TAIL).sum() / (LONG_TAIL - SHORT_TAIL)
    fence = (OUTER_FENCE + OUTER_GROWTH * math.log(size)) * max(1, long_tails) ** (1 / 3)
    return fence * np.maximum(1, lengths / LONG_TAIL) ** 2


def _bell_fences(standard: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, float]:
    """Infinite for a field more skewed or peaked than Gaussian noise. And a bound on the kurtosis."""
    squares = standard * standard
    skews, peaks = (squares * standard).sum(axis=0) / counts, (squares * squares).sum(axis=0) / counts - 3
    # Within three standard errors; fewer in the shortest tables, where long tails would pass too.
    errors = np.sqrt(6 / counts)
    shaped = (np.abs(skews) < np.minimum(3 * errors, 0.8)) & (peaks < np.minimum(6 * errors, 1.4))
    shaped &= counts >= MIN_FOR_BELL
    # One field with long tails may look like a bell by chance, but hardly all of them.
    peak, error = np.minimum(peaks, 4).mean(), math.sqrt(24 / counts.sum())
    fence = BELL_FENCE * (1 + max(0, peak - 1.5 * error)) * max(1, shaped.sum()) ** (1 / STEEPNESS)
    return np.where(shaped, fence, np.inf), max(0, peak + 0.8 * error)


def _moments(values: np.ndarray, used: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, the standard deviation and the count of each column's used values."""
    counts = used.sum(axis=0)
    means = np.where(used, values, 0).sum(axis=0) / counts.clip(1)
    counts = counts.clip(2)
    variances = (np.where(used, values - means, 0) ** 2).sum(axis=0) / (counts - 1)
    return means, np.sqrt(variances), counts
