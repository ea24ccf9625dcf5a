"""Making, describing and deleting monitors."""

from dataclasses import asdict

import orjson
from sqlalchemy import Connection, Row, delete, func, insert, select, update

from isopleth.algorithms.distances.registry import metric_named
from isopleth.algorithms.distances.terms import parse_terms
from isopleth.algorithms.errors import InputError
from isopleth.algorithms.methods.model import Json
from isopleth.service.context import Caller
from isopleth.service.errors import Problem
from isopleth.service.json_text import moment, to_json
from isopleth.service.operations.monitors.finding import Monitor, Settings, find, look_up
from isopleth.service.operations.monitors.layout import MOST_FIELDS
from isopleth.service.operations.paging import Page, page_of
from isopleth.service.store.database import clock, lock
from isopleth.service.store.relations import new_id
from isopleth.service.store.relations.monitors import monitor_keys as keys
from isopleth.service.store.relations.monitors import monitor_pages, monitors

LONGEST_NAME = 200
MOST_HELD_VALUES = 2_000_000
# The settings that decide what the stored records mean.
COLUMN_SETTINGS = ("fields", "distance", "time_field", "key_fields")


def put(caller: Caller, name: str, asked: Settings, distance: str | list[Json] | None) -> bool:
    """Tells whether the monitor is new."""
    _check(name, asked, distance)
    settings = orjson.loads(to_json(asdict(asked) | {"distance": distance}))
    with caller.database.write() as connection:
        lock(connection, "monitor", caller.team, name)
        if not (monitor := look_up(connection, caller, name)):
            new = {"id": new_id(), "team": caller.team, "name": name, "settings": settings, "revision": 0}
            connection.execute(insert(monitors).values(**new, created_at=clock()))
            return True
        _refuse_other_columns(monitor, settings)
        if settings != monitor.row.settings:
            changed = {"settings": settings, "revision": monitor.row.revision + 1}
            connection.execute(update(monitors).where(monitors.c.id == monitor.row.id).values(changed))
        return False


def _check(name: str, asked: Settings, distance: str | list[Json] | None) -> None:
    if len(name) > LONGEST_NAME:
        raise InputError(f"A monitor's name has at most {LONGEST_NAME} characters.", field="name")
    if isinstance(distance, str):
        metric_named(distance, "distance")
    elif distance is not None:
        parse_terms(distance)
    fields = asked.fields or ()
    named = [*fields, *(asked.key_fields or ()), *([asked.time_field] if asked.time_field else [])]
    if len({name.casefold() for name in named}) < len(named) or "" in named:
        raise InputError("Name each column once among fields, key_fields and time_field.", field="fields")
    if len(fields) > MOST_FIELDS or len(fields) * asked.window > MOST_HELD_VALUES:
        limit = f"{MOST_FIELDS} fields, and {MOST_HELD_VALUES:,} values in a window"
        raise InputError(f"A monitor has at most {limit}.", field="fields")


def _refuse_other_columns(monitor: Monitor, settings: Json) -> None:
    for name in COLUMN_SETTINGS if monitor.layout else ():
        if (settings[name] or None) not in (
            monitor.row.settings[name] or None,
            monitor.row.layout[name] or None,
        ):
            detail = (
                f"This monitor holds records, so {name} cannot change. Delete it first, or use another name."
            )
            raise Problem(409, "monitor_holds_records", detail, {name: [detail]})


def described(caller: Caller, name: str) -> Json:
    with caller.database.read() as connection:
        return _shown(connection, find(connection, caller, name).row)


def listed(caller: Caller, page: Page) -> Json:
    query = select(monitors).where(monitors.c.team == caller.team)
    with caller.database.read() as connection:
        return page_of(connection, query, monitors.c.id, page, lambda row: _shown(connection, row))


def _shown(connection: Connection, row: Row) -> Json:
    totals = select(func.sum(keys.c.learned), func.count(), func.count().filter(keys.c.alerting))
    records, key_count, alerting = connection.execute(totals.where(keys.c.monitor == row.id)).one()
    settled = {name: row.layout[name] or None for name in COLUMN_SETTINGS} if row.layout else {}
    counts = {"records": int(records or 0), "keys": key_count, "alerting": alerting}
    return {"name": row.name, **row.settings, **settled, **counts, "created_at": moment(row.created_at)}


def listed_keys(caller: Caller, name: str, page: Page) -> Json:
    query = select(
        keys.c.key, keys.c.learned, keys.c.status, keys.c.alerting, keys.c.episodes, keys.c.checked_at
    )
    with caller.database.read() as connection:
        query = query.where(keys.c.monitor == find(connection, caller, name).row.id)
        return page_of(connection, query, keys.c.key, page, _shown_key)


def _shown_key(row: Row) -> Json:
    state = {"status": row.status, "episode": row.episodes if row.alerting else None}
    return {
        "key": orjson.loads(row.key),
        "records": row.learned,
        **state,
        "checked_at": moment(row.checked_at),
    }


def remove(caller: Caller, name: str) -> None:
    with caller.database.write() as connection:
        lock(connection, "monitor", caller.team, name)
        monitor_id = find(connection, caller, name).row.id
        for column in (monitor_pages.c.monitor, keys.c.monitor, monitors.c.id):
            connection.execute(delete(column.table).where(column == monitor_id))
    cache = caller.service.cache
    for entry in cache.listed():
        if entry[:2] == ("monitor", monitor_id):
            cache.drop(entry)
    caller.database.reclaim()
