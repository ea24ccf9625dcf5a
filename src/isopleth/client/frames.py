"""Callers' data as request bodies, and replies as data frames.

The light client may lack numpy, pandas and pyarrow, so each is imported where it is needed.
"""

import io
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias, Union, cast

import orjson

from isopleth.algorithms.tables.frame_index import index_of, with_index

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    import pyarrow as pa


FILE, ARROW = "application/octet-stream", "application/vnd.apache.arrow.stream"
# The key, in a table's `attrs` or metadata, for the id of the model that answered.
MODEL = "model"


class ArrowStream(Protocol):
    """A pandas or Polars frame, or an Arrow table."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Records: TypeAlias = Union[
    ArrowStream, "np.ndarray", Sequence[Any], Iterator[Any], Mapping[str, Any], str, os.PathLike[str], bytes
]


class Rows(list[dict[str, Any]]):
    """A table for a client without frames: a dict for each row, and `attrs` as a frame has them."""

    def __init__(self, rows: Iterable[dict[str, Any]] = ()) -> None:
        super().__init__(rows)
        self.attrs: dict[str, Any] = {}


def require(*packages: str) -> None:
    if missing := [name for name in packages if not find_spec(name)]:
        raise ModuleNotFoundError(f"This needs {' and '.join(missing)}. Install isopleth-client[frames].")


class Body(NamedTuple):
    content: bytes
    media_type: str


def _plain(value: Any) -> Any:
    """What JSON makes of the values that come out of frames."""
    if str(value) in ("NaT", "<NA>"):
        return None
    if hasattr(value, "total_seconds"):
        # As a column of durations is read.
        return value.total_seconds()
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if hasattr(value, "columns"):  # a frame of decisions
        return listed(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(value) if isinstance(value, set | frozenset) else str(value)


def listed(records: Any) -> list:
    """A data frame's rows, or the items of anything else."""
    return _to_arrow(records).to_pylist() if hasattr(records, "columns") else list(records)


def json_body(value: Any) -> Body:
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS
    return Body(orjson.dumps(value, default=_plain, option=options), "application/json")


def settings_body(settings: Mapping[str, Any]) -> Body:
    return json_body({name: value for name, value in settings.items() if value is not None})


def records_body(records: Records, *, flat_is_one_record: bool = False) -> Body:
    """A file goes as it is, Python's records as JSON, and frames and arrays as Arrow."""
    if isinstance(records, str | os.PathLike):
        records = Path(records).expanduser().read_bytes()
    elif isinstance(records, io.IOBase):
        records = records.read()
        if isinstance(records, str):
            return Body(records.encode(), "text/plain; charset=utf-8")
    if isinstance(records, bytes):
        return Body(records, FILE)
    if isinstance(records, Mapping):
        return json_body([dict(records)] if flat_is_one_record else _rows_of(records))
    if isinstance(records, Sequence | Iterator) and not hasattr(records, "__arrow_c_stream__"):
        return json_body(records if isinstance(records, list) else list(records))
    if flat_is_one_record and _is_row_of_frame(records):
        return json_body([dict(cast(Mapping, records))])
    if hasattr(records, "__array_interface__") and not hasattr(records, "__arrow_c_stream__"):
        array = cast("np.ndarray", records)
        records = array = array.reshape(1, -1) if array.ndim == 1 and flat_is_one_record else array
        if not find_spec("pyarrow") and not array.dtype.names:
            return json_body(array.reshape(len(array), -1).tolist())
    return _arrow_body(_to_arrow(records))


def _to_arrow(records: Any) -> "pa.Table":
    require("numpy", "pyarrow")
    import numpy as np

    from isopleth.algorithms.tables.frames import array_to_arrow, frame_to_arrow

    return array_to_arrow(records) if isinstance(records, np.ndarray) else frame_to_arrow(records)


def _arrow_body(table: "pa.Table") -> Body:
    import pyarrow as pa

    sink = io.BytesIO()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return Body(sink.getvalue(), ARROW)


def _rows_of(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    """A dict of columns, as pandas takes it, or else one record."""
    if not all(
        isinstance(each, Collection) and not isinstance(each, str | Mapping) for each in columns.values()
    ):
        return [dict(columns)]
    if len(set(map(len, columns.values()))) > 1:
        raise ValueError("The columns of a dict must be equally long. Put one record in a list.")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _is_row_of_frame(records: Any) -> bool:
    """As `frame.iloc[0]` is: a series whose index holds the names of fields."""
    if not hasattr(records, "iloc") or records.ndim != 1:
        return False
    return records.index.name is None and records.index.inferred_type == "string"


def read_stream(content: bytes, model: str | None) -> "pa.Table":
    import pyarrow as pa

    table = pa.ipc.open_stream(content).read_all()
    return table.replace_schema_metadata({MODEL: model}) if model else table


def to_frame(table: "pa.Table | Rows") -> "pd.DataFrame":
    """Whole numbers with gaps, such as labels or long ids, stay whole. `Rows` stay as they are."""
    if isinstance(table, Rows):
        return table
    import numpy as np
    import pandas as pd
    import pyarrow as pa

    gapped = {column.type for column in table.columns if column.null_count}
    nullable = {pa.int32(): pd.Int32Dtype(), pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
    mapping = {kind: dtype for kind, dtype in nullable.items() if kind in gapped}
    documents = [place for place, field in enumerate(table.schema) if isinstance(field.type, pa.JsonType)]
    others = table.select([place for place in range(table.num_columns) if place not in documents])
    frame = others.to_pandas(types_mapper=mapping.get, maps_as_pydicts="strict")
    for place in documents:
        values = (cell and orjson.loads(cell) for cell in table[place].to_pylist())
        frame.insert(place, table.field(place).name, np.fromiter(values, object))
    if model := (table.schema.metadata or {}).get(MODEL.encode()):
        frame.attrs[MODEL] = model.decode()
    return frame


def entities_frame(table: "pa.Table | Rows") -> "pd.DataFrame":
    """`members` as lists, which pandas writes whole, where it would abridge arrays."""
    return table if isinstance(table, Rows) else to_frame(table).assign(members=table["members"].to_pylist())


def results_frame(results: list[dict[str, Any]], sent: Records | None = None) -> "pd.DataFrame":
    """With the index of the frame that was sent, so that the two can be joined."""
    import pandas as pd

    columns: dict[str, Any] = {}
    for name in dict.fromkeys(name for result in results for name in result):
        values = [result.get(name) for result in results]
        has_gaps = set(map(type, values)) in ({int, type(None)}, {bool, type(None)})
        columns[name] = pd.array(values) if has_gaps else values
    frame = pd.DataFrame(columns)
    is_one_record = isinstance(sent, Mapping) or _is_row_of_frame(sent)
    return frame if is_one_record else with_index(frame, index_of(sent))
