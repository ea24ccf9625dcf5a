"""Reads any column as the text that a person would have typed."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.dedup.values import AXIS_MARK, Values
from isopleth.algorithms.distances.text import normalized, utf8
from isopleth.algorithms.tables.values import as_text, as_texts

UNREADABLE = ("vector", "dict")


def column(records: pa.Table, *names: str) -> pa.ChunkedArray:
    """The text of one column, or of a place's two. A column that the records lack is blank."""
    if len(names) > 1:
        axes = (column(records, name) for name in names)
        return pc.binary_join_element_wise(*axes, AXIS_MARK, null_handling="replace")
    if records.schema.get_field_index(names[0]) < 0:
        return pa.chunked_array([pa.nulls(len(records), pa.string())])
    text = as_text(records[names[0]], for_matching=True)
    return text if isinstance(text, pa.ChunkedArray) else pa.chunked_array([text])


def folded(columns: Sequence[pa.ChunkedArray]) -> pa.Array:
    """One column after another, without case, accents or foreign symbols."""
    text = pa.chunked_array([piece for each in columns for piece in each.chunks], pa.string())
    return normalized(text, fold_case=True, fold_accents=True, blank_symbols=True)


def append(values: Values, text: pa.Array, sources: np.ndarray) -> None:
    """Takes what `folded` gave."""
    data = utf8(text)
    values.append(data.values, data.offsets, sources)


class Sources:
    """Numbers the values of the source field. A record without one is -1, and may join any other."""

    def __init__(self, field: str | None) -> None:
        self._field = field
        self._codes: dict[str, int] = {}

    def codes(self, records: pa.Table, to_keep: bool) -> np.ndarray:
        if self._field not in records.column_names:
            return np.full(len(records), -1, np.int32)
        text = column(records, str(self._field))
        names = text.drop_null().unique().sort()
        code_of = self._codes.setdefault if to_keep else self._codes.get
        codes = [code_of(name, len(self._codes)) for name in names.to_pylist()]
        return np.array([*codes, -1], np.int32)[pc.index_in(text, names).fill_null(-1).to_numpy()]


def text_rows(records: pa.Table) -> list[dict[str, str | None]]:
    return as_texts(records, for_matching=True).to_pylist()
