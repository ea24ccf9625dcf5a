"""Series against the rest of their fleet."""

import numpy as np
import pytest

from isopleth.algorithms.monitoring.peers import PeerOptions, check_peers
from tests.support.fleets import STEP, fleet


def strays(values, labels=(), **options):
    times = STEP * np.arange(values.shape[1], dtype=float)
    verdicts = check_peers(times, values.T, PeerOptions(**options), labels)
    return sorted({interval.series for interval in verdicts.intervals})


HEALTHY = {
    "Gaussian": lambda rng, shape: rng.normal(size=shape),
    "heavy-tailed": lambda rng, shape: rng.standard_t(3, shape),
    "rare errors": lambda rng, shape: rng.poisson(0.1, shape).astype(float),
    "constant": lambda rng, shape: np.full(shape, 0.3),
    "own levels": lambda rng, shape: rng.normal(size=shape) + rng.normal(size=(shape[0], 1)),
    "noise that swells with the load": lambda rng, shape: (
        rng.poisson(np.geomspace(5, 5000, shape[1]), shape) * 1.0
    ),
    "two kinds": lambda rng, shape: rng.normal(size=shape) + 30 * (np.arange(shape[0]) % 2)[:, None],
}


@pytest.mark.parametrize("size", [6, 20, 200])
@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_fleet_is_quiet(name, size):
    found = [strays(HEALTHY[name](np.random.default_rng(seed), (size, 200))) for seed in range(5)]
    assert sum(map(len, found)) <= size // 100


@pytest.mark.parametrize("size", [3, 5, 20, 300])
@pytest.mark.parametrize("stretch", [slice(40, 50), slice(60, None), slice(None)])
def test_one_series_that_leaves_the_pack_is_named(size, stretch):
    values = fleet(size)
    values[1, stretch] += 15
    assert strays(values) == [1]


def test_a_fault_shared_by_several_is_not_a_kind_of_host():
    values = fleet(20)
    values[:4, 50:] += 20
    assert strays(values) == [0, 1, 2, 3]


@pytest.mark.parametrize("sizes", [(10, 10), (20, 4), (150, 50)])
def test_with_two_kinds_each_host_is_held_to_its_own(sizes):
    values = np.vstack([fleet(sizes[0]), 2 * fleet(sizes[1], level=60, seed=1)])
    labels = [{"role": "web"}] * sizes[0] + [{"role": "db"}] * sizes[1]
    # Two halves need no label, since neither is a minority.
    options = {"group_by": ("role",)} if sizes[0] != sizes[1] else {}
    assert strays(values, labels, **options) == []
    values[0, 30:50] = values[-2, 30:50]
    values[-1, 80:90] -= 30
    assert strays(values, labels, **options) == [0, len(values) - 1]


@pytest.mark.parametrize(("size", "broken"), [(30, 3), (30, 10), (30, 14), (7, 3), (300, 40)])
@pytest.mark.parametrize("stretch", [slice(None), slice(70, None), slice(40, 50)])
@pytest.mark.parametrize("factors", [(10, 10), (3, 20), (0, 0)])
def test_a_minority_far_from_the_rest_is_reported(size, broken, stretch, factors):
    values = fleet(size)
    values[:broken, stretch] *= np.linspace(*factors, broken)[:, None]
    assert strays(values) == list(range(broken))


@pytest.mark.parametrize("sizes", [(12, 12, 6), (10, 10, 10), (9, 9, 12)])
def test_beside_two_sound_kinds_only_the_far_one_is_reported(sizes):
    def kinds(*levels):
        return np.vstack([fleet(n, level=x, seed=x) for n, x in zip(sizes, levels, strict=True)])

    assert strays(kinds(50, 65, 500)) == list(range(30 - sizes[2], 30))
    assert strays(kinds(50, 65, 500), direction="down") == []
    assert strays(kinds(50, 65, 80)) == []


def test_options_narrow_what_counts():
    values = fleet(20)
    values[0, 20:26] += 30
    values[1, 40:80] -= 8
    values[2, 100] += 50
    values[3, 60:90] += 3.2
    assert strays(values, sensitivity=0.4) == [0, 1]
    assert 3 in strays(values, sensitivity=0.7)
    assert strays(values, sensitivity=0) == [0]
    assert strays(values, sensitivity=0.4, direction="up") == [0]
    assert strays(values, direction="down") == [1]
    assert strays(values, sensitivity=0.4, min_duration=6 * STEP) == [1]
    assert strays(values, min_duration=0, min_deviation=20) == [0, 2]


def test_a_series_that_is_scraped_less_often_can_be_an_outlier():
    values = fleet(10)
    values[5] += 30
    values[5:7, np.arange(120) % 4 > 0] = np.nan
    (interval,) = check_peers(np.arange(120.0), values.T, PeerOptions()).intervals
    assert (interval.series, interval.start, interval.end) == (5, 0, 116)


def test_hosts_that_all_differ_a_little_are_no_broken_group():
    def reported(seed):
        rng = np.random.default_rng(seed)
        return len(strays(rng.uniform(30, 70, (12, 1)) * rng.normal(1, 0.02, (12, 60))))

    assert sum(map(reported, range(40))) <= 5
