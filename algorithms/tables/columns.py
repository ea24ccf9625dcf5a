"""Records are an Arrow table; this names the types of its columns. A missing value is null."""

import numpy as np
import pyarrow as pa

from isopleth.algorithms.tables.column_types import ColumnType

TIME = pa.timestamp("us", "UTC")
LIST = pa.list_(pa.string())
DICT = pa.map_(pa.string(), pa.float64())
ARROW_TYPES: dict[ColumnType, pa.DataType] = {
    "number": pa.float64(),
    "text": pa.string(),
    "boolean": pa.bool_(),
    "time": TIME,
    "vector": pa.list_(pa.float64()),
    "list": LIST,
    "dict": DICT,
}


_KINDS = {arrow_type.id: kind for kind, arrow_type in ARROW_TYPES.items() if kind not in ("vector", "list")}


def column_type(arrow_type: pa.DataType) -> ColumnType:
    """Numbers are float64 or int64. Vectors are lists of float64 or float32, of a fixed size or not."""
    if kind := _KINDS.get(arrow_type.id):
        return kind
    if arrow_type.num_fields:
        return "vector" if pa.types.is_floating(arrow_type.value_type) else "list"
    return "number" if pa.types.is_integer(arrow_type) or pa.types.is_floating(arrow_type) else "text"


def column_types(schema: pa.Schema) -> dict[str, ColumnType]:
    return dict(zip(schema.names, map(column_type, schema.types), strict=True))


def vector_column(matrix: np.ndarray) -> pa.Array:
    """The rows of a matrix as one column, without a copy where it is contiguous."""
    return pa.FixedSizeListArray.from_arrays(pa.array(matrix.reshape(-1)), matrix.shape[1])
