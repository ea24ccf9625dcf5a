"""Finds the outliers inside a training sample, so that they do not lengthen the tail that judges them."""

import math

import numpy as np

# Beyond this share, a group that lies apart is a part of the data and not a fault in it.
MAX_CLUMP = 0.06
# Records that are far from each other too are no kind of record, so there may be more of them.
MAX_SCATTERED = 0.12
# A group of no more than this counts as scattered.
FEW = 5
# The largest k values are apart if a power law from rank 2k leaves a tenth, not half, to get as far.
APART = math.log(10)
# That law is fitted from there down to rank 6k, or at least to this rank, but never to the lowest fifth.
MIN_FLOOR, MAX_FLOOR_SHARE = 12, 0.8
# They stay out if the tail of the rest expects healthy records to be no more than this share of them.
# A larger group is better evidence by itself, so the share grows with it, from 10 records to 60.
MAX_EXPECTED = 0.005


def count_apart(falling: np.ndarray, sizes: np.ndarray, max_share: float) -> np.ndarray:
    """For each row, how many of its largest values lie apart, by a trimmed Hill estimate of the tail."""
    rows, sizes = np.arange(len(falling))[:, None], sizes[:, None]
    limits = np.maximum(max_share * sizes, np.clip(MAX_SCATTERED * sizes, 1, FEW)).astype(int)
    counts = np.arange(1, limits.max() + 2)
    lowest, low, middle = (falling[rows, (share * (sizes - 1)).astype(int)] for share in (1, 0.9, 0.5))
    # The zeros of a field that is mostly 0 say nothing about its tail.
    deepest = (MAX_FLOOR_SHARE * (1 + np.count_nonzero(falling > lowest, axis=1, keepdims=True))).astype(int)
    floors = np.minimum(np.maximum(6 * counts, MIN_FLOOR), deepest - 1).clip(2)
    anchors, depth = np.minimum(2 * counts, 2 * floors // 3) - 1, max(floors.max(), len(counts))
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
    # One or two values are tested fairly by the tail of the rest, so they need less to be put to it.
    margins = np.where(counts <= 2, APART / 2, APART)
    apart = logs[:, : len(counts)] - logs[rows, anchors] > margins * scales
    # A group that goes on past the limit is the tip of a larger one.
    ends = apart[:, :-1] & ~apart[:, 1:] & (counts[:-1] <= limits)
    return (ends * counts[:-1]).max(axis=1)


def count_unexplained(expected: np.ndarray) -> int:
    """Of the values that lie apart, largest first, given how many healthy ones should get as far as each."""
    ranks = np.arange(1, len(expected) + 1)
    shares = MAX_EXPECTED * np.clip(ranks / 10, 1, 6)
    return int(ranks[expected <= shares * ranks].max(initial=0))
