"""Judged rows as callers see them."""

import math

import numpy as np
import orjson
import pyarrow as pa

from isopleth.algorithms.core.state import Json
from isopleth.algorithms.monitoring.history import Batch
from isopleth.algorithms.monitoring.rows import CAUSES, OUTLIER, STATUSES
from isopleth.algorithms.monitoring.simd.detector import QUIET_RECORDS
from isopleth.algorithms.outliers.reasons import reasons_column

STATUS_NAMES = pa.array(STATUSES)
MIN_SECONDS_OPEN = 3600


def verdict_columns(judged: Batch, fields: list[str]) -> dict[str, pa.Array]:
    """`fields` names the numbers of a row. A score is -log10 p."""
    rows = judged.rows
    flagged, neg_log_p = rows["status"] == OUTLIER, rows["neg_log_p"]
    places = flagged.nonzero()[0]
    return {
        "status": STATUS_NAMES.take(np.ascontiguousarray(rows["status"])),
        "alert": pa.array(rows["alert"] > 0),
        "episode": pa.array(rows["episode"], mask=~flagged),
        "score": pa.array(neg_log_p / math.log(10), from_pandas=True),
        "p_value": pa.array(np.exp(-neg_log_p), from_pandas=True),
        "reasons": reasons_column(
            len(rows), places, _reasons(judged.take(places), fields) if len(places) else []
        ),
    }


def _reasons(flagged: Batch, fields: list[str]) -> list[list[Json]]:
    measured = flagged.rows["fields"]
    reasons: list[list[Json]] = [[] for _ in measured]
    if flagged.records is not None:
        reasons = [orjson.loads(text) for text in flagged.records.columns[-1].to_pylist()]
    rows, columns = measured["cause"].nonzero()
    details = (measured[name][rows, columns].tolist() for name in ("cause", "value", "expected"))
    for row, column, cause, value, expected in zip(rows.tolist(), columns.tolist(), *details, strict=True):
        reasons[row].append(
            {"field": fields[column], "kind": CAUSES[cause], "value": value, "expected": expected}
        )
    return reasons


def seconds_open(rows: np.ndarray) -> float:
    """How long the episode among one key's rows stays open if no more come: a host may be gone for good."""
    recent = rows[-QUIET_RECORDS:]
    if OUTLIER not in recent["status"].tobytes():
        return 0
    return max(MIN_SECONDS_OPEN, QUIET_RECORDS * float(np.median(np.abs(np.diff(recent["time"])))) / 1e6)


def episode_spans(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each outlier among one key's rows, the places of its episode's first and last outlier; else -1.

    The last is -1 too while the episode is open.
    """
    starts, ends = np.full((2, len(rows)), -1)
    places = np.flatnonzero(rows["status"] == OUTLIER)
    episodes = rows["episode"][places]
    starts[places] = places[episodes.searchsorted(episodes)]
    ends[places] = places[episodes.searchsorted(episodes, "right") - 1]
    ends[ends >= len(rows) - QUIET_RECORDS] = -1
    return starts, ends
