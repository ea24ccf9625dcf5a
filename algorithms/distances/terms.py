"""The terms of a distance, as callers write them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.errors import InputError, row_number, unknown
from isopleth.algorithms.core.options import declared, option, parse
from isopleth.algorithms.core.points import Part
from isopleth.algorithms.distances.metric import Learned, Learning, Metric
from isopleth.algorithms.distances.registry import metric_named
from isopleth.algorithms.distances.scaling import Standardize
from isopleth.algorithms.distances.values import refuse_tiny
from isopleth.algorithms.tables.columns import ColumnType, column_types

MAX_TERMS = 1000
MAX_SCALE = 1e200
MAX_WEIGHT = 1e12


@dataclass(frozen=True)
class TermOptions:
    """What every term takes. The options of its metric go beside these."""

    fields: tuple[str, ...] = option("The fields that this term compares.")
    metric: str = option("How it compares them.")
    weight: float = option("Multiplies the term.", 1.0, minimum=0, maximum=MAX_WEIGHT)
    scale: float | Literal["auto"] = option(
        "Divides the term; auto is its typical distance. The default is auto among several terms, else 1.",
        "auto",
        minimum=1 / MAX_SCALE,
        maximum=MAX_SCALE,
    )
    standardize: Standardize = option("Rescales each number from the fitted data, before the metric.", "none")


@dataclass(frozen=True)
class Term:
    options: TermOptions
    metric: Metric

    @property
    def fields(self) -> list[str]:
        return list(self.options.fields)

    def check(self, columns: pa.Table) -> None:
        accepts = self.metric.accepts
        for name, kind in column_types(columns.schema).items():
            if kind not in accepts:
                raise InputError(
                    f"{self.metric.name} takes fields of type {', '.join(sorted(accepts))}, but {name!r} is "
                    f"{kind}{_first_word(columns[name]) if 'number' in accepts else ''}. "
                    f"{_remedy(name, kind, accepts)}, or choose another metric."
                )
        self.metric.check(columns)

    def learn(self, columns: pa.Table, how: Learning) -> tuple[Learned, list[Part]]:
        self.check(columns)
        learned = self.metric.learn(columns, replace(how, standardize=self.options.standardize))
        parts = self.metric.encode(columns, learned)
        if self.metric.standardizes:
            refuse_tiny(parts)
        return learned, parts

    def changed(self, **options: Any) -> "Term":
        return Term(replace(self.options, **options), self.metric)

    def weighted(self, parts: list[Part]) -> list[Part]:
        """The metric's parts as summands of the distance."""
        weight, scale = self.options.weight, float(self.options.scale)
        if weight == scale == 1:
            return parts
        return [
            replace(part, weight=part.weight * weight, factor=part.factor * weight / scale) for part in parts
        ]

    def json(self) -> dict[str, Any]:
        values = vars(self.options) | vars(self.metric)
        return {name: list(value) if type(value) is tuple else value for name, value in values.items()}


def parse_terms(given: Any) -> list[Term]:
    if not isinstance(given, list | tuple) or not 0 < len(given) <= MAX_TERMS:
        raise InputError(
            f"distance must be a metric's name or a list of 1 to {MAX_TERMS:,} terms.", field="distance"
        )
    terms = [_parse_term(term, f"distance.{index}.", len(given) == 1) for index, term in enumerate(given)]
    if not any(term.options.weight for term in terms):
        raise InputError("At least one term needs a weight above 0.", field="distance")
    return terms


def _parse_term(given: Any, path: str, alone: bool) -> Term:
    if not isinstance(given, Mapping):
        raise InputError(
            'A term is an object such as {"fields": ["x"], "metric": "euclidean"}.', field=path[:-1]
        )
    common = declared(TermOptions)
    metric_class = (
        metric_named(name, path + "metric") if isinstance(name := given.get("metric"), str) else Metric
    )
    for key in given:
        if key not in common and key not in declared(metric_class):
            raise unknown("parameter", key, [*common, *declared(metric_class)], field=path + key)
    defaults = {"scale": 1.0} if alone else {}
    options = parse(TermOptions, defaults | {key: given[key] for key in given if key in common}, path)
    metric = parse(metric_class, {key: given[key] for key in given if key not in common}, path)
    if 0 < options.weight < 1 / MAX_WEIGHT:
        raise InputError(f"weight must be 0, or at least {1 / MAX_WEIGHT:g}.", field=path + "weight")
    if options.standardize != "none" and not metric.standardizes:
        raise InputError(
            f"standardize does not apply to {metric.name}. Use scale.", field=path + "standardize"
        )
    return Term(options, metric)


def shorthand(name: str, types: Mapping[str, ColumnType]) -> list[dict[str, Any]]:
    """A metric over all the number and vector fields or, if it is made for other types, over those."""
    accepts = metric_named(name, "distance").accepts
    preferred: Sequence[frozenset[str] | set[str]] = [accepts]
    if "text" not in accepts:
        preferred = [accepts & {"time"}, accepts & {"number", "vector"}, accepts]
    for kinds in preferred:
        if fields := [field for field, kind in types.items() if kind in kinds]:
            return [{"fields": fields, "metric": name}]
    raise InputError(
        f"{name} needs a field of type {' or '.join(sorted(accepts))}, and there is none.", field="distance"
    )


def _remedy(name: str, kind: ColumnType, accepts: frozenset[ColumnType]) -> str:
    """Postcodes are read as numbers, and baskets of item numbers as vectors."""
    meant = {"number": "text", "vector": "list"}.get(kind)
    return f"Upload it with types={name}:{meant}" if meant in accepts else "Correct the field"


def _first_word(column: pa.ChunkedArray) -> str:
    """Names the first text that is not a number."""
    if column.null_count == len(column):
        return ", with no values"
    if not pa.types.is_string(column.type):
        return ""
    row = pc.index(pc.match_substring_regex(column, r"^\s*[-+]?[\d.]+([eE][-+]?\d+)?\s*$"), False).as_py()
    return f": row {row_number(row)} holds {column[row].as_py()!r:.60}" if row >= 0 else ""
