"""Data frames and arrays as Arrow tables, whose columns have yet to be typed."""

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
    if not hasattr(frame, "iloc"):
        return pa.table(frame)
    frame = frame.to_frame() if frame.ndim == 1 else frame
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    return pa.table([_from_series(series) for _, series in frame.items()], list(map(str, frame.columns)))


def _from_series(series: "pd.Series") -> pa.Array:
    kind = getattr(series.dtype, "categories", series).dtype.name
    if kind.startswith(("interval", "period")):
        # Arrow would hold a pair of ends, or a count of periods.
        series = series.astype(object).map(str, na_action="ignore")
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
