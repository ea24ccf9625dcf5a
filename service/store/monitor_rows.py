"""A monitor's own row, and deleting it or its keys."""

import time
from collections.abc import Sequence
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, delete, func, insert, select, update

from isopleth.service.store.database import clock
from isopleth.service.store.exclusive import Exclusive
from isopleth.service.store.listing import Keyset, contains, rows_in
from isopleth.service.store.relations import DELETED, new_id, new_stamp
from isopleth.service.store.relations.monitors import monitor_keys as keys
from isopleth.service.store.relations.monitors import monitor_pages as pages
from isopleth.service.store.relations.monitors import monitor_polls as polls
from isopleth.service.store.relations.monitors import monitors

BY_NAME = select(monitors).where(monitors.c.team == bindparam("team"), monitors.c.name == bindparam("name"))


def create(connection: Connection, team: str, name: str, **values: Any) -> str:
    """Gives its id."""
    row = {"id": (monitor_id := new_id()), "team": team, "name": name, "revision": 0, **values}
    connection.execute(insert(monitors).values(**row, created_at=clock()))
    return monitor_id


def by_name(connection: Connection, team: str, name: str) -> Row | None:
    return connection.execute(BY_NAME, {"team": team, "name": name}).first()


def listed(connection: Connection, team: str, keyset: Keyset, search: str | None) -> Sequence[Row]:
    """By id."""
    query = select(monitors).where(monitors.c.team == team, contains(monitors.c.name, search))
    return rows_in(connection, query, monitors.c.id, keyset)


def of_team(team: str | None) -> ColumnElement[bool]:
    """Chooses one team's monitors, or with None those of all teams."""
    return monitors.c.team != DELETED if team is None else monitors.c.team == team


def with_key_counts(connection: Connection, team: str | None) -> Sequence[Row]:
    """Each row also has `key_count`, and the `judged_until` of its query if it has one."""
    count = select(func.count()).where(keys.c.monitor == monitors.c.id).scalar_subquery()
    query = select(monitors, polls.c.judged_until, count.label("key_count")).where(of_team(team))
    return connection.execute(query.outerjoin(polls, polls.c.monitor == monitors.c.id)).all()


def revise(connection: Connection, monitor_id: str, **values: Any) -> None:
    """Changes the monitor and its revision, so that every process drops what it has cached of it.

    The revision is random, since a counter could reach the same number twice after a failover.
    """
    connection.execute(update(monitors).filter_by(id=monitor_id).values(**values, revision=new_stamp()))


def delete_keys(hold: Exclusive, monitor_id: str, key: str | None, idle_since: float | None) -> int:
    """Tells how many. Each key goes whole, in the same step as its pages."""
    chosen = [keys.c.monitor == monitor_id]
    chosen += [] if key is None else [keys.c.key == key]
    chosen += [] if idle_since is None else [keys.c.checked_at <= idle_since]
    names = iter(hold.connection.scalars(select(keys.c.key).where(*chosen)).all())
    count = hold.repeat(lambda step, limit: _delete_keys(step, monitor_id, list(islice(names, limit))))
    if count:
        with hold.transaction() as connection:
            revise(connection, monitor_id)
    return count


def _delete_keys(connection: Connection, monitor_id: str, names: list[str]) -> int:
    if names:
        connection.execute(delete(pages).where(pages.c.monitor == monitor_id, pages.c.key.in_(names)))
        deletion = delete(keys).where(keys.c.monitor == monitor_id, keys.c.key.in_(names))
        gone = connection.execute(deletion.returning(keys.c.learned, keys.c.alerts)).all()
        records = monitors.c.deleted_records + sum(row.learned for row in gone)
        episodes = monitors.c.deleted_episodes + sum(row.alerts for row in gone)
        revise(connection, monitor_id, deleted_records=records, deleted_episodes=episodes)
    return len(names)


def unlist(connection: Connection, monitor_id: str) -> None:
    """Frees its name. Call `erase` after the commit."""
    revise(connection, monitor_id, team=DELETED, name=monitor_id, created_at=time.time())
    connection.execute(delete(polls).filter_by(monitor=monitor_id))


def erase(hold: Exclusive, monitor_id: str) -> None:
    for column in (pages.c.monitor, keys.c.monitor, monitors.c.id):
        hold.delete(column.table, column == monitor_id)


def abandoned(connection: Connection, before: float) -> str | None:
    """A monitor that was unlisted before that time, and is not yet erased."""
    query = select(monitors.c.id).where(monitors.c.team == DELETED, monitors.c.created_at < before)
    return connection.scalar(query.limit(1))
