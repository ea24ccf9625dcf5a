"""The distance of a model: the sum over its terms of weight * metric(fields) / scale."""

import json
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import TypeVar

import numpy as np
import pyarrow as pa

from isopleth.algorithms.columns import DICT, LIST, TIME, ColumnType, column_type
from isopleth.algorithms.distances.automatic import automatic_terms
from isopleth.algorithms.distances.groups import Groups, group_keys
from isopleth.algorithms.distances.metric import Learned, RecordError, Standardizing
from isopleth.algorithms.distances.points import Part, Points
from isopleth.algorithms.distances.terms import Term, check_types, parse_terms, shorthand
from isopleth.algorithms.errors import InputError, unknown
from isopleth.algorithms.methods.model import Json, Request, State
from isopleth.algorithms.progress import Progress

Result = TypeVar("Result")
ARROW_TYPES: dict[ColumnType, pa.DataType] = {
    "number": pa.float64(),
    "text": pa.string(),
    "boolean": pa.bool_(),
    "time": TIME,
    "vector": pa.list_(pa.float64()),
    "list": LIST,
    "dict": DICT,
}
ROWS_FOR_ADVICE = 5000


@dataclass(frozen=True)
class Source:
    """Hands each term its columns, and says which term and record an error is about."""

    records: pa.Table
    groups: Groups | None

    def apply(self, index: int, term: Term, work: Callable[[pa.Table], Result]) -> Result:
        try:
            if self.groups:
                return work(self.groups.columns(term.fields, term.metric))
            return work(self.records.select(term.fields))
        except InputError as error:
            detail = error.detail
            if self.groups and isinstance(error, RecordError):
                detail = f"Group {self.groups.keys[error.row].as_py()!r}: {error.problem}"
            raise InputError(
                detail, field=f"distance.{index}.{error.field or 'fields'}", code=error.code
            ) from None


def _resolve(records: pa.Table, request: Request) -> tuple[list[Term], Source, list[str]]:
    """The terms that a request means, where they read from, and the fields left out on the caller's behalf."""
    if not len(records):
        raise InputError("There are no records to compare.", field="records")
    if request.order_by is not None and request.group_by is None:
        raise InputError("order_by orders the rows of a group, so it needs group_by.", field="order_by")
    keys = (request.group_by, request.order_by)
    types = {field.name: column_type(field.type) for field in records.schema if field.name not in keys}

    def grouped(fields: list[str]) -> Groups | None:
        return (
            None
            if request.group_by is None
            else Groups.of(records, request.group_by, request.order_by, fields)
        )

    given = request.distance
    if given is None:
        given = automatic_terms(records, types, grouped(list(types)), request.order_by is not None)
    elif isinstance(given, str):
        given = shorthand(given, types)
    terms = parse_terms(given)
    names = set(records.schema.names)
    for index, term in enumerate(terms):
        for name in term.fields:
            if name not in names:
                raise unknown("field", name, records.schema.names, field=f"distance.{index}.fields")
    used = _fields_of(terms)
    ignored = [] if given is request.distance else [name for name in types if name not in used]
    return terms, Source(records, grouped(list(used))), ignored


def _fields_of(terms: list[Term]) -> dict[str, None]:
    return dict.fromkeys(name for term in terms for name in term.fields)


def _check(term: Term, columns: pa.Table) -> None:
    check_types(term, columns)
    term.metric.check(columns)


def _learn(term: Term, columns: pa.Table) -> tuple[Learned, list[Part]]:
    _check(term, columns)
    if isinstance(term.metric, Standardizing):
        learned = term.metric.learn(columns, term.options.standardize)
    else:
        learned = term.metric.learn(columns)
    return learned, term.metric.encode(columns, learned)


def _weighted(term: Term, parts: list[Part]) -> list[Part]:
    weight, scale = term.options.weight, float(term.options.scale)
    if weight == scale == 1:
        return parts
    return [
        replace(part, weight=part.weight * weight, factor=part.factor * weight / scale)
        for part in parts
        if weight
    ]


