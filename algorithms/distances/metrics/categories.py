"""Metrics on categories and on mixed rows."""

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.points import Curve, Geometry, Norm, Part
from isopleth.algorithms.distances.metric import Learned, Learning, Metric
from isopleth.algorithms.distances.rowwise import hash_words
from isopleth.algorithms.distances.text import normalized
from isopleth.algorithms.distances.tokens import string_ids
from isopleth.algorithms.distances.values import (
    block,
    coordinate_part,
    numbers,
    screened,
    valid,
    whole,
    width_of,
)
from isopleth.algorithms.tables.columns import ColumnType, column_type

DIFFERING = Geometry(Norm.MISMATCHES, Curve.IDENTITY)
EXACT_IN_FLOAT = 2**53


class Exact(Metric):
    """0 if all the fields are equal, else 1."""

    name = "exact"
    accepts = frozenset({"text", "number", "boolean", "time"})

    def encode(self, columns: pa.Table, learned: Learned) -> list[Part]:
        return [coordinate_part(*_codes(columns.columns), DIFFERING)]

    def dimension(self, parts: list[Part]) -> None:
        """Codes of categories are not points of a vector space."""


class Hamming(Exact):
    """The share of fields, or of a vector's positions, that differ. Missing fields are skipped."""

    name = "hamming"
    accepts = Exact.accepts | {"vector"}

    def learn(self, columns: pa.Table, how: Learning) -> Learned:
        return {"widths": [width_of(column) for column in columns.columns]}

    def encode(self, columns: pa.Table, learned: Learned) -> list[Part]:
        parts, total = [], sum(learned["widths"])
        for name, column, width in zip(columns.schema.names, columns.columns, learned["widths"], strict=True):
            if column_type(column.type) == "vector":
                column = pa.array(block(name, column, width).reshape(-1))
            codes, present = screened(_codes([column])[0].reshape(-1, width), [name], [width])
            geometry = Geometry(Norm.MISMATCHES, Curve.IDENTITY, stretch=1 / width)
            parts.append(coordinate_part(codes, present, geometry, width / total))
        return parts


class Gower(Exact):
    """The mean over fields of the gap over the range (numbers, times) or of 0 and 1 (categories).

    Missing fields are skipped.
    """

    name = "gower"

    @classmethod
    def measures(cls, kind: ColumnType) -> bool:
        return kind in ("number", "time")

    def learn(self, columns: pa.Table, how: Learning) -> Learned:
        if how.copies is not None:
            columns = columns.filter(how.copies > 0)
        return {"ranges": [_range(column) for column in columns.columns]}

    def encode(self, columns: pa.Table, learned: Learned) -> list[Part]:
        parts, weight = [], 1 / columns.num_columns
        for name, column, span in zip(columns.schema.names, columns.columns, learned["ranges"], strict=True):
            if span is None:
                parts.append(coordinate_part(*_codes([column]), DIFFERING, weight))
            else:
                values, present = screened(numbers(column).reshape(-1, 1), [name], [1])
                geometry = Geometry(Norm.SUM, Curve.IDENTITY, stretch=1 / span)
                parts.append(coordinate_part(values, present, geometry, weight))
        return parts


def _range(column: pa.ChunkedArray) -> float | None:
    """None for a category. A constant field counts as one, so any other value is at distance 1."""
    if column_type(column.type) not in ("number", "time"):
        return None
    values = numbers(column)
    values = values[np.isfinite(values)]
    span = float(values.max()) - float(values.min()) if len(values) else 0.0
    return span if span > np.finfo(float).tiny else None


def _words(column: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """64 bits for each value, and which values are there."""
    if not pa.types.is_primitive(column.type):
        return string_ids(normalized(column)).view(np.int64), valid(column)
    values = numbers(column) + 0.0
    words = values.view(np.int64)
    if pa.types.is_integer(column.type) and (long := np.abs(values) >= EXACT_IN_FLOAT).any():
        words = np.where(long, column.fill_null(0).to_numpy().astype(np.int64), words)
    return words, np.isfinite(values)


def _codes(columns: list[pa.ChunkedArray]) -> tuple[np.ndarray, np.ndarray]:
    """A column with a whole number for each row's combination of values, and which rows are complete.

    The numbers are hashes, so nothing is learned and a new category gets one of its own.
    """
    hashes, complete = np.zeros(len(columns[0]), np.int64), np.ones(len(columns[0]), bool)
    for column in columns:
        words, present = _words(whole(column))
        hash_words(words, hashes)
        complete &= present
    return np.where(complete, hashes >> 10, np.nan).reshape(-1, 1), complete
