"""Thinning a line for a chart."""

from itertools import pairwise

import numpy as np
import pytest

from isopleth.algorithms.monitoring.thinning import thinned

BUCKETS = 50


@pytest.mark.parametrize("seed", range(20))
def test_each_bucket_keeps_its_extremes_and_a_mark_and_each_gap_its_ends(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(500, 3000))
    times = np.cumsum(rng.choice([0, 60, 9000], size, p=[0.05, 0.945, 0.005]))
    values = np.where(rng.random(size) < 0.02, np.nan, rng.normal(size=size).round(1))
    is_marked, present = rng.random(size) < 0.01, np.flatnonzero(np.isfinite(values))
    kept, breaks = thinned(times, values, is_marked, BUCKETS)

    width = np.ptp(times[present]) / BUCKETS
    bucket = (times - times[present[0]]) // width
    for each in set(bucket[present]):
        whole, some = present[bucket[present] == each], kept[bucket[kept] == each]
        assert (values[some].min(), values[some].max()) == (values[whole].min(), values[whole].max())
        assert is_marked[some].any() == is_marked[whole].any()
    gaps = [(a, b) for a, b in pairwise(present) if times[b] - times[a] > width]
    assert [(kept[at - 1], kept[at]) for at in breaks] == gaps
    assert len(kept) <= 3 * (BUCKETS + 1) + 2 * len(gaps) + 2


@pytest.mark.parametrize(("size", "expected"), [(0, 0), (1, 1), (100, 100), (1000, 2)])
def test_points_of_one_time_have_no_gaps(size, expected):
    kept, breaks = thinned(np.zeros(size, int), np.arange(float(size)), np.zeros(size, bool), BUCKETS)
    assert (len(kept), len(breaks)) == (expected, 0)
