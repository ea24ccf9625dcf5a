"""The distance of a model: the sum over its terms of weight * metric(fields) / scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.points import Part, Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.sampling import as_copies
from isopleth.algorithms.core.state import Json, State
from isopleth.algorithms.distances.metric import Learning
from isopleth.algorithms.distances.resolve import Resolved, TermColumns
from isopleth.algorithms.distances.terms import Term, parse_terms
from isopleth.algorithms.distances.typical import typical_distance
from isopleth.algorithms.neighbors.pairs import paired
from isopleth.algorithms.tables.columns import ARROW_TYPES, ColumnType, column_types

STORED = ("learned", "part_counts", "types", "group_by", "order_by", "ignored_fields", "dimension")


class LearnedTerm(NamedTuple):
    term: Term
    learned: State
    parts: list[Part]  # the records' values, not yet weighted


def learn_terms(resolved: Resolved, progress: Progress, *, is_check: bool = False) -> list[LearnedTerm]:
    """Encodes each term's columns, and turns each automatic scale into a number."""
    terms, count = [], len(resolved.terms)
    copies = None if resolved.weights is None else as_copies(resolved.weights)
    for index, term in enumerate(resolved.terms):
        step = progress.between(index / count, (index + 1) / count)
        step.report(0)
        how = Learning(copies=copies, progress=step, is_check=is_check)
        learned, parts = (
            resolved.source.apply(index, term, term.learn, how) if term.options.weight else ({}, [])
        )
        if term.options.scale == "auto":
            term = term.changed(scale=typical_distance(parts, step.between(1, 1), copies) if parts else 1.0)
        terms.append(LearnedTerm(term, learned, parts))
    return terms


@dataclass(frozen=True)
class Distance:
    """A learned distance. Every scale is a number, so a request with these `terms` gives it again."""

    parsed: list[Term]
    learned: list[State]
    # How many of a record's parts belong to each term.
    part_counts: list[int]
    types: dict[str, ColumnType]
    group_by: str | None
    order_by: str | None
    ignored_fields: list[str]
    dimension: int
    # The weights of the records that it was learned from, if they have a `weight_field`.
    weights: np.ndarray | None = None
    # Whether the fit, and not its caller, chose a scale.
    is_rescaled: bool = False

    @classmethod
    def of(cls, resolved: Resolved, terms: Sequence[LearnedTerm]) -> tuple["Distance", Points]:
        """The distance, and the records that it was learned from as its points."""
        dimensions = [term.metric.dimension(parts) or 0 for term, _, parts in terms if term.options.weight]
        weighted = [term.weighted(parts) for term, _, parts in terms]
        distance = cls(
            parsed=[each.term for each in terms],
            learned=[each.learned for each in terms],
            part_counts=list(map(len, weighted)),
            types=resolved.types,
            group_by=resolved.group_by,
            order_by=resolved.order_by,
            ignored_fields=resolved.ignored_fields,
            dimension=sum(dimensions) if all(dimensions) else 1,
            weights=resolved.weights,
        )
        return distance, Points(tuple(chain.from_iterable(weighted)))

    @property
    def fields(self) -> list[str]:
        return list(self.types)

    @property
    def terms(self) -> list[Json]:
        return [term.json() for term in self.parsed]

    def encode(self, records: pa.Table) -> Points:
        """A field that the records lack is missing in each."""
        source = TermColumns(self._conformed(records), self.group_by, self.order_by, self.types)
        parts: list[Part] = []
        for index, term in enumerate(self.parsed):
            if term.options.weight:
                parts += term.weighted(source.apply(index, term, term.metric.encode, self.learned[index]))
        return Points(tuple(parts))

    def encoding_memory(self, records: pa.Table) -> int:
        """About the most that `encode` takes. The records must have every field."""
        sizes = (term.metric.memory_per_byte * records.select(term.fields).nbytes for term in self.parsed)
        return sum(sizes) + len(records) * (16 + 2 * len(self.fields))

    def _conformed(self, records: pa.Table) -> pa.Table:
        """With every field of the fit, in the type that it had there."""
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

    def by_term(self, by_part: np.ndarray) -> list[np.ndarray]:
        """Splits the last axis, which has a place for each part, into one array for each term."""
        return np.split(by_part, np.cumsum(self.part_counts)[:-1], axis=-1)

    def state(self) -> State:
        return {
            "terms": self.terms,
            "weights": self.weights,
            "is_rescaled": self.is_rescaled,
            **{name: getattr(self, name) for name in STORED},
        }

    @classmethod
    def restore(cls, state: State) -> "Distance":
        return cls(
            parse_terms(state["terms"]),
            **{name: state[name] for name in STORED},
            weights=state.get("weights"),
            is_rescaled=state.get("is_rescaled", False),
        )


def part_contributions(queries: Points, references: Points) -> np.ndarray:
    """Rows x parts: what each adds to the distance of the two points in a row, or NaN where it is skipped."""
    sides = zip(queries.parts, references.parts, strict=True)
    added = np.column_stack([paired(Points((x,)), Points((y,))) for x, y in sides])
    added[np.isinf(added)] = np.nan
    weights = np.array([part.weight for part in queries.parts])
    known = (~np.isnan(added) * weights).sum(axis=1, keepdims=True)
    return added * (weights.sum() / np.where(known > 0, known, 1))
