"""Turns a request into terms, and hands each term its columns."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError, unknown
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.groups import Groups
from isopleth.algorithms.distances.metric import RecordError
from isopleth.algorithms.distances.registry import metric_named
from isopleth.algorithms.distances.terms import Term, parse_terms, shorthand
from isopleth.algorithms.distances.weights import record_weights
from isopleth.algorithms.tables.columns import ColumnType, column_types
from isopleth.algorithms.tables.names import find
from isopleth.algorithms.tables.odd_cells import OddCell, odd_cells

Result = TypeVar("Result")
# From the records, the types of the fields on offer, the groups, and whether those are ordered.
ChooseTerms = Callable[[pa.Table, dict[str, ColumnType], Groups | None, bool], list[Json]]


class TermColumns:
    """Gives a term its columns, with a row for each record or, with `group_by`, for each group."""

    def __init__(
        self, records: pa.Table, group_by: str | None, order_by: str | None, fields: Collection[str]
    ) -> None:
        self.records = records
        self.groups = None if group_by is None else Groups.of(records, group_by, order_by, list(fields))

    def columns(self, term: Term) -> pa.Table:
        return (
            self.groups.columns(term.fields, term.metric) if self.groups else self.records.select(term.fields)
        )

    def apply(self, index: int, term: Term, work: Callable[..., Result], *more: Any) -> Result:
        """`work` on a term's columns. An error comes out naming the term, and the group if there is one."""
        try:
            return work(self.columns(term), *more)
        except InputError as error:
            detail, path = error.detail, f"distance.{index}.{error.field or 'fields'}"
            if self.groups and isinstance(error, RecordError):
                detail = f"Group {self.groups.keys[error.row].as_py()!r}: {error.problem}"
            raise InputError(detail, field=path, code=error.code) from None


@dataclass(frozen=True)
class Resolved:
    """A distance whose terms are matched with the records' columns, and whose scales are still to learn."""

    terms: Sequence[Term]
    # The types of `group_by`, `order_by` and the fields that the terms compare.
    types: dict[str, ColumnType]
    group_by: str | None
    order_by: str | None
    # The fields that an automatic distance, or a metric's name alone, does not use.
    ignored_fields: list[str]
    source: TermColumns
    weights: np.ndarray | None

    @property
    def written(self) -> list[Json]:
        """The terms as a caller would write them."""
        return [term.json() for term in self.terms]


def resolve(records: pa.Table, request: Request, choose: ChooseTerms) -> Resolved:
    """`choose` gives the terms of a request that has no distance."""
    if not len(records):
        raise InputError("There are no records to compare.", field="records")
    given, types, source = request.distance, column_types(records.schema), None
    group_by, order_by = _keys(request, types)
    weight_field, weights = request.weight_field, None
    if weight_field is not None:
        weights = record_weights(records, weight_field := column_named(weight_field, types, "weight_field"))
    candidates = [name for name in types if name not in (group_by, order_by, weight_field)]
    unwanted = ignored_by(request, types)
    offered = {name: types[name] for name in candidates if name not in unwanted}
    if unwanted and not offered:
        raise InputError("ignore leaves no field to compare.", field="ignore")
    odd = odd_cells(records.schema)
    if given is None:
        source = TermColumns(records, group_by, order_by, offered)
        given = choose(records, offered, source.groups, order_by is not None)
    elif isinstance(given, str):
        given = shorthand(given, offered | _meant_types(given, odd, offered))
    terms = [_with_columns(term, types, index) for index, term in enumerate(parse_terms(given))]
    _refuse_measured(odd, terms, order_by)
    if both := [name for name in fields_of(terms) if name in unwanted]:
        raise InputError(f"{both[0]!r} is in both distance and ignore. Take it out of one.", field="ignore")
    used = {name: types[name] for name in (group_by, order_by, *fields_of(terms)) if name is not None}
    ignored = [name for name in candidates if name not in used]
    if isinstance(request.distance, list):
        terms, ignored = _blanks_turned_off(terms, records, types), []
    if source is None or ignored:
        source = TermColumns(records, group_by, order_by, used)
    return Resolved(terms, used, group_by, order_by, ignored, source, weights)


def ignored_by(request: Request, names: Collection[str]) -> set[str]:
    return {column_named(name, names, "ignore") for name in request.ignore or ()}


def without_id(request: Request, id_field: str | None) -> Request:
    """The ids are no field of the records, but a caller may well list them among those to ignore."""
    if not request.ignore or id_field is None:
        return request
    return replace(
        request, ignore=tuple(name for name in request.ignore if not find(name, [id_field])) or None
    )


def _meant_types(metric: str, odd: dict[str, OddCell], names: Collection[str]) -> dict[str, ColumnType]:
    """The intended types of columns that a stray word turned into text.

    A metric over all the numbers must report that word, and not silently leave the column out.
    """
    needs = metric_named(metric, "distance").measures
    return {name: cell.expected for name, cell in odd.items() if name in names and needs(cell.expected)}


def _refuse_measured(odd: dict[str, OddCell], terms: list[Term], order_by: str | None) -> None:
    """Raises for a stray word in a column whose values are needed as numbers or times."""
    for name, cell in odd.items():
        users = (term.metric for term in terms if term.options.weight and name in term.fields)
        if name == order_by or any(metric.measures(cell.expected) for metric in users):
            raise cell.error(name)


def _keys(request: Request, names: Collection[str]) -> tuple[str | None, str | None]:
    if request.group_by is None:
        if request.order_by is not None:
            raise InputError("order_by orders the rows of a group, so it needs group_by.", field="order_by")
        return None, None
    group_by = column_named(request.group_by, names, "group_by")
    return group_by, None if request.order_by is None else column_named(request.order_by, names, "order_by")


def _blanks_turned_off(terms: list[Term], records: pa.Table, types: dict[str, ColumnType]) -> list[Term]:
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
