"""Turns a request into terms, and hands each term its columns."""

from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa

from isopleth.algorithms.auto.terms import automatic_terms
from isopleth.algorithms.core.errors import InputError, unknown
from isopleth.algorithms.distances.groups import Groups
from isopleth.algorithms.distances.metric import RecordError
from isopleth.algorithms.distances.terms import Term, parse_terms, shorthand
from isopleth.algorithms.methods.model import Request
from isopleth.algorithms.tables.columns import ColumnType, column_types
from isopleth.algorithms.tables.names import find

Result = TypeVar("Result")


class Source:
    """The records, or with `group_by` their groups."""

    def __init__(
        self, records: pa.Table, group_by: str | None, order_by: str | None, fields: Collection[str]
    ) -> None:
        self.records = records
        self.groups = None if group_by is None else Groups.of(records, group_by, order_by, list(fields))

    def apply(self, index: int, term: Term, work: Callable[..., Result], *more: Any) -> Result:
        """`work` on a term's columns. An error comes out naming the term, and the group if there is one."""
        try:
            if self.groups:
                return work(self.groups.columns(term.fields, term.metric), *more)
            return work(self.records.select(term.fields), *more)
        except InputError as error:
            detail, path = error.detail, f"distance.{index}.{error.field or 'fields'}"
            if self.groups and isinstance(error, RecordError):
                detail = f"Group {self.groups.keys[error.row].as_py()!r}: {error.problem}"
            raise InputError(detail, field=path, code=error.code) from None


class Resolved(NamedTuple):
    terms: Sequence[Term]
    # Of the keys, and of the fields that the terms compare.
    types: dict[str, ColumnType]
    group_by: str | None
    order_by: str | None
    # Left out on the caller's behalf.
    ignored_fields: list[str]


def resolve(records: pa.Table, request: Request) -> tuple[Resolved, Source]:
    if not len(records):
        raise InputError("There are no records to compare.", field="records")
    given, types = request.distance, column_types(records.schema)
    group_by, order_by = _keys(request, types)
    if isinstance(given, str):
        resolved = _of_shorthand(given, tuple(types.items()), group_by, order_by)
    elif given is None:
        offered = _offered(types, group_by, order_by)
        source = Source(records, group_by, order_by, offered)
        given = automatic_terms(records, offered, source.groups, order_by is not None)
        resolved = _of_terms(given, types, group_by, order_by, offered)
        if not resolved.ignored_fields:
            return resolved, source
    else:
        resolved = _of_terms(given, types, group_by, order_by, ())
        resolved = resolved._replace(terms=_blanks_turned_off(resolved.terms, records, types))
    return resolved, Source(records, group_by, order_by, resolved.types)


def _keys(request: Request, names: Collection[str]) -> tuple[str | None, str | None]:
    if request.group_by is None:
        if request.order_by is not None:
            raise InputError("order_by orders the rows of a group, so it needs group_by.", field="order_by")
        return None, None
    group_by = column_named(request.group_by, names, "group_by")
    return group_by, None if request.order_by is None else column_named(request.order_by, names, "order_by")


def _offered(types: dict[str, ColumnType], *keys: str | None) -> dict[str, ColumnType]:
    return {name: kind for name, kind in types.items() if name not in keys}


@lru_cache(maxsize=32)
def _of_shorthand(
    metric: str, columns: tuple[tuple[str, ColumnType], ...], group_by: str | None, order_by: str | None
) -> Resolved:
    """Remembered, since parsing takes as long as the search of a small fit."""
    types = dict(columns)
    offered = _offered(types, group_by, order_by)
    return _of_terms(shorthand(metric, offered), types, group_by, order_by, offered)


def _of_terms(
    given: Any,
    types: dict[str, ColumnType],
    group_by: str | None,
    order_by: str | None,
    offered: Collection[str],
) -> Resolved:
    terms = [_with_columns(term, types, index) for index, term in enumerate(parse_terms(given))]
    used = {name: types[name] for name in (group_by, order_by, *fields_of(terms)) if name is not None}
    return Resolved(terms, used, group_by, order_by, [name for name in offered if name not in used])


def _blanks_turned_off(
    terms: Sequence[Term], records: pa.Table, types: dict[str, ColumnType]
) -> Sequence[Term]:
    """A field with no values has no true type. Its term is skipped, unless that would leave none."""

    def is_blank(term: Term) -> bool:
        misfits = (name for name in term.fields if types[name] not in term.metric.accepts)
        return any(records[name].null_count == len(records) for name in misfits)

    kept = [term.changed(weight=0.0) if is_blank(term) else term for term in terms]
    return kept if any(term.options.weight for term in kept) else terms


def fields_of(terms: Sequence[Term]) -> list[str]:
    return list(dict.fromkeys(name for term in terms for name in term.fields))


def column_named(name: str, names: Collection[str], path: str) -> str:
    if (found := find(name, names)) is None:
        raise unknown("field", name, names, field=path)
    return found


def _with_columns(term: Term, names: Collection[str], index: int) -> Term:
    path = f"distance.{index}.fields"
    fields = tuple(column_named(name, names, path) for name in term.fields)
    if not fields or len(set(fields)) < len(fields):
        raise InputError("fields must name one or more fields, each once.", field=path)
    return term if fields == term.options.fields else term.changed(fields=fields)
