"""Callers' data as request bodies, and replies as data frames."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

import numpy as np
import orjson
import pyarrow as pa

from isopleth.algorithms.columns import vector_column
from isopleth.service.tables.names import VECTOR
from isopleth.service.tables.values import to_arrow
from isopleth.service.tables.writing import MEDIA_TYPES, json_rows, stream_table

if TYPE_CHECKING:
    import pandas as pd


class ArrowStream(Protocol):
    """A pandas or Polars frame, or an Arrow table."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Records: TypeAlias = (
    ArrowStream | np.ndarray | Sequence[Any] | Mapping[str, Any] | str | os.PathLike[str] | bytes
)


class Body(NamedTuple):
    content: bytes
    media_type: str


def _plain(value: Any) -> Any:
    """What JSON makes of the values that come out of frames."""
    if str(value) in ("NaT", "<NA>"):
        return None
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(value) if isinstance(value, set | frozenset) else str(value)


def json_body(value: Any) -> Body:
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS
    return Body(orjson.dumps(value, default=_plain, option=options), "application/json")


def settings_body(settings: Mapping[str, Any]) -> Body:
    return json_body({name: value for name, value in settings.items() if value is not None})


def records_body(records: Records, *, flat_is_one_record: bool = False) -> Body:
    """A path or bytes go as they are, Python's records as JSON, and frames and arrays as Arrow."""
    if isinstance(records, str | os.PathLike):
        records = Path(records).expanduser().read_bytes()
    if isinstance(records, bytes):
        return Body(records, "application/octet-stream")
    if isinstance(records, Mapping):
        return json_body([dict(records)])
    if isinstance(records, Sequence):
        return json_body(records if isinstance(records, list) else list(records))
    if isinstance(records, np.ndarray):
        table = _from_array(records.reshape(1, -1) if records.ndim == 1 and flat_is_one_record else records)
    else:
        table = _from_pandas(records) if hasattr(records, "iloc") else pa.table(records)
    return Body(b"".join(stream_table(table, "arrow")), MEDIA_TYPES["arrow"])


def _from_array(array: np.ndarray) -> pa.Table:
    if array.dtype.names:
        return pa.table({name: array[name] for name in array.dtype.names})
    if array.ndim not in (1, 2) or array.dtype.kind not in "biuf" or not array.size:
        raise ValueError(f"An array needs a row of numbers for each record, not {array.dtype} {array.shape}.")
    matrix = array.astype(np.float32 if array.dtype == np.float32 else np.float64, copy=False)
    return pa.table({VECTOR: vector_column(np.ma.filled(matrix, np.nan).reshape(len(matrix), -1))})


def _from_pandas(frame: Any) -> pa.Table:
    """A named index is a column; a bare one only counts the rows."""
    frame = frame.to_frame() if frame.ndim == 1 else frame
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    return pa.table([_from_series(series) for _, series in frame.items()], list(map(str, frame.columns)))


def _from_series(series: "pd.Series") -> pa.Array:
    if series.dtype != object:
        return pa.array(series, from_pandas=True)
    known = series.dropna()
    # Arrow would make a struct of every key that any of the dicts has.
    if not len(known) or not isinstance(known.iloc[0], dict) or len(known.iloc[0]) == 0:
        try:
            return pa.array(series, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            pass
    return to_arrow(series.where(series.notna(), None).tolist())


def read_stream(content: bytes) -> pa.Table:
    return pa.ipc.open_stream(content).read_all()


def to_frame(table: pa.Table) -> "pd.DataFrame":
    """Whole numbers with gaps, such as labels or long ids, stay whole."""
    import pandas as pd

    gapped = {column.type for column in table.columns if column.null_count}
    nullable = {pa.int32(): pd.Int32Dtype(), pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
    mapping = {kind: dtype for kind, dtype in nullable.items() if kind in gapped}
    documents = [field.name for field in table.schema if isinstance(field.type, pa.JsonType)]
    frame = table.to_pandas(types_mapper=mapping.get, maps_as_pydicts="strict")
    for name in documents:
        frame[name] = [row[name] for row in json_rows(table.select([name]))]
    return frame


def results_frame(results: list[dict[str, Any]], sent: Records | None = None) -> "pd.DataFrame":
    """With the index of the frame that was sent, so that the two can be joined."""
    import pandas as pd

    columns: dict[str, Any] = {}
    for name in dict.fromkeys(name for result in results for name in result):
        values = [result.get(name) for result in results]
        has_gaps = set(map(type, values)) in ({int, type(None)}, {bool, type(None)})
        columns[name] = pd.array(values) if has_gaps else values
    is_aligned = isinstance(sent, pd.DataFrame) and len(sent) == len(results)
    return pd.DataFrame(columns, index=getattr(sent, "index", None) if is_aligned else None)
