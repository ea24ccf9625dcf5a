"""Centres and spreads for `standardize`. Values are sorted first, so the order of rows changes no bit."""

from typing import Literal

import numpy as np

from isopleth.algorithms.core.sampling import rows_at_ranks

Standardize = Literal["none", "zscore", "minmax", "robust"]


def centre_and_spread(
    values: np.ndarray, standardize: Standardize, copies: np.ndarray | None = None
) -> tuple[float, float]:
    """Of the finite values. The spread is never 0."""
    known = np.isfinite(values)
    if copies is None:
        ordered = np.sort(values[known]) + 0.0
    else:
        known &= copies > 0
        ordered, places = np.unique(values[known] + 0.0, return_inverse=True)
        copies = np.bincount(places, copies[known]).astype(np.int64)
    if not len(ordered) or ordered[0] == ordered[-1]:
        return float(ordered[:1].sum()), 1.0
    # A power of two divides exactly, and keeps the squares within range.
    unit = np.ldexp(0.5, np.frexp(max(-ordered[0], ordered[-1]))[1])
    ordered /= unit
    if standardize == "minmax":
        centre, spread = ordered[0], ordered[-1] - ordered[0]
    elif standardize == "robust":
        low, centre, high = _quartiles(ordered, copies)
        spread = high - low or _moments(ordered, copies)[1]
    else:
        centre, spread = _moments(ordered, copies)
    return float(centre * unit), min(float(spread) * float(unit), np.finfo(float).max)


def _moments(values: np.ndarray, copies: np.ndarray | None) -> tuple[float, float]:
    mean = np.average(values, weights=copies)
    return mean, np.sqrt(np.average((values - mean) ** 2, weights=copies))


def _quartiles(ordered: np.ndarray, copies: np.ndarray | None) -> np.ndarray:
    shares = np.array([0.25, 0.5, 0.75])
    if copies is None:
        return np.quantile(ordered, shares)
    ranks = shares * (copies.sum() - 1)
    below, above = (
        ordered[rows_at_ranks(copies, np.floor(ranks))],
        ordered[rows_at_ranks(copies, np.ceil(ranks))],
    )
    return below + ranks % 1 * (above - below)


def learn_scaling(
    matrix: np.ndarray, standardize: Standardize, copies: np.ndarray | None
) -> dict[str, np.ndarray]:
    """For each column."""
    found = [centre_and_spread(column, standardize, copies) for column in matrix.T]
    centres, spreads = np.reshape(found, (-1, 2)).T
    return {"centres": centres.copy(), "spreads": spreads.copy()}


def scaled(matrix: np.ndarray, learned: dict[str, np.ndarray]) -> np.ndarray:
    if "centres" not in learned:
        return matrix
    with np.errstate(over="ignore"):
        result = matrix - learned["centres"]
        result /= learned["spreads"]
    return result
