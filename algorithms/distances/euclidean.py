"""The Euclidean coordinates behind a distance, for the methods that take means of records."""

import math
from dataclasses import replace

import numpy as np

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.points import Curve, Geometry, Norm, Part, Points
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.composite import Distance
from isopleth.algorithms.distances.values import coordinate_part

STRAIGHT = frozenset({Curve.ROOT, Curve.IDENTITY})
# The metrics whose coordinates are the fields' own numbers, only shifted and stretched.
FIELD_BY_FIELD = ("euclidean", "squared_euclidean")


def is_euclidean(points: Points, curves: frozenset[Curve] = STRAIGHT) -> bool:
    """Whether the distance is one Euclidean term, or a sum of squared Euclidean terms."""
    if any(part.comparer or part.geometry.norm != Norm.SQUARES for part in points.parts):
        return False
    allowed = curves if len(points.parts) == 1 else {Curve.IDENTITY}
    return all(part.geometry.curve in allowed for part in points.parts)


def refusal(method: str) -> InputError:
    return InputError(
        f"{method} needs coordinates, so it cannot honour this distance. It takes one term of euclidean, "
        "cosine or mahalanobis over numbers or vectors, or a sum of squared_euclidean terms. Any distance "
        "works with kmedoids, hdbscan, dbscan, level_set_tree, spectral, divisive, and agglomerative with "
        "single, complete or average linkage.",
        field="distance",
        code="unsupported_distance",
    )


def coordinates_of(points: Points) -> np.ndarray:
    """A matrix with a row for each of the points, which must be `is_euclidean`. A missing value is NaN."""
    blocks = [
        part.coordinates if _unit(part) == 1 else part.coordinates * _unit(part) for part in points.parts
    ]
    return blocks[0] if len(blocks) == 1 else np.hstack(blocks)


def _unit(part: Part) -> float:
    unit = part.factor * part.geometry.stretch
    return math.sqrt(unit) if part.geometry.curve == Curve.IDENTITY else unit


def straight_length(points: Points, distance: float) -> float:
    """How far apart, in `coordinates_of`, two points at this distance are."""
    part = points.parts[0]
    if part.geometry.curve == Curve.ARC:
        return 2 * _unit(part) * math.sin(min(distance / _unit(part), math.pi) / 2)
    return math.sqrt(distance) if part.geometry.curve == Curve.IDENTITY else distance


def distance_at(points: Points, length: float) -> float:
    """Undoes `straight_length`."""
    part = points.parts[0]
    if part.geometry.curve == Curve.ARC:
        return 2 * _unit(part) * math.asin(min(length / _unit(part) / 2, 1))
    return length**2 if part.geometry.curve == Curve.IDENTITY else length


def in_fields(coordinates: np.ndarray, distance: Distance, points: Points) -> list[Json]:
    """Undoes `coordinates_of`, to give a record for each row. Empty if the distance does not allow that."""
    plain = all(term["metric"] in FIELD_BY_FIELD and term["weight"] for term in distance.terms)
    if not plain or distance.group_by is not None or "dict" in distance.types.values():
        return []
    fields = {}
    for term, learned, part in zip(distance.terms, distance.learned, points.parts, strict=True):
        block, coordinates = np.hsplit(coordinates, [part.coordinates.shape[1]])
        block = block / _unit(part) * learned.get("spreads", 1) + learned.get("centres", 0)
        by_field = np.hsplit(block, np.cumsum(learned["widths"])[:-1])
        for name, values in zip(term["fields"], by_field, strict=True):
            fields[name] = (values if distance.types[name] == "vector" else values[:, 0]).tolist()
    return [dict(zip(fields, values, strict=True)) for values in zip(*fields.values(), strict=True)]


def as_points(coordinates: np.ndarray) -> Points:
    coordinates = np.ascontiguousarray(coordinates, float)
    return Points((coordinate_part(coordinates, ~np.isnan(coordinates[:, 0]), Geometry()),))


def complete_only(points: Points) -> Points:
    """Marks every part as missing in the points that lack any part."""
    if (complete := points.complete()).all():
        return points
    blanked = [np.where(complete[:, None], part.coordinates, np.nan) for part in points.parts]
    parts = zip(points.parts, blanked, strict=True)
    return Points(tuple(replace(part, present=complete, coordinates=values) for part, values in parts))
