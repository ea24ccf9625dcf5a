"""Reads any column as the text that a person would have typed."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.dedup.values import Values
from isopleth.algorithms.distances.text import normalized, utf8
from isopleth.algorithms.tables.values import as_text, as_texts

UNREADABLE = ("vector", "dict")


def append(values: Values, records: pa.Table, fields: Sequence[str], sources: np.ndarray) -> None:
    """A field that the records lack is blank."""
    blank = pa.nulls(len(records), pa.string())
    names = set(records.column_names)
    columns = [as_text(records[name], for_matching=True) if name in names else blank for name in fields]
    pieces = [piece for column in columns for piece in getattr(column, "chunks", [column])]
    text = pa.chunked_array(pieces, pa.string())
    folded = utf8(normalized(text, fold_case=True, fold_accents=True, blank_symbols=True))
    values.append(folded.values, folded.offsets, sources)


class Sources:
    """Numbers the values of the source field. A record without one is -1, and may join any other."""

    def __init__(self, field: str | None) -> None:
        self._field = field
        self._codes: dict[str, int] = {}

    def codes(self, records: pa.Table) -> np.ndarray:
        if self._field not in records.column_names:
            return np.full(len(records), -1, np.int32)
        column = as_text(records[self._field], for_matching=True)
        names = column.drop_null().unique().sort()
        codes = [self._codes.setdefault(name, len(self._codes)) for name in names.to_pylist()]
        return np.array([*codes, -1], np.int32)[pc.index_in(column, names).fill_null(-1).to_numpy()]


def text_rows(records: pa.Table) -> list[dict[str, str | None]]:
    return as_texts(records, for_matching=True).to_pylist()
