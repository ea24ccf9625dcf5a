"""Judging records. Each process keeps the histories that it has used, and catches up from the database."""

import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from threading import Lock
from weakref import WeakValueDictionary

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection, update

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.monitoring.history import Batch, History
from isopleth.algorithms.monitoring.verdicts import verdict_columns
from isopleth.algorithms.tables import limits
from isopleth.algorithms.tables.columns import TIME
from isopleth.algorithms.tables.writer import json_rows
from isopleth.service.context import Caller
from isopleth.service.operations.idempotency import Once
from isopleth.service.operations.monitors.definition import Monitor, find, is_current
from isopleth.service.operations.monitors.keys import stored_key
from isopleth.service.operations.monitors.layout import Layout, Reader
from isopleth.service.store.database import after_commit, lock
from isopleth.service.store.monitor_log import MonitorLog
from isopleth.service.store.relations.monitors import monitors

MAX_VALUES = 1_000_000
# Larger batches are judged before the transaction begins, because SQLite runs one at a time.
MAX_VALUES_IN_TRANSACTION = 1000

_turns: "WeakValueDictionary[str, Lock]" = WeakValueDictionary()
_finding_a_turn = Lock()


@dataclass(frozen=True)
class CheckOptions:
    learn: bool = option("With `false`, each record is judged against the stored history alone.", True)


@dataclass(frozen=True)
class ParsedCheck:
    monitor: Monitor
    layout: Layout
    batch: Batch
    keys: pa.Array
    values: int


def check(caller: Caller, name: str, read: Reader, learn: bool, once: Once) -> list[Json]:
    """Records are read under the settings last seen here. If those prove stale, they are read again."""
    cache, entry = caller.service.cache, ("monitor named", caller.team, name)
    if monitor := cache.peek(entry):
        with suppress(InputError):
            if results := _attempt(caller, monitor, read, learn, once):
                return results
    while True:
        cache.drop(entry)
        with caller.database.read() as connection:
            monitor = find(connection, caller, name)
        if monitor.layout:
            cache.get(entry, lambda: monitor, 5000)  # noqa: B023
        if (results := _attempt(caller, monitor, read, learn, once)) is not None:
            return results


def _attempt(caller: Caller, monitor: Monitor, read: Reader, learn: bool, once: Once) -> list[Json] | None:
    """None if the monitor has changed."""
    if not (arrivals := _arrivals(monitor, read)):
        return []
    work = CheckTransaction(caller, arrivals, learn)
    with _finding_a_turn:
        turn = _turns.setdefault(monitor.row.id, Lock())
    # One thread at a time changes a process's histories, and takes them back unless its work was committed.
    with turn:
        try:
            if arrivals.values > MAX_VALUES_IN_TRANSACTION:
                with caller.database.read() as connection:
                    work.judge(connection)
            with caller.database.write() as connection:
                lock(connection, "monitor", caller.team, monitor.row.name)
                if not is_current(connection, monitor):
                    return None
                return once.do(connection, partial(work.store, connection))
        finally:
            work.undo()


def _arrivals(monitor: Monitor, read: Reader) -> ParsedCheck | None:
    if not (layout := monitor.layout):
        if not len(first := read(None)):
            return None
        layout = Layout.of(monitor.row.settings, first)
    if not len(records := read(layout.expected)):
        return None
    values = len(records) * (len(layout.fields) + len(layout.compared))
    limits.check(values, MAX_VALUES, "values in one check")
    return ParsedCheck(monitor, layout, layout.batch(records, time.time()), layout.keys(records), values)


class CheckTransaction:
    """One request's changes to the histories in memory, and then to the database."""

    def __init__(self, caller: Caller, arrivals: ParsedCheck, learn: bool) -> None:
        self._cache, self._arrivals, self._learn = caller.service.cache, arrivals, learn
        self._monitor, self._watch = arrivals.monitor.row, arrivals.monitor.watch(arrivals.layout)
        self._batches, self._order = _by_key(arrivals)
        # These are ahead of the database, or may be.
        self._histories: dict[str, History] = {}
        self._stored_counts: dict[str, int] = {}
        self._results: list[Json] = []

    def judge(self, connection: Connection) -> None:
        new, layout = partial(History, self._watch), self._arrivals.layout
        for key in self._batches:
            self._histories[key] = self._cache.get(self._entry(key), new) if self._monitor.layout else new()
        self._log(connection).catch_up(self._histories)
        self._stored_counts = {key: history.count for key, history in self._histories.items()}
        judged = Batch.joined(
            [self._histories[key].check(batch, self._learn) for key, batch in self._batches.items()]
        )
        judged = judged if self._order is None else judged.take(self._order.argsort())
        times = pa.array(judged.rows["time"], TIME) if layout.time_field else pa.nulls(len(judged.rows))
        columns = {"key": self._arrivals.keys, "time": times, **verdict_columns(judged, layout.fields)}
        self._results = json_rows(pa.table(columns))

    def store(self, connection: Connection) -> list[Json]:
        """Judges now, unless that was done already and no other process has written to these keys since."""
        log, tails = self._log(connection), []
        if self._histories:
            tails = log.tails(list(self._histories))
        if not self._histories or any(tail.learned != self._stored_counts[tail.key] for tail in tails):
            self.undo()
            self.judge(connection)
        if self._learn and not self._monitor.layout:
            settled = {"layout": asdict(self._arrivals.layout), "revision": self._monitor.revision + 1}
            connection.execute(update(monitors).where(monitors.c.id == self._monitor.id).values(settled))
        log.append(self._histories, self._stored_counts)
        after_commit(connection, self._keep)
        return self._results

    def undo(self) -> None:
        while self._histories:
            self._cache.drop(self._entry(self._histories.popitem()[0]))

    def _keep(self) -> None:
        while self._histories:
            key, history = self._histories.popitem()
            self._cache.resize(self._entry(key), history.nbytes)

    def _entry(self, key: str) -> tuple:
        return "monitor", self._monitor.id, self._monitor.revision, key

    def _log(self, connection: Connection) -> MonitorLog:
        return MonitorLog(connection, self._monitor.id, self._watch)


def _by_key(arrivals: ParsedCheck) -> tuple[dict[str, Batch], np.ndarray | None]:
    """The records of each key, and their places in the request if there are several keys."""
    if len(arrivals.keys) == 1 or not arrivals.layout.key_fields:
        return {stored_key(arrivals.keys[0].as_py()): arrivals.batch}, None
    coded = arrivals.keys.dictionary_encode()
    codes = coded.indices.to_numpy()
    order, ends = codes.argsort(kind="stable"), np.bincount(codes).cumsum().tolist()
    grouped, keys = arrivals.batch.take(order), map(stored_key, coded.dictionary.to_pylist())
    return dict(zip(keys, map(grouped.between, [0, *ends], ends), strict=True)), order
