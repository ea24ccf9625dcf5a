"""How far each monitor with a query has come, and which worker runs that query."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select, update

from isopleth.service.store.database import clock
from isopleth.service.store.monitor_rows import of_team
from isopleth.service.store.relations.monitors import monitor_polls as polls
from isopleth.service.store.relations.monitors import monitors

WITH_MONITOR = select(monitors, polls).join_from(monitors, polls, polls.c.monitor == monitors.c.id)
IS_FREE = polls.c.lease_ends_at < clock()


def create(connection: Connection, monitor_id: str, **values: Any) -> None:
    connection.execute(insert(polls).values(monitor=monitor_id, **values))


def by_monitor(connection: Connection, monitor_id: str) -> Row | None:
    """With the monitor's own columns."""
    return connection.execute(WITH_MONITOR.where(monitors.c.id == monitor_id)).first()


def listed(connection: Connection, team: str | None) -> Sequence[Row]:
    """With the monitors' own columns, for one team or for all."""
    return connection.execute(WITH_MONITOR.where(of_team(team))).all()


def save(connection: Connection, monitor_id: str, counted: Sequence[str] = (), /, **values: Any) -> None:
    """Sets these values, and adds one to each column in `counted`."""
    values |= {name: polls.c[name] + 1 for name in counted}
    connection.execute(update(polls).filter_by(monitor=monitor_id).values(**values))


def erase(connection: Connection, monitor_id: str) -> None:
    connection.execute(delete(polls).filter_by(monitor=monitor_id))


def due(connection: Connection, worker: str, now: float) -> Sequence[Row]:
    """The `monitor` and `worker` of the due queries that no other worker holds, the longest due first."""
    query = select(*polls.c["monitor", "worker"]).where((polls.c.worker == worker) | IS_FREE)
    return connection.execute(query.where(polls.c.due_at <= now).order_by(polls.c.due_at)).all()


def claim(connection: Connection, monitor_id: str, worker: str, seconds: float) -> bool:
    """False if another worker holds it."""
    change = update(polls).values(worker=worker, lease_ends_at=clock() + seconds)
    return connection.execute(change.where(polls.c.monitor == monitor_id, IS_FREE)).rowcount > 0


def renew(connection: Connection, worker: str, seconds: float) -> set[str]:
    """Renews all of a worker's leases, and gives the ids of the monitors that it still holds."""
    renewal = update(polls).filter_by(worker=worker).values(lease_ends_at=clock() + seconds)
    return set(connection.scalars(renewal.returning(polls.c.monitor)))