@dataclass(frozen=True)
class Distance:
    """Every scale is a number by now, so `terms` sent again gives the same distance."""

    resolved: list[Term]
    learned: list[Learned]
    # How many of a record's parts belong to each term.
    part_counts: list[int]
    types: dict[str, ColumnType]
    group_by: str | None
    order_by: str | None
    ignored_fields: list[str]
    has_automatic_scale: bool
    dimension: int

    @staticmethod
    def check(records: pa.Table, request: Request) -> Json:
        terms, source, ignored = _resolve(records, request)
        for index, term in enumerate(terms):
            source.apply(index, term, partial(_check, term))
        return {"distance": [term.json() for term in terms], "ignored_fields": ignored}

    @staticmethod
    def require_units(records: pa.Table, request: Request, parameter: str) -> None:
        """Refuses a length, such as `params.eps`, given with an automatic scale, and shows a distance to send."""
        terms, _, _ = _resolve(records, request)
        if all(term.options.scale != "auto" for term in terms):
            return
        if request.group_by is None and len(records) > ROWS_FOR_ADVICE:
            records = records.take(np.linspace(0, len(records) - 1, ROWS_FOR_ADVICE).astype(int))
        fixed, _ = Distance.learn(
            records, replace(request, distance=[term.json() for term in terms]), Progress()
        )
        raise InputError(
            f"{parameter.rpartition('.')[2]} has no clear unit while a scale is automatic. Give each term a "
            f'scale; with this one, a typical gap in a term counts as its weight: "distance": '
            f"{json.dumps(fixed.terms, ensure_ascii=False)}",
            field=parameter,
            code="unclear_unit",
        )

    @classmethod
    def learn(cls, records: pa.Table, request: Request, progress: Progress) -> tuple["Distance", Points]:
        terms, source, ignored = _resolve(records, request)
        has_automatic_scale = any(term.options.scale == "auto" for term in terms)
        all_learned, all_parts, dimensions = [], [], []
        for index, term in enumerate(terms):
            step = progress.between(index / len(terms), (index + 1) / len(terms))
            step.report(0)
            learned, parts = source.apply(index, term, partial(_learn, term))
            if term.options.scale == "auto":
                from isopleth.algorithms.distances.typical import typical_distance

                terms[index] = Term(replace(term.options, scale=typical_distance(parts, step)), term.metric)
            all_learned.append(learned)
            all_parts.append(_weighted(terms[index], parts))
            if term.options.weight:
                dimensions.append(term.metric.dimension(parts) or 0)
        keys = [key for key in (request.group_by, request.order_by) if key is not None]
        distance = cls(
            terms,
            all_learned,
            [len(parts) for parts in all_parts],
            {name: column_type(records.schema.field(name).type) for name in [*keys, *_fields_of(terms)]},
            request.group_by,
            request.order_by,
            ignored,
            has_automatic_scale,
            sum(dimensions) if all(dimensions) else 1,
        )
        return distance, Points(tuple(part for parts in all_parts for part in parts))

    @cached_property
    def fields(self) -> list[str]:
        return list(self.types)

    @cached_property
    def terms(self) -> list[Json]:
        return [term.json() for term in self.resolved]

    def encode(self, records: pa.Table) -> Points:
        """A field that the records lack is missing in each."""
        records = self._conformed(records)
        source = Source(records, self._groups(records, list(_fields_of(self.resolved))))
        parts: list[Part] = []
        for index, (term, learned) in enumerate(zip(self.resolved, self.learned, strict=True)):
            parts += _weighted(term, source.apply(index, term, partial(term.metric.encode, learned=learned)))
        return Points(tuple(parts))

    def group_keys(self, records: pa.Table) -> pa.Array | None:
        return None if self.group_by is None else group_keys(records, self.group_by)

    def _groups(self, records: pa.Table, fields: list[str]) -> Groups | None:
        return None if self.group_by is None else Groups.of(records, self.group_by, self.order_by, fields)

    def _conformed(self, records: pa.Table) -> pa.Table:
        given = dict(zip(records.schema.names, records.schema.types, strict=True))
        for name, kind in self.types.items():
            if name in given and not pa.types.is_null(given[name]) and column_type(given[name]) == kind:
                continue
            if name in given:
                if records[name].null_count < len(records):
                    raise InputError(
                        f"{name!r} was {kind} at the fit, but is {column_type(given[name])} here.", field=name
                    )
                records = records.drop_columns(name)
            records = pa.table(
                [*records.columns, pa.nulls(len(records), ARROW_TYPES[kind])], [*records.schema.names, name]
            )
        return records

    def part_contributions(
        self, queries: Points, a: np.ndarray, references: Points, b: np.ndarray
    ) -> np.ndarray:
        """Pairs x parts: what each adds to the distance of `queries[a]` and `references[b]`; NaN if skipped."""
        from isopleth.algorithms.indexes.pairs import paired

        pairs, progress = np.arange(len(a), dtype=np.int32), Progress(threads=1)
        sides = zip(queries.take(np.asarray(a)).parts, references.take(np.asarray(b)).parts, strict=True)
        added = np.column_stack(
            [paired(Points((x,)), pairs, Points((y,)), pairs, progress) for x, y in sides]
        )
        added[np.isinf(added)] = np.nan
        weights = np.array([part.weight for part in queries.parts])
        known = (~np.isnan(added) * weights).sum(axis=1, keepdims=True)
        return added * (weights.sum() / np.where(known > 0, known, 1))

    def contributions(self, queries: Points, a: np.ndarray, references: Points, b: np.ndarray) -> np.ndarray:
        """Pairs x terms. Each row sums to the pair's distance; a skipped term adds 0."""
        return np.column_stack(
            [
                np.nansum(added, axis=1)
                for added in self.by_term(self.part_contributions(queries, a, references, b))
            ]
        )

    def by_term(self, by_part: np.ndarray) -> list[np.ndarray]:
        return np.split(by_part, np.cumsum(self.part_counts)[:-1], axis=-1)

    def state(self) -> State:
        plain = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "resolved"}
        return {"terms": self.terms, **plain}

    @classmethod
    def restore(cls, state: State) -> "Distance":
        return cls(parse_terms(state["terms"]), **{name: state[name] for name in state if name != "terms"})
