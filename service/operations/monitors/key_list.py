"""Listing and searching a monitor's keys."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar, Literal

import orjson
from sqlalchemy import ColumnElement, Row, Subquery, case, func, or_, select

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.state import Json
from isopleth.service.context import Caller
from isopleth.service.json_text import moment, to_json
from isopleth.service.operations.monitors.definition import find
from isopleth.service.operations.monitors.keys import NO_DATA, labels_of, named_key, with_status
from isopleth.service.operations.monitors.layout import Layout
from isopleth.service.operations.paging import Page, page_of
from isopleth.service.store.relations.monitors import monitor_keys as keys

LONGEST_SEARCH, MAX_TERMS = 1000, 32
# The end of the year 9999. As a float, a time just before it rounds up to a year that cannot be written.
LAST_MOMENT = 253_402_300_799.999
_QUOTED = r'"(?:[^"\\]|\\.)*"'
# Commas and braces part terms too, so that a selector can be pasted.
TERM = re.compile(rf'(?:({_QUOTED}|[^\s,{{}}="]+)=)?({_QUOTED}|[^\s,{{}}]+|(?<==))')


@dataclass(frozen=True)
class KeyFilter:
    takes_nul: ClassVar = True
    key: str | None = option("Only this key.", None)
    search: str | None = option(
        "Terms that must all match, in any case: part of the key, `zone=eu` for the start of a label, or"
        ' `zone="eu-1"` for all of it.',
        None,
    )
    only: Literal["alerting", "no_data"] | None = option("Only the keys in this state.", None)
    order: Literal["key", "trouble"] = option(
        "With `trouble`: keys in an episode, silent keys, outliers, and then the rest."
        " A key whose state changes between pages may be missed, or come twice.",
        "key",
    )


def listed(caller: Caller, name: str, asked: KeyFilter, page: Page) -> Json:
    with caller.database.read() as connection:
        monitor = find(connection, caller, name)
        # Filters come after this, since a key's status depends on the others.
        found = with_status(keys.c.monitor == monitor.row.id)
        chosen = [_matches(found, monitor.layout, *term) for term in _terms(asked.search or "")]
        if asked.key is not None:
            chosen.append(found.c.key == named_key(asked.key))
        if asked.only:
            chosen.append(found.c.alerting if asked.only == "alerting" else found.c.status == NO_DATA)
        place = (_urgency(found) + found.c.key if asked.order == "trouble" else found.c.key).label("place")
        shown = "key", "labels", "learned", "status", "episodes", "in_episode", "alerting"
        query = select(*found.c[(*shown, "measured_at", "checked_at")], place).where(*chosen)
        return page_of(connection, query, place, page, lambda row: _shown(row, monitor.layout))


def _urgency(found: Subquery) -> ColumnElement[str]:
    states = found.c.alerting, found.c.missed, found.c.in_episode, found.c.status == NO_DATA
    ranked = enumerate((*states, found.c.status == "outlier"))
    return case(*((state, str(rank)) for rank, state in ranked), else_="9")


def _terms(search: str) -> list[tuple[str, str]]:
    if len(search) > LONGEST_SEARCH or len(terms := TERM.findall(search)) > MAX_TERMS:
        detail = f"A search has at most {MAX_TERMS} terms, and {LONGEST_SEARCH:,} characters."
        raise InputError(detail, field="search")
    return terms


def _unquoted(text: str) -> str:
    with suppress(orjson.JSONDecodeError):
        if text.startswith('"'):
            return orjson.loads(text)
    # It may be half typed.
    return text.removeprefix('"')


def _literal(text: str) -> str:
    """A pattern for this text within JSON, which is how keys and labels are stored."""
    return re.sub(r"[\\%_]", r"\\\g<0>", to_json(text).decode()[1:-1])


def _like(column: ColumnElement[str], pattern: str) -> ColumnElement[bool]:
    return func.lower(column).like(func.lower(pattern), escape="\\")


def _matches(found: Subquery, layout: Layout | None, label: str, written: str) -> ColumnElement[bool]:
    name, value = _unquoted(label), _unquoted(written)
    rest = "" if re.fullmatch(_QUOTED, written) else "%"
    fields = layout.key_fields if layout else []
    if label and not fields:
        return _like(found.c.labels, f'%"{_literal(name)}":"{_literal(value)}{rest}"%')
    part = value.replace("%", "%25").replace("/", "%2F") if len(fields) > 1 else value
    if name in fields:
        parts = (_literal(part) + rest if field == name else "%" for field in fields)
        return _like(found.c.key, f'"{"/".join(parts)}"')
    start = f"{name}=" if label else ""
    texts = dict.fromkeys((start + value, start + part))
    return or_(*(_like(found.c.key, f'"%{_literal(text)}%"') for text in texts))


def _shown(row: Row, layout: Layout | None) -> Json:
    return {
        "key": orjson.loads(row.key),
        "labels": labels_of(row, layout),
        "records": row.learned,
        "status": row.status,
        "episode": row.episodes if row.in_episode else None,
        "alerting": row.alerting,
        "time": moment(row.measured_at and min(row.measured_at, LAST_MOMENT)),
        "checked_at": moment(row.checked_at),
    }
