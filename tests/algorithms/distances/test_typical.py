"""The typical distance of a number, against all its pairs."""

import numpy as np
import pytest

from isopleth.algorithms.core.points import Part
from isopleth.algorithms.core.progress import SERIAL
from isopleth.algorithms.distances.typical import typical_distance


@pytest.mark.parametrize("seed", range(40))
def test_a_number_has_the_typical_distance_of_a_vector_that_varies_only_in_it(seed):
    rng = np.random.default_rng(seed)
    size = rng.choice([1, 2, 3, 5, 30, 300, 2000])
    values = rng.standard_t(1, size).round(rng.integers(-1, 4)) * (rng.random(size) < rng.random() + 0.1)
    values[0] = rng.choice([0, 1e99])
    values[rng.random(size) < rng.choice([0, 0.3])] = np.nan
    copies = rng.integers(1, 4, size) if seed % 2 else None
    number, vector = (
        typical_distance([Part(1.0, 1.0, ~np.isnan(values), np.outer(values, axes))], SERIAL, copies)
        for axes in ([1], [1, 0])
    )
    assert number == pytest.approx(vector, rel=1e-12)
