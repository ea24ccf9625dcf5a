"""Evaluates the small fitted networks that the scripts in `training` make."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np

Weights = Mapping[str, np.ndarray]
LAYERS = 3
ROWS_AT_ONCE = 4096


@cache
def load_weights(package: str, name: str) -> Weights:
    with files(package).joinpath(name).open("rb") as file:
        return {key: array.astype(np.float32) for key, array in np.load(file, allow_pickle=False).items()}


def outputs(weights: Weights, network: str, features: np.ndarray) -> np.ndarray:
    """Rows x outputs. A feature is held within the range that training saw, so nothing is extrapolated."""
    low, high, mean, scale = weights[f"{network}_inputs"]
    found = []
    for start in range(0, len(features), ROWS_AT_ONCE):
        values = (np.fmin(np.fmax(features[start : start + ROWS_AT_ONCE], low), high) - mean) * scale
        for layer in range(LAYERS):
            values = np.maximum(values, 0) if layer else values
            values = values @ weights[f"{network}_{layer}"] + weights[f"{network}_{layer}_bias"]
        found.append(values)
    return np.concatenate(found)
