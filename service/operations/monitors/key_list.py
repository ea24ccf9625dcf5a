"""Listing and searching a monitor's keys."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar, Literal

import orjson
from sqlalchemy import Row

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.state import Json
from isopleth.service.context import Caller
from isopleth.service.json_text import moment, to_json
from isopleth.service.operations.monitors.definition import find
from isopleth.service.operations.monitors.keys import labels_of, named_key
from isopleth.service.operations.monitors.layout import Layout
from isopleth.service.operations.paging import Page
from isopleth.service.store import monitor_key_rows
from isopleth.service.store.listing import in_any_case
from isopleth.service.store.monitor_key_rows import Pattern

MAX_SEARCH_LENGTH, MAX_TERMS = 1000, 32
# The end of the year 9999. As a float, a time just before it rounds up to a year that cannot be written.
MAX_SHOWN_SECONDS = 253_402_300_799.999
_QUOTED = r'"(?:[^"\\]|\\.)*"'
# Commas and braces also separate terms, so that a PromQL selector can be pasted in.
TERM = re.compile(rf'(?:({_QUOTED}|[^\s,{{}}="]+)=)?({_QUOTED}|[^\s,{{}}]+|(?<==))')


@dataclass(frozen=True)
class KeyFilter:
    takes_nul: ClassVar = True
    key: str | None = option("Only this key.", None)
    search: str | None = option(
        "Terms that must all match, in any case. A plain term is any part of the key. `zone=eu` "
        'matches a label `zone` that starts with `eu`, and `zone="eu-1"` one that is exactly `eu-1`.',
        None,
    )
    only: Literal["alerting", "no_data"] | None = option("Only the keys in this state.", None)
    order: Literal["key", "trouble"] = option(
        "`trouble` lists keys in an episode and silent keys first, then outliers, then the rest. A "
        "key whose state changes between pages may then be missed, or listed twice.",
        "key",
    )


def listed(caller: Caller, name: str, asked: KeyFilter, page: Page) -> Json:
    with caller.database.read() as connection:
        monitor = find(connection, caller, name)
        rows = monitor_key_rows.listed(
            connection,
            monitor.row.id,
            page.keyset,
            key=None if asked.key is None else named_key(asked.key),
            patterns=[_pattern(monitor.layout, *term) for term in _terms(asked.search or "")],
            only=asked.only,
            trouble_first=asked.order == "trouble",
        )
    return page.by_column(rows, "place", lambda row: _shown(row, monitor.layout))


def _terms(search: str) -> list[tuple[str, str]]:
    if len(search) > MAX_SEARCH_LENGTH or len(terms := TERM.findall(search)) > MAX_TERMS:
        detail = f"A search has at most {MAX_TERMS} terms, and {MAX_SEARCH_LENGTH:,} characters."
        raise InputError(detail, field="search")
    return terms


def _unquoted(text: str) -> str:
    with suppress(orjson.JSONDecodeError):
        if text.startswith('"'):
            return orjson.loads(text)
    # It may be half typed.
    return text.removeprefix('"')


def _literal(text: str) -> str:
    """A regular expression for this text within JSON, which is how keys and labels are stored."""
    return in_any_case(to_json(text).decode()[1:-1])


def _pattern(layout: Layout | None, label: str, written: str) -> Pattern:
    """For one term of a search. A quoted value must be all of a label, and any other only its start."""
    name, value = _unquoted(label), _unquoted(written)
    is_whole = bool(re.fullmatch(_QUOTED, written))
    fields = layout.key_fields if layout else []
    if label and not fields:
        return Pattern("labels", f'"{_literal(name)}":"{_literal(value)}' + '"' * is_whole)
    # A key of several fields has them between slashes, with their own slashes escaped.
    part = value.replace("%", "%25").replace("/", "%2F") if len(fields) > 1 else value
    if name in fields:
        any_text = "[^/]*" if len(fields) > 1 else ".*"
        wanted = _literal(part) + ("" if is_whole else any_text)
        return Pattern("key", f'^"{"/".join(wanted if field == name else any_text for field in fields)}"$')
    start = f"{name}=" if label else ""
    texts = "|".join(map(_literal, dict.fromkeys((start + value, start + part))))
    # The closing quote keeps the search from matching the JSON of the key null.
    return Pattern("key", f'(?:{texts}).*"$')


def _shown(row: Row, layout: Layout | None) -> Json:
    return {
        "key": orjson.loads(row.key),
        "labels": labels_of(row, layout),
        "records": row.learned,
        "status": row.status,
        "episode": row.episodes if row.in_episode else None,
        "alerting": row.alerting,
        "time": moment(row.measured_at and min(row.measured_at, MAX_SHOWN_SECONDS)),
        "checked_at": moment(row.checked_at),
    }
