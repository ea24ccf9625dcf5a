"""A judged record as it is stored. `simd/layout.pxd` describes the same bytes to the kernel."""

from functools import cache

import numpy as np

STATUSES = ("normal", "outlier", "insufficient_data", "unscored")
NORMAL, OUTLIER, INSUFFICIENT_DATA, UNSCORED = range(4)
CAUSES = (None, "value", "level", "season", "rhythm", "combination", "distance")

FIELD = np.dtype(
    [("value", "<f8"), ("expected", "<f8"), ("signals", "<f4", 9), ("cause", "u1"), ("padding", "u1", 3)]
)


@cache
def row_type(width: int) -> np.dtype:
    """For records of `width` numbers. Times are in microseconds."""
    signals = [("together", "<f4"), ("compared", "<f4")]
    codes = [(name, "u1") for name in ("status", "alert", "cause", "run")]
    return np.dtype(
        [
            ("time", "<i8"),
            ("surprise", "<f8"),
            *signals,
            ("episode", "<i4"),
            *codes,
            ("fields", FIELD, (width,)),
        ]
    )


def unjudged(times: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`values` has a column for each field. What is not finite is missing."""
    rows = np.zeros(len(times), row_type(values.shape[1]))
    rows["time"], rows["compared"] = times, np.nan
    rows["fields"]["value"] = np.where(np.isfinite(values), values, np.nan)
    return rows
