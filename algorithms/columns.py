"""Records are an Arrow table; this names the types of its columns. A missing value is null."""

from typing import Literal

import numpy as np
import pyarrow as pa

ColumnType = Literal["number", "text", "boolean", "time", "vector", "list", "dict"]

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


def column_type(arrow_type: pa.DataType) -> ColumnType:
    """Numbers are float64 or int64. Vectors are lists of float64 or float32, of a fixed size or not."""
    if pa.types.is_floating(arrow_type) or pa.types.is_integer(arrow_type):
        return "number"
    if pa.types.is_boolean(arrow_type):
        return "boolean"
    if pa.types.is_timestamp(arrow_type):
        return "time"
    if pa.types.is_map(arrow_type):
        return "dict"
    if pa.types.is_nested(arrow_type):
        return "vector" if pa.types.is_floating(arrow_type.value_type) else "list"
    return "text"


def vector_column(matrix: np.ndarray) -> pa.Array:
    """The rows of a matrix as one column, without a copy where it is contiguous."""
    return pa.FixedSizeListArray.from_arrays(pa.array(matrix.reshape(-1)), matrix.shape[1])
