"""Terms, scales, missing values, and what a caller hears about bad input."""

import json
import math

import numpy as np
import pyarrow as pa
import pytest

from isopleth.algorithms.auto.distance import check_distance, require_units
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.distances.explain import explain, neighbour_shares
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.tables.columns import DICT, TIME, vector_column
from isopleth.service.replies.plain import plain
from tests.support.distances import PROGRESS, all_pairs, distances, learn, term

HOUSES = pa.table(
    {
        "price": [100.0, 130.0, None, None],
        "kind": ["flat", "house", "house", None],
        "street": ["Elm Row", "Elm Road", "Oak Row", None],
    }
)
THREE_TERMS = [
    term("euclidean", "price", scale=10),
    term("exact", "kind", scale=1, weight=2),
    term("levenshtein", "street", scale=4),
]


def test_terms_add_up_and_a_missing_one_scales_the_rest_to_the_full_weight():
    found = distances(HOUSES, THREE_TERMS)
    assert found[0, 1] == pytest.approx(3 + 2 + 2 / 4)
    assert found[0, 2] == pytest.approx((2 + 3 / 4) * 4 / 3)
    assert found[0, 3] == math.inf


def test_explain_gives_each_term_in_its_own_units_and_as_it_counts():
    distance, points = learn(HOUSES, THREE_TERMS)
    reply = plain(explain(distance, points, 0, 2))
    assert reply["distance"] == pytest.approx(all_pairs(points)[0, 2])
    assert [entry["distance"] for entry in reply["terms"]] == pytest.approx([None, 1, 3])
    assert [entry["contribution"] for entry in reply["terms"]] == pytest.approx([None, 8 / 3, 1])
    assert explain(distance, points, 0, 3).distance is None


def test_explain_splits_gower_by_field():
    (entry,) = plain(explain(*learn(HOUSES, "gower"), 1, 2))["terms"]
    assert entry["by_field"] == pytest.approx({"price": None, "kind": 0, "street": 0.5})
    assert entry["distance"] == pytest.approx(0.5)


def test_a_term_of_weight_zero_counts_for_nothing():
    terms = [term("euclidean", "price", weight=0), term("exact", "kind")]
    distance, points = learn(HOUSES, terms)
    assert all_pairs(points)[0, :3].tolist() == [0, 1, 1]
    assert [each.contribution or 0 for each in explain(distance, points, 0, 1).terms] == [0, 1]


def test_automatic_scales_keep_metres_from_drowning_the_rest():
    rng = np.random.default_rng(0)
    records = {"metres": rng.random(2000) * 1e6, "share": rng.random(2000)}

    def shares(**scale):
        distance, points = learn(records, [term("euclidean", name, **scale) for name in records])
        space = Space(points, PROGRESS)
        return neighbour_shares(distance, space.points, space.nearest(5, PROGRESS).indices)

    assert shares() == pytest.approx([0.5, 0.5], abs=0.05)
    assert shares(scale=1)[0] > 0.99


def test_a_lone_term_keeps_its_units():
    distance, points = learn({"x": [0, 30]}, "manhattan")
    assert distance.terms == [term("manhattan", "x", weight=1, scale=1, standardize="none")]
    assert all_pairs(points)[0, 1] == 30


@pytest.mark.parametrize("rows", [12, 30, 1000])
def test_a_wild_value_does_not_flatten_an_automatic_scale(rows):
    values = np.random.default_rng(0).normal(size=rows)
    usual, wild = (
        learn({"x": x}, [term("euclidean", "x", scale="auto")])[0] for x in (values, [*values, 1e12])
    )
    assert wild.terms[0]["scale"] == pytest.approx(usual.terms[0]["scale"], rel=0.1 if rows > 100 else 0.6)


def test_a_length_with_an_automatic_scale_is_refused_with_a_distance_that_is_accepted():
    with pytest.raises(InputError, match="eps has no clear unit") as refusal:
        require_units(HOUSES, Request(), "params.eps")
    offered = json.loads(refusal.value.detail.partition('"distance": ')[2])
    require_units(HOUSES, Request(distance=offered), "params.eps")
    assert offered == learn(HOUSES)[0].terms


def test_a_term_of_weight_zero_needs_no_scale_beside_a_length():
    terms = [term("euclidean", "price", scale=1), term("exact", "kind", weight=0)]
    require_units(HOUSES, Request(distance=terms), "params.eps")
    with pytest.raises(InputError, match="no clear unit"):
        require_units(HOUSES, Request(distance=[terms[0], term("exact", "kind")]), "params.eps")


