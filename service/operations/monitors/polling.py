"""Runs a monitor's query from the step that it has come to.

That place moves in the transaction that stores the verdicts, and only if no other worker has moved it. So
each step is judged once, and whatever fails is tried again.
"""

import time

from sqlalchemy import Connection, Row

from isopleth.algorithms.core.state import Json
from isopleth.algorithms.monitoring.priors import DEFAULT_RECORDS
from isopleth.algorithms.monitoring.watch import Window
from isopleth.service.context import Caller, Service
from isopleth.service.errors import Problem, as_problem
from isopleth.service.json_text import moment
from isopleth.service.logs import log
from isopleth.service.operations.monitors.checks import CheckTransaction
from isopleth.service.operations.monitors.definition import Monitor, locked
from isopleth.service.operations.monitors.keys import unload
from isopleth.service.operations.monitors.queries import Query, StepPage
from isopleth.service.prometheus import QueryError
from isopleth.service.store import monitor_key_rows, monitor_rows, poll_rows
from isopleth.service.store.monitor_key_rows import MISSED_SECONDS
from isopleth.service.store.monitor_log import SILENT_STEPS
from isopleth.service.store.monitor_writes import Polled

DAY = 86_400
MIN_SILENT_SECONDS = 300
MAX_RETRY_SECONDS = 30
# After this many failures in a row, the fault is taken to be lasting.
LASTING_FAILURES = 3
# Prometheus keeps the samples, so without a `window` a monitor stores about this many records in all.
KEPT_RECORDS = 20_000_000
# A series that has been absent this long is deleted. One that reports once a week is kept.
GONE_SECONDS = 8 * DAY
MAX_HELD_KEYS = 100_000
MAX_WARNINGS, MAX_WARNING_LENGTH = 10, 500


def schedule(
    connection: Connection, caller: Caller, monitor_id: str, settings: Json, before: Monitor | None
) -> None:
    """Schedules the query under new settings. A monitor with records goes on from where it is."""
    now = time.time()
    if before and before.layout:
        is_other = settings["query"] != before.settings["query"]
        # Series that only the old query had must not be reported as missing.
        poll_rows.save(connection, monitor_id, due_at=now, **({"started_at": now} if is_other else {}))
        return
    poll_rows.erase(connection, monitor_id)
    if settings["query"]:
        query = Query(caller, settings)
        start = query.time_of(query.newest - max(query.backfill_steps, 1))
        values = {"started_at": query.time_of(query.newest), "judged_until": start, "due_at": now}
        poll_rows.create(connection, monitor_id, **values)


def described(connection: Connection, monitor_id: str) -> Json | None:
    if not (row := poll_rows.by_monitor(connection, monitor_id)):
        return None
    status = "failing" if row.error else "live" if row.watched_until else "backfilling"
    return {
        "status": status,
        "judged_until": moment(row.judged_until),
        "series": row.series,
        "error": row.error,
        "warnings": row.warnings or [],
        "skipped_steps": row.skipped_steps,
    }


def silent_seconds(step: float) -> float:
    return max(MIN_SILENT_SECONDS, SILENT_STEPS * step)


def _resumes_at(state: Row) -> float:
    """After an outage, when Prometheus has had time to scrape every target again."""
    return time.time() + min(state.no_data_after or MIN_SILENT_SECONDS, MIN_SILENT_SECONDS)


