"""Making, describing and deleting monitors."""

import time
from dataclasses import asdict

import orjson
from sqlalchemy import Connection, Row

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.registry import metric_named
from isopleth.algorithms.distances.terms import parse_terms
from isopleth.algorithms.monitoring.watch import MAX_VALUES, Window, zone_transitions
from isopleth.service.context import Caller, Service
from isopleth.service.errors import Problem
from isopleth.service.json_text import moment, to_json
from isopleth.service.operations.monitors import polling
from isopleth.service.operations.monitors.definition import Monitor, MonitorOptions, find, locked, look_up
from isopleth.service.operations.monitors.keys import release
from isopleth.service.operations.monitors.layout import MAX_FIELDS, MAX_TEXT_FIELDS
from isopleth.service.operations.monitors.queries import Query, with_query_defaults
from isopleth.service.operations.name_search import MAX_NAME_LENGTH, NameSearch
from isopleth.service.operations.paging import Page
from isopleth.service.store import monitor_key_rows, monitor_rows
from isopleth.service.store.exclusive import exclusive

ABANDONED_SECONDS = 600
# The settings that decide what the stored records mean.
COLUMN_SETTINGS = ("fields", "text_fields", "counters", "distance", "time_field", "key_fields")


def put(
    caller: Caller, name: str, asked: MonitorOptions, distance: str | list[Json] | None, *, only_new: bool
) -> bool:
    """Tells whether the monitor is new."""
    if len(name) > MAX_NAME_LENGTH:
        raise InputError(f"A monitor's name has at most {MAX_NAME_LENGTH} characters.", field="name")
    if (settings := settings_of(asked, distance))["query"]:
        Query(caller, settings).try_out()
    stored = {"settings": settings, "no_data_after": asked.no_data_after}
    with locked(caller, name) as hold, hold.transaction() as connection:
        if not (monitor := look_up(connection, caller, name)):
            monitor_id = monitor_rows.create(connection, caller.team, name, **stored)
            polling.schedule(connection, caller, monitor_id, settings, None)
            return True
        if only_new:
            raise Problem(412, "monitor_exists", f"There is already a monitor {name}. Choose another name.")
        _refuse_other_columns(monitor, settings)
        if settings != monitor.settings:
            monitor_rows.revise(connection, monitor.row.id, **stored)
            polling.schedule(connection, caller, monitor.row.id, settings, monitor)
        return False


def settings_of(asked: MonitorOptions, distance: str | list[Json] | None) -> Json:
    """Checked, and as they are stored."""
    _check(asked, distance)
    return with_query_defaults(orjson.loads(to_json(asdict(asked) | {"distance": distance})))


def _check(asked: MonitorOptions, distance: str | list[Json] | None) -> None:
    if isinstance(distance, str):
        metrics = [metric_named(distance, "distance").name]
    else:
        metrics = [] if distance is None else [term.metric.name for term in parse_terms(distance)]
    if "semantic" in metrics:
        raise InputError(
            "A monitor stores no embeddings, so it takes no semantic term. Use template or tfidf_cosine.",
            field="distance",
            code="unsupported_distance",
        )
    fields, texts = asked.fields or (), asked.text_fields or ()
    others = [*(asked.key_fields or ()), *([asked.time_field] if asked.time_field else [])]
    # A distance may compare texts that `fields` names, and those are then in both lists.
    for named in ([*fields, *others], [*texts, *others, *(() if distance else fields)]):
        if len({name.casefold() for name in named}) < len(named) or "" in named:
            detail = "Name each column once among fields, text_fields, key_fields and time_field."
            raise InputError(detail, field="fields")
    if len(texts) > MAX_TEXT_FIELDS:
        raise InputError(f"A monitor has at most {MAX_TEXT_FIELDS} text_fields.", field="text_fields")
    if asked.time_zone is not None:
        zone_transitions(asked.time_zone)
    if (
        len(fields) > MAX_FIELDS
        or len(fields) * Window.of(asked.window, len(fields)).max_records > MAX_VALUES
    ):
        limit = f"{MAX_FIELDS} fields, and {MAX_VALUES:,} values in a window"
        raise InputError(f"A monitor has at most {limit}.", field="fields")


def _refuse_other_columns(monitor: Monitor, settings: Json) -> None:
    if monitor.layout and bool(settings["query"]) != bool(monitor.settings["query"]):
        raise _holds_records("query", "it cannot gain or lose a query")
    if monitor.layout and settings["against"] != monitor.settings["against"]:
        raise _holds_records("against", "against cannot change")
    for name, settled in _settled(monitor.row).items():
        asked = settings[name] or None
        # Naming none of these is not the same as leaving them to be found.
        drops_all = name in ("counters", "text_fields") and settings[name] == [] and settled
        if drops_all or asked not in (monitor.row.settings.get(name) or None, settled):
            raise _holds_records(name, f"{name} cannot change")


def _holds_records(name: str, consequence: str) -> Problem:
    detail = f"This monitor holds records, so {consequence}. Delete it first, or use another name."
    return Problem(409, "monitor_holds_records", detail, {name: [detail]})


def _settled(row: Row) -> Json:
    is_settled = row.layout and not row.settings.get("query")
    return {name: row.layout.get(name) or None for name in COLUMN_SETTINGS} if is_settled else {}


def described(caller: Caller, name: str) -> Json:
    with caller.database.read() as connection:
        return _shown(connection, find(connection, caller, name).row)


def listed(caller: Caller, asked: NameSearch, page: Page) -> Json:
    with caller.database.read() as connection:
        rows = monitor_rows.listed(connection, caller.team, page.keyset, asked.search)
        return page.by_column(rows, "id", lambda row: _shown(connection, row))


def _shown(connection: Connection, row: Row) -> Json:
    records, *numbers = monitor_key_rows.summary(connection, row.id)
    settings = dict.fromkeys(COLUMN_SETTINGS) | Monitor(row).settings | _settled(row)
    counts = {"records": int(records or 0) + row.deleted_records}
    counts |= zip(("keys", "alerting", "no_data"), numbers, strict=True)
    polled = polling.described(connection, row.id) if settings["query"] else None
    return {"name": row.name, **settings, **counts, "polling": polled, "created_at": moment(row.created_at)}


def remove(caller: Caller, name: str) -> None:
    with locked(caller, name) as hold:
        monitor_id = find(hold.connection, caller, name).row.id
        with hold.transaction() as connection:
            monitor_rows.unlist(connection, monitor_id)
    _erase(caller.service, monitor_id)


def _erase(service: Service, monitor_id: str) -> None:
    with exclusive(service.database, "monitor rows", monitor_id) as hold:
        monitor_rows.erase(hold, monitor_id)
    release(service, monitor_id)


def sweep(service: Service) -> None:
    """Ends a delete that a crash cut short."""
    with service.database.read() as connection:
        monitor_id = monitor_rows.abandoned(connection, time.time() - ABANDONED_SECONDS)
    if monitor_id:
        _erase(service, monitor_id)
