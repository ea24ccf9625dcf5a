"""A judged record as it is stored. `simd/layout.pxd` describes the same bytes to the kernel."""

from functools import cache

import numpy as np

STATUSES = ("normal", "outlier", "insufficient_data", "unscored")
NORMAL, OUTLIER, INSUFFICIENT_DATA, UNSCORED = range(4)
CAUSES = (None, "value", "level", "season", "rhythm", "combination", "distance")

COUNTER = 1

MEASURES = [("value", "<f8"), ("expected", "<f8"), ("signals", "<f4", 9)]
FIELD = np.dtype([*MEASURES, ("cause", "u1"), ("kind", "u1"), ("padding", "u1", 2)])


@cache
def row_type(width: int, counters: tuple[int, ...] = ()) -> np.dtype:
    """For records of `width` numbers. Times are in microseconds. The value of a counter is its rate."""
    signals = [("together", "<f4"), ("compared", "<f4")]
    codes = [(name, "u1") for name in ("status", "alert", "cause", "run")]
    return np.dtype(
        [
            ("time", "<i8"),
            ("neg_log_p", "<f8"),
            *signals,
            ("episode", "<i4"),
            *codes,
            ("fields", FIELD, (width,)),
            *([("sent", "<f8", (width,))] if counters else []),
        ]
    )


def unjudged(times: np.ndarray, values: np.ndarray, counters: tuple[int, ...] = ()) -> np.ndarray:
    """`values` has a column for each field. What is not finite is missing."""
    rows = np.zeros(len(times), row_type(values.shape[1], counters))
    rows["time"], rows["compared"] = times, np.nan
    rows["fields"]["value"] = np.where(np.isfinite(values), values, np.nan)
    if counters:
        rows["sent"], rows["fields"]["kind"][:, counters] = rows["fields"]["value"], COUNTER
    return rows


def as_sent(rows: np.ndarray) -> np.ndarray:
    return rows["sent"] if "sent" in (rows.dtype.names or ()) else rows["fields"]["value"]
