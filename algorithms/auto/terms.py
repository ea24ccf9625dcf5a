"""Chooses a distance from the records themselves."""

import numpy as np
import pyarrow as pa

from isopleth.algorithms.auto.log_lines import are_log_lines
from isopleth.algorithms.auto.priors import (
    FEW_CATEGORIES_SCALE,
    FEW_VALUES,
    LONG_TEXT_GRAM,
    MAX_NUMBER_TERMS,
    MAX_SPREAD_RATIO,
    NAME_WEIGHT,
    SPREAD_PARTS,
)
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.groups import Groups
from isopleth.algorithms.distances.terms import MAX_TERMS
from isopleth.algorithms.distances.values import numbers, offsets_of, whole
from isopleth.algorithms.tables.columns import ColumnType
from isopleth.algorithms.tables.headings import coordinate_pairs
from isopleth.algorithms.tables.odd_cells import refuse_odd_cells
from isopleth.algorithms.tables.profile import ColumnProfile

Profiles = dict[str, ColumnProfile]


def automatic_terms(
    records: pa.Table, types: dict[str, ColumnType], groups: Groups | None, ordered: bool
) -> list[Json]:
    offered = {name: ColumnProfile(name, records[name]) for name in types}
    refuse_odd_cells(records.schema, (name for name in offered if not offered[name].is_mostly_empty))
    fields = {name: field for name, field in offered.items() if field.is_informative}
    # If no field tells records apart, they are all alike, which is an answer too.
    fields = fields or {name: field for name, field in offered.items() if field.known}
    if not fields:
        raise InputError("The records have no field with values to compare.", field="distance")
    terms: list[Json] = []
    if groups:
        varying = {name: field for name, field in fields.items() if len(groups.varying(name))}
        terms = _group_terms(varying, ordered)
        fields = {name: field for name, field in fields.items() if name not in varying}
    fields = _without_event_times(fields, has_terms=bool(terms))
    for pair in _places(fields):
        terms.append({"fields": pair, "metric": "haversine"})
        fields = {name: field for name, field in fields.items() if name not in pair}
    if not terms and not groups and _are_plain_numbers(fields):
        return [{"fields": list(fields), "metric": "euclidean"}]
    terms += _field_terms(fields, grouped=groups is not None)
    if not terms:
        raise InputError("No distance suits these fields. Give one.", field="distance")
    if len(terms) > MAX_TERMS:
        terms = _pooled(terms, types)
    if len({term["metric"] for term in terms}) == 1:
        return terms
    return [term | _emphasis(term, offered[term["fields"][0]]) for term in terms]


def _without_event_times(fields: Profiles, has_terms: bool) -> Profiles:
    """Drops the times at which records happened, since every later record would be far from all.

    They stay if there is at most one category beside them: then they are what there is to cluster.
    """
    others = {name: field for name, field in fields.items() if not field.is_event_time}
    if len(others) == len(fields):
        return fields
    is_little = (
        not has_terms
        and len(others) <= 1
        and all(_field_term(field) == {"metric": "exact"} for field in others.values())
    )
    return fields if is_little else others


def _pooled(terms: list[Json], types: dict[str, ColumnType]) -> list[Json]:
    """One gower term for the numbers and categories: it too skips missing fields one by one."""
    pooled = {
        term["fields"][0]: None
        for term in terms
        if term["metric"] in ("euclidean", "exact", "gower")
        and len(term["fields"]) == 1
        and types[term["fields"][0]] != "vector"
    }
    rest = [term for term in terms if term["fields"][0] not in pooled]
    return [*rest, {"fields": list(pooled), "metric": "gower", "weight": len(pooled)}] if pooled else rest


def _emphasis(term: Json, field: ColumnProfile) -> Json:
    if term["metric"] == "exact" and field.distinct <= FEW_VALUES:
        # Not a weight: with a larger one, a record that has only its category would link clusters.
        return {"scale": FEW_CATEGORIES_SCALE}
    return {"weight": NAME_WEIGHT} if term["metric"] == "levenshtein" else {}


def _places(fields: Profiles) -> list[list[str]]:
    return coordinate_pairs(name for name, field in fields.items() if field.type == "number")


def _are_plain_numbers(fields: Profiles) -> bool:
    """Whether all fields are numbers with no missing value, and of similar spread."""
    if any(field.type != "number" or field.is_code for field in fields.values()):
        return False
    spreads = []
    for field in fields.values():
        values = numbers(field.column)
        if not np.isfinite(values).all():
            return False
        spreads.append(_spread(values))
    return max(spreads) <= MAX_SPREAD_RATIO * min(spreads)


def _spread(values: np.ndarray) -> float:
    """The range without the outermost values or, if that is 0, the whole range."""
    outer = len(values) // SPREAD_PARTS
    low, high = (float(np.partition(values, rank)[rank]) for rank in (outer, -1 - outer))
    return high - low or float(values.max()) - float(values.min())


def _field_terms(fields: Profiles, grouped: bool) -> list[Json]:
    terms: dict[str, Json] = {
        name: {"fields": [name], **_field_term(field)} for name, field in fields.items()
    }
    numeric = [name for name, field in fields.items() if field.type == "number" and not field.is_code]
    if grouped:
        # euclidean would read a number that a group shares as a series.
        return [term | {"metric": "gower"} if name in numeric else term for name, term in terms.items()]
    complete = [name for name in numeric if not fields[name].column.null_count]
    if len(complete) <= MAX_NUMBER_TERMS:
        return list(terms.values())
    together = {"metric": "euclidean", "standardize": "zscore", "scale": "auto", "weight": len(complete)}
    return [*(term for name, term in terms.items() if name not in complete), {"fields": complete, **together}]


def _field_term(field: ColumnProfile) -> Json:
    if are_log_lines(field):
        return {"metric": "template"}
    if field.type == "boolean" or field.is_code or field.is_category:
        return {"metric": "exact"}
    if field.type == "text":
        if field.is_prose:
            return {"metric": "tfidf_cosine"}
        if field.is_long_text:
            return {"metric": "tfidf_cosine", "tokens": f"chars:{LONG_TEXT_GRAM}"}
        return {"metric": "levenshtein", "normalize": True}
    if field.type == "vector" and not isinstance(field.column.type, pa.FixedSizeListType):
        lengths = np.diff(offsets_of(whole(field.column)))
        return {"metric": "dtw" if len(np.unique(lengths[lengths > 0])) > 1 else "euclidean"}
    return {"metric": {"time": "time", "list": "jaccard", "dict": "cosine"}.get(field.type, "euclidean")}


def _group_terms(varying: Profiles, ordered: bool) -> list[Json]:
    """For the fields that vary within groups. Times say when a group was seen, not what it is like."""
    places = _places(varying)
    terms: list[Json] = [{"fields": pair, "metric": "chamfer", "ground": "haversine"} for pair in places]
    for name, field in varying.items():
        if field.type == "text":
            terms.append({"fields": [name], "metric": "jaccard"})
        elif field.type in ("number", "boolean") and not any(name in pair for pair in places):
            terms.append({"fields": [name], "metric": "dtw" if ordered else "summary"})
    return terms