def test_the_shorthand_takes_the_fields_that_its_metric_is_made_for():
    records = {"x": [1, 2], "v": [[1.0], [2.0]], "name": ["a", "b"], "at": pa.array([1, 2], TIME)}
    chosen = {name: learn(records, name)[0].fields for name in ("cosine", "time", "levenshtein", "gower")}
    assert chosen == {
        "cosine": ["x", "v"],
        "time": ["at"],
        "levenshtein": ["name"],
        "gower": ["x", "name", "at"],
    }
    assert learn(records, "cosine")[0].ignored_fields == ["name", "at"]


def test_a_field_is_found_whatever_its_case():
    assert learn({"Price": [1, 2]}, [term("euclidean", "price")])[0].fields == ["Price"]


def test_a_vector_column_is_not_copied():
    vectors = np.random.default_rng(0).random((10, 3))
    distance, points = learn({"vector": vector_column(vectors)}, "euclidean")
    assert np.shares_memory(points.parts[0].coordinates, vectors)
    assert distance.dimension == 3


def test_new_categories_differ_from_the_known_and_from_each_other():
    distance, points = learn({"kind": ["a", "é"]}, "exact")
    new = distance.encode(pa.table({"kind": ["b", "c", "e\u0301"]}))
    assert all_pairs(new, points).tolist() == [[1, 1], [1, 1], [1, 0]]
    assert all_pairs(new)[0, 1] == 1


def test_whole_numbers_are_the_same_category_as_int_or_float_and_long_ones_stay_apart():
    distance, points = learn({"code": [7, 2**60, 2**60 + 1]}, "exact")
    assert all_pairs(points)[1, 2] == 1
    assert all_pairs(distance.encode(pa.table({"code": [7.0]})), points).tolist() == [[0, 1, 1]]


def test_new_keys_of_a_dict_count():
    distance, points = learn({"d": pa.array([{"a": 3.0}], DICT)}, "euclidean")
    assert all_pairs(distance.encode(pa.table({"d": pa.array([{"b": 4.0}], DICT)})), points) == 5


def test_new_records_may_lack_a_field_but_not_change_its_type():
    distance, _ = learn(HOUSES, THREE_TERMS)
    assert distance.encode(pa.table({"kind": ["flat"], "price": [None]})).known_share() == 0.5
    with pytest.raises(InputError, match="'price' was number at the fit, but is text"):
        distance.encode(pa.table({"price": ["dear"]}))


def test_null_nan_and_infinity_are_missing():
    _, points = learn({"x": [1, None, math.nan, math.inf], "y": [1, 2, 3, 4]}, "euclidean")
    assert points.known_share().tolist() == [1, 0, 0, 0]


def test_cosine_ignores_length_and_has_no_value_for_zeros():
    found = distances({"v": [[1.0, 2], [1e200, 2e200], [1e-200, 2e-200], [0, 0]]}, "cosine")
    assert found[0].tolist() == [0, 0, 0, math.inf]


def test_places_meet_across_the_date_line_and_the_pole():
    found = distances({"lat": [0, 0, 90, 90], "lon": [179.9995, -179.9995, 10, -120]}, "haversine")
    assert (found[0, 1], found[2, 3]) == (pytest.approx(111.195, abs=1e-3), 0)


def test_times_a_tenth_of_a_second_apart_keep_equal_gaps():
    found = distances({"at": pa.array(1_700_000_000_000_000 + 100_000 * np.arange(9), TIME)}, "time")
    assert set(found.diagonal(1)) == {found[0, 1]}
    assert 0.1 - 1e-15 < found[0, 1] <= 0.1


@pytest.mark.parametrize(
    "records", [{"x": [-9, -5, -1], "y": [-1, -1, -1]}, {"a": list("xyz"), "b": list("pqq")}]
)
def test_gower_stays_between_0_and_1(records):
    found = distances(records, "gower")
    assert found.min() == 0 and 0.5 <= found.max() <= 1


