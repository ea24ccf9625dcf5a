"""Centres and spreads for `standardize`. Values are sorted first, so the order of rows changes no bit."""

from typing import Literal

import numpy as np

Standardize = Literal["none", "zscore", "minmax", "robust"]


def centre_and_spread(values: np.ndarray, standardize: Standardize) -> tuple[float, float]:
    """Of the finite values. The spread is never 0."""
    ordered = np.sort(values[np.isfinite(values)]) + 0.0
    if not len(ordered) or ordered[0] == ordered[-1]:
        return float(ordered[:1].sum()), 1.0
    # A power of two divides exactly, and keeps the squares within range.
    unit = np.ldexp(0.5, np.frexp(max(-ordered[0], ordered[-1]))[1])
    ordered /= unit
    if standardize == "minmax":
        centre, spread = ordered[0], ordered[-1] - ordered[0]
    elif standardize == "robust":
        low, centre, high = np.quantile(ordered, [0.25, 0.5, 0.75])
        spread = high - low or ordered.std()
    else:
        centre, spread = ordered.mean(), ordered.std()
    return float(centre * unit), min(float(spread) * float(unit), np.finfo(float).max)


def learn_scaling(matrix: np.ndarray, standardize: Standardize) -> dict[str, np.ndarray]:
    """For each column."""
    centres, spreads = np.reshape([centre_and_spread(column, standardize) for column in matrix.T], (-1, 2)).T
    return {"centres": centres.copy(), "spreads": spreads.copy()}


def scaled(matrix: np.ndarray, learned: dict[str, np.ndarray]) -> np.ndarray:
    if "centres" not in learned:
        return matrix
    with np.errstate(over="ignore"):
        result = matrix - learned["centres"]
        result /= learned["spreads"]
    return result
