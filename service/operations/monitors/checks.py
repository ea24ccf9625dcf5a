"""Judging records. Each process keeps the histories that it has used, and catches up from the database."""

from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass
from functools import partial
from typing import TypeAlias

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
from isopleth.algorithms.tables.columns import TIME
from isopleth.algorithms.tables.writer import json_rows
from isopleth.service.compressed_tables import compress, decompress
from isopleth.service.context import Caller
from isopleth.service.operations.idempotency import Once
from isopleth.service.operations.monitors.arrivals import Arrivals, Sent, arrivals_of
from isopleth.service.operations.monitors.definition import Monitor, find
from isopleth.service.store import monitor_rows
from isopleth.service.store.exclusive import Exclusive, exclusive
from isopleth.service.store.monitor_log import (
    KEYS_PER_QUERY,
    KeyState,
    MonitorLog,
)
from isopleth.service.store.monitor_writes import PAGE_ROWS, MonitorWrite, Polled

# The memory that judging and storing take.
COPIES_OF_ROWS, BYTES_PER_VERDICT, BYTES_PER_KEY = 5, 100, 3000
# More verdicts than this are kept as an Arrow table, which takes far less memory than their JSON.
MAX_PLAIN_VERDICTS = 1000
Verdicts: TypeAlias = list[Json] | pa.Table


@dataclass(frozen=True)
class CheckOptions:
    learn: bool = option(
        "If false, nothing is stored, and each record is judged against the stored history alone.", True
    )


def check(caller: Caller, name: str, sent: Sent, learn: bool, once: Once) -> Verdicts:
    """Judges the records, and with `learn` stores them.

    To save a query, they are first read under the settings that this process last saw. If those turn out to
    be stale, the settings are fetched and the records read again.
    """
    cache, entry = caller.service.cache, ("monitor named", caller.team, name)
    if monitor := cache.peek(entry):
        with suppress(InputError):
            if results := _attempt(caller, monitor, sent, learn, once):
                return results
    while True:
        cache.drop(entry)
        with caller.database.read() as connection:
            monitor = find(connection, caller, name)
        if monitor.layout:
            cache.get(entry, lambda: monitor, 5000)  # noqa: B023
        if (results := _attempt(caller, monitor, sent, learn, once)) is not None:
            return results


def _attempt(caller: Caller, monitor: Monitor, sent: Sent, learn: bool, once: Once) -> Verdicts | None:
    """None if the monitor has changed."""
    if monitor.settings["query"]:
        detail = "This monitor has a query, and fetches its own records. Send yours to a monitor without one."
        raise InputError(detail, field="query", code="not_available")
    if not (arrivals := arrivals_of(monitor.settings, monitor.layout, sent)):
        return []
    work = CheckTransaction(caller, monitor, arrivals, learn)
    with caller.service.turns.take(caller.progress, *(key := ("monitor", caller.team, monitor.row.name))):
        reserve(work.memory)
        with exclusive(caller.database, *key, progress=caller.progress) as hold:
            if (earlier := once.earlier(hold.connection)) is not None:
                return _unpacked(earlier)
            if (judged := work.judge(hold.connection)) is None:
                return None
            work.store(hold, results := work.verdicts(judged), once)
        work.keep()
    return results


class CheckTransaction:
    """One request's changes to the histories in memory, and then to the database.

    It takes the histories out of the cache, and they go back only once the database has what they have.
    """

    def __init__(
        self, caller: Caller, monitor: Monitor, arrivals: Arrivals, learn: bool, polled: Polled | None = None
    ) -> None:
        self._caller, self._cache, self._arrivals, self._learn = caller, caller.service.cache, arrivals, learn
        self._monitor, self._watch = monitor.row, monitor.watch(arrivals.layout)
        self._batches = arrivals.batches
        self._states: dict[str, KeyState] = {}
        self._write = MonitorWrite(polled)

    @cached_property
    def memory(self) -> int:
        """The most bytes that judging and storing take, beside loading the keys that are not cached."""
        batch, watch = self._arrivals.batch, self._watch
        state = state_bytes(watch.width, watch.texts, len(batch.rows) // len(self._batches))
        per_key = BYTES_PER_KEY + state + 2 * PAGE_ROWS * batch.rows.itemsize
        return (
            COPIES_OF_ROWS * batch.nbytes + BYTES_PER_VERDICT * len(batch.rows) + per_key * len(self._batches)
        )

    def judge(self, connection: Connection) -> list[Batch] | None:
        """The records with their verdicts, key by key. None if the monitor has changed."""
        log = MonitorLog(connection, self._monitor.id, self._watch)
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
                    for chunk in self._arrivals.chunks(key):
                        progress.report(0)
                        parts.append(state.history.check(chunk, self._learn, since, self._write.checked_at))
                log.append(self._write, key, state, self._arrivals.labels.get(key))
                if room > 0:  # the cache would keep no more
                    self._states[key], room = state, room - state.history.nbytes
        return parts

    def verdicts(self, parts: list[Batch]) -> Verdicts:
        arrivals, layout, judged = self._arrivals, self._arrivals.layout, Batch.joined(parts)
        judged = judged if arrivals.order is None else judged.take(arrivals.order.argsort())
        times = pa.array(judged.rows["time"], TIME) if layout.time_field else pa.nulls(len(judged.rows))
        columns = verdict_columns(judged, layout.fields, layout.text_fields)
        table = pa.table({"key": arrivals.keys, "time": times, **columns})
        return table if len(table) > MAX_PLAIN_VERDICTS else json_rows(table)

    def store(self, hold: Exclusive, verdicts: Verdicts, once: Once) -> None:
        if self._write.keys or once.key:
            outcome = once.key and _packed(verdicts)
            with self.committing(hold) as connection:
                once.keep(connection, outcome)

    @contextmanager
    def committing(self, hold: Exclusive) -> Iterator[Connection]:
        """The transaction that makes the check count. The caller may add to it."""
        with self._write.committing(hold, self._caller.progress) as connection:
            if self._learn and not self._monitor.layout:
                monitor_rows.revise(connection, self._monitor.id, layout=asdict(self._arrivals.layout))
            yield connection

    def keep(self) -> None:
        """Puts the histories back in the cache. Call it once the write is committed."""
        for key, state in self._states.items() if self._monitor.layout else ():
            if state.learned:
                self._cache.put(self._entry(key), state, state.history.nbytes)

    def _entry(self, key: str) -> tuple:
        return "monitor", self._monitor.id, self._monitor.revision, key


def _packed(verdicts: Verdicts) -> list[Json] | str:
    """As JSON, to be kept under an idempotency key."""
    return (
        verdicts if isinstance(verdicts, list) else b64encode(compress(verdicts, use_threads=True)).decode()
    )


def _unpacked(outcome: list[Json] | str) -> Verdicts:
    return decompress(b64decode(outcome)) if isinstance(outcome, str) else outcome
