"""A monitor's query: its steps, and their samples a page at a time."""

import math
import time
from dataclasses import dataclass, replace

import numpy as np

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import spans
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.monitoring.peers import PeerOptions, judge_samples
from isopleth.algorithms.monitoring.rows import row_type
from isopleth.algorithms.monitoring.watch import duration_seconds
from isopleth.service import prometheus
from isopleth.service.context import Caller
from isopleth.service.operations import range_replies
from isopleth.service.operations.monitors.arrivals import MAX_KEYS, Arrivals, microseconds, of_series
from isopleth.service.operations.monitors.layout import Layout
from isopleth.service.operations.range_replies import Matrix
from isopleth.service.prometheus import QueryError

DEFAULT_STEP, MAX_DEFAULT_DELAY = 60.0, 30.0
MAX_QUERY_LENGTH = 16_000
MAX_BACKFILL_DAYS, MAX_BACKFILL_STEPS = 400, 2_000_000
# Prometheus refuses a range of more than 11,000 points.
MAX_PAGE_STEPS, PAGE_SAMPLES = 11_000, 500_000
# Against peers, a step is judged together with this many before it. When catching up, this many steps are
# judged at a time.
PEER_STEPS = 60
TRIAL_SECONDS = 3
NEEDS_QUERY = ("step", "backfill", "delay")
NEEDS_PEERS, NEEDS_HISTORY = ("group_by", "sensitivity"), ("false_alarm_rate", "time_zone")
NEEDS_RECORDS = ("fields", "text_fields", "counters", "distance", "time_field", "key_fields")


def with_query_defaults(settings: Json) -> Json:
    """Refuses a setting that would have no effect."""

    def refuse(names: tuple[str, ...], reason: str) -> None:
        for name in names:
            if settings[name] not in (None, []):
                raise InputError(f"{name} {reason}", field=name)

    if settings["against"] == "peers":
        refuse(NEEDS_HISTORY, "has no effect against peers. Leave it out.")
    else:
        refuse(NEEDS_PEERS, 'needs a query, and "against": "peers".')
    if (query := settings["query"]) is None:
        refuse((*NEEDS_QUERY, *["against"] * (settings["against"] == "peers")), "needs a query.")
        return settings
    refuse(NEEDS_RECORDS, "is for records that you send. A query has one value, and its labels are the key.")
    if not query.strip() or len(query) > MAX_QUERY_LENGTH:
        raise InputError(f"A query has 1 to {MAX_QUERY_LENGTH:,} characters.", field="query")
    step = round(settings["step"] or DEFAULT_STEP, 3)
    if (seconds := duration_seconds(settings["backfill"] or "0s")) is None:
        detail = f"backfill must be a duration such as '14d', not {settings['backfill']!r:.40}."
        raise InputError(f"{detail} The units are s, m, h, d and w.", field="backfill")
    if seconds > min(MAX_BACKFILL_DAYS * 86_400, MAX_BACKFILL_STEPS * step):
        detail = f"A backfill has at most {MAX_BACKFILL_DAYS} days, and {MAX_BACKFILL_STEPS:,} steps."
        raise InputError(detail, field="backfill")
    delay = min(step, MAX_DEFAULT_DELAY) if settings["delay"] is None else settings["delay"]
    return settings | {"step": step, "delay": delay}


@dataclass(frozen=True)
class StepPage:
    last: int  # its last step
    arrivals: Arrivals | None
    warnings: list[str]


