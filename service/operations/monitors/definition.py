"""A monitor's settings, and looking one up."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Literal

from sqlalchemy import Connection, Row

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.monitoring.priors import RECOVERY_SECONDS
from isopleth.algorithms.monitoring.watch import MAX_RECORDS, MIN_RECORDS, Watch, Window
from isopleth.algorithms.outliers.rate import DIRECTION_DOC, Direction
from isopleth.service.context import Caller
from isopleth.service.errors import not_found
from isopleth.service.operations.monitors.layout import Layout
from isopleth.service.store import monitor_rows
from isopleth.service.store.exclusive import Exclusive, exclusive

# A query's episode ends after this many healthy steps, if that is sooner than the usual recovery time.
RECOVERY_STEPS = 15


@dataclass(frozen=True)
class MonitorOptions:
    fields: tuple[str, ...] | None = option(
        "The number fields to watch. Without this or `distance`, all those in the first records.", None
    )
    text_fields: tuple[str, ...] | None = option(
        "The text fields to watch for values never seen before. If omitted: the text fields of the "
        "`distance` or, if there are neither `fields` nor a `distance`, those in the first records.",
        None,
    )
    counters: tuple[str, ...] | None = option(
        "The fields that are running totals, watched by their rate. If omitted, those named `*_total`.", None
    )
    time_field: str | None = option(
        "The field that says when a record was measured. If omitted, it is found in the first records.", None
    )
    key_fields: tuple[str, ...] | None = option(
        "Fields, such as host, that tell series apart. Each combination of their values is a key, "
        "with a history of its own.",
        None,
    )
    time_zone: str | None = option(
        "The time zone that daily and weekly patterns follow, such as `Europe/Berlin`. Without one, "
        "the monitor notices by itself when a pattern shifts by an hour.",
        None,
    )
    window: int | str | None = option(
        "How long a key's records are kept, and its past outliers remembered: a number of records, or"
        " a duration such as `35d`. If omitted, 35 days and at least 4,096 records.",
        None,
        minimum=MIN_RECORDS,
        maximum=MAX_RECORDS,
    )
    false_alarm_rate: float | None = option(
        "The chance that a healthy record is called an outlier. If omitted, the rate that gives each "
        "key one false alarm in ten weeks.",
        None,
        above=0,
        maximum=0.5,
    )
    direction: Direction = option(DIRECTION_DOC, "both")
    min_duration: float = option("An episode alerts once it has lasted this many seconds.", 0.0, minimum=0)
    min_deviation: float = option(
        "A value is an outlier only if it is at least this far from what is expected, in its own units.",
        0.0,
        minimum=0,
    )
    no_data_after: float | None = option(
        "Seconds of silence after which a key's status is `no_data`. If omitted, ten times the usual "
        "gap between its records, and at least an hour (five minutes for a `query`).",
        None,
        above=0,
    )
    query: str | None = option("PromQL, which the service runs each `step`. Each series is a key.", None)
    step: float | None = option(
        "For a `query`: the seconds between its samples; 60 if omitted.", None, minimum=0.1, maximum=86_400
    )
    backfill: str | None = option(
        "For a `query`: how much of the past to learn from first, such as `14d`. Outliers in that "
        "past raise no alert in `/metrics`.",
        None,
    )
    against: Literal["history", "peers"] = option(
        "For a `query`: whether each series is compared with its own past, or with the other series.",
        "history",
    )
    delay: float | None = option(
        "For a `query`: the seconds to wait for late samples before a step is judged. If omitted, one"
        " step, and at most 30.",
        None,
        minimum=0,
        maximum=86_400,
    )
    group_by: tuple[str, ...] | None = option(
        "Against `peers`: labels, such as role. Only series with the same values of these are peers.", None
    )
    sensitivity: float | None = option(
        "Against `peers`: from 0 to 1, and 0.5 if omitted. Higher narrows the band.",
        None,
        minimum=0,
        maximum=1,
    )


# For a setting that came after a monitor was stored.
DEFAULTS = asdict(MonitorOptions())


@dataclass(frozen=True)
class Monitor:
    row: Row

    @cached_property
    def layout(self) -> Layout | None:
        return Layout(**self.row.layout) if self.row.layout else None

    @cached_property
    def settings(self) -> Json:
        return DEFAULTS | self.row.settings

    def watch(self, layout: Layout) -> Watch:
        return watch_of(self.settings, layout)


def watch_of(settings: Json, layout: Layout) -> Watch:
    names = "false_alarm_rate", "direction", "time_zone", "min_duration", "min_deviation"
    return Watch(
        len(layout.fields),
        Window.of(settings["window"], layout.width),
        timed=layout.time_field is not None,
        distance=layout.distance,
        counters=layout.counter_places,
        texts=len(layout.text_fields),
        recovery_seconds=min(RECOVERY_SECONDS, RECOVERY_STEPS * (settings["step"] or RECOVERY_SECONDS)),
        by_peers=settings["against"] == "peers",
        **{name: settings[name] for name in names},
    )


def look_up(connection: Connection, caller: Caller, name: str) -> Monitor | None:
    row = monitor_rows.by_name(connection, caller.team, name)
    return Monitor(row) if row else None


def find(connection: Connection, caller: Caller, name: str) -> Monitor:
    if not (monitor := look_up(connection, caller, name)):
        raise not_found("monitor", name)
    return monitor


@contextmanager
def locked(caller: Caller, name: str) -> Iterator[Exclusive]:
    """Locks the monitor of this name against all other threads and processes."""
    key = "monitor", caller.team, name
    with (
        caller.service.turns.take(caller.progress, *key),
        exclusive(caller.database, *key, progress=caller.progress) as hold,
    ):
        yield hold
