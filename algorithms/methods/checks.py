"""The quick check, before a job is queued, of a method that searches for neighbours."""

import math
from typing import Any

import pyarrow as pa

from isopleth.algorithms.distances.composite import Distance
from isopleth.algorithms.errors import InputError
from isopleth.algorithms.indexes.planner import plan
from isopleth.algorithms.methods.model import Json, Request
from isopleth.algorithms.progress import Progress
from isopleth.algorithms.reduction.reduced import check_distance

PLANNING_ROWS = 500


def check_search(records: pa.Table, request: Request, params: Any, max_distance: float | None = None) -> Json:
    """What is known of the report, with the plan that the first rows suggest for a longer table."""
    known = {"params": dict(vars(params)), **check_distance(records, request)}
    if len(records) <= PLANNING_ROWS or request.group_by or request.reduce or request.neighbors != "exact":
        return known
    try:
        sample = records.slice(0, PLANNING_ROWS)
        _, points = Distance.learn(sample, Request(distance=known["distance"]), Progress(threads=1))
    except InputError:
        # The first rows may not stand for the rest. The fit sees all of them, and says what is wrong.
        return known
    return known | {"plan": plan(points, max_distance or math.inf, len(records))}
