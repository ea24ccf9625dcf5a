"""Latitudes and longitudes, as points of the unit sphere."""

import numpy as np

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.points import Curve, Geometry, Norm
from isopleth.algorithms.distances.metric import RecordError
from isopleth.algorithms.tables.headings import coordinate

EARTH_RADIUS = 6_371_008.8
ON_GLOBE = Geometry(Norm.SQUARES, Curve.ARC, stretch=EARTH_RADIUS)


def check_field_order(names: list[str]) -> None:
    if [axis[0] for axis in map(coordinate, names) if axis] == ["longitude", "latitude"]:
        raise InputError(f"The fields seem swapped: latitude comes first, as in {names[::-1]}.")


def check_degrees(degrees: np.ndarray, names: list[str], rows: np.ndarray | None = None) -> None:
    """`rows` gives the record of each position, where a record has several."""
    if (outside := np.abs(degrees) > (90, 360)).any():
        at, axis = np.argwhere(outside)[0]
        problem = (
            f"the longitude in {names[-1]!r} is {degrees[at, 1]:g}, outside -360 to 360. Give degrees."
            if axis
            else f"the latitude in {names[0]!r} is {degrees[at, 0]:g}, outside -90 to 90. "
            "Are the fields swapped? Latitude comes first, then longitude."
        )
        raise RecordError(at if rows is None else rows[at], problem)


def unit_vectors(degrees: np.ndarray) -> np.ndarray:
    """A place has one vector, though the poles and the date line have several longitudes."""
    latitude, longitude = degrees.T
    longitude = np.radians(longitude - 360.0 * (longitude >= 180) + 360.0 * (longitude < -180))
    from_axis = np.cos(np.radians(latitude)) * (np.abs(latitude) != 90)
    vectors = np.empty((len(degrees), 3))
    vectors[:, 0] = from_axis * np.cos(longitude)
    vectors[:, 1] = from_axis * np.sin(longitude)
    vectors[:, 2] = np.sin(np.radians(latitude))
    vectors += 0.0
    return vectors
