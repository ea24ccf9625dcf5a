"""Metrics on numbers, vectors and dicts."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.points import Curve, Geometry, Norm, Part
from isopleth.algorithms.distances import sparse
from isopleth.algorithms.distances.metric import Learned, Learning, Metric
from isopleth.algorithms.distances.rowwise import hash_words, unit_rows
from isopleth.algorithms.distances.scaling import learn_scaling, scaled
from isopleth.algorithms.distances.values import GROUPED, coordinate_part, number_matrix, screened, width_of
from isopleth.algorithms.neighbors.simd.wide import project

MAX_DENSE_KEYS = 1024
MAX_WHITENED = 1024
# Directions with a smaller share of the largest variance are rounding error.
NO_VARIANCE = 1e-12


class Numeric(Metric):
    """The base of the metrics on numbers.

    Dicts stay sparse. To standardize them, each key that the fit saw becomes a dense column instead.
    """

    accepts = frozenset({"number", "boolean", "vector", "dict"})
    reads_series = standardizes = True
    geometry: ClassVar[Geometry] = Geometry(Norm.SQUARES, Curve.ROOT)

    def learn(self, columns: pa.Table, how: Learning) -> Learned:
        learned: Learned = {"widths": list(map(width_of, columns.columns))}
        if sparse.has_dicts(columns):
            vectors, _ = sparse.sparse_vectors(columns, learned["widths"])
            if how.standardize == "none":
                return learned | {"bounding_keys": sparse.commonest_keys(vectors, sparse.BOUNDING_KEYS)}
            learned["keys"] = sparse.commonest_keys(vectors, MAX_DENSE_KEYS + 1)
            if len(learned["keys"]) > MAX_DENSE_KEYS:
                raise InputError(
                    f"standardize and mahalanobis take dicts with up to {MAX_DENSE_KEYS:,} different keys. "
                    "Use another metric without standardize."
                )
        if how.standardize == "none":
            return learned
        return learned | learn_scaling(self.matrix(columns, learned), how.standardize, how.copies)

    def encode(self, columns: pa.Table, learned: Learned) -> list[Part]:
        if "bounding_keys" in learned:
            vectors, present = sparse.sparse_vectors(columns, learned["widths"])
            return [sparse.gaps_part(vectors, present, learned["bounding_keys"], self.shape())]
        return [coordinate_part(*self.coordinates(columns, learned), self.shape())]

    def shape(self) -> Geometry:
        return self.geometry

    def matrix(self, columns: pa.Table, learned: Learned) -> np.ndarray:
        if "keys" not in learned:
            return scaled(number_matrix(columns, learned["widths"]), learned)
        vectors, present = sparse.sparse_vectors(columns, learned["widths"])
        return scaled(np.where(present[:, None], sparse.dense(vectors, learned["keys"])[0], np.nan), learned)

    def coordinates(self, columns: pa.Table, learned: Learned) -> tuple[np.ndarray, np.ndarray]:
        return screened(self.matrix(columns, learned), columns.schema.names, learned["widths"])


class Euclidean(Numeric):
    """The straight-line distance. For groups of equal length, it is summed over the fields."""

    name = "euclidean"

    def encode(self, columns: pa.Table, learned: Learned) -> list[Part]:
        (part,) = super().encode(columns, learned)
        count = columns.num_columns
        if count == 1 or columns.schema.metadata != GROUPED or sparse.has_dicts(columns):
            return [part]
        by_field = np.split(part.coordinates, np.cumsum(learned["widths"])[:-1], axis=1)
        geometry = replace(self.geometry, stretch=count)
        return [coordinate_part(field.copy(), part.present, geometry, 1 / count) for field in by_field]


class SquaredEuclidean(Numeric):
    """The sum of squared differences."""

    name = "squared_euclidean"
    geometry = Geometry(Norm.SQUARES, Curve.IDENTITY)


class Manhattan(Numeric):
    """The sum of absolute differences."""

    name = "manhattan"
    geometry = Geometry(Norm.SUM, Curve.IDENTITY)


class Chebyshev(Numeric):
    """The largest absolute difference."""

    name = "chebyshev"
    geometry = Geometry(Norm.LARGEST, Curve.IDENTITY)


class Minkowski(Numeric):
    """The p-th root of the sum of absolute differences to the power p."""

    name = "minkowski"
    p: float = option("The power: 1 is manhattan, 2 is euclidean.", 2.0, minimum=1)

    def shape(self) -> Geometry:
        named = {1.0: Manhattan.geometry, 2.0: Euclidean.geometry}
        return named.get(self.p, Geometry(Norm.POWERS, Curve.ROOT, self.p))


class Cosine(Numeric):
    """1 - the cosine of the angle between two vectors. A vector of zeros counts as missing."""

    name = "cosine"
    geometry = Geometry(Norm.SQUARES, Curve.IDENTITY, stretch=0.5)

    def encode(self, columns: pa.Table, learned: Learned) -> list[Part]:
        if "bounding_keys" in learned:
            return [sparse.cosine_part(sparse.sparse_vectors(columns, learned["widths"])[0])]
        matrix = self.matrix(columns, learned)
        # A matrix that shares the table's memory is read-only.
        directions = unit_rows(matrix, in_place=matrix.flags.writeable)
        return [coordinate_part(directions, ~np.isnan(directions[:, 0]), self.geometry)]


class Mahalanobis(Numeric):
    """Euclidean after whitening by the fitted covariance. Directions that do not vary are left out."""

    name = "mahalanobis"

    def learn(self, columns: pa.Table, how: Learning) -> Learned:
        # Scaling changes no distance here, and keeps a field of small spread from looking constant.
        learned = super().learn(columns, replace(how, standardize="zscore"))
        if len(learned["centres"]) > MAX_WHITENED:
            raise InputError(f"mahalanobis takes up to {MAX_WHITENED:,} numbers. Use cosine, or reduce them.")
        matrix, complete = super().coordinates(columns, learned)
        matrix, hashes = matrix[complete], np.zeros(complete.sum(), np.int64)
        for column in matrix.T:
            hash_words((column + 0.0).view(np.int64), hashes)
        copies = np.ones(len(matrix)) if how.copies is None else how.copies[complete]
        order = np.lexsort((copies, hashes))
        matrix, copies = matrix[order], copies[order, None]
        matrix -= (matrix * copies).sum(axis=0) / max(copies.sum(), 1)
        matrix *= np.sqrt(copies)
        products = project(np.ascontiguousarray(matrix.T), np.zeros(len(matrix)), matrix)
        variances, directions = np.linalg.eigh(products / max(copies.sum() - 1, 1))
        kept = variances > NO_VARIANCE * variances[-1]
        whitening = directions[:, kept] / np.sqrt(variances[kept]) if kept.any() else directions
        return learned | {"whitening": np.ascontiguousarray(whitening)}

    def coordinates(self, columns: pa.Table, learned: Learned) -> tuple[np.ndarray, np.ndarray]:
        matrix, present = super().coordinates(columns, learned)
        return np.ascontiguousarray(project(matrix, np.zeros(matrix.shape[1]), learned["whitening"])), present


class GaussianKernel(Numeric):
    """1 - exp(-s), where s is the sum of squared differences."""

    name = "gaussian_kernel"
    geometry = Geometry(Norm.SQUARES, Curve.GAUSSIAN)
