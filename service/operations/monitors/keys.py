"""A monitor's keys: their stored form, their state, and deleting them."""

import time
from dataclasses import dataclass
from typing import ClassVar

import orjson
import pyarrow as pa
from sqlalchemy import ColumnElement, Row, Subquery, case, func, select

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.monitoring.rows import STATUSES
from isopleth.algorithms.tables import text
from isopleth.service.context import Caller, Service
from isopleth.service.json_text import moment, to_json
from isopleth.service.operations.monitors.definition import find, locked
from isopleth.service.operations.monitors.layout import Layout
from isopleth.service.operations.paging import Page, page_of
from isopleth.service.store import monitor_rows
from isopleth.service.store.monitor_log import MAX_DELAY, MAX_LEAD
from isopleth.service.store.relations.monitors import monitor_keys as keys
from isopleth.service.store.relations.monitors import monitor_polls as polls
from isopleth.service.store.relations.monitors import monitors

LONGEST_KEY = 256
NO_DATA = "no_data"
KEY_STATUSES = (*STATUSES, NO_DATA)
# How long a series that is gone pages.
MISSED_SECONDS = 86_400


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


def with_status(*chosen: ColumnElement[bool]) -> Subquery:
    """All the keys of some monitors. One has no data if it is behind the clock, or behind the others.

    For a query, the clock is the step that it has come to. So one that fails makes no key silent.
    """
    is_polled, now = polls.c.monitor.is_not(None), time.time()
    silence = func.coalesce(monitors.c.no_data_after, keys.c.lapses_after)
    quiet_for = case((is_polled, polls.c.watched_until - keys.c.measured_at), else_=now - keys.c.checked_at)
    # A key whose times are ahead of the clock leaves no other behind, unless all are.
    timely = case((keys.c.measured_at <= keys.c.checked_at + MAX_LEAD, keys.c.measured_at))
    newest = func.coalesce(
        *(func.max(at).over(partition_by=keys.c.monitor) for at in (timely, keys.c.measured_at))
    )
    is_silent = (quiet_for > silence) | (~is_polled & (keys.c.measured_at + silence < newest))
    # History pages nobody, and nor does a series that has long been gone.
    is_missed = case(
        (is_polled, (keys.c.measured_at > polls.c.started_at) & (quiet_for < silence + MISSED_SECONDS)),
        else_=keys.c.measured_at + keys.c.lapses_after + MAX_DELAY > keys.c.checked_at,
    )
    # The episode of a silent key lapses: a host may be gone for good.
    in_episode = keys.c.alerting & (quiet_for < keys.c.lapses_after)
    return (
        select(
            *(keys.c[name] for name in ("monitor", "key", "learned", "episodes", "alerts", "checked_at")),
            case((is_silent, NO_DATA), else_=keys.c.status).label("status"),
            in_episode.label("in_episode"),
            (in_episode & keys.c.is_paging).label("alerting"),
            (is_silent & is_missed).label("missed"),
            *(keys.c[name] for name in ("labels", "newest", "paged")),
        )
        .join_from(keys, monitors, monitors.c.id == keys.c.monitor)
        .outerjoin(polls, polls.c.monitor == keys.c.monitor)
        .where(*chosen)
        .subquery()
    )


def labels_of(row: Row, layout: Layout | None) -> dict[str, str]:
    """Those of the key's series, or the values of its key fields."""
    if row.labels:
        return orjson.loads(row.labels)
    return layout.key_values(orjson.loads(row.key)) if layout else {}


def listed(caller: Caller, name: str, page: Page) -> Json:
    with caller.database.read() as connection:
        monitor = find(connection, caller, name)
        found = with_status(keys.c.monitor == monitor.row.id)
        return page_of(connection, select(found), found.c.key, page, lambda row: _shown(row, monitor.layout))


def _shown(row: Row, layout: Layout | None) -> Json:
    return {
        "key": orjson.loads(row.key),
        "labels": labels_of(row, layout),
        "records": row.learned,
        "status": row.status,
        "episode": row.episodes if row.in_episode else None,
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
    unload(service, monitor_id)
    service.database.reclaim()


def unload(service: Service, monitor_id: str) -> None:
    for entry in service.cache.listed():
        if entry[:2] == ("monitor", monitor_id):
            service.cache.drop(entry)
