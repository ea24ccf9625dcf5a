"""The fitted model behind `cut=auto`. `python -m training.cuts` makes `cut_model.npz` from generated tables.

It is three small networks: a first and a second look at each branch of a tree, and one for noise.
"""

import numpy as np

from isopleth.algorithms.core.networks import Weights, load_weights, outputs


def shipped() -> Weights:
    return load_weights(__package__, "cut_model.npz")


def log_odds(weights: Weights, network: str, features: np.ndarray) -> np.ndarray:
    return outputs(weights, network, features)[:, 0]


def probabilities(weights: Weights, network: str, features: np.ndarray) -> np.ndarray:
    return logistic(log_odds(weights, network, features))


def logistic(values: np.ndarray) -> np.ndarray:
    """From log odds to probabilities. The clip prevents an overflow."""
    return 1 / (1 + np.exp(-values.clip(-30, 30), dtype=float))
