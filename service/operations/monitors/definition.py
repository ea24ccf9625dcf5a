"""A monitor's settings, and looking one up."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import Connection, Row, bindparam, select

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.options import option
from isopleth.algorithms.monitoring.history import Watch
from isopleth.algorithms.outliers.rate import DIRECTION_DOC, Direction, rate_option
from isopleth.service.context import Caller
from isopleth.service.errors import not_found
from isopleth.service.operations.monitors.layout import Layout
from isopleth.service.store.exclusive import Exclusive, exclusive
from isopleth.service.store.relations.monitors import monitors

BY_NAME = select(monitors).where(monitors.c.team == bindparam("team"), monitors.c.name == bindparam("name"))


@dataclass(frozen=True)
class MonitorOptions:
    fields: tuple[str, ...] | None = option(
        "The numbers to watch. Without this or `distance`, every number of the first records.", None
    )
    counters: tuple[str, ...] | None = option(
        "The fields that are running totals, watched by their rate. If omitted, those named `*_total`.", None
    )
    time_field: str | None = option(
        "When a record was measured. Found in the first records if omitted.", None
    )
    key_fields: tuple[str, ...] | None = option("Fields, such as a host, that each get a history.", None)
    window: int = option(
        "How many records of each key a verdict looks back on.", 4096, minimum=20, maximum=50_000
    )
    false_alarm_rate: float = rate_option()
    direction: Direction = option(DIRECTION_DOC, "both")


@dataclass(frozen=True)
class Monitor:
    row: Row

    @cached_property
    def layout(self) -> Layout | None:
        return Layout(**self.row.layout) if self.row.layout else None

    def watch(self, layout: Layout) -> Watch:
        settings = self.row.settings
        limits = settings["window"], settings["false_alarm_rate"], settings["direction"]
        return Watch(
            len(layout.fields), *limits, layout.time_field is not None, layout.distance, layout.counter_places
        )


def look_up(connection: Connection, caller: Caller, name: str) -> Monitor | None:
    row = connection.execute(BY_NAME, {"team": caller.team, "name": name}).first()
    return Monitor(row) if row else None


def find(connection: Connection, caller: Caller, name: str) -> Monitor:
    if not (monitor := look_up(connection, caller, name)):
        raise not_found("monitor", name)
    return monitor


@contextmanager
def locked(caller: Caller, name: str) -> Iterator[Exclusive]:
    """The monitor of this name for this thread alone, in all processes."""
    key = "monitor", caller.team, name
    with (
        caller.service.turns.take(caller.progress, *key),
        exclusive(caller.database, *key, progress=caller.progress) as hold,
    ):
        yield hold
