"""Turns a request into terms, and hands each term its columns."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import TypeVar

import pyarrow as pa

from isopleth.algorithms.columns import column_type
from isopleth.algorithms.distances.automatic import automatic_terms
from isopleth.algorithms.distances.groups import Groups
from isopleth.algorithms.distances.metric import RecordError
from isopleth.algorithms.distances.terms import Term, parse_terms, shorthand
from isopleth.algorithms.errors import InputError, unknown
from isopleth.algorithms.methods.model import Request
from isopleth.algorithms.spelling import find

Result = TypeVar("Result")


@dataclass(frozen=True)
class Source:
    records: pa.Table
    groups: Groups | None

    @classmethod
    def of(cls, records: pa.Table, group_by: str | None, order_by: str | None, fields: list[str]) -> "Source":
        return cls(records, None if group_by is None else Groups.of(records, group_by, order_by, fields))

    def apply(self, index: int, term: Term, work: Callable[[pa.Table], Result]) -> Result:
        """`work` on a term's columns. An error comes out naming the term, and the group if there is one."""
        try:
            if self.groups:
                return work(self.groups.columns(term.fields, term.metric))
            return work(self.records.select(term.fields))
        except InputError as error:
            detail, path = error.detail, f"distance.{index}.{error.field or 'fields'}"
            if self.groups and isinstance(error, RecordError):
                detail = f"Group {self.groups.keys[error.row].as_py()!r}: {error.problem}"
            raise InputError(detail, field=path, code=error.code) from None


@dataclass(frozen=True)
class Resolved:
    terms: list[Term]
    source: Source
    group_by: str | None
    order_by: str | None
    # Left out on the caller's behalf.
    ignored_fields: list[str]


def resolve(records: pa.Table, request: Request) -> Resolved:
    if not len(records):
        raise InputError("There are no records to compare.", field="records")
    if request.order_by is not None and request.group_by is None:
        raise InputError("order_by orders the rows of a group, so it needs group_by.", field="order_by")
    names = dict.fromkeys(records.schema.names)
    group_by = None if request.group_by is None else column_named(request.group_by, names, "group_by")
    order_by = None if request.order_by is None else column_named(request.order_by, names, "order_by")
    given, source, offered = request.distance, None, {}
    if given is None or isinstance(given, str):
        kinds = zip(names, map(column_type, records.schema.types), strict=True)
        offered = {name: kind for name, kind in kinds if name not in (group_by, order_by)}
    if given is None:
        source = Source.of(records, group_by, order_by, list(offered))
        given = automatic_terms(records, offered, source.groups, order_by is not None)
    elif isinstance(given, str):
        given = shorthand(given, offered)
    terms = [_with_columns(term, names, index) for index, term in enumerate(parse_terms(given))]
    used = fields_of(terms)
    if source is None or len(used) < len(offered):
        source = Source.of(records, group_by, order_by, used)
    return Resolved(terms, source, group_by, order_by, [name for name in offered if name not in used])


def fields_of(terms: list[Term]) -> list[str]:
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
    return term if fields == term.options.fields else Term(replace(term.options, fields=fields), term.metric)