class Poll:
    """One worker's polling of one monitor."""

    def __init__(self, service: Service, monitor_id: str) -> None:
        self._service, self._id = service, monitor_id
        self._revision: int | None = None

    def advance(self) -> None:
        """Judges the next page of steps, if one is due, and says when to come again."""
        with self._service.database.read() as connection:
            if not (state := poll_rows.by_monitor(connection, self._id)):
                return
        caller, monitor = Caller(self._service, state.team), Monitor(state)
        if state.revision != self._revision:
            self._revision, self._query = state.revision, Query(caller, monitor.settings)
            unload(self._service, self._id)
        first, newest = self._query.step_at(state.judged_until) + 1, self._query.newest
        try:
            if first > newest:
                with self._service.database.write() as connection:
                    poll_rows.save(
                        connection, self._id, due_at=self._query.time_of(first) + self._query.delay
                    )
            else:
                self._store(caller, monitor, self._query.page(first, newest), newest)
        except Exception as error:
            self._fail(caller, monitor, first, error)

    def _is_as_read(self, connection: Connection, read: Row) -> bool:
        state = poll_rows.by_monitor(connection, self._id)
        return bool(state and (state.revision, state.judged_until) == (read.revision, read.judged_until))

    def _store(self, caller: Caller, monitor: Monitor, page: StepPage, newest: int) -> None:
        state, query = monitor.row, self._query
        until = query.time_of(page.last)
        moved: Json = {
            "judged_until": until,
            "due_at": time.time() if page.last < newest else query.time_of(page.last + 1) + query.delay,
            "series": len(page.arrivals.batches) if page.arrivals else 0,
            "warnings": [warning[:MAX_WARNING_LENGTH] for warning in page.warnings[:MAX_WARNINGS]],
            "error": None,
            "failures": 0,
        }
        # After a long pause, Prometheus may have been down too, although no query failed. Give it time to
        # scrape again before any key counts as silent.
        pause = query.time_of(newest - 1) - state.judged_until
        silence = state.no_data_after or silent_seconds(query.step)
        if pause > silence / 2 and state.watched_until == state.judged_until:
            moved["resumes_at"] = _resumes_at(state)
        if page.last == newest:
            is_settling = until < moved.get("resumes_at", state.resumes_at)
            moved["watched_until"] = (state.watched_until or state.started_at) if is_settling else until
        with locked(caller, state.name) as hold:
            if not self._is_as_read(hold.connection, state):
                return
            work = None
            if page.arrivals:
                polled = self._polled(hold.connection, monitor, moved["series"])
                work = CheckTransaction(caller, monitor, page.arrivals, True, polled)
                work.judge(hold.connection)
            with work.committing(hold) if work else hold.transaction() as connection:
                poll_rows.save(connection, self._id, ["warnings_total"] if page.warnings else [], **moved)
            # Deleting makes every process load the other keys again, so it is done once a day.
            if until // DAY > state.watched_until // DAY > 0 and moved.get("watched_until") == until:
                gone = max(GONE_SECONDS, silence + MISSED_SECONDS)
                monitor_rows.delete_keys(hold, self._id, None, time.time() - gone)
        if work:
            work.keep()

    def _polled(self, connection: Connection, monitor: Monitor, series: int) -> Polled:
        query, window = self._query, monitor.settings["window"]
        kept, silence = Window.of(window, 1).max_records, silent_seconds(query.step)
        held = monitor_key_rows.count(connection, self._id)
        if held > MAX_HELD_KEYS:
            detail = f"The query has had over {MAX_HELD_KEYS:,} series. Delete idle keys, and aggregate the"
            raise Problem(422, "query_failed", f"{detail} label that keeps changing.")
        if window is None:
            kept = min(kept, max(DEFAULT_RECORDS, KEPT_RECORDS // max(held, series)))
        # When catching up, only outliers in the recent steps raise an alert.
        live_from = max(monitor.row.started_at + query.step / 2, query.time_of(query.newest) - silence)
        return Polled(silence, live_from, kept)

    def _fail(self, caller: Caller, monitor: Monitor, step: int, error: Exception) -> None:
        state, problem, now = monitor.row, as_problem(error), time.time()
        log("poll failed", error if problem.status == 500 else None, name=state.name, code=problem.code)
        failed: Json = {
            "error": {"code": problem.code, "detail": problem.detail},
            "due_at": now + min(2 ** min(state.failures, 10), self._query.step, MAX_RETRY_SECONDS),
        }
        counted = ["failures", "failures_total"]
        if state.failures + 1 >= LASTING_FAILURES:
            if self._is_only_past(error):
                counted.append("skipped_steps")
                failed |= {"judged_until": self._query.time_of(step), "due_at": now}
            else:
                failed["resumes_at"] = _resumes_at(state)
        with locked(caller, state.name) as hold, hold.transaction() as connection:
            if self._is_as_read(connection, state):
                poll_rows.save(connection, self._id, counted, **failed)

    def _is_only_past(self, error: Exception) -> bool:
        """Whether the query works again, and fails on that step's own data, as when two series collided.

        Such a step will never have a result, and must not hold up those after it.
        """
        if not (isinstance(error, QueryError) and error.cause == "data"):
            return False
        try:
            self._query.series_now()
        except Exception:
            return False
        return True
