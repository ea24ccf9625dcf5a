"""The quick check, before a job is queued, of a method that searches for neighbours."""

import math
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.composite import Distance
from isopleth.algorithms.distances.resolve import column_named
from isopleth.algorithms.methods.model import Request
from isopleth.algorithms.neighbors.planner import plan
from isopleth.algorithms.reduction.reduced import check_distance

MIN_SAMPLED, MAX_SAMPLED = 8, 500
SAMPLED_BYTES = 1 << 18


def check_search(records: pa.Table, request: Request, params: Any, max_distance: float | None = None) -> Json:
    """What is known of the report, with the plan that a sample suggests for a larger table."""
    known = {"params": dict(vars(params)), **check_distance(records, request)}
    is_small = len(records) <= MAX_SAMPLED and records.get_total_buffer_size() <= SAMPLED_BYTES
    if is_small or request.reduce or request.neighbors != "exact":
        return known
    request = Request(distance=known["distance"], group_by=request.group_by, order_by=request.order_by)
    try:
        return known | _sampled_plan(records, request, max_distance or math.inf, from_end=False)
    except InputError:
        # Copies are compared once, and one very long value can make a sample seem slow: look again.
        return known | _sampled_plan(
            _distinct(records, request), request, max_distance or math.inf, from_end=True
        )


def _sampled_plan(records: pa.Table, request: Request, max_distance: float, from_end: bool) -> Json:
    key = None
    if request.group_by is not None:
        key = records[column_named(request.group_by, records.column_names, "group_by")]
    units = records if key is None else key.unique()
    size = int(len(units) * SAMPLED_BYTES / max(records.get_total_buffer_size(), 1))
    size = min(max(size, MIN_SAMPLED), MAX_SAMPLED)
    sample = units[-size:] if from_end else units[:size]
    try:
        rows = sample if key is None else records.filter(pc.is_in(key, sample))
        _, points = Distance.learn(rows, request, Progress(threads=1))
    except InputError:
        # The sample may not stand for the rest. The fit sees all the rows, and says what is wrong.
        return {}
    return {"plan": plan(points, max_distance, len(units))}


def _distinct(records: pa.Table, request: Request) -> pa.Table:
    """Without repeated rows, where Arrow can tell them."""
    terms: Any = request.distance
    compared = records.select(sorted({name for term in terms for name in term["fields"]}))
    if request.group_by or any(map(pa.types.is_nested, compared.schema.types)):
        return records
    return compared.group_by(compared.column_names, use_threads=False).aggregate([])
