"""Chooses a distance with coordinates, for the methods that average records."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np
import pyarrow as pa

from isopleth.algorithms.auto.distance import trial_distance
from isopleth.algorithms.auto.terms import automatic_terms
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.points import Curve
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.euclidean import STRAIGHT, is_euclidean, refusal
from isopleth.algorithms.distances.resolve import resolve
from isopleth.algorithms.distances.values import numbers

# Whether terms have coordinates shows in a few rows.
ROWS_TO_TRY = 64


def looks_euclidean(records: pa.Table, request: Request, terms: list[Json], curves: frozenset[Curve]) -> bool:
    """Judged by how the first rows encode. If they cannot be, the fit has the last word."""
    unscaled = replace(request, distance=[term | {"scale": 1.0} for term in terms])
    try:
        return is_euclidean(trial_distance(records.slice(0, ROWS_TO_TRY), unscaled)[1], curves)
    except InputError:
        return True


def euclidean_terms(records: pa.Table, request: Request, method: str, curves: frozenset[Curve]) -> list[Json]:
    """The request's terms, or standardized numbers in place of automatic ones that have no coordinates."""
    terms = resolve(records, request, automatic_terms).written
    if looks_euclidean(records, request, terms, curves):
        return terms
    measured = [term for term in terms if term["metric"] in ("euclidean", "haversine")]
    if request.distance is not None or request.group_by is not None or not measured:
        raise refusal(method)
    if any(
        term["metric"] == "haversine" and _spans_date_line(records[term["fields"][-1]]) for term in measured
    ):
        raise InputError(
            f"{method} would read degrees as a flat map, which cuts these places apart at the date line. "
            "Use hdbscan, kmedoids, or agglomerative with average linkage, which measure on the globe.",
            field="distance",
            code="unsupported_distance",
        )
    fields = [name for term in measured for name in term["fields"]]
    # The map's distance is squared. A bandwidth and a grid's ranges must stay in degrees.
    keeps_degrees = request.algorithm in ("clique", "mean_shift")
    if [term["metric"] for term in measured] == ["haversine"] and not keeps_degrees:
        return _flat_map(records, *fields)
    common = {"standardize": "zscore" if len(measured) > 1 else "none", "scale": 1.0}
    if any(_has_gaps(records[name]) for name in fields):
        return [{"fields": [name], "metric": "squared_euclidean", **common} for name in fields]
    return [{"fields": fields, "metric": "euclidean", **common}]


def _flat_map(records: pa.Table, latitude: str, longitude: str) -> list[Json]:
    """An equirectangular projection, in which a degree of longitude is as long as at the middle latitude."""
    degrees = numbers(records[latitude])
    degrees = degrees[np.isfinite(degrees)]
    scales = {
        latitude: 1.0,
        longitude: round(math.cos(math.radians(degrees.min() + degrees.max()) / 2) ** -2, 3),
    }
    return [
        {"fields": [name], "metric": "squared_euclidean", "scale": scale} for name, scale in scales.items()
    ]


def _spans_date_line(longitudes: pa.ChunkedArray) -> bool:
    """Whether places that fit in half of the globe lie at both ends of the map."""
    degrees = numbers(longitudes)
    degrees = degrees[np.isfinite(degrees)]
    return bool(np.ptp(degrees) > 180 > min(np.ptp(degrees % 360), np.ptp((degrees + 180) % 360)))


def _has_gaps(column: pa.ChunkedArray) -> bool:
    return bool(column.null_count) or not (
        pa.types.is_nested(column.type) or np.isfinite(numbers(column)).all()
    )


def default_linkage(records: pa.Table, request: Request) -> Literal["ward", "average"]:
    """Ward's, wherever the records have the coordinates that it needs."""
    if request.reduce is not None or request.group_by is not None:
        return "ward" if request.reduce else "average"
    terms = resolve(records, request, automatic_terms).written
    is_numeric = request.distance is None and all(term["metric"] == "euclidean" for term in terms)
    return "ward" if is_numeric or looks_euclidean(records, request, terms, STRAIGHT) else "average"
