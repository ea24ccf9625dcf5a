"""Metrics on places, times and angles."""

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.points import Curve, Geometry, Norm, Part
from isopleth.algorithms.distances.globe import ON_GLOBE, check_degrees, check_field_order, unit_vectors
from isopleth.algorithms.distances.metric import Learned, Metric
from isopleth.algorithms.distances.values import coordinate_part, number_matrix, screened, width_of

MICROSECONDS = 1e6


class Haversine(Metric):
    """Metres over the globe. The fields are latitude, then longitude, in degrees."""

    name = "haversine"
    accepts = frozenset({"number", "vector"})

    def check(self, columns: pa.Table) -> None:
        if sum(map(width_of, columns.columns)) != 2:
            raise InputError("haversine takes two numbers: latitude, then longitude.")
        self._degrees(columns)
        check_field_order(columns.schema.names)

    def encode(self, columns: pa.Table, learned: Learned) -> list[Part]:
        degrees, present = self._degrees(columns)
        return [coordinate_part(unit_vectors(degrees), present, ON_GLOBE)]

    def dimension(self, parts: list[Part]) -> int:
        return 2

    def _degrees(self, columns: pa.Table) -> tuple[np.ndarray, np.ndarray]:
        names, widths = columns.schema.names, [2] if columns.num_columns == 1 else [1, 1]
        degrees, present = screened(number_matrix(columns, widths), names, widths)
        check_degrees(degrees, names)
        return degrees, present


def _ticks(columns: pa.Table) -> tuple[np.ndarray, np.ndarray, float]:
    """The values, which rows have them, and the ticks to a second. Whole microseconds keep gaps exact."""
    widths = [1] * columns.num_columns
    ticks, present = screened(number_matrix(columns, widths), columns.schema.names, widths)
    is_time = [pa.types.is_timestamp(kind) for kind in columns.schema.types]
    if not any(is_time):
        return ticks, present, 1.0
    return ticks * np.where(is_time, 1.0, MICROSECONDS), present, MICROSECONDS


class Time(Metric):
    """Seconds apart, summed over the fields. A number is read as seconds."""

    name = "time"
    accepts = frozenset({"time", "number"})

    def encode(self, columns: pa.Table, learned: Learned) -> list[Part]:
        ticks, present, per_second = _ticks(columns)
        return [coordinate_part(ticks, present, Geometry(Norm.SUM, Curve.IDENTITY, stretch=1 / per_second))]


class Cyclic(Time):
    """The shorter way round a circle, summed over the fields. A time is seconds since 1970, in UTC."""

    name = "cyclic"
    period: float = option(
        "One full turn: 360 for degrees, 24 for hours, 86400 for a day.", above=0, maximum=1e100
    )

    def encode(self, columns: pa.Table, learned: Learned) -> list[Part]:
        ticks, present, per_second = _ticks(columns)
        period = self.period * per_second
        # The remainder of a tiny negative number rounds up to the period itself.
        phases = ticks % period % period
        return [
            coordinate_part(phases, present, Geometry(Norm.CYCLIC, Curve.IDENTITY, period, 1 / per_second))
        ]
