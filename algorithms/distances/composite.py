"""The distance of a model: the sum over its terms of weight * metric(fields) / scale."""

import json
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pyarrow as pa

from isopleth.algorithms.auto.name_fields import subdue_names
from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.points import Part, Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import Json, State
from isopleth.algorithms.distances.groups import group_keys
from isopleth.algorithms.distances.resolve import Source, resolve
from isopleth.algorithms.distances.terms import Term, parse_terms
from isopleth.algorithms.distances.typical import typical_distance
from isopleth.algorithms.methods.model import Request
from isopleth.algorithms.neighbors.pairs import paired
from isopleth.algorithms.tables.columns import ARROW_TYPES, ColumnType, column_types

# Up to this size, a check encodes the records, and so finds every fault before the job is queued.
FULLY_CHECKED_BYTES = 1 << 20
ROWS_FOR_ADVICE = 5000
STORED = ("learned", "part_counts", "types", "group_by", "order_by", "ignored_fields", "dimension")


@dataclass(frozen=True)
class Distance:
    """Every scale is a number by now, so `terms` sent again gives the same distance."""

    parsed: list[Term]
    learned: list[State]
    # How many of a record's parts belong to each term.
    part_counts: list[int]
    types: dict[str, ColumnType]
    group_by: str | None
    order_by: str | None
    ignored_fields: list[str]
    dimension: int

    @staticmethod
    def check(records: pa.Table, request: Request) -> Json:
        resolved, source = resolve(records, request)
        is_small = records.get_total_buffer_size() <= FULLY_CHECKED_BYTES
        for index, term in enumerate(resolved.terms):
            if term.options.weight:
                source.apply(index, term, term.learn if is_small else term.check)
        terms = [term.json() for term in resolved.terms]
        return {"distance": terms, "ignored_fields": list(resolved.ignored_fields)}

    @staticmethod
    def require_units(records: pa.Table, request: Request, parameter: str) -> None:
        """Refuses a length, such as `params.eps`, with an automatic scale, and shows a distance to send."""
        terms = resolve(records, request)[0].terms
        if not any(term.options.weight and term.options.scale == "auto" for term in terms):
            return
        if request.group_by is None and len(records) > ROWS_FOR_ADVICE:
            records = records.take(np.linspace(0, len(records) - 1, ROWS_FOR_ADVICE).astype(int))
        request = replace(request, distance=[term.json() for term in terms])
        fixed = json.dumps(Distance.learn(records, request, Progress())[0].terms, ensure_ascii=False)
        raise InputError(
            f"{parameter.rpartition('.')[2]} has no clear unit while a scale is automatic. Give each term a "
            f'scale. With these, a typical gap in a term adds its weight: "distance": {fixed}',
            field=parameter,
            code="unclear_unit",
        )

    @classmethod
    def learn(cls, records: pa.Table, request: Request, progress: Progress) -> tuple["Distance", Points]:
        (given, types, group_by, order_by, ignored), source = resolve(records, request)
        terms, all_learned, all_parts, dimensions = [], [], [], []
        for index, term in enumerate(given):
            progress.report(index / len(given))
            learned, parts = source.apply(index, term, term.learn) if term.options.weight else ({}, [])
            if term.options.scale == "auto":
                step = progress.between(index / len(given), (index + 1) / len(given))
                term = term.changed(scale=typical_distance(parts, step) if parts else 1.0)
            if term.options.weight:
                dimensions.append(term.metric.dimension(parts) or 0)
            terms.append(term)
            all_learned.append(learned)
            all_parts.append(parts)
        if request.distance is None and len(given) > 1:
            is_clustering = request.algorithm != "outliers"
            terms = subdue_names(given, terms, all_parts, is_clustering, progress.between(1, 1))
        all_parts = list(map(Term.weighted, terms, all_parts))
        counts = list(map(len, all_parts))
        dimension = sum(dimensions) if all(dimensions) else 1
        distance = cls(terms, all_learned, counts, dict(types), group_by, order_by, list(ignored), dimension)
        return distance, Points(tuple(chain.from_iterable(all_parts)))

    @cached_property
    def fields(self) -> list[str]:
        return list(self.types)

    @cached_property
    def terms(self) -> list[Json]:
        return [term.json() for term in self.parsed]

    def encode(self, records: pa.Table) -> Points:
        """A field that the records lack is missing in each."""
        source = Source(self._conformed(records), self.group_by, self.order_by, self.types)
        parts: list[Part] = []
        for index, term in enumerate(self.parsed):
            if term.options.weight:
                parts += term.weighted(source.apply(index, term, term.metric.encode, self.learned[index]))
        return Points(tuple(parts))

    def group_keys(self, records: pa.Table) -> pa.Array | None:
        return None if self.group_by is None else group_keys(self._conformed(records), self.group_by)

    def _conformed(self, records: pa.Table) -> pa.Table:
        given = column_types(records.schema)
        if self.types.items() <= given.items():
            return records
        columns = {}
        for name, kind in self.types.items():
            if name not in given or records[name].null_count == len(records):
                columns[name] = pa.nulls(len(records), ARROW_TYPES[kind])
            elif given[name] == kind:
                columns[name] = records[name]
            else:
                raise InputError(f"{name!r} was {kind} at the fit, but is {given[name]} here.", field=name)
        return pa.table(columns)

    def contributions(self, queries: Points, a: np.ndarray, references: Points, b: np.ndarray) -> np.ndarray:
        """Pairs x terms. A row sums to the distance of `queries[a]` and `references[b]`; skipped adds 0."""
        by_term = self.by_term(part_contributions(queries, a, references, b))
        return np.column_stack([np.nansum(added, axis=1) for added in by_term])

    def by_term(self, by_part: np.ndarray) -> list[np.ndarray]:
        return np.split(by_part, np.cumsum(self.part_counts)[:-1], axis=-1)

    def state(self) -> State:
        return {"terms": self.terms, **{name: getattr(self, name) for name in STORED}}

    @classmethod
    def restore(cls, state: State) -> "Distance":
        return cls(parse_terms(state["terms"]), **{name: state[name] for name in STORED})


def part_contributions(queries: Points, a: np.ndarray, references: Points, b: np.ndarray) -> np.ndarray:
    """Pairs x parts: what each adds to the distance, or NaN where it is skipped."""
    pairs, progress = np.arange(len(a), dtype=np.int32), Progress(threads=1)
    sides = zip(queries.take(np.asarray(a)).parts, references.take(np.asarray(b)).parts, strict=True)
    added = np.column_stack([paired(Points((x,)), pairs, Points((y,)), pairs, progress) for x, y in sides])
    added[np.isinf(added)] = np.nan
    weights = np.array([part.weight for part in queries.parts])
    known = (~np.isnan(added) * weights).sum(axis=1, keepdims=True)
    return added * (weights.sum() / np.where(known > 0, known, 1))
