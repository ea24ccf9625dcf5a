"""Data frames and arrays as Arrow tables, whose columns have yet to be typed."""

from datetime import date, datetime
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from isopleth.algorithms.tables.columns import vector_column
from isopleth.algorithms.tables.names import VECTOR
from isopleth.algorithms.tables.values import to_arrow

if TYPE_CHECKING:
    import pandas as pd


def array_to_arrow(array: np.ndarray) -> pa.Table:
    if array.dtype.names:
        return pa.table({name: array[name] for name in array.dtype.names})
    if array.ndim not in (1, 2) or array.dtype.kind not in "biuf" or not array.size:
        raise ValueError(f"An array needs a row of numbers for each record, not {array.dtype} {array.shape}.")
    matrix = array.astype(np.float32 if array.dtype == np.float32 else np.float64, copy=False)
    return pa.table({VECTOR: vector_column(np.ma.filled(matrix, np.nan).reshape(len(matrix), -1))})


def frame_to_arrow(frame: Any) -> pa.Table:
    """From pandas, or anything that offers an Arrow stream. A named index becomes a column."""
    if not hasattr(frame, "columns") and hasattr(frame, "to_frame"):
        frame = frame.to_frame()
    if not hasattr(frame, "iloc"):
        return pa.table(frame)
    columns = [
        (name, frame.index.get_level_values(level).to_series())
        for level, name in enumerate(frame.index.names)
        if name is not None and name not in frame.columns
    ]
    columns += frame.items()
    return pa.table([_from_series(series) for _, series in columns], [str(name) for name, _ in columns])


def _from_series(series: "pd.Series") -> pa.Array:
    kind = getattr(series.dtype, "categories", series).dtype.name
    if kind.startswith(("interval", "period")):
        # Arrow would hold a pair of ends, or a count of periods.
        series = series.astype(object).map(str, na_action="ignore")
    if hasattr(series.dtype, "fill_value"):
        series = series.sparse.to_dense()
    if series.dtype != object:
        return pa.array(series, from_pandas=True)
    known = series.dropna()
    first = known.iloc[0] if len(known) else None
    if type(first) is date and any(isinstance(value, datetime) for value in known):
        # Arrow would take them all for dates, and drop the hours.
        return to_arrow(series.where(series.notna(), None).tolist())
    # Arrow would make a struct of every key that any of the dicts has.
    if not (isinstance(first, dict) and first):
        try:
            return pa.array(series, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            pass
    return to_arrow(series.where(series.notna(), None).tolist())
