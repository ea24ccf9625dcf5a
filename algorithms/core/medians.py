"""Medians of rows with gaps."""

import numpy as np


def medians(values: np.ndarray, axis: int = -1, share: float = 0.5) -> np.ndarray:
    """The medians along an axis, ignoring NaN. With another `share`, that quantile.

    numpy's `nanquantile` is slow, and warns of rows that are all NaN.
    """
    ordered = np.sort(values, axis=axis)
    place = share * np.maximum(np.count_nonzero(~np.isnan(values), axis=axis, keepdims=True) - 1, 0)
    low, high = (np.take_along_axis(ordered, side(place).astype(int), axis) for side in (np.floor, np.ceil))
    return (low / 2 + high / 2).squeeze(axis)
