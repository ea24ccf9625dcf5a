"""A monitor's history as a table: key by key, each from its oldest record."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import orjson
import pyarrow as pa
from sqlalchemy import Row, select

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.monitoring.history import Batch
from isopleth.algorithms.monitoring.rows import OUTLIER, as_sent, row_type
from isopleth.algorithms.monitoring.verdicts import episode_spans, verdict_columns
from isopleth.algorithms.tables.columns import TIME
from isopleth.service.context import Caller
from isopleth.service.operations.monitors.definition import find
from isopleth.service.operations.monitors.keys import named_key
from isopleth.service.operations.paging import Page, TablePage
from isopleth.service.store.monitor_log import MonitorLog
from isopleth.service.store.relations.monitors import monitor_keys as keys

MAX_EXPORTED_VALUES = 5_000_000


@dataclass(frozen=True)
class RecordSelection:
    takes_nul: ClassVar = True
    key: str | None = option("Only this key's records.", None)
    outliers: bool = option("Only the outliers.", False)


def history(
    caller: Caller, name: str, asked: RecordSelection, page: TablePage
) -> tuple[pa.Table, str | None]:
    """The page, or for other formats than JSON the whole table, and the next cursor.

    A cursor is a record's number and its key, so it stays in place while the window rolls on.
    """
    is_paged = page.format == "json"
    number, _, first_key = (page.cursor or "" if is_paged else "").partition(":")
    start = Page(cursor=number).position
    with caller.database.read() as connection:
        monitor = find(connection, caller, name)
        chosen = keys.c.monitor == monitor.row.id, keys.c.key >= first_key
        query = select(keys.c.key, keys.c.learned).where(*chosen)
        query = query if asked.key is None else query.where(keys.c.key == named_key(asked.key))
        if asked.outliers:
            query = query.where(keys.c.episodes > 0)
        elif is_paged:
            query = query.limit(page.limit + 1)
        found = connection.execute(query.order_by(keys.c.key)).all()
        if not (found and monitor.layout):
            return _empty(), None
        watch, fields = monitor.watch(monitor.layout), monitor.layout.fields
        if not (is_paged or asked.outliers):
            _refuse_large(found, watch.window, len(fields) + len(monitor.layout.compared))
        log, room = MonitorLog(connection, monitor.row.id, watch), page.limit
        tables: list[pa.Table] = []
        for tail in (tail for row in found for tail in log.tails([row.key])[1].values()):
            caller.progress.report(0)
            reserve(log.window_bytes(tail))
            held = log.read(tail, 0)
            numbers = np.arange(tail.learned - len(held.rows), tail.learned)
            shown = numbers >= max(tail.learned - watch.window, start if tail.key == first_key else 0)
            if asked.outliers:
                shown &= held.rows["status"] == OUTLIER
            if not shown.any():
                continue
            table = _table(orjson.loads(tail.key), held, fields).filter(shown)
            if is_paged and len(table) > room:
                return pa.concat_tables([*tables, table[:room]]), f"{numbers[shown][room]}:{tail.key}"
            tables.append(table)
            room -= len(table)
        return pa.concat_tables(tables) if tables else _empty(), None


def _empty() -> pa.Table:
    return _table(None, Batch(np.empty(0, row_type(0))), [])


def _refuse_large(found: Sequence[Row], window: int, width: int) -> None:
    if width * sum(min(row.learned, window) for row in found) > MAX_EXPORTED_VALUES:
        detail = f"This history has more than {MAX_EXPORTED_VALUES:,} values. Read it by `key`, or in pages."
        raise InputError(detail, field="key")


def _table(key: str | None, held: Batch, fields: list[str]) -> pa.Table:
    times = pa.array(held.rows["time"], TIME)
    numbers = as_sent(held.rows).T
    values = {name: pa.array(x, from_pandas=True) for name, x in zip(fields, numbers, strict=True)}
    if held.records is not None:
        values |= {name: held.records[name].combine_chunks() for name in held.records.column_names[:-1]}
    starts, ends = (times.take(pa.array(places, mask=places < 0)) for places in episode_spans(held.rows))
    return pa.table(
        {
            "key": pa.repeat(pa.scalar(key, pa.string()), len(times)),
            "time": times,
            "values": pa.StructArray.from_arrays(values.values(), list(values)) if values else pa.nulls(0),
            **verdict_columns(held, fields),
            "episode_start": starts,
            "episode_end": ends,
        }
    )
