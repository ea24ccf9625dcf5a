"""Metrics that compare two series, samples or tracks step by step. Their lengths may differ."""

from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.points import Curve, Geometry, Norm, Part, Ragged, offsets_for
from isopleth.algorithms.distances.globe import EARTH_RADIUS, check_degrees, check_field_order, unit_vectors
from isopleth.algorithms.distances.kolmogorov import KolmogorovSmirnov
from isopleth.algorithms.distances.metric import Learned, Learning, Metric
from isopleth.algorithms.distances.series import (
    MAX_STEPS,
    RunComparer,
    in_order,
    learn_steps,
    per_record,
    scaled_steps,
    separate,
    steps,
)
from isopleth.algorithms.distances.simd.correlation import Correlation
from isopleth.algorithms.distances.simd.nearest_points import NearestPoints
from isopleth.algorithms.distances.simd.warping import Warping
from isopleth.algorithms.distances.values import row_numbers

LARGEST_GAP = Geometry(Norm.LARGEST, Curve.IDENTITY)
BOUNDING_QUANTILES = np.arange(1, 8) / 8


class SeriesMetric(Metric):
    accepts = frozenset({"number", "boolean", "vector"})
    reads_series = True
    memory_per_byte = 10


class Dtw(SeriesMetric):
    """Dynamic time warping: the root of the least sum of squared gaps, over all ways to align the steps."""

    name = "dtw"
    standardizes = True
    window: int | None = option(
        "The largest shift, in steps, beyond the difference in length. Null allows any.", None, minimum=0
    )

    def learn(self, columns: pa.Table, how: Learning) -> Learned:
        return learn_steps(columns, how)

    def encode(self, columns: pa.Table, learned: Learned) -> list[Part]:
        series = scaled_steps(columns, learned)
        present, width = np.diff(series.offsets) > 0, series.values.shape[1]
        # Lower bounds (LB_Kim): every alignment pairs the first steps and the last, and covers the extremes.
        ends = np.zeros((len(series), 2 * width))
        ends[present] = np.hstack(
            [series.values[at[present]] for at in (series.offsets[:-1], series.offsets[1:] - 1)]
        )
        marks = np.hstack([ends, per_record(np.minimum, series), per_record(np.maximum, series)])
        comparer = RunComparer(
            Warping, (self.window,), lambda length: 0.1 * width * _cells(length, self.window), pruning=0.25
        )
        return [comparer.part(series, (marks, LARGEST_GAP))]


def _cells(length: float, largest_shift: int | None) -> float:
    """How many pairs of steps a comparison of two series of this length looks at."""
    return length * (length if largest_shift is None else min(length, 2 * largest_shift + 1))


class CrossCorrelation(SeriesMetric):
    """1 - the best Pearson correlation over lags in both directions, averaged over the attributes."""

    name = "cross_correlation"
    max_lag: int | None = option("The largest lag, in steps. Null allows any.", None, minimum=0)
    min_overlap: float = option(
        "The share of the shorter series that must overlap at a lag.", 0.5, above=0, maximum=1
    )

    def encode(self, columns: pa.Table, learned: Learned) -> list[Part]:
        series = steps(columns)
        # Each series is rescaled and centred, since the kernel's sums of squares are only precise near 0.
        rows, lengths = row_numbers(series.offsets), np.diff(series.offsets)[:, None]
        values = series.values - per_record(np.minimum, series)[rows]
        ranges = per_record(np.maximum, Ragged(series.offsets, values))
        values /= np.where(ranges > 0, ranges, 1)[rows]
        values -= (per_record(np.add, Ragged(series.offsets, values)) / lengths)[rows]
        settings, width = (self.max_lag, self.min_overlap), values.shape[1]
        comparer = RunComparer(
            Correlation, settings, lambda length: 0.25 * width * _cells(length, self.max_lag)
        )
        return [comparer.part(Ragged(series.offsets, values))]


