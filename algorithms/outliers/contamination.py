"""Finds the outliers inside a training sample, so that they do not lengthen the tail that judges them."""

import numpy as np

from isopleth.algorithms.outliers.priors import (
    ANCHOR_RANKS,
    APART_LOG_ODDS,
    FLOOR_RANKS,
    GROUP_SIZE,
    LONE_SHARE,
    LONE_VALUES,
    MAX_ANCHOR_THIRDS,
    MAX_EXPECTED,
    MAX_FLOOR_SHARE,
    MAX_GROUP_FACTOR,
    MAX_SCATTERED,
    MIN_FLOOR,
    NEIGHBOURS,
    ORIGIN_QUANTILE,
)


def count_apart(falling: np.ndarray, sizes: np.ndarray, max_share: float) -> np.ndarray:
    """For each row, how many of its largest values lie apart, by a trimmed Hill estimate of the tail.

    Rows are in falling order, and have `sizes` values. For each count k, a power law is fitted to the values
    from an anchor, at about rank 2k, down to a floor. The k-th value is then held against that law.
    """
    rows, sizes = np.arange(len(falling))[:, None], sizes[:, None]
    # A group that is no larger than a neighbourhood counts as scattered.
    limits = np.maximum(max_share * sizes, np.clip(MAX_SCATTERED * sizes, 1, NEIGHBOURS)).astype(int)
    counts = np.arange(1, limits.max() + 2)
    lowest, low, middle = (
        falling[rows, (share * (sizes - 1)).astype(int)] for share in (1, ORIGIN_QUANTILE, 0.5)
    )
    # The zeros of a field that is mostly 0 say nothing about its tail.
    deepest = (MAX_FLOOR_SHARE * (1 + np.count_nonzero(falling > lowest, axis=1, keepdims=True))).astype(int)
    floors = np.minimum(np.maximum(FLOOR_RANKS * counts, MIN_FLOOR), deepest - 1).clip(2)
    anchors = np.minimum(ANCHOR_RANKS * counts, MAX_ANCHOR_THIRDS * floors // 3) - 1
    depth = max(floors.max(), len(counts))
    # Logarithms make a power law exponential. They count from 0, or from somewhat below most values.
    origins = np.maximum(2 * low - middle, np.where(lowest >= 0, 0, -np.inf))
    steps = falling[:, :-1] - falling[:, 1:]
    resolutions = np.where(steps > 0, steps, 1e200).min(axis=1, keepdims=True)
    offsets = np.fmax(falling[:, : depth + 1] - origins, 0) + resolutions
    logs = np.log(offsets)
    # Under an exponential tail, every step times its rank has the same law (Renyi 1953).
    sums = np.hstack([0 * lowest, (-np.diff(logs) * np.arange(1, depth + 1)).cumsum(axis=1)])
    scales = (sums[rows, floors] - sums[rows, anchors]) / (floors - anchors)
    # Among rounded values, the next one up is not apart.
    scales += np.log1p(resolutions / offsets[rows, anchors]) / 2
    margins = np.where(counts <= LONE_VALUES, LONE_SHARE * APART_LOG_ODDS, APART_LOG_ODDS)
    apart = logs[:, : len(counts)] - logs[rows, anchors] > margins * scales
    # A group that goes on past the limit is the tip of a larger one.
    ends = apart[:, :-1] & ~apart[:, 1:] & (counts[:-1] <= limits)
    return (ends * counts[:-1]).max(axis=1)


def count_unexplained(expected: np.ndarray) -> int:
    """How many of the values that lie apart the tail cannot explain.

    `expected` has, for each from the largest down, the number of healthy values that should get as far.
    """
    ranks = np.arange(1, len(expected) + 1)
    shares = MAX_EXPECTED * np.clip(ranks / GROUP_SIZE, 1, MAX_GROUP_FACTOR)
    return int(ranks[expected <= shares * ranks].max(initial=0))
