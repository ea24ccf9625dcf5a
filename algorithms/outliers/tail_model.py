"""The fitted model of tails. `python -m training.outliers` makes `tail_model.npz` from generated samples.

It is two small networks. Each reads a sample's order statistics, and gives the probability that a healthy
value gets any distance beyond one of them, the anchor. That is a posterior predictive probability: it allows
for every tail in training that the sample does not rule out, so a short sample gets cautious p-values.

The `robust` network expects outliers anywhere above its anchor, and serves to count them. The `clean` one
reads the sample without them.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from isopleth.algorithms.core.networks import Weights, load_weights, outputs

# The order statistics are evenly spaced in log rank: these many from the anchor down, and above it.
BELOW, ABOVE = np.linspace(1, 0, 24), np.linspace(0, 1, 12, endpoint=False)
# The -log p is tabulated at these excesses over the anchor, which are even in log log.
LOG_EXCESSES = np.geomspace(0.03, 200, 40)
EXCESSES = np.expm1(LOG_EXCESSES)
# A network gives the rise of -log p up to each of the first excesses. Its last rise goes on as a power law.
OUTPUTS = 24
RISES = np.triu(np.ones((OUTPUTS, len(EXCESSES))))
RISES[-1] *= (LOG_EXCESSES - LOG_EXCESSES[OUTPUTS - 2]) / np.diff(LOG_EXCESSES)[OUTPUTS - 2]
# Beyond this many units, a feature would overflow.
MAX_EXCESS = 1e100


class Kind(IntEnum):
    """What a sample is of. Each has tails of its own."""

    FIELD = 0
    GAP = 1
    REMOTENESS = 2


class Summary(NamedTuple):
    """Samples, one to a row, as a network reads them."""

    features: np.ndarray
    # Rising values: order statistics up to the anchor, and then the anchor plus each excess.
    knots: np.ndarray
    # Of those order statistics, by their ranks.
    neg_log_p: np.ndarray

    def table(self, weights: Weights, network: str) -> tuple[np.ndarray, np.ndarray]:
        """The knots, and the -log p of each."""
        rises = np.logaddexp(0, outputs(weights, network, self.features)) @ RISES
        return self.knots, np.hstack([self.neg_log_p, self.neg_log_p[:, -1:] + rises])


def shipped() -> Weights:
    return load_weights(__package__, "tail_model.npz")


def summarize(rising: np.ndarray, sizes: np.ndarray, anchor_ranks: np.ndarray, kind: Kind) -> Summary:
    """Of the first `sizes` values of each sorted row. The largest of them has rank 1."""
    rows, sizes, anchor_ranks = np.arange(len(rising))[:, None], sizes[:, None], anchor_ranks[:, None]
    ranks = np.hstack([anchor_ranks * (sizes / anchor_ranks) ** BELOW, anchor_ranks**ABOVE])
    values = rising[rows, sizes - np.rint(ranks).astype(int)]
    bulk = values[:, : len(BELOW)]
    # Equal values share the last of their ranks.
    tied_ranks = sizes - np.array([row.searchsorted(at) for row, at in zip(rising, bulk, strict=True)])

    lowest, anchors, highest = bulk[:, :1], bulk[:, -1:], values[:, len(BELOW), None]
    offsets = values - anchors
    # The unit is the median distance down to the values that differ from the anchor.
    units = -offsets[rows, np.count_nonzero(bulk < anchors, axis=1, keepdims=True) // 2]
    units = np.where(units > 0, units, np.where(highest > anchors, highest - anchors, 1))
    places = np.hstack([offsets, anchors]).clip(-MAX_EXCESS * units, MAX_EXCESS * units) / units
    features = [
        np.arcsinh(places),
        np.log1p(np.abs(places[:, :-1]).mean(axis=1, keepdims=True)),
        np.log(np.hstack([sizes, anchor_ranks, tied_ranks[:, -1:] / anchor_ranks])),
        lowest >= 0,
        highest <= 0,
        np.tile(np.arange(len(Kind)) == kind, sizes.shape),
    ]
    knots = np.hstack([bulk, anchors + units * EXCESSES])
    return Summary(np.hstack(features), knots, np.log((sizes + 1) / tied_ranks))
