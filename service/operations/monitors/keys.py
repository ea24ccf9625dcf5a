"""A monitor's keys: their stored form, their state, and deleting them."""

import time
from dataclasses import dataclass
from typing import ClassVar

import orjson
import pyarrow as pa
from sqlalchemy import ColumnElement, Row, select

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.tables import text
from isopleth.service.context import Caller, Service
from isopleth.service.json_text import moment, to_json
from isopleth.service.operations.monitors.definition import find, locked
from isopleth.service.operations.paging import Page, page_of
from isopleth.service.store import monitor_rows
from isopleth.service.store.relations.monitors import monitor_keys as keys

LONGEST_KEY = 256


@dataclass(frozen=True)
class KeySelection:
    takes_nul: ClassVar = True
    key: str | None = option("This key.", None)
    idle: float | None = option("Keys that have learned no record for this many seconds.", None, minimum=0)


def stored_key(key: str | None) -> str:
    if key and len(key) > LONGEST_KEY:
        raise InputError(
            f"A key has at most {LONGEST_KEY} characters, unlike {key!r:.60}.", field="key_fields"
        )
    return to_json(key).decode()


def named_key(written: str) -> str:
    """The stored form of a key in a query, which is tidied as the key of a record is."""
    return stored_key(text.tidy("key", pa.array([written]))[0].as_py() or written)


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
    key = None if asked.key is None else named_key(asked.key)
    with locked(caller, name) as hold:
        monitor_id = find(hold.connection, caller, name).row.id
        if key is None and asked.idle is None:
            raise InputError("Say which keys to delete, with `key` or `idle`.", field="key")
        idle_since = None if asked.idle is None else time.time() - asked.idle
        count = monitor_rows.delete_keys(hold, monitor_id, key, idle_since)
    if count:
        release(caller.service, monitor_id)
    return count


def release(service: Service, monitor_id: str) -> None:
    """Gives back the memory and the disk of deleted histories."""
    for entry in service.cache.listed():
        if entry[:2] == ("monitor", monitor_id):
            service.cache.drop(entry)
    service.database.reclaim()
