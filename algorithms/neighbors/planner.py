"""Says which exact index the parts' declarations allow, and what a fit without a good one would cost."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.points import Norm, Points
from isopleth.algorithms.neighbors.wide import AXES, is_wide, with_kernel

MAX_FIT_SECONDS = 6 * 3600
# Past this many coordinates, boxes rule out too little to count on.
PRUNING_WIDTH = 16
# An estimate assumes that a fit measures each pair this often, on this many threads.
PASSES_OVER_PAIRS = 1.5
THREADS = 2
# A fractional power is taken one number at a time.
POWER_NANOSECONDS = 10
_allowed_seconds: ContextVar[float | None] = ContextVar("allowed_seconds", default=None)


@contextmanager
def allowing(hours: float) -> Iterator[None]:
    """Replaces the limit on a fit's estimated time. Estimates always assume two cores."""
    token = _allowed_seconds.set(hours * 3600)
    try:
        yield
    finally:
        _allowed_seconds.reset(token)


@dataclass(frozen=True)
class Plan:
    """The index that a fit uses, and why."""

    index: str
    reason: str
    estimated_seconds: float | None = None
    worst_case_seconds: float | None = None
    recall: float | None = None
    candidate_pairs: int | None = None


def name_index(points: Points, max_distance: float = math.inf) -> Plan:
    """The plan without an estimate of time."""
    for part in points.parts:
        if (
            part.comparer
            and (len(points.parts) == 1 or part.is_complete)
            and (name := part.comparer.filter_name(max_distance / part.factor))
        ):
            return Plan(name, "max_distance lets this index list every pair that can be near enough.")
    if any(map(is_wide, points.parts)):
        reason = (
            f"Wide vectors are bounded along {AXES} main axes, filtered in 16 bits and checked in float64."
        )
        return Plan("filtered_scan", reason)
    if not (width := sum(part.coordinates.shape[1] for part in points.parts)):
        return Plan("blocked_scan", "No term has coordinates or a filter, so all pairs are compared.")
    exact = all(part.comparer is None for part in points.parts)
    reason = (
        "give the distance" if exact else "bound the distance from below; the rest is measured under a cutoff"
    )
    return Plan("kd_tree", f"The terms' coordinates ({width}) {reason}.")


def plan(points: Points, max_distance: float, rows: int) -> Plan:
    """Adds `estimated_seconds` if all pairs may be compared. `points` may be a sample of `rows`."""
    named = name_index(points, max_distance)
    if named.index not in ("kd_tree", "filtered_scan", "blocked_scan"):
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
    if seconds > (limit := _allowed_seconds.get() or MAX_FIT_SECONDS) and not pruned:
        raise InputError(
            f"This distance must compare all pairs of {rows:,} records, which would take about "
            f"{seconds / 3600:,.0f} hours on two cores; the limit is {limit / 3600:g}. Fit a sample and "
            'predict the rest, send "neighbors": "approximate", add a term on numbers, places or categories, '
            "or give strings and sets a max_distance.",
            field="distance",
            code="too_many_pairs",
        )
    seconds = float(f"{seconds:.2g}")
    return replace(named, worst_case_seconds=seconds) if pruned else replace(named, estimated_seconds=seconds)
