"""A monitor's keys: their stored form, their state, and deleting them."""

import time
from dataclasses import dataclass

import orjson
from sqlalchemy import ColumnElement, Row, delete, func, select, update

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.state import Json
from isopleth.service.context import Caller
from isopleth.service.json_text import moment, to_json
from isopleth.service.operations.monitors.definition import find
from isopleth.service.operations.paging import Page, page_of
from isopleth.service.store.database import lock
from isopleth.service.store.relations.monitors import monitor_keys as keys
from isopleth.service.store.relations.monitors import monitor_pages as pages
from isopleth.service.store.relations.monitors import monitors

LONGEST_KEY = 256


@dataclass(frozen=True)
class KeySelection:
    key: str | None = option("This key.", None)
    idle: float | None = option("Keys that have learned no record for this many seconds.", None, minimum=0)


def stored_key(key: str | None) -> str:
    if key and len(key) > LONGEST_KEY:
        raise InputError(
            f"A key has at most {LONGEST_KEY} characters, unlike {key!r:.60}.", field="key_fields"
        )
    return to_json(key).decode()


def is_alerting() -> ColumnElement[bool]:
    return keys.c.alerting & (keys.c.checked_at + keys.c.lapses_after > time.time())


def listed(caller: Caller, name: str, page: Page) -> Json:
    state = keys.c.learned, keys.c.status, keys.c.episodes, keys.c.checked_at, is_alerting().label("alerting")
    with caller.database.read() as connection:
        query = select(keys.c.key, *state).where(keys.c.monitor == find(connection, caller, name).row.id)
        return page_of(connection, query, keys.c.key, page, _shown)


def _shown(row: Row) -> Json:
    return {
        "key": orjson.loads(row.key),
        "records": row.learned,
        "status": row.status,
        "episode": row.episodes if row.alerting else None,
        "checked_at": moment(row.checked_at),
    }


def remove(caller: Caller, name: str, asked: KeySelection) -> int:
    """Tells how many keys were deleted."""
    chosen = [] if asked.key is None else [keys.c.key == stored_key(asked.key)]
    chosen += [] if asked.idle is None else [keys.c.checked_at <= time.time() - asked.idle]
    with caller.database.write() as connection:
        lock(connection, "monitor", caller.team, name)
        monitor = find(connection, caller, name).row
        if not chosen:
            raise InputError("Say which keys to delete, with `key` or `idle`.", field="key")
        chosen.append(keys.c.monitor == monitor.id)
        totals = select(func.count(), func.sum(keys.c.learned), func.sum(keys.c.episodes)).where(*chosen)
        count, records, episodes = connection.execute(totals).one()
        if not count:
            return 0
        of_chosen = pages.c.monitor == monitor.id, pages.c.key.in_(select(keys.c.key).where(*chosen))
        connection.execute(delete(pages).where(*of_chosen))
        connection.execute(delete(keys).where(*chosen))
        # The new revision makes every process drop the histories that it holds.
        changed = {
            "revision": monitor.revision + 1,
            "deleted_records": monitor.deleted_records + int(records),
            "deleted_episodes": monitor.deleted_episodes + int(episodes),
        }
        connection.execute(update(monitors).where(monitors.c.id == monitor.id).values(changed))
    release(caller, monitor.id)
    return count


def release(caller: Caller, monitor_id: str) -> None:
    """Gives back the memory and the disk of deleted histories."""
    cache = caller.service.cache
    for entry in cache.listed():
        if entry[:2] == ("monitor", monitor_id):
            cache.drop(entry)
    caller.database.reclaim()
