"""Chooses a distance for finding outliers.

A clustering wants the fields that tell its records apart. An outlier model wants those in which a later
record could go wrong: so it keeps a field that was constant, and never looks at when a record happened.
"""

import pyarrow as pa

from isopleth.algorithms.auto.priors import (
    CONSTANT_LEAD,
    CONSTANT_WEIGHT,
    FEW_CATEGORIES_SCALE,
    MIN_STANDARDIZED,
)
from isopleth.algorithms.auto.terms import automatic_terms
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.groups import Groups
from isopleth.algorithms.distances.terms import MAX_TERMS
from isopleth.algorithms.outliers.columns import names_batch
from isopleth.algorithms.tables.columns import ColumnType
from isopleth.algorithms.tables.profile import ColumnProfile

CONSTANT_SCALE = CONSTANT_WEIGHT * FEW_CATEGORIES_SCALE * CONSTANT_LEAD


def outlier_terms(
    records: pa.Table, types: dict[str, ColumnType], groups: Groups | None, ordered: bool
) -> list[Json]:
    if groups:
        return automatic_terms(records, types, groups, ordered)
    fields = {name: ColumnProfile(name, records[name]) for name in types}
    timeless = {name: field for name, field in fields.items() if not field.is_event_time}
    terms: list[Json] = []
    if any(field.is_informative for field in timeless.values()):
        terms = automatic_terms(records, {name: types[name] for name in timeless}, None, ordered)
    if len(records) < MIN_STANDARDIZED and len(types) <= MAX_TERMS:
        terms = [each for term in terms for each in _unpooled(term)]
    used = {name for term in terms for name in term["fields"]}
    constants = [name for name, field in timeless.items() if name not in used and _is_steady(field)]
    if not terms and not constants:
        return automatic_terms(records, types, None, ordered)  # the times are all that there is to judge
    change = {"metric": "exact", "weight": CONSTANT_WEIGHT, "scale": CONSTANT_SCALE}
    return [*terms, *({"fields": [name], **change} for name in constants)][:MAX_TERMS]


def _is_steady(field: ColumnProfile) -> bool:
    """Constant, and not just the name of this batch of records, such as its `run_id` or `month`."""
    if field.type not in ("number", "boolean", "text") or field.is_mostly_empty:
        return False
    return field.distinct == 1 and not names_batch(field.name)


def _unpooled(term: Json) -> list[Json]:
    if "standardize" not in term:
        return [term]
    return [{"fields": [name], "metric": term["metric"]} for name in term["fields"]]