class Query:
    """A monitor's query. Its steps are numbered from 1970, so all workers agree on them.

    It adapts the number of steps that it fetches at once to the size of the replies.
    """

    def __init__(self, caller: Caller, settings: Json) -> None:
        self._caller, self._settings = caller, settings
        self.step, self.delay = settings["step"], settings["delay"]
        self.layout = Layout.of_series(settings)
        self._context = PEER_STEPS if settings["against"] == "peers" else 0
        self._max_steps = MAX_PAGE_STEPS - self._context
        self._series_now: int | None = None
        self._series_before = 0

    def step_at(self, seconds: float) -> int:
        """The last that is not after this time."""
        return round(seconds * 1000) // round(self.step * 1000)

    def time_of(self, step: int) -> float:
        return step * round(self.step * 1000) / 1000

    @property
    def newest(self) -> int:
        """The last step whose samples have had time to arrive."""
        return self.step_at(time.time() - self.delay)

    @property
    def backfill_steps(self) -> int:
        return math.ceil((duration_seconds(self._settings["backfill"] or "0s") or 0) / self.step)

    def try_out(self) -> None:
        """Refuses a query that can never run. If Prometheus is down, the monitor will wait for it."""
        try:
            self.series_now(TRIAL_SECONDS)
        except QueryError as error:
            if error.cause == "syntax":
                raise

    def series_now(self, seconds: float = prometheus.QUERY_SECONDS) -> int:
        labels = self._matrix(newest := self.newest, newest, seconds).labels
        for name in self._settings["group_by"] or ():
            if labels and not any(name in each for each in labels):
                raise InputError(f"No series of the query has the label {name!r:.80}.", field="group_by")
        self._series_now = len(labels)
        return len(labels)

    def page(self, first: int, last: int) -> StepPage:
        """The steps from `first` on, as many up to `last` as fit. If that fails, fewer are tried."""
        if self._series_now is None and last > first:
            self._count_series()
        series = max(self._series_now or 0, self._series_before, 1)
        fitting = max(PAGE_SAMPLES // series - self._context, self._context, 1)
        steps = min(last - first + 1, fitting, self._max_steps)
        context = self._context
        while True:
            try:
                matrix = self._matrix(first - context, first + steps - 1)
                break
            except QueryError as error:
                if steps > 1 and error.cause in ("data", "time"):
                    self._max_steps = steps = max(steps // 4, 1)
                elif context and error.cause == "data":
                    context //= 2  # or one bad step would fail all those that look back on it
                else:
                    raise
        self._max_steps = min(self._max_steps * 3 // 2 + 1, MAX_PAGE_STEPS - self._context)
        self._series_before = len(matrix.labels)
        if self._context:
            return StepPage(first + steps - 1, self._against_peers(matrix, first, steps), matrix.warnings)
        return StepPage(first + steps - 1, of_series(self.layout, matrix), matrix.warnings)

    def _count_series(self) -> None:
        """Only to size the pages. The steps before it may work though the newest does not."""
        try:
            self._series_now = len(self._matrix(newest := self.newest, newest).labels)
        except QueryError as error:
            if error.cause != "data":
                raise

    def _matrix(self, first: int, last: int, seconds: float = prometheus.QUERY_SECONDS) -> Matrix:
        settings, progress = self._caller.service.settings, self._caller.progress
        prometheus.require_access(settings, self._caller.team)
        times = {"start": self.time_of(first), "end": self.time_of(last), "step": self.step}
        form = {"query": self._settings["query"], **{name: f"{at:.3f}" for name, at in times.items()}}
        try:
            with range_replies.uncollected():
                matrix = range_replies.read(prometheus.query_range(settings, form, progress, seconds))
        except InputError as error:
            if error.code == "too_large":
                raise
            raise QueryError("data", f"The query's result cannot be judged: {error.detail}") from None
        if len(matrix.labels) > MAX_KEYS:
            detail = f"The query gives {len(matrix.labels):,} series, and a monitor takes {MAX_KEYS:,}."
            raise QueryError("data", f"{detail} Aggregate them, or use several monitors.")
        # A cache in front of Prometheus may widen the range, and no step may be judged twice.
        steps = self._steps_of(matrix)
        return _only(matrix, (steps >= first) & (steps <= last))

    def _steps_of(self, matrix: Matrix) -> np.ndarray:
        return np.rint(matrix.times / self.step).astype(np.int64)

    def _against_peers(self, matrix: Matrix, first: int, steps: int) -> Arrivals | None:
        places, series = self._steps_of(matrix) - first, matrix.series
        if not (is_new := places >= 0).any():
            return None
        grid = np.full((PEER_STEPS + steps, len(matrix.labels)), np.nan)
        grid[PEER_STEPS + places, series] = matrix.values
        times = microseconds(self.step * (first + np.arange(-PEER_STEPS, steps)))
        rows, options = np.empty((len(matrix.labels), steps), row_type(1)), self._peer_options(matrix)
        for start, stop in spans(steps, PEER_STEPS):
            self._caller.progress.report(0)
            seen = slice(start, PEER_STEPS + stop)
            rows[:, start:stop] = judge_samples(times[seen], grid[seen], options, matrix.labels)[
                :, PEER_STEPS:
            ]
        return of_series(self.layout, _only(matrix, is_new), rows[series[is_new], places[is_new]])

    def _peer_options(self, matrix: Matrix) -> PeerOptions:
        """Series of the past may lack a label of `group_by`, and are then one group."""
        known = {name for labels in matrix.labels for name in labels}
        names = "sensitivity", "direction", "min_deviation"
        return PeerOptions(
            group_by=tuple(name for name in self._settings["group_by"] or () if name in known),
            **{name: self._settings[name] for name in names if self._settings[name] is not None},
        )


def _only(matrix: Matrix, kept: np.ndarray) -> Matrix:
    if kept.all():
        return matrix
    counts = np.bincount(matrix.series[kept], minlength=len(matrix.labels))
    return replace(matrix, counts=counts, times=matrix.times[kept], values=matrix.values[kept])
