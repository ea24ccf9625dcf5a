"""The quick checks that come before a job is queued."""

import math
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.auto.distance import check_distance, trial_distance
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.groups import group_keys
from isopleth.algorithms.distances.resolve import column_named
from isopleth.algorithms.methods.data import Coordinates, terms_for
from isopleth.algorithms.methods.weighting import check_weights
from isopleth.algorithms.neighbors.planner import Plan, plan

# The sample of records from which a fit's time is estimated.
MIN_SAMPLED, MAX_SAMPLED = 8, 500
SAMPLED_BYTES = 1 << 18


@dataclass(frozen=True)
class Preview:
    """What is known of a fit before it runs."""

    params: Any
    terms: list[Json] | None
    ignored_fields: list[str]
    plan: Plan | None = None


def check_fit(records: pa.Table, request: Request, needs: Coordinates | None = None) -> Preview:
    check_weights(records, request)
    require_enough(getattr(request.params, "n_clusters", "auto"), len(records), "records")
    distance = check_distance(records, request, terms_for(records, request, needs))
    return Preview(request.params, distance.written, distance.ignored_fields)


def check_search(records: pa.Table, request: Request) -> Preview:
    """For a method that searches for neighbours: adds the plan that a sample suggests for a larger table."""
    preview = check_fit(records, request)
    is_small = len(records) <= MAX_SAMPLED and records.get_total_buffer_size() <= SAMPLED_BYTES
    if is_small or request.reduce or request.neighbors != "exact":
        return preview
    request = replace(request, distance=preview.terms)
    try:
        return replace(preview, plan=_sampled_plan(records, request, from_end=False))
    except InputError:
        # The estimate refused the fit. It is too high if rows repeat, or if the sample held one very long
        # value. So try again with another sample, of the distinct rows.
        return replace(preview, plan=_sampled_plan(_distinct(records, request), request, from_end=True))


def require_enough(n_clusters: int | str, available: int, what: str) -> None:
    if isinstance(n_clusters, int) and n_clusters > available:
        raise InputError(
            f"n_clusters is {n_clusters:,}, but there are only {available:,} {what}. Ask for fewer clusters.",
            field="params.n_clusters",
        )


def require_few(records: pa.Table, request: Request, limit: int, name: str) -> None:
    """Refuses more than `limit` records, for a method that compares all pairs."""
    count = len(records)
    if request.group_by is not None:
        count = len(group_keys(records, column_named(request.group_by, records.column_names, "group_by")))
    if count > limit:
        raise InputError(
            f"{name} compares every record with every other, and takes at most {limit:,} records, not "
            f"{count:,}. Use agglomerative with ward or single linkage, kmedoids or hdbscan; or fit a "
            "sample and send the rest to predict.",
            field="algorithm",
            code="too_many_rows",
        )


def _sampled_plan(records: pa.Table, request: Request, from_end: bool) -> Plan | None:
    key = None
    if request.group_by is not None:
        key = records[column_named(request.group_by, records.column_names, "group_by")]
    units = records if key is None else key.unique()
    size = int(len(units) * SAMPLED_BYTES / max(records.get_total_buffer_size(), 1))
    size = min(max(size, MIN_SAMPLED), MAX_SAMPLED)
    sample = units[-size:] if from_end else units[:size]
    try:
        rows = sample if key is None else records.filter(pc.is_in(key, sample))
        _, points = trial_distance(rows, request)
    except InputError:
        # The sample may not stand for the rest. The fit sees all the rows, and says what is wrong.
        return None
    return plan(points, getattr(request.params, "max_distance", None) or math.inf, len(units))


def _distinct(records: pa.Table, request: Request) -> pa.Table:
    """Without repeated rows, where Arrow can tell them."""
    terms: Any = request.distance
    compared = records.select(sorted({name for term in terms for name in term["fields"]}))
    if request.group_by or any(map(pa.types.is_nested, compared.schema.types)):
        return records
    return compared.group_by(compared.column_names, use_threads=False).aggregate([])
