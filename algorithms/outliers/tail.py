"""The p-value of a healthy record's being at least this far out, from the distances of a sample.

Squared distances past a high threshold follow a generalised Pareto law (Pickands 1975); Gaussian data gives
its lightest member, the exponential. The fit averages over every shape and scale that the sample allows, so a
short sample gives cautious p-values instead of wrong ones.
"""

import math

import numpy as np

from isopleth.algorithms.outliers._tails import lift_ties

# Shape over scale, in units of the median excess (after Zhang and Stephens 2009), and the prior of each.
BENDS = np.array([1e-12, *np.geomspace(0.02, 20, 15)])[:, None]
LOG_PRIOR = np.log([0.7, *np.full(15, 0.3 / 15)])[:, None]
# Where the tail is tabulated, in units of the median excess.
EXCESSES = np.concatenate([np.geomspace(0.02, 1e4, 96), np.geomspace(2e4, 1e100, 24)])
# Where the bulk is tabulated, on a logarithmic scale of ranks from the last to the threshold.
BULK = np.linspace(1, 0, 128)
# A sample smaller than this may have missed a power law. Its shape grows by this with each factor of e.
AMPLE, MISSED_SHAPE = 500, 0.52
# That heavier tail applies between these values of -log p, not to ordinary records or gross outliers.
DOUBTED = 5.0, 7.6
# From there it rejoins the fitted tail, by this shape.
REJOINING_SHAPE = 0.03


def fit_tail(distances: np.ndarray, resolution: float, kurtosis: float) -> tuple[np.ndarray, np.ndarray]:
    """Rising squared distances, and -log p at each.

    `resolution` is how far apart tied distances might have been, had the data been continuous. `kurtosis` is
    the most that the table's numbers may have.
    """
    healthy = spread_ties(np.sort(distances)[::-1] ** 2, resolution**2)
    size = len(healthy)
    top = max(1, min(size // 2, 70 + size // 25))
    threshold = healthy[top]
    excesses = healthy[:top] - threshold
    knots = EXCESSES * _unit(excesses)
    tail = math.log((size + 1) / (top + 1)) - log_survival(excesses, knots)
    if size < AMPLE:
        shape = MISSED_SHAPE * math.log(AMPLE / size) * min(kurtosis + 16 / size, 1.2)
        knots = _stretched(tail, knots, threshold, math.log(2.5 * size), shape)
    ranks = ((top + 1) * (size / (top + 1)) ** BULK).round().astype(int)
    squares = np.concatenate([healthy[ranks - 1], threshold + knots]) + 1e-300
    return squares, np.concatenate([np.log((size + 1) / ranks), tail])


def _stretched(
    tail: np.ndarray, knots: np.ndarray, threshold: float, reach: float, shape: float
) -> np.ndarray:
    """The distance of each -log p under a power law that begins, unseen, at `reach`."""
    end = np.interp(reach, tail, knots)
    # Distances that hardly vary, as between texts, have no room for one.
    shape *= end / (end + threshold)
    logs = shape * (tail.clip(reach, DOUBTED[1]) - reach) + REJOINING_SHAPE * (tail - DOUBTED[1]).clip(0, 300)
    return np.where(tail > max(reach, DOUBTED[0]), np.maximum(knots, end * np.exp(logs)), knots)


def _unit(excesses: np.ndarray) -> float:
    """The median of excesses that are in falling order."""
    return max(float(excesses[len(excesses) // 2]), 1e-200)


def spread_ties(falling: np.ndarray, scale: float) -> np.ndarray:
    """Gives each run of equal values an exponential tail: a tie is no proof that nothing lies beyond."""
    lift_ties(falling, scale, lifted := np.empty(len(falling)))
    return np.sort(lifted)[::-1]


def log_survival(excesses: np.ndarray, at: np.ndarray, censored: float = 0) -> np.ndarray:
    """The log chance of an excess beyond each of `at`. `censored` more lay beyond the first, the largest."""
    count, bends = len(excesses), BENDS / _unit(excesses)
    # Under each bend, log(1 + bend * excess) / bend is exponential, and its rate integrates out.
    bent = np.log1p(bends * excesses)
    total = bent.sum(axis=1, keepdims=True)
    exposure = (total + censored * bent[:, :1]) / bends + 1e-200
    evidence = LOG_PRIOR - total - count * np.log(exposure)
    beyond = evidence - count * np.log1p(np.log1p(bends * at) / bends / exposure)
    return _log_sum(beyond) - _log_sum(evidence)


def _log_sum(logs: np.ndarray) -> np.ndarray:
    largest = logs.max(axis=0)
    return largest + np.log(np.exp(np.maximum(logs - largest, -50)).sum(axis=0))
