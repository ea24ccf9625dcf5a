"""Chooses a distance from the records themselves."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.globe import axis_of, name_words
from isopleth.algorithms.distances.groups import Groups
from isopleth.algorithms.distances.terms import MAX_TERMS
from isopleth.algorithms.distances.values import numbers, offsets_of, whole
from isopleth.algorithms.tables.columns import ColumnType

# How many different values a field has, by its name.
Distinct = Callable[[str], int]

KEY_WORDS = {"id", "uuid", "guid", "key", "index", "unnamed"}
CODE_WORDS = {"id", "code", "zip", "zipcode", "postcode"}
# Fewer rows than this say nothing about whether values repeat.
FEW_ROWS = 20
LIKE_SPREAD = 10
MAX_NUMBER_TERMS = 32
WORDS_IN_FREE_TEXT = 6
LONGEST_SHORT_TEXT = 80
# As in Gower's distance, a choice among a few values counts as a number's whole range: three typical gaps.
# As a weight, that would let a record with nothing but its category into the fit, to bridge the others.
FEW_VALUES, FEW_VALUES_SCALE = 12, 1 / 3
# Nearly all names differ, even between neighbours, so at full weight they would blur every other field.
NAME_WEIGHT = 0.25


def automatic_terms(
    records: pa.Table, types: dict[str, ColumnType], groups: Groups | None, ordered: bool
) -> list[Json]:
    distinct = cache(lambda name: pc.count_distinct(records[name]).as_py())
    usable = {name: kind for name, kind in types.items() if _informs(name, records[name], kind, distinct)}
    if not usable:
        # With nothing to tell records apart, they are all alike; that is an answer too.
        usable = {name: kind for name, kind in types.items() if records[name].null_count < len(records)}
    if not usable:
        raise InputError("The records have no field with values to compare.", field="distance")
    terms = _group_terms(records, usable, groups, ordered) if groups else []
    if groups:
        usable = {name: kind for name, kind in usable.items() if not len(groups.varying(name))}
    for pair in _places(records, usable):
        terms.append({"fields": pair, "metric": "haversine"})
        usable = {name: kind for name, kind in usable.items() if name not in pair}
    if not terms and not groups and _are_plain_numbers(records, usable):
        return [{"fields": list(usable), "metric": "euclidean"}]
    terms += _field_terms(records, usable, distinct, grouped=groups is not None)
    if not terms:
        raise InputError("No distance suits these fields. Give one.", field="distance")
    if len(terms) > MAX_TERMS:
        terms = _pooled(terms, usable)
    if len({term["metric"] for term in terms}) == 1:
        return terms
    return [term | _emphasis(term, distinct) for term in terms]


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


def _emphasis(term: Json, distinct: Distinct) -> Json:
    if term["metric"] == "exact" and distinct(term["fields"][0]) <= FEW_VALUES:
        return {"scale": FEW_VALUES_SCALE}
    return {"weight": NAME_WEIGHT} if term["metric"] == "levenshtein" else {}


def _informs(name: str, column: pa.ChunkedArray, kind: ColumnType, distinct: Distinct) -> bool:
    """False for a field that is mostly empty, constant, or a key."""
    known = len(column) - column.null_count
    if 2 * known < len(column) or not known:
        return False
    if kind in ("vector", "list", "dict"):
        return isinstance(column.type, pa.FixedSizeListType) or offsets_of(whole(column))[-1] > 0
    is_named_key = not KEY_WORDS.isdisjoint(name_words(name)[-1:]) or name.startswith("Unnamed:")
    if kind == "text":
        is_key = distinct(name) == known and (is_named_key or (known >= FEW_ROWS and _are_serials(column)))
        return distinct(name) > 1 and not is_key
    values = numbers(column)
    if not (finite := np.isfinite(values)).all():
        values = values[finite]
    span = float(values.max()) - float(values.min()) if 2 * len(values) >= len(column) else 0
    counts_rows = len(values) >= FEW_ROWS and span == len(values) - 1
    if span and kind == "number" and (is_named_key or counts_rows) and not (values % 1).any():
        return distinct(name) < known
    return span > 0


def _are_serials(texts: pa.ChunkedArray) -> bool:
    return pc.all(pc.match_substring_regex(texts, r"^\S*\d\S*$")).as_py()


def _places(records: pa.Table, types: dict[str, ColumnType]) -> list[list[str]]:
    """Pairs of fields whose names say latitude and longitude."""
    axes = {axis: name for name, kind in types.items() if kind == "number" and (axis := axis_of(name))}
    return [
        [name, axes["lon", rest]]
        for (axis, rest), name in axes.items()
        if axis == "lat" and ("lon", rest) in axes
    ]


def _is_code(name: str, column: pa.ChunkedArray) -> bool:
    """Whole numbers that name things, and so have no order."""
    return pa.types.is_integer(column.type) and not CODE_WORDS.isdisjoint(name_words(name)[-1:])


def _are_plain_numbers(records: pa.Table, types: dict[str, ColumnType]) -> bool:
    """Complete numbers of like spread."""
    if any(kind != "number" or _is_code(name, records[name]) for name, kind in types.items()):
        return False
    spreads = []
    for name in types:
        values = numbers(records[name])
        if not np.isfinite(values).all():
            return False
        spreads.append(_spread(values))
    return max(spreads) <= LIKE_SPREAD * min(spreads)


def _spread(values: np.ndarray) -> float:
    """The range without the outer twentieths, unless nothing else varies."""
    outer = len(values) // 20
    low, high = (float(np.partition(values, rank)[rank]) for rank in (outer, -1 - outer))
    return high - low or float(values.max()) - float(values.min())


def _field_terms(
    records: pa.Table, types: dict[str, ColumnType], distinct: Distinct, grouped: bool
) -> list[Json]:
    terms = [
        {"fields": [name], **_field_term(name, records[name], kind, distinct)} for name, kind in types.items()
    ]
    numeric = [
        term for term in terms if term["metric"] == "euclidean" and types[term["fields"][0]] == "number"
    ]
    if grouped:
        # euclidean would read a number that a group shares as a series.
        return [term | {"metric": "gower"} if term in numeric else term for term in terms]
    complete = [name for term in numeric for name in term["fields"] if not records[name].null_count]
    if len(complete) > MAX_NUMBER_TERMS:
        terms = [term for term in terms if term["fields"][0] not in complete]
        together = {"metric": "euclidean", "standardize": "zscore", "scale": "auto", "weight": len(complete)}
        terms.append({"fields": complete, **together})
    return terms


def _field_term(name: str, column: pa.ChunkedArray, kind: ColumnType, distinct: Distinct) -> Json:
    if kind == "text":
        return _text_term(column, distinct(name))
    if kind == "boolean" or (kind == "number" and _is_code(name, column)):
        return {"metric": "exact"}
    if kind == "vector" and not isinstance(column.type, pa.FixedSizeListType):
        lengths = np.diff(offsets_of(whole(column)))
        return {"metric": "dtw" if len(np.unique(lengths[lengths > 0])) > 1 else "euclidean"}
    return {"metric": {"time": "time", "list": "jaccard", "dict": "cosine"}.get(kind, "euclidean")}


def _text_term(column: pa.ChunkedArray, distinct: int) -> Json:
    if pc.mean(pc.count_substring(column, " ")).as_py() + 1 >= WORDS_IN_FREE_TEXT:
        return {"metric": "tfidf_cosine"}
    if pc.mean(pc.utf8_length(column)).as_py() > LONGEST_SHORT_TEXT:
        return {"metric": "tfidf_cosine", "tokens": "chars:3"}
    if 2 * distinct <= len(column) - column.null_count or distinct <= 2:
        return {"metric": "exact"}
    return {"metric": "levenshtein", "normalize": True}


def _group_terms(
    records: pa.Table, types: dict[str, ColumnType], groups: Groups, ordered: bool
) -> list[Json]:
    """For the fields that vary within groups. Times say when a group was seen, not what it is like."""
    varying = {name: kind for name, kind in types.items() if len(groups.varying(name))}
    places = _places(records, varying)
    terms: list[Json] = [{"fields": pair, "metric": "chamfer", "ground": "haversine"} for pair in places]
    for name, kind in varying.items():
        if kind == "text":
            terms.append({"fields": [name], "metric": "jaccard"})
        elif kind in ("number", "boolean") and not any(name in pair for pair in places):
            terms.append({"fields": [name], "metric": "dtw" if ordered else "summary"})
    return terms
