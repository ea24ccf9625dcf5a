"""Codes for categories. They are hashes, so nothing is learned and a new category gets a code of its own."""

import numpy as np
import pyarrow as pa

from isopleth.algorithms.distances.rowwise import hash_words
from isopleth.algorithms.distances.text import normalized
from isopleth.algorithms.distances.tokens import string_ids
from isopleth.algorithms.distances.values import numbers, valid, whole

EXACT_IN_FLOAT = 2**53


def _words(column: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """64 bits for each value, and which values are there."""
    if not pa.types.is_primitive(column.type):
        return string_ids(normalized(column)).view(np.int64), valid(column)
    values = numbers(column) + 0.0
    words = values.view(np.int64)
    if pa.types.is_integer(column.type) and (long := np.abs(values) >= EXACT_IN_FLOAT).any():
        words = np.where(long, column.fill_null(0).to_numpy().astype(np.int64), words)
    return words, np.isfinite(values)


def category_codes(columns: list[pa.ChunkedArray]) -> tuple[np.ndarray, np.ndarray]:
    """One whole number for each row's combination of values, as a column, and which rows are complete."""
    hashes, complete = np.zeros(len(columns[0]), np.int64), np.ones(len(columns[0]), bool)
    for column in columns:
        words, present = _words(whole(column))
        hash_words(words, hashes)
        complete &= present
    return np.where(complete, hashes >> 10, np.nan).reshape(-1, 1), complete
