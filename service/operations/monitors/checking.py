"""Judging records. Each process keeps the histories that it has used, and catches up from the database."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from threading import Lock

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection, update

from isopleth.algorithms.columns import TIME
from isopleth.algorithms.errors import InputError
from isopleth.algorithms.methods.model import Json
from isopleth.algorithms.options import option
from isopleth.algorithms.outliers.history import Batch, History
from isopleth.algorithms.outliers.verdicts import verdict_columns
from isopleth.service.context import Caller
from isopleth.service.json_text import to_json
from isopleth.service.operations.idempotency import Once
from isopleth.service.operations.monitors.finding import Monitor, find
from isopleth.service.operations.monitors.layout import LONGEST_KEY, Layout, Reader
from isopleth.service.store.database import lock
from isopleth.service.store.monitor_log import MonitorLog
from isopleth.service.store.relations.monitors import monitors
from isopleth.service.tables import limits
from isopleth.service.tables.writing import json_rows

MOST_VALUES = 1_000_000
# A process's histories are changed by one thread at a time, until that thread has committed or undone its work.
TURNS = [Lock() for _ in range(64)]


@dataclass(frozen=True)
class Checking:
    learn: bool = option("With `false`, each record is judged against the stored history alone.", True)


@dataclass(frozen=True)
class Arrivals:
    monitor: Monitor
    layout: Layout
    batch: Batch
    keys: pa.Array


def check(caller: Caller, name: str, read: Reader, learn: bool, once: Once) -> list[Json]:
    while True:
        with caller.database.read() as connection:
            monitor = find(connection, caller, name)
        if not (arrivals := _arrivals(monitor, read)):
            return []
        with _turn(caller, monitor) as used, caller.database.write() as connection:
            lock(connection, "monitor", caller.team, name)
            # The records were read before the lock was taken, under settings that may have changed since.
            if _identity(find(connection, caller, name)) == _identity(monitor):
                return once.do(connection, lambda: _judged(caller, connection, arrivals, learn, used))  # noqa: B023


def _identity(monitor: Monitor) -> tuple[str, str, int]:
    return "monitor", monitor.row.id, monitor.row.revision


def _arrivals(monitor: Monitor, read: Reader) -> Arrivals | None:
    if not (layout := monitor.layout):
        if not len(first := read(None)):
            return None
        layout = Layout.of(monitor.row.settings, first)
    if not len(records := read(layout.expected)):
        return None
    limits.check(
        len(records) * (len(layout.fields) + len(layout.compared)), MOST_VALUES, "values in one check"
    )
    return Arrivals(monitor, layout, layout.batch(records, time.time()), layout.keys(records))


@contextmanager
def _turn(caller: Caller, monitor: Monitor) -> Iterator[list]:
    """Gives a list for the cache keys of the histories used. If the work fails they may be ahead, so they go."""
    used: list = []
    with TURNS[hash(monitor.row.id) % len(TURNS)]:
        try:
            yield used
        except BaseException:
            for entry in used:
                caller.service.cache.drop(entry)
            raise


def _judged(
    caller: Caller, connection: Connection, arrivals: Arrivals, learn: bool, used: list
) -> list[Json]:
    monitor, layout, cache = arrivals.monitor, arrivals.layout, caller.service.cache
    watch, identity = monitor.watch(layout), _identity(monitor)
    batches, order = _by_key(arrivals)
    histories = {key: History(watch) for key in batches} if monitor.layout is None else {}
    if monitor.layout:
        used += [(*identity, key) for key in batches]
        histories = {entry[-1]: cache.get(entry, lambda: History(watch)) for entry in used}
    elif learn:
        settled = {"layout": asdict(layout), "revision": monitor.row.revision + 1}
        connection.execute(update(monitors).where(monitors.c.id == monitor.row.id).values(settled))
    log = MonitorLog(connection, monitor.row.id, watch)
    log.catch_up(histories)
    counts = {key: history.count for key, history in histories.items()}
    judged = Batch.joined([histories[key].check(batch, learn) for key, batch in batches.items()])
    log.append(histories, counts)
    for entry in used:
        cache.resize(entry, histories[entry[-1]].nbytes)
    judged = judged if order is None else judged.take(order.argsort())
    times = pa.array(judged.rows["time"], TIME) if layout.time_field else pa.nulls(len(judged.rows))
    return json_rows(
        pa.table({"key": arrivals.keys, "time": times, **verdict_columns(judged, layout.fields)})
    )


def _by_key(arrivals: Arrivals) -> tuple[dict[str, Batch], np.ndarray | None]:
    """The records of each key, and their places in the request if there are several keys."""
    if len(arrivals.keys) == 1 or not arrivals.layout.key_fields:
        return {stored_key(arrivals.keys[0].as_py()): arrivals.batch}, None
    coded = arrivals.keys.dictionary_encode()
    codes = coded.indices.to_numpy()
    order, ends = codes.argsort(kind="stable"), np.bincount(codes).cumsum().tolist()
    grouped, keys = arrivals.batch.take(order), map(stored_key, coded.dictionary.to_pylist())
    return dict(zip(keys, map(grouped.between, [0, *ends], ends), strict=True)), order


def stored_key(key: str | None) -> str:
    if key and len(key) > LONGEST_KEY:
        raise InputError(
            f"A key has at most {LONGEST_KEY} characters, unlike {key!r:.60}.", field="key_fields"
        )
    return to_json(key).decode()