class Ks(SeriesMetric):
    """Kolmogorov-Smirnov: the largest gap between two samples' distributions, summed over the attributes."""

    name = "ks"
    measure: Literal["statistic", "p_value"] = option(
        "The gap itself, or 1 - its p-value, which is near 1 for any two large samples that differ.",
        "statistic",
    )

    def learn(self, columns: pa.Table, how: Learning) -> Learned:
        samples = [sample.values for sample in separate(columns)]
        return {
            "marks": [np.quantile(s if len(s) else 0.0, BOUNDING_QUANTILES, method="lower") for s in samples]
        }

    def encode(self, columns: pa.Table, learned: Learned) -> list[Part]:
        # The gap between two distributions at a few fixed values (the marks) is a lower bound.
        parts, count = [], len(learned["marks"])
        by_p_value = self.measure == "p_value"
        comparer = RunComparer(KolmogorovSmirnov, (by_p_value, count), self._cost, 0.0 if by_p_value else 0.5)
        for sample, marks in zip(map(in_order, separate(columns)), learned["marks"], strict=True):
            below = per_record(np.add, Ragged(sample.offsets, (sample.values <= marks).astype(np.float64)))
            bound = below / np.diff(sample.offsets)[:, None], replace(LARGEST_GAP, stretch=count)
            part = comparer.part(sample, None if by_p_value else bound)
            parts.append(replace(part, weight=1 / count, factor=1 / count))
        return parts

    def _cost(self, length: float) -> float:
        if self.measure == "statistic":
            return 3 * length
        return 8 * length + (length**2 / 2 if length <= 200 else 0)


class Chamfer(SeriesMetric):
    """The mean distance from one track's points to the other's nearest, in whichever direction is larger."""

    name = "chamfer"
    standardizes = True
    takes_largest: ClassVar[bool] = False
    ground: Literal["euclidean", "haversine"] = option(
        "The distance between two points. haversine takes latitude, then longitude, and gives metres.",
        "euclidean",
    )

    def check(self, columns: pa.Table) -> None:
        if self.ground == "euclidean":
            return
        if columns.num_columns != 2 or not all(map(pa.types.is_nested, columns.schema.types)):
            raise InputError(
                "A track on the globe takes two fields, latitudes then longitudes: vectors, or numbers "
                "with group_by."
            )
        check_field_order(columns.schema.names)

    def learn(self, columns: pa.Table, how: Learning) -> Learned:
        if self.ground == "euclidean":
            return learn_steps(columns, how)
        if how.standardize != "none":
            raise InputError("standardize does not apply to places. Use scale.", field="standardize")
        return {}

    def encode(self, columns: pa.Table, learned: Learned) -> list[Part]:
        track = in_order(scaled_steps(columns, learned))
        radius = EARTH_RADIUS if self.ground == "haversine" else None
        if radius:
            check_degrees(track.values, columns.schema.names, row_numbers(track.offsets))
            track = Ragged(track.offsets, unit_vectors(track.values))
        lengths, width = np.diff(track.offsets), track.values.shape[1]
        present, low, high = lengths > 0, per_record(np.minimum, track), per_record(np.maximum, track)
        centre = np.clip(per_record(np.add, track) / lengths[:, None], low, high)
        headers = np.hstack([low, high, centre])[present].reshape(-1, width)
        runs = Ragged(
            offsets_for(lengths + 3 * present),
            np.insert(track.values, track.offsets[:-1][present].repeat(3), headers, axis=0),
        )
        pruning = 0.5 if width > 1 or self.takes_largest else 0.0
        comparer = RunComparer(
            NearestPoints, (self.takes_largest, radius), lambda length: 0.04 * width * length**2, pruning
        )
        # One point at the edge of a box weighs little in a mean. That bound is weak, but it lets the search
        # meet similar tracks first, and so tighten its cutoffs early.
        bound = replace(LARGEST_GAP, stretch=(radius or 1) / (1 if self.takes_largest else MAX_STEPS))
        return [comparer.part(runs, (np.hstack([low, high]), bound))]


class Hausdorff(Chamfer):
    """The farthest that any point of either track lies from the other track."""

    name = "hausdorff"
    takes_largest = True
