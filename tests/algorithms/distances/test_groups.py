"""Groups of rows as records, and the series metrics against their peers."""

import math

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.distances.groups import group_keys
from tests.support.distances import all_pairs, distances, learn, same_bits, term
from tests.support.installed import imported

VISITS = pa.table(
    {
        "who": ["bo", "al", "bo", "al", "cy", "cy"],
        "day": [2, 1, 1, 2, 1, 2],
        "x": [4.0, 0, 3, 0, 1, 1],
        "y": [1.0, 0, 0, 0, 0, 0],
        "page": ["a", "a", "b", None, "c", "c"],
        "team": ["red", "red", None, "red", "blue", "blue"],
    }
)
BY_PERSON = {"group_by": "who", "order_by": "day"}


def test_groups_come_in_the_order_of_their_first_rows_and_steps_by_order_by():
    distance, points = learn(VISITS, [term("euclidean", "x")], **BY_PERSON)
    assert group_keys(VISITS, distance.group_by).to_pylist() == ["bo", "al", "cy"]
    assert points.parts[0].coordinates.tolist() == [[3, 4], [0, 0], [1, 1]]
    assert distance.fields == ["who", "day", "x"]


def test_per_point_euclidean_sums_over_the_fields():
    assert distances(VISITS, [term("euclidean", "x", "y")], **BY_PERSON)[0, 1] == 5 + 1


def test_text_is_a_set_or_the_value_that_a_group_shares():
    assert distances(VISITS, [term("jaccard", "page")], **BY_PERSON)[0].tolist() == [0, 0.5, 1]
    assert distances(VISITS, [term("exact", "team")], **BY_PERSON)[0].tolist() == [0, 0, 1]


def test_new_rows_are_grouped_too():
    distance, points = learn(VISITS, [term("dtw", "x")], **BY_PERSON)
    new = pa.table({"who": ["di"] * 3, "day": [9, 7, 8], "x": [4, 3, 3]})
    assert all_pairs(distance.encode(new), points)[0, 0] == 0
    assert len(distance.encode(new.slice(0, 0))) == 0


@pytest.mark.parametrize(
    ("metric", "order_by"),
    [("dtw", "day"), ("features", "day"), ("chamfer", None), ("ks", None), ("summary", None)],
)
def test_row_order_changes_no_bit_even_with_tied_times(metric, order_by):
    rng = np.random.default_rng(0)
    rows = pa.table(
        {"who": rng.integers(9, size=300), "day": rng.integers(20, size=300), "x": rng.normal(size=300)}
    )
    found = []
    for records in (rows, rows.take(rng.permutation(300))):
        distance, points = learn(
            records, [term(metric, "x", scale="auto")], group_by="who", order_by=order_by
        )
        found.append(points.take(np.argsort(group_keys(records, distance.group_by))))
    assert same_bits(*found)


@pytest.mark.parametrize(
    ("records", "distance", "request_", "detail"),
    [
        (VISITS, "dtw", {"group_by": "whom"}, "Did you mean 'who'"),
        (VISITS, "dtw", {"order_by": "day"}, "needs group_by"),
        (VISITS, "dtw", {"group_by": "page"}, "Row 4 has no 'page'"),
        (VISITS, [term("exact", "page")], BY_PERSON, "Group 'bo': 'page' varies"),
        (
            VISITS.slice(0, 5),
            [term("euclidean", "x")],
            BY_PERSON,
            "Group 'cy': 'x' has 1 numbers, not 2.*dtw",
        ),
    ],
)
def test_faults_name_the_group_or_row(records, distance, request_, detail):
    with pytest.raises(InputError, match=detail):
        learn(records, distance, **request_)


def test_dtw_takes_the_root_of_summed_squares():
    assert distances({"v": [[0.0, 1, 2, 5], [2, 1, 1, 2, 2]]}, "dtw")[0, 1] == math.sqrt(13)


@pytest.mark.parametrize("window", [None, 3])
def test_dtw_equals_dtaidistance(window):
    dtw = imported("dtaidistance.dtw")
    rng = np.random.default_rng(0)
    walks = [rng.normal(size=rng.integers(30, 60)).cumsum() for _ in range(20)]
    peer_window = {} if window is None else {"window": window + 1}
    expected = [[dtw.distance_fast(a, b, use_pruning=False, **peer_window) for b in walks] for a in walks]
    np.testing.assert_allclose(distances({"v": walks}, [term("dtw", "v", window=window)]), expected)


def test_the_p_value_of_large_samples_is_close_to_the_exact_one():
    rng = np.random.default_rng(0)
    samples = [rng.normal(shift, size=rng.integers(250, 900)) for shift in np.linspace(0, 0.2, 6)]
    expected = [[1 - stats.ks_2samp(a, b, method="exact").pvalue for b in samples] for a in samples]
    np.testing.assert_allclose(
        distances({"v": samples}, [term("ks", "v", measure="p_value")]), expected, atol=0.02
    )


def test_cross_correlation_finds_a_shifted_copy_far_from_zero():
    wave = np.random.default_rng(0).normal(size=60)
    records = {"v": [wave[:50], 1e9 + 1e3 * wave[7:]]}
    assert distances(records, [term("cross_correlation", "v", max_lag=7)])[0, 1] < 1e-12
    assert distances(records, [term("cross_correlation", "v", max_lag=6)])[0, 1] > 0.5


@pytest.mark.parametrize("metric", ["cross_correlation", "chamfer"])
def test_a_very_long_series_is_not_measured_against_itself(metric):
    """Step by step, these copies would take minutes."""
    walk = np.random.default_rng(0).normal(size=100_000).cumsum()
    assert not distances({"v": [walk] * 8}, metric).any()


def test_a_field_of_the_wrong_type_is_named_as_such_though_it_varies():
    with pytest.raises(InputError, match="but 'word' is text"):
        learn({"key": [1, 1], "word": ["a", "b"]}, [term("summary", "word")], group_by="key")
