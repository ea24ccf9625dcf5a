"""Metrics that reduce each attribute of a series to a few numbers, and take their Euclidean distance."""

from abc import abstractmethod
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError, unknown
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.points import Geometry, Part
from isopleth.algorithms.distances.metric import Learned, Learning
from isopleth.algorithms.distances.metrics.series import SeriesMetric
from isopleth.algorithms.distances.rowwise import unit_rows
from isopleth.algorithms.distances.scaling import centre_and_spread, learn_scaling, scaled
from isopleth.algorithms.distances.series import by_length, copies_of_steps, separate
from isopleth.algorithms.distances.values import coordinate_part, screened

STATISTICS: dict[str, Callable[..., np.ndarray]] = {
    "mean": np.mean,
    "std": np.std,
    "min": np.min,
    "max": np.max,
    "median": np.median,
    "sum": np.sum,
    "count": lambda values, axis: np.full(len(values), values.shape[axis]),
}
# In cycles per step: each band is an octave, but the first takes all that is slower.
BAND_EDGES = (0, 1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2)


class ProfileMetric(SeriesMetric):
    standardizes = True

    def learn(self, columns: pa.Table, how: Learning) -> Learned:
        learned = self.learn_units(columns, how)
        if how.standardize == "none":
            return learned
        return learned | learn_scaling(self._profiles(columns, learned), how.standardize, how.copies)

    def learn_units(self, columns: pa.Table, how: Learning) -> Learned:
        return {}

    def encode(self, columns: pa.Table, learned: Learned) -> list[Part]:
        profiles = scaled(self._profiles(columns, learned), learned)
        return [
            coordinate_part(*screened(profiles, columns.schema.names[:1], [profiles.shape[1]]), Geometry())
        ]

    def _profiles(self, columns: pa.Table, learned: Learned) -> np.ndarray:
        blocks, width = [], self.profile(np.zeros((1, self.min_steps))).shape[1]
        for attribute, series in enumerate(separate(columns)):
            values = series.values[:, 0]
            unit = learned["units"][attribute] if "units" in learned else 1.0
            blocks.append(np.full((len(series), width), np.nan))
            for rows, steps in by_length(series):
                if steps.shape[1] >= self.min_steps:
                    blocks[-1][rows] = self.profile(values[steps] / unit + 0.0)
        return np.hstack(blocks)

    @property
    def min_steps(self) -> int:
        return 1

    @abstractmethod
    def profile(self, series: np.ndarray) -> np.ndarray:
        """Records x numbers, from records x steps."""


def _statistics(samples: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
    ordered = np.sort(samples, axis=1)
    return np.column_stack([STATISTICS[name](ordered, axis=1) for name in names])


class Summary(ProfileMetric):
    """Compares statistics of each attribute, whatever the order of its values."""

    name = "summary"
    statistics: tuple[str, ...] = option(f"Any of {', '.join(STATISTICS)}.", ("mean", "std", "min", "max"))

    def check(self, columns: pa.Table) -> None:
        if not self.statistics:
            raise InputError(f"statistics needs one or more of {', '.join(STATISTICS)}.", field="statistics")
        for name in self.statistics:
            if name not in STATISTICS:
                raise unknown("statistic", name, STATISTICS, field="statistics")

    def profile(self, series: np.ndarray) -> np.ndarray:
        return _statistics(series, self.statistics)


class Distribution(ProfileMetric):
    """Compares the mean and standard deviation of a normal distribution fitted to each attribute."""

    name = "distribution"

    def profile(self, series: np.ndarray) -> np.ndarray:
        return _statistics(series, ("mean", "std"))


def _shape(series: np.ndarray) -> np.ndarray:
    """Each series about its mean, at length 1; zeros if it is flat."""
    shifted = series - series[:, :1]
    return np.nan_to_num(unit_rows(shifted - shifted.mean(axis=1, keepdims=True)))


def _autocorrelations(shapes: np.ndarray, max_lag: int) -> np.ndarray:
    length = shapes.shape[1]
    return np.column_stack(
        [(shapes[:, lag:] * shapes[:, : length - lag]).sum(axis=1) for lag in range(1, max_lag + 1)]
    )


class Features(ProfileMetric):
    """Compares level, spread, trend, lag-1 autocorrelation and the amplitude in six frequency bands."""

    name = "features"

    def learn_units(self, columns: pa.Table, how: Learning) -> Learned:
        """Level and spread count in standard deviations of all the values, so that no feature has a unit."""
        steps = [(series.values[:, 0], copies_of_steps(series, how.copies)) for series in separate(columns)]
        return {"units": [centre_and_spread(values, "zscore", copies)[1] for values, copies in steps]}

    def profile(self, series: np.ndarray) -> np.ndarray:
        shapes, length = _shape(series), series.shape[1]
        trend = (shapes * _shape(np.arange(length, dtype=np.float64)[None])).sum(axis=1)
        spectrum, cycles = np.fft.fft(shapes, axis=1), np.arange(length)
        power = (spectrum.real**2 + spectrum.imag**2) / length
        frequencies = np.minimum(cycles, length - cycles) / length
        bands = [
            np.sqrt(np.compress((low < frequencies) & (frequencies <= high), power, axis=1).sum(axis=1))
            for low, high in pairwise(BAND_EDGES)
        ]
        return np.column_stack(
            [series.mean(axis=1), series.std(axis=1), trend, _autocorrelations(shapes, 1), *bands]
        )


class Autoregressive(ProfileMetric):
    """Compares the coefficients of a Yule-Walker autoregression of each attribute."""

    name = "autoregressive"
    order: int = option(
        "How many earlier steps predict the next. A series needs more.", 3, minimum=1, maximum=64
    )

    @property
    def min_steps(self) -> int:
        return self.order + 1

    def profile(self, series: np.ndarray) -> np.ndarray:
        correlations = np.column_stack([np.ones(len(series)), _autocorrelations(_shape(series), self.order)])
        lags = np.abs(np.subtract.outer(range(self.order), range(self.order)))
        return np.linalg.solve(correlations[:, lags], correlations[:, 1:, None])[:, :, 0]
