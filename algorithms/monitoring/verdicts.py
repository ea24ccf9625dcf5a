"""Judged rows as callers see them."""

import numpy as np
import pyarrow as pa

from isopleth.algorithms.monitoring.batch import Batch
from isopleth.algorithms.monitoring.reasons import reasons_of
from isopleth.algorithms.monitoring.rows import (
    ALERTING,
    BAND,
    ENDINGS,
    NEW_NORMAL,
    OUTLIER,
    PENDING,
    RECOVERED,
    STATUSES,
    scores,
)
from isopleth.algorithms.outliers.reasons import reasons_column

STATUS_NAMES, ENDING_NAMES = pa.array(STATUSES), pa.array(ENDINGS, pa.string())


def verdict_columns(judged: Batch, fields: list[str], text_fields: list[str]) -> dict[str, pa.Array]:
    """`fields` names the numbers of a row."""
    rows = judged.rows
    neg_log_p, places = rows["neg_log_p"], (rows["status"] == OUTLIER).nonzero()[0]
    reasons = reasons_of(judged.take(places), fields, text_fields) if len(places) else []
    return {
        "status": STATUS_NAMES.take(np.ascontiguousarray(rows["status"])),
        "alert": pa.array(rows["alert"] > 0),
        "episode": pa.array(rows["episode"], mask=~_shows_fault(rows)),
        "ended": ENDING_NAMES.take(np.ascontiguousarray(rows["phase"])),
        "score": pa.array(scores(rows), from_pandas=True),
        "p_value": pa.array(np.exp(-neg_log_p), from_pandas=True),
        **{name: _by_field(rows["fields"][name], fields) for name in BAND},
        "reasons": reasons_column(len(rows), places, reasons),
    }


def _by_field(numbers: np.ndarray, fields: list[str]) -> pa.Array:
    columns = [pa.array(column, from_pandas=True) for column in np.ascontiguousarray(numbers.T)]
    return pa.StructArray.from_arrays(columns, fields) if fields else pa.nulls(len(numbers))


def _shows_fault(rows: np.ndarray) -> np.ndarray:
    """The outliers, and the records between them at which a change was still evident."""
    return (rows["status"] == OUTLIER) | (rows["phase"] == ALERTING) | (rows["phase"] == NEW_NORMAL)


def episode_columns(rows: np.ndarray, times: pa.Array) -> dict[str, pa.Array]:
    """For each of one key's rows that is in an episode: when that began, and when and how it ended."""
    starts, ends, last_rows = np.full((3, len(rows)), -1)
    places = np.flatnonzero(_shows_fault(rows))
    episodes = rows["episode"][places]
    starts[places] = places[episodes.searchsorted(episodes)]
    ends[places] = places[episodes.searchsorted(episodes, "right") - 1]
    if len(rows) and PENDING <= rows["phase"][-1] < RECOVERED:
        ends[rows["episode"] == rows["episode"][-1]] = -1
    closing = np.flatnonzero(np.isin(rows["phase"], (RECOVERED, NEW_NORMAL)))
    is_closed = np.isin(episodes, rows["episode"][closing])
    last_rows[places[is_closed]] = closing[rows["episode"][closing].searchsorted(episodes[is_closed])]
    endings = ENDING_NAMES.take(np.ascontiguousarray(rows["phase"]))
    sources = {"start": (times, starts), "end": (times, ends), "ending": (endings, last_rows)}
    return {f"episode_{name}": of.take(pa.array(at, mask=at < 0)) for name, (of, at) in sources.items()}
