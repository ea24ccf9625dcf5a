"""The alerts that a monitor's settings would have raised on past data. Nothing is stored."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import covered_by
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.monitoring.batch import Batch
from isopleth.algorithms.monitoring.history import History
from isopleth.algorithms.monitoring.kernel.detector import state_bytes
from isopleth.algorithms.monitoring.rows import NEW_NORMAL, RECOVERED
from isopleth.algorithms.monitoring.verdicts import verdict_columns
from isopleth.algorithms.tables import limits
from isopleth.algorithms.tables.columns import TIME
from isopleth.algorithms.tables.reader import read_table
from isopleth.algorithms.tables.writer import json_rows
from isopleth.service.context import Caller
from isopleth.service.json_text import to_json
from isopleth.service.operations import range_replies
from isopleth.service.operations.monitors.arrivals import MAX_KEYS, Arrivals, Sent, arrivals_of
from isopleth.service.operations.monitors.definition import watch_of
from isopleth.service.operations.monitors.polling import MAX_WARNING_LENGTH, MAX_WARNINGS
from isopleth.service.operations.monitors.queries import Query

MAX_SAMPLES, MAX_LISTED = 25_000_000, 10_000


def run(caller: Caller, settings: Json, records: Any) -> Json:
    if (records is None) == (settings["query"] is None):
        raise InputError("Send either a `query` with a `backfill`, or `records`.", field="query")
    backtest, warnings = Backtest(caller, settings), dict[str, None]()
    for arrivals, notes in _fetched(caller, settings) if records is None else _given(settings, records):
        warnings |= dict.fromkeys(note[:MAX_WARNING_LENGTH] for note in notes)
        if arrivals:
            backtest.judge(arrivals)
    return backtest.outcome() | {"warnings": list(warnings)[:MAX_WARNINGS]}


def _fetched(caller: Caller, settings: Json) -> Iterator[tuple[Arrivals | None, list[str]]]:
    query = Query(caller, settings)
    if not (steps := query.backfill_steps):
        raise InputError('Say how much of the past to try, as in `"backfill": "14d"`.', field="backfill")
    if steps * (series := query.series_now()) > MAX_SAMPLES:
        detail = f"{series:,} series of {steps:,} steps are past the limit of {MAX_SAMPLES:,} samples."
        raise InputError(f"{detail} Try fewer series, or a shorter backfill.", field="backfill")
    last = query.newest
    done = last - steps
    while done < last:
        done = (page := query.page(done + 1, last)).last
        yield page.arrivals, page.warnings


def _given(settings: Json, records: Any) -> Iterator[tuple[Arrivals | None, list[str]]]:
    def read(expected: pa.Schema | None) -> pa.Table:
        return read_table(to_json(records), "application/json", expected=expected)

    sent: Sent = range_replies.read(records) if range_replies.is_reply(records) else read
    yield arrivals_of(settings, None, sent), sent.warnings if isinstance(sent, range_replies.Matrix) else []


class Backtest:
    """Holds each key's history in memory alone."""

    def __init__(self, caller: Caller, settings: Json) -> None:
        self._progress, self._settings = caller.progress, settings
        self._histories: dict[str, History] = {}
        # With their times, and the last of each key while its episode is open.
        self._alerts: list[tuple[int, Json]] = []
        self._open: dict[str, Json] = {}
        self._count = self._samples = 0

    def judge(self, arrivals: Arrivals) -> None:
        watch, new = (
            watch_of(self._settings, arrivals.layout),
            arrivals.batches.keys() - self._histories.keys(),
        )
        limits.check(len(self._histories) + len(new), MAX_KEYS, "keys")
        # The past may have had more series than the query has now.
        self._samples += len(arrivals.batch.rows)
        limits.check(self._samples, MAX_SAMPLES, "samples in one backtest")
        state = state_bytes(watch.width, watch.texts, len(arrivals.batch.rows) // len(arrivals.batches))
        reserve(state * len(arrivals.batches) + 3 * arrivals.batch.nbytes)
        self._histories |= {key: History(watch) for key in new}
        with covered_by(self._progress):
            for key in arrivals.batches:
                for chunk in arrivals.chunks(key):
                    self._progress.report(0)
                    history = self._histories[key]
                    before = history.count
                    history.check(chunk, True)
                    # Only what it has learned, since a record that is sent twice gets its verdict twice.
                    self._note(arrivals, key, history.last(history.count - before))
                if self._settings["query"]:
                    history.trim()

    def _note(self, arrivals: Arrivals, key: str, judged: Batch) -> None:
        layout, rows = arrivals.layout, judged.rows
        places = np.flatnonzero((rows["alert"] > 0) | np.isin(rows["phase"], (RECOVERED, NEW_NORMAL)))
        if not len(places):
            return
        name, events = orjson.loads(key), judged.take(places)
        labels = orjson.loads(arrivals.labels[key]) if layout.by_labels else layout.key_values(name)
        times = pa.array(events.rows["time"], TIME) if layout.time_field else pa.nulls(len(places))
        verdicts = pa.table({"time": times, **verdict_columns(events, layout.fields, layout.text_fields)})
        for at, verdict in zip(events.rows["time"].tolist(), json_rows(verdicts), strict=True):
            if verdict["alert"]:
                alert = {"key": name, "labels": labels, "time": verdict["time"], "end": None, "ended": None}
                self._open[key] = alert | {"score": verdict["score"], "reasons": verdict["reasons"]}
                self._alerts.append((at, self._open[key]))
                self._count += 1
            elif key in self._open:
                self._open.pop(key).update(end=verdict["time"], ended=verdict["ended"])
        if len(self._alerts) > 2 * MAX_LISTED:
            self._keep_newest()

    def _keep_newest(self) -> None:
        self._alerts = sorted(self._alerts, key=lambda pair: pair[0])[-MAX_LISTED:]

    def outcome(self) -> Json:
        self._keep_newest()
        return {
            "results": [alert for _, alert in self._alerts],
            "alerts": self._count,
            "keys": len(self._histories),
            "records": sum(history.count for history in self._histories.values()),
        }
