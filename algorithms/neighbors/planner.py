"""Says which exact index the parts' declarations allow, and what a fit without a good one would cost."""

import math
from typing import Any

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.points import Norm, Points
from isopleth.algorithms.neighbors.wide import AXES, is_wide, with_kernel

LONGEST_FIT_SECONDS = 6 * 3600
# Past this many coordinates, boxes rule out too little to count on.
PRUNING_WIDTH = 16
PASSES_OVER_PAIRS = 1.5
THREADS = 2
# A fractional power is taken one number at a time.
POWER_NANOSECONDS = 10


def name_index(points: Points, max_distance: float = math.inf) -> dict[str, str]:
    for part in points.parts:
        if (
            part.comparer
            and (len(points.parts) == 1 or part.is_complete)
            and (name := part.comparer.filter_name(max_distance / part.factor))
        ):
            return {
                "index": name,
                "reason": "max_distance lets this index list every pair that can be near enough.",
            }
    if any(map(is_wide, points.parts)):
        reason = (
            f"Wide vectors are bounded along {AXES} main axes, filtered in 16 bits and checked in float64."
        )
        return {"index": "filtered_scan", "reason": reason}
    bounded = [part for part in points.parts if part.coordinates.shape[1]]
    if not bounded:
        return {
            "index": "blocked_scan",
            "reason": "No term has coordinates or a filter, so all pairs are compared.",
        }
    width = sum(part.coordinates.shape[1] for part in bounded)
    exact = all(part.comparer is None for part in points.parts)
    reason = (
        "give the distance" if exact else "bound the distance from below; the rest is measured under a cutoff"
    )
    return {"index": "kd_tree", "reason": f"The terms' coordinates ({width}) {reason}."}


def plan(points: Points, max_distance: float, rows: int) -> dict[str, Any]:
    """Adds `estimated_seconds` if all pairs may be compared. `points` may be a sample of `rows`."""
    named: dict[str, Any] = name_index(points, max_distance)
    if named["index"] not in ("kd_tree", "filtered_scan", "blocked_scan"):
        return named
    parts = [with_kernel(part) if is_wide(part) else part for part in points.parts]
    width = sum(part.coordinates.shape[1] for part in parts if not part.comparer)
    kernels = sum(
        part.comparer.nanoseconds(part.payload) * part.comparer.measured_share(rows)
        for part in parts
        if part.comparer
    )
    pruned = 0 < width <= PRUNING_WIDTH
    if pruned and (not kernels or max_distance < math.inf):
        return named
    powers = sum(part.coordinates.shape[1] for part in parts if part.geometry.norm == Norm.POWERS)
    nanoseconds = 0.3 + width / 25 + powers * POWER_NANOSECONDS + kernels
    seconds = rows**2 * nanoseconds * 1e-9 * PASSES_OVER_PAIRS / THREADS
    if seconds > LONGEST_FIT_SECONDS and not pruned:
        raise InputError(
            f"This distance must compare all pairs of {rows:,} records, which would take about "
            f"{seconds / 3600:,.0f} hours; the limit is {LONGEST_FIT_SECONDS // 3600}. Fit a sample and "
            'predict the rest, send "neighbors": "approximate", add a term on numbers, places or categories, '
            "or give strings and sets a max_distance.",
            field="distance",
            code="too_many_pairs",
        )
    return named | {"worst_case_seconds" if pruned else "estimated_seconds": float(f"{seconds:.2g}")}
