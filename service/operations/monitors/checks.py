"""Judging records. Each process keeps the histories that it has used, and catches up from the database."""

import time
from base64 import b64decode, b64encode
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.progress import covered_by, spans
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.monitoring.batch import Batch
from isopleth.algorithms.monitoring.kernel.detector import state_bytes
from isopleth.algorithms.monitoring.verdicts import verdict_columns
from isopleth.algorithms.tables import limits
from isopleth.algorithms.tables.columns import TIME
from isopleth.algorithms.tables.writer import json_rows
from isopleth.service.context import Caller
from isopleth.service.operations.idempotency import Once
from isopleth.service.operations.monitors.definition import Monitor, find
from isopleth.service.operations.monitors.keys import stored_key
from isopleth.service.operations.monitors.layout import Layout, Reader
from isopleth.service.store import monitor_rows
from isopleth.service.store.exclusive import Exclusive, exclusive
from isopleth.service.store.monitor_log import KEYS_PER_QUERY, PAGE_ROWS, KeyState, MonitorLog, MonitorWrite

MAX_VALUES = 1_000_000
VALUES_PER_CHUNK = 50_000
# Each key's row is written in the one transaction that decides a check.
MAX_KEYS = 20_000
# To make the rows and sort them by key; and then to judge and store them.
BYTES_PER_VALUE = 250
COPIES_OF_ROWS, BYTES_PER_VERDICT, BYTES_PER_KEY = 5, 100, 3000
# More than this stay in a table, which is far smaller than their JSON.
MAX_PLAIN_VERDICTS = 1000
Verdicts: TypeAlias = list[Json] | pa.Table


@dataclass(frozen=True)
class CheckOptions:
    learn: bool = option("With `false`, each record is judged against the stored history alone.", True)


@dataclass(frozen=True)
class ParsedCheck:
    monitor: Monitor
    layout: Layout
    batch: Batch
    keys: pa.Array


def check(caller: Caller, name: str, read: Reader, learn: bool, once: Once) -> Verdicts:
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


def _attempt(caller: Caller, monitor: Monitor, read: Reader, learn: bool, once: Once) -> Verdicts | None:
    """None if the monitor has changed."""
    if not (arrivals := _arrivals(monitor, read)):
        return []
    work = CheckTransaction(caller, arrivals, learn)
    with caller.service.turns.take(caller.progress, *(key := ("monitor", caller.team, monitor.row.name))):
        reserve(work.memory)
        with exclusive(caller.database, *key, progress=caller.progress) as hold:
            if (earlier := once.earlier(hold.connection)) is not None:
                return _unpacked(earlier)
            if (results := work.judge(hold.connection)) is None:
                return None
            work.store(hold, results, once)
        work.keep()
    return results


def _arrivals(monitor: Monitor, read: Reader) -> ParsedCheck | None:
    if not (layout := monitor.layout):
        if not len(first := read(None)):
            return None
        layout = Layout.of(monitor.row.settings, first)
    if not len(records := read(layout.expected)):
        return None
    values = len(records) * (layout.width)
    limits.check(values, MAX_VALUES, "values in one check")
    reserve(BYTES_PER_VALUE * values)
    return ParsedCheck(monitor, layout, layout.batch(records, time.time()), layout.keys(records))


