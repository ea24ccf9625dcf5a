"""A monitor's history as a table: key by key, each from its oldest record."""

import math
import time
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import orjson
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.monitoring.batch import Batch
from isopleth.algorithms.monitoring.rows import OUTLIER, as_sent, row_type
from isopleth.algorithms.monitoring.verdicts import episode_columns, verdict_columns
from isopleth.algorithms.tables.columns import TIME
from isopleth.algorithms.tables.reader import from_arrow
from isopleth.service.context import Caller
from isopleth.service.operations.monitors.definition import find
from isopleth.service.operations.monitors.keys import named_key
from isopleth.service.operations.paging import Page, TablePage
from isopleth.service.store import monitor_key_rows
from isopleth.service.store.monitor_log import MonitorLog

MAX_EXPORTED_VALUES = 5_000_000
# The memory for one value, with its verdict and its band.
BYTES_PER_VALUE = 150


@dataclass(frozen=True)
class RecordSelection:
    takes_nul: ClassVar = True
    key: str | None = option("Only this key's records.", None)
    outliers: bool = option("Only the outliers.", False)
    start: str | None = option("Only records from this time on, in ISO 8601 or since the epoch.", None)
    end: str | None = option("Only records up to this time, itself included.", None)


def history(
    caller: Caller, name: str, asked: RecordSelection, page: TablePage
) -> tuple[pa.Table, str | None]:
    """The page, or for other formats than JSON the whole table, and the next cursor.

    A cursor is a record's number and its key, so it stays in place while the window rolls on.
    """
    is_paged = page.format == "json"
    number, _, first_key = (page.cursor or "" if is_paged else "").partition(":")
    start = Page(cursor=number).position
    since, until = parse_time(asked.start, "start", -math.inf), parse_time(asked.end, "end", math.inf)
    with caller.database.read() as connection:
        monitor = find(connection, caller, name)
        # Unless records are filtered, each key has at least one to show.
        is_filtered = asked.outliers or asked.start is not None or asked.end is not None
        found = monitor_key_rows.names(
            connection,
            monitor.row.id,
            first=first_key,
            only=None if asked.key is None else named_key(asked.key),
            with_episodes=asked.outliers,
            limit=page.limit + 1 if is_paged and not is_filtered else None,
        )
        if not (found and monitor.layout):
            return _empty(), None
        layout, watch = monitor.layout, monitor.watch(monitor.layout)
        log, room = MonitorLog(connection, monitor.row.id, watch), page.limit
        tables: list[pa.Table] = []
        values = 0
        for tail in (tail for key in found for tail in log.tails([key])[1].values()):
            caller.progress.report(0)
            reserve(log.window_bytes(tail) + BYTES_PER_VALUE * values)
            held, numbers = log.read(tail)
            times = held.rows["time"]
            shown = (numbers >= (start if tail.key == first_key else 0)) & (times >= since) & (times <= until)
            shown[: watch.window.start(times, time.time() * 1e6)] = False
            if asked.outliers:
                shown &= held.rows["status"] == OUTLIER
            places = np.flatnonzero(shown)
            taken = places[:room] if is_paged else places
            values += len(taken) * layout.width
            if values > MAX_EXPORTED_VALUES:
                limit = f"This history has more than {MAX_EXPORTED_VALUES:,} values."
                raise InputError(f"{limit} Read it by `key`, by `start` and `end`, or in pages.", field="key")
            if len(taken):
                tables.append(_table(orjson.loads(tail.key), held, taken, layout.fields, layout.text_fields))
            if len(taken) < len(places):
                return pa.concat_tables(tables), f"{numbers[places[room]]}:{tail.key}"
            room -= len(taken)
        return pa.concat_tables(tables) if tables else _empty(), None


def parse_time(written: str | None, name: str, default: float) -> float:
    """A time in a query, in microseconds. It is parsed as the time of a record is."""
    if written is None:
        return default
    try:
        found = from_arrow(pa.table({name: [written]}), pa.schema({name: TIME}))[name][0].value
    except InputError:
        found = None
    if found is None:
        raise InputError(
            f"{name} must be a time, in ISO 8601 or since the epoch, not {written!r:.60}.", field=name
        )
    return found


def _empty() -> pa.Table:
    return _table(None, Batch(np.empty(0, row_type(0))), np.empty(0, int), [], [])


def _table(key: str | None, held: Batch, places: np.ndarray, fields: list[str], texts: list[str]) -> pa.Table:
    times, some = pa.array(held.rows["time"], TIME), held.take(places)
    numbers = as_sent(some.rows).T
    values = {name: pa.array(x, from_pandas=True) for name, x in zip(fields, numbers, strict=True)}
    if some.texts is not None:
        values |= {name: pa.array(x, pa.string()) for name, x in zip(texts, some.texts.T, strict=True)}
    if some.records is not None:
        values |= {name: some.records[name].combine_chunks() for name in some.records.column_names[:-1]}
    return pa.table(
        {
            "key": pa.repeat(pa.scalar(key, pa.string()), len(places)),
            "time": times.take(places),
            "values": pa.StructArray.from_arrays(values.values(), list(values)) if values else pa.nulls(0),
            **verdict_columns(some, fields, texts),
            **{name: column.take(places) for name, column in episode_columns(held.rows, times).items()},
        }
    )
