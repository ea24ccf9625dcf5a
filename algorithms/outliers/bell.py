"""A short table cannot show how light its tails are, but it can show that a field is bell-shaped."""

import numpy as np

from isopleth.algorithms.distances.points import Points
from isopleth.algorithms.outliers.simd.views import largest_offsets
from isopleth.algorithms.outliers.views import column_units, deviation_weights, side_by_side

FEWEST_VALUES = 20
MOST_RECORDS = 500
# A few values beyond this many standard deviations of the rest are left out of a field's shape.
STRAY = 6.5
# A power law that stays well above the Gaussian tail: one in 1,000 at 5.4 deviations, one in 10^8 at 8.
ONSET = 4.3
STEEPNESS = 30
# Deviations count for less, by this for each unit of kurtosis that the table as a whole may have.
PEAK_DISCOUNT = 0.5
# And for half as much at this many records, a doubt that soon fades.
HALVING_SIZE = 15


class Bell:
    """The largest deviation among the fields that are no more skewed or peaked than Gaussian noise."""

    def __init__(self, sample: Points, parts: list[int]) -> None:
        self._parts = parts
        values = side_by_side(sample, parts)
        known, most_strays = ~np.isnan(values), 1 + len(values) // 80
        centre = _moments(values, known)[0]
        farthest = np.where(known, -np.abs(values - centre), np.inf).argpartition(most_strays, axis=0)
        inner = known.copy()
        np.put_along_axis(inner, farthest[:most_strays], False, axis=0)
        centre, variances, _ = _moments(values, inner)
        known &= inner | ((values - centre) ** 2 <= STRAY**2 * variances)
        self._centre, variances, counts = _moments(values, known)
        standard = np.where(known, values - self._centre, 0) / np.sqrt(variances + 1e-300)
        squares = standard * standard
        skews, peaks = (squares * standard).sum(axis=0) / counts, (squares * squares).sum(axis=0) / counts - 3
        # Within three standard errors; fewer in the shortest tables, where long tails would pass too.
        errors = np.sqrt(6 / counts)
        shaped = (np.abs(skews) < np.minimum(3 * errors, 0.8)) & (peaks < np.minimum(6 * errors, 1.4))
        shaped &= (counts >= FEWEST_VALUES) & (variances > 1e-20 * self._centre**2)
        # One field with long tails may look like a bell by chance, but hardly all of them.
        self.kurtosis = max(0, np.minimum(peaks, 4).mean() + 0.8 * np.sqrt(24 / counts.sum()))
        doubt = (1 + PEAK_DISCOUNT * self.kurtosis) * (1 + (HALVING_SIZE / len(values)) ** 3)
        self._weights = shaped * deviation_weights(variances, column_units(sample, parts)) / doubt
        self._log_tests = np.log(max(1, int(shaped.sum())))

    def surprises(self, queries: Points) -> np.ndarray:
        offsets = np.empty(len(queries))
        largest_offsets(side_by_side(queries, self._parts), self._centre, self._weights, offsets)
        return STEEPNESS * np.log(offsets.clip(1, 1e100) / ONSET) - self._log_tests


def _moments(values: np.ndarray, used: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, the variance and the count of each column's used values."""
    counts = np.maximum(used.sum(axis=0), 2)
    means = np.where(used, values, 0).sum(axis=0) / counts
    return means, (np.where(used, values - means, 0) ** 2).sum(axis=0) / (counts - 1), counts
