"""The fitted model behind `cut=auto`. `python -m training.cuts` makes `cut_model.npz` from generated tables.

It is three small networks: a first and a second look at each branch of a tree, and one for noise.
"""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np

Weights = Mapping[str, np.ndarray]
LAYERS = 3
ROWS_AT_ONCE = 4096


@cache
def shipped() -> Weights:
    with files(__package__).joinpath("cut_model.npz").open("rb") as file:
        return {name: array.astype(np.float32) for name, array in np.load(file, allow_pickle=False).items()}


def log_odds(weights: Weights, network: str, features: np.ndarray) -> np.ndarray:
    """For each row. A feature is held within the range that training saw, so nothing is extrapolated."""
    low, high, mean, scale = weights[f"{network}_inputs"]
    found = []
    for start in range(0, len(features), ROWS_AT_ONCE):
        values = (np.fmin(np.fmax(features[start : start + ROWS_AT_ONCE], low), high) - mean) * scale
        for layer in range(LAYERS):
            values = np.maximum(values, 0) if layer else values
            values = values @ weights[f"{network}_{layer}"] + weights[f"{network}_{layer}_bias"]
        found.append(values[:, 0])
    return np.concatenate(found)


def probabilities(weights: Weights, network: str, features: np.ndarray) -> np.ndarray:
    return logistic(log_odds(weights, network, features))


def logistic(values: np.ndarray) -> np.ndarray:
    """From log odds to probabilities. The clip prevents an overflow."""
    return 1 / (1 + np.exp(-values.clip(-30, 30), dtype=float))
