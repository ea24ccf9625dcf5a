"""Arrays and data frames as records."""

from typing import Any

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.tables.columns import vector_column
from isopleth.algorithms.tables.frames import frame_to_arrow

FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
VECTOR = "vector"


def is_frame(data: Any) -> bool:
    return hasattr(data, "__arrow_c_stream__")


def frame_table(frame: Any) -> pa.Table:
    """The index is not a field."""
    # Arrow shares pandas' memory, so without the copy a later edit of the frame would reach the model.
    return frame_to_arrow(frame.reset_index(drop=True).copy() if hasattr(frame, "iloc") else frame)


def frame_records(frame: Any, expected: pa.Schema) -> pa.Table:
    """Typed as the service would type it."""
    from isopleth.algorithms.tables.reader import from_arrow

    return from_arrow(frame_table(frame), expected)


def checked_matrix(estimator: BaseEstimator, data: Any, *, fitting: bool) -> np.ndarray:
    """scikit-learn's validation would add a fifth to predicting 1,000 rows, so plain floats skip it."""
    is_plain = type(data) is np.ndarray and data.ndim == 2 and data.size and data.dtype in FLOATS
    if is_plain and not hasattr(estimator, "feature_names_in_"):
        if fitting:
            estimator.n_features_in_ = data.shape[1]
        if estimator.n_features_in_ == data.shape[1]:
            return data
    return validate_data(estimator, data, reset=fitting, dtype=FLOATS, ensure_all_finite=False)


def matrix_records(matrix: np.ndarray, names: list[str]) -> pa.Table:
    """One column for each name; `[VECTOR]` holds whole rows."""
    if names == [VECTOR]:
        return pa.Table.from_arrays([vector_column(matrix)], names)
    return pa.Table.from_arrays(
        [pa.array(column, pa.float64(), from_pandas=True) for column in matrix.T], names
    )


def with_weights(records: pa.Table, sample_weight: Any) -> pa.Table:
    """The weights as a last column, under a name that is free."""
    weights, name = np.array(sample_weight, float), "sample_weight"
    if weights.shape not in ((), (len(records),)):
        raise InputError(
            f"sample_weight needs a number for each of {len(records):,} rows, but has shape {weights.shape}.",
            field=name,
        )
    while name in records.column_names:
        name += "_"
    return records.append_column(name, pa.array(np.full(len(records), weights)))
