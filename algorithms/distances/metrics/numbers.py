"""Metrics on numbers, vectors and dicts."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pyarrow as pa

from isopleth.algorithms.columns import ColumnType
from isopleth.algorithms.distances.metric import Learned, Standardizing
from isopleth.algorithms.distances.points import Curve, Geometry, Norm, Part
from isopleth.algorithms.distances.rowwise import unit_rows
from isopleth.algorithms.distances.scaling import Standardize, learn_scaling, scaled
from isopleth.algorithms.distances.values import (
    coordinate_part,
    number_matrix,
    screened,
    width_of,
)
from isopleth.algorithms.options import option

MOST_WHITENED = 2048


@dataclass(frozen=True)
class Numeric(Standardizing):
    accepts: ClassVar[frozenset[ColumnType]] = frozenset({"number", "boolean", "vector"})
    reads_series = True
    geometry: ClassVar[Geometry]

    def learn(self, columns: pa.Table, standardize: Standardize = "none") -> Learned:
        widths = [width_of(column) for column in columns.columns]
        if standardize != "none":
            return {"widths": widths, **learn_scaling(number_matrix(columns, widths), standardize)}
        return {"widths": widths}

    def encode(self, columns: pa.Table, learned: Learned) -> list[Part]:
        return [coordinate_part(*self.coordinates(columns, learned), self.geometry)]

    def coordinates(self, columns: pa.Table, learned: Learned) -> tuple[np.ndarray, np.ndarray]:
        matrix = scaled(number_matrix(columns, learned["widths"]), learned)
        return screened(matrix, columns.schema.names, learned["widths"])

    def dimension(self, parts: list[Part]) -> int | None:
        return None if parts[0].comparer else sum(part.coordinates.shape[1] for part in parts)


@dataclass(frozen=True)
class Euclidean(Numeric):
    """The straight-line distance. For groups of equal length, the sum of that of each field."""

    name = "euclidean"
    geometry = Geometry(Norm.SQUARES, Curve.ROOT)


@dataclass(frozen=True)
class SquaredEuclidean(Numeric):
    """The sum of squared differences."""

    name = "squared_euclidean"
    geometry = Geometry(Norm.SQUARES, Curve.IDENTITY)


@dataclass(frozen=True)
class Manhattan(Numeric):
    """The sum of absolute differences."""

    name = "manhattan"
    geometry = Geometry(Norm.SUM, Curve.IDENTITY)


@dataclass(frozen=True)
class Chebyshev(Numeric):
    """The largest absolute difference."""

    name = "chebyshev"
    geometry = Geometry(Norm.LARGEST, Curve.IDENTITY)


@dataclass(frozen=True)
class GaussianKernel(Numeric):
    """1 - exp(-sum of squared differences)."""

    name = "gaussian_kernel"
    geometry = Geometry(Norm.SQUARES, Curve.GAUSSIAN)


@dataclass(frozen=True)
class Minkowski(Numeric):
    """The p-th root of the sum of absolute differences to the power p."""

    name = "minkowski"
    p: float = option("The power: 1 is manhattan, 2 is euclidean.", 2.0, minimum=1, maximum=64)

    def encode(self, columns: pa.Table, learned: Learned) -> list[Part]:
        geometry = {1.0: Manhattan.geometry, 2.0: Euclidean.geometry}.get(
            self.p, Geometry(Norm.POWERS, Curve.ROOT, self.p)
        )
        return [coordinate_part(*self.coordinates(columns, learned), geometry)]


@dataclass(frozen=True)
class Cosine(Numeric):
    """1 - the cosine of the angle between two vectors. A vector of zeros counts as missing."""

    name = "cosine"
    geometry = Geometry(Norm.SQUARES, Curve.IDENTITY, stretch=0.5)

    def coordinates(self, columns: pa.Table, learned: Learned) -> tuple[np.ndarray, np.ndarray]:
        directions = unit_rows(scaled(number_matrix(columns, learned["widths"]), learned))
        return directions, ~np.isnan(directions[:, 0])


METRICS = [Euclidean, SquaredEuclidean, Manhattan, Chebyshev, Minkowski, Cosine, GaussianKernel]
