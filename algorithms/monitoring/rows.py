"""A judged record as it is stored. `kernel/layout.pxi` describes the same bytes to the detector."""

import math
from functools import cache

import numpy as np

STATUSES = ("normal", "outlier", "insufficient_data", "unscored")
NORMAL, OUTLIER, INSUFFICIENT_DATA, UNSCORED = range(4)
CAUSES = (
    None,
    "value",
    "level",
    "season",
    "rhythm",
    "combination",
    "distance",
    "spread",
    "stuck",
    "together",
    "peers",
)
# Where a key stands after a record. Verdicts that an earlier release stored leave it unstated.
CALM, PENDING, ALERTING, RECOVERING, RECOVERED, NEW_NORMAL, UNSTATED = range(7)
ENDINGS = (None, None, None, None, "recovered", "new_normal", None)

BAND = ("expected", "lower", "upper")
READING = np.dtype([*((name, "<f8") for name in ("value", *BAND)), ("effect", "<f4"), ("cause", "u1")])


@cache
def row_type(width: int, counters: tuple[int, ...] = ()) -> np.dtype:
    """For records of `width` numbers. Times are in microseconds. The value of a counter is its rate."""
    return np.dtype(
        [
            ("time", "<i8"),
            ("neg_log_p", "<f8"),
            ("compared", "<f4"),
            ("episode", "<i4"),
            ("unseen", "<u4"),
            *((name, "u1") for name in ("status", "alert", "cause", "phase")),
            ("fields", READING, (width,)),
            *([("sent", "<f8", (width,))] if counters else []),
        ]
    )


def unjudged(times: np.ndarray, values: np.ndarray, counters: tuple[int, ...] = ()) -> np.ndarray:
    """`values` has a column for each field. What is not finite is missing."""
    rows = np.zeros(len(times), row_type(values.shape[1], counters))
    rows["time"], rows["status"] = times, UNSCORED
    rows["compared"] = rows["neg_log_p"] = np.nan
    for name in BAND:
        rows["fields"][name] = np.nan
    rows["fields"]["value"] = np.where(np.isfinite(values), values, np.nan)
    if counters:
        rows["sent"] = rows["fields"]["value"]
    return rows


def scores(rows: np.ndarray) -> np.ndarray:
    """-log10 p. A verdict against peers has no p-value, and scores 1 at the edge of the band."""
    is_by_peers = np.isnan(rows["neg_log_p"]) & (rows["status"] <= OUTLIER)
    return np.where(is_by_peers, rows["compared"], rows["neg_log_p"] / math.log(10))


def as_sent(rows: np.ndarray) -> np.ndarray:
    return rows["sent"] if "sent" in (rows.dtype.names or ()) else rows["fields"]["value"]