@pytest.mark.parametrize(("shift", "factor"), [(1e9, 1), (0, 1e9), (0, 1e-9), (0, 1e90), (0, 1e-90)])
@pytest.mark.parametrize(
    "terms",
    [
        None,
        "gower",
        "mahalanobis",
        *([term(name, "x", "y", scale="auto")] for name in ("euclidean", "dtw", "hausdorff", "summary")),
        [term("minkowski", "x", "y", p=40, scale="auto")],
    ],
)
def test_shifting_or_rescaling_changes_nothing(terms, shift, factor):
    values = np.random.default_rng(0).normal(size=(2, 200)) * [[1], [100]]
    plain, moved = (distances({"x": x, "y": y}, terms) for x, y in (values, values * factor + shift))
    np.testing.assert_allclose(moved, plain, atol=1e-5)


@pytest.mark.parametrize("factor", [1e200, 1e-200])
@pytest.mark.parametrize("metric", ["euclidean", "dtw"])
def test_extreme_numbers_are_refused_or_standardized(metric, factor):
    values = np.array([1.0, 2, 4])
    with pytest.raises(InputError, match=r"too (large|small) to compare"):
        learn({"x": values * factor}, metric)
    if metric == "euclidean":
        terms = [term(metric, "x", standardize="zscore")]
        np.testing.assert_allclose(distances({"x": values * factor}, terms), distances({"x": values}, terms))


FAULTY = pa.table(
    {
        "lat": [10.0, 120.0],
        "lon": [5.0, 40.0],
        "age": ["31", "old"],
        "v": [[1.0, 2.0], [1.0, 2.0, 3.0]],
        "w": [[1.0, 2.0], [1.0, 2.0]],
    }
)


@pytest.mark.parametrize(
    ("distance", "field", "detail"),
    [
        ("euclidian", "distance", "Did you mean 'euclidean'"),
        ([], "distance", "list of 1 to"),
        (["cosine"], "distance.0", "A term is an object"),
        ([{"fields": ["lat"]}], "distance.0.metric", "metric is required"),
        ([term("euclidean")], "distance.0.fields", "one or more fields"),
        ([term("euclidean", "lat", "LAT")], "distance.0.fields", "each once"),
        ([term("exact", "lat"), term("exact", "agee")], "distance.1.fields", "Did you mean 'age'"),
        ([term("euclidean", "lat", wieght=2)], "distance.0.wieght", "Did you mean 'weight'"),
        ([term("euclidean", "lat", weight=-1)], "distance.0.weight", "at least 0"),
        ([term("euclidean", "lat", weight=0)], "distance", "weight above 0"),
        ([term("levenshtein", "age", weight=1e-300)], "distance.0.weight", "0, or at least 1e-12"),
        ([term("levenshtein", "lat")], "distance.0.fields", "types=lat:text"),
        ([term("jaccard", "v")], "distance.0.fields", "types=v:list"),
        ([term("euclidean", "lat", scale=0)], "distance.0.scale", "scale must be"),
        ([term("exact", "age", standardize="zscore")], "distance.0.standardize", "does not apply"),
        ([term("cyclic", "lon")], "distance.0.period", "period is required"),
        ([term("euclidean", "age")], "distance.0.fields", "'age' is text: row 2 holds 'old'"),
        ([term("euclidean", "v")], "distance.0.fields", "Row 2:.* 'v' has 3 numbers, not 2"),
        ([term("haversine", "lat", "lon")], "distance.0.fields", "Row 2:.* is 120.*swapped"),
        ([term("haversine", "lat")], "distance.0.fields", "two numbers"),
        ([term("dtw", "v", "w")], "distance.0.fields", "Row 2:.* 'v' has 3, 'w' has 2"),
        ([term("dtw", "v", "lat")], "distance.0.fields", "not both"),
        ([term("chamfer", "lat", "lon", ground="haversine")], "distance.0.fields", "group_by"),
        ([term("summary", "v", statistics=["maen"])], "distance.0.statistics", "Did you mean 'mean'"),
    ],
)
def test_a_check_names_the_field_and_the_cause(distance, field, detail):
    with pytest.raises(InputError, match=detail) as refusal:
        check_distance(FAULTY, Request(distance=distance))
    assert refusal.value.field == field


def test_longitude_before_latitude_is_refused_even_when_the_values_could_be_either():
    with pytest.raises(InputError, match="swapped"):
        learn({"Longitude": [5.0], "Latitude": [50.0]}, [term("haversine", "Longitude", "Latitude")])


def test_a_very_long_string_is_not_measured_against_itself():
    """Character by character, that would take minutes."""
    assert distances({"text": ["ab" * 500_000, "abc"]}, "levenshtein").tolist() == [
        [0, 999_998],
        [999_998, 0],
    ]
