"""Places, for the methods that need coordinates."""

import numpy as np
import pyarrow as pa
from sklearn.metrics import adjusted_rand_score

from tests.support.fitting import CENTRES, fit, labels


def test_a_bandwidth_on_places_beside_a_category_is_in_degrees():
    towns = np.arange(150) % 3
    latitudes, longitudes = np.random.default_rng(0).normal(np.array(CENTRES)[towns]).T / 100
    records = pa.table({"lat": latitudes, "lon": longitudes, "kind": ["shop", "cafe"] * 75})
    assert adjusted_rand_score(towns, labels(fit("mean_shift", records, bandwidth=0.05))) == 1
