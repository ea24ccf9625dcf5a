"""A monitor's keys: their stored form, and deleting them."""

import time
from dataclasses import dataclass
from typing import ClassVar

import orjson
import pyarrow as pa
from sqlalchemy import Row

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.tables import text
from isopleth.service.context import Caller, Service
from isopleth.service.json_text import to_json
from isopleth.service.operations.monitors.definition import find, locked
from isopleth.service.operations.monitors.layout import Layout
from isopleth.service.store import monitor_rows

MAX_KEY_LENGTH = 256


@dataclass(frozen=True)
class KeySelection:
    takes_nul: ClassVar = True
    key: str | None = option("Only this key.", None)
    idle: float | None = option(
        "Only the keys that have had no new record for this many seconds.", None, minimum=0
    )


def stored_key(key: str | None) -> str:
    if key and len(key) > MAX_KEY_LENGTH:
        raise InputError(
            f"A key has at most {MAX_KEY_LENGTH} characters, unlike {key!r:.60}.", field="key_fields"
        )
    return to_json(key).decode()


def named_key(written: str) -> str:
    """The stored form of a key in a query, which is tidied as the key of a record is."""
    return stored_key(text.tidy("key", pa.array([written]))[0].as_py() or written)


def labels_of(row: Row, layout: Layout | None) -> dict[str, str]:
    """Those of the key's series, or the values of its key fields."""
    if row.labels:
        return orjson.loads(row.labels)
    return layout.key_values(orjson.loads(row.key)) if layout else {}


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
    unload(service, monitor_id)
    service.database.reclaim()


def unload(service: Service, monitor_id: str) -> None:
    for entry in service.cache.listed():
        if entry[:2] == ("monitor", monitor_id):
            service.cache.drop(entry)