class CheckTransaction:
    """One request's changes to the histories in memory, and then to the database.

    It takes the histories out of the cache, and they go back only once the database has what they have.
    """

    def __init__(self, caller: Caller, arrivals: ParsedCheck, learn: bool) -> None:
        self._caller, self._cache, self._arrivals, self._learn = caller, caller.service.cache, arrivals, learn
        self._monitor, self._watch = arrivals.monitor.row, arrivals.monitor.watch(arrivals.layout)
        self._batches, self._order = _by_key(arrivals)
        self._states: dict[str, KeyState] = {}
        self._write = MonitorWrite()

    @cached_property
    def memory(self) -> int:
        """The most bytes that judging and storing take, beside loading the keys that are not cached."""
        batch, watch = self._arrivals.batch, self._watch
        state = state_bytes(watch.width, watch.texts, len(batch.rows) // len(self._batches))
        per_key = BYTES_PER_KEY + state + 2 * PAGE_ROWS * batch.rows.itemsize
        return (
            COPIES_OF_ROWS * batch.nbytes + BYTES_PER_VERDICT * len(batch.rows) + per_key * len(self._batches)
        )

    def judge(self, connection: Connection) -> Verdicts | None:
        """None if the monitor has changed."""
        log, layout = MonitorLog(connection, self._monitor.id, self._watch), self._arrivals.layout
        names, parts, progress = list(self._batches), [], self._caller.progress
        room = self._cache.capacity
        for start, stop in spans(len(names), KEYS_PER_QUERY):
            revision, tails = log.tails(names[start:stop])
            if revision != self._monitor.revision:
                return None
            for key in names[start:stop]:
                tail, state = tails.get(key), self._cache.drop(self._entry(key))
                if tail and not state:
                    reserve(self.memory + log.loading_bytes(tail))
                state = log.catch_up(tail, state)
                since = partial(log.since, key, state)
                with covered_by(progress) if self._watch.distance else nullcontext():
                    for chunk in self._chunks(self._batches[key]):
                        progress.report(0)
                        parts.append(state.history.check(chunk, self._learn, since, self._write.checked_at))
                log.append(self._write, key, state)
                if room > 0:  # the cache would keep no more
                    self._states[key], room = state, room - state.history.nbytes
        judged = Batch.joined(parts)
        judged = judged if self._order is None else judged.take(self._order.argsort())
        times = pa.array(judged.rows["time"], TIME) if layout.time_field else pa.nulls(len(judged.rows))
        table = pa.table(
            {
                "key": self._arrivals.keys,
                "time": times,
                **verdict_columns(judged, layout.fields, layout.text_fields),
            }
        )
        return table if len(table) > MAX_PLAIN_VERDICTS else json_rows(table)

    def _chunks(self, batch: Batch) -> list[Batch]:
        """A distance makes its own."""
        if self._watch.distance:
            return [batch]
        return [
            batch.between(*span)
            for span in spans(len(batch.rows), VALUES_PER_CHUNK // self._arrivals.layout.width)
        ]

    def store(self, hold: Exclusive, verdicts: Verdicts, once: Once) -> None:
        if self._write.keys or once.key:
            outcome = once.key and _packed(verdicts)
            with self._write.committing(hold, self._caller.progress) as connection:
                if self._learn and not self._monitor.layout:
                    monitor_rows.revise(connection, self._monitor.id, layout=asdict(self._arrivals.layout))
                once.keep(connection, outcome)

    def keep(self) -> None:
        for key, state in self._states.items() if self._monitor.layout else ():
            if state.learned:
                self._cache.put(self._entry(key), state, state.history.nbytes)

    def _entry(self, key: str) -> tuple:
        return "monitor", self._monitor.id, self._monitor.revision, key


def _packed(verdicts: Verdicts) -> list[Json] | str:
    """As JSON, to be kept under an idempotency key."""
    if isinstance(verdicts, list):
        return verdicts
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(
        sink, verdicts.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")
    ) as stream:
        stream.write_table(verdicts)
    return b64encode(sink.getvalue()).decode()


def _unpacked(outcome: list[Json] | str) -> Verdicts:
    return pa.ipc.open_stream(b64decode(outcome)).read_all() if isinstance(outcome, str) else outcome


def _by_key(arrivals: ParsedCheck) -> tuple[dict[str, Batch], np.ndarray | None]:
    """The records of each key, and their places in the request if there are several keys."""
    if len(arrivals.keys) == 1 or not arrivals.layout.key_fields:
        return {stored_key(arrivals.keys[0].as_py()): arrivals.batch}, None
    coded = arrivals.keys.dictionary_encode()
    limits.check(len(coded.dictionary), MAX_KEYS, "keys in one check")
    codes = coded.indices.to_numpy()
    order, ends = codes.argsort(kind="stable"), np.bincount(codes).cumsum().tolist()
    grouped, keys = arrivals.batch.take(order), map(stored_key, coded.dictionary.to_pylist())
    return dict(zip(keys, map(grouped.between, [0, *ends], ends), strict=True)), order
