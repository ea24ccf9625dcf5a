"""The distance that a table gets when the caller gives none."""

import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import adjusted_rand_score, homogeneity_score

import isopleth
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.tables.columns import DICT, TIME
from tests.support.distances import distances, learn
from tests.support.fitting import fit, labels, restored
from tests.support.real_data import real_file

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(2, 60))


def chosen(records, **request):
    return {",".join(term["fields"]): term["metric"] for term in learn(records, **request)[0].terms}


def test_complete_numbers_of_like_spread_keep_their_units_despite_a_remote_point():
    distance, _ = learn({"x": [*X, 1e6], "y": [*3 * Y, 0]})
    assert [(term["fields"], term["metric"], term["scale"]) for term in distance.terms] == [
        (["x", "y"], "euclidean", 1)
    ]


@pytest.mark.parametrize("y", [1000 * Y, [None, *Y[1:]], [np.inf, *Y[1:]]])
def test_unlike_or_incomplete_numbers_get_a_scaled_term_each(y):
    assert chosen({"x": X, "y": y}) == {"x": "euclidean", "y": "euclidean"}
    assert all(term["scale"] != 1 for term in learn({"x": X, "y": y})[0].terms)


def test_more_fields_than_there_may_be_terms_share_a_gower_term():
    records = {f"gene{number}": [True, False, None] if number % 2 else [1, None, 9] for number in range(1100)}
    assert [(len(term["fields"]), term["metric"]) for term in learn(records)[0].terms] == [(1100, "gower")]


def test_very_many_unlike_numbers_share_one_standardized_term():
    (term,) = learn({f"x{power}": RNG.normal(size=30) * 2.0**power for power in range(40)})[0].terms
    assert (len(term["fields"]), term["standardize"]) == (40, "zscore")


@pytest.mark.parametrize("names", [("lat", "lon"), ("LATITUDE", "LONGITUDE"), ("pickupLat", "pickupLng")])
def test_a_place_is_known_by_its_names_in_either_order(names):
    assert chosen({names[1]: X, names[0]: Y}) == {",".join(names): "haversine"}


def test_each_type_gets_its_metric_and_useless_fields_are_listed():
    rows = range(60)
    records = {
        "at": pa.array(RNG.integers(10**15, size=60), TIME),
        "colour": ["red", "green", "blue"] * 20,
        "flag": X > 0,
        "shop_id": [7, 9, 800] * 20,
        "name": [f"Ann {'ab' * row}"[:70] for row in rows],
        "story": [f"it was the best of {row} times" for row in rows],
        "tags": [["a", str(row % 5)] for row in rows],
        "amounts": pa.array([{"a": 1.0, "b": value} for value in X], DICT),
        "embedding": np.column_stack([X, Y]).tolist(),
        "readings": [X[: row + 1] for row in rows],
        "row": RNG.permutation(60),
        "order_id": RNG.choice(10**9, 60),
        "serial": [f"SN-{row:04}" for row in rows],
        "constant": [5] * 60,
        "sparse": [1.0, 2.0] + [None] * 58,
    }
    assert chosen(records) == {
        "colour": "exact",
        "flag": "exact",
        "shop_id": "exact",
        "name": "levenshtein",
        "story": "tfidf_cosine",
        "tags": "jaccard",
        "amounts": "cosine",
        "embedding": "euclidean",
        "readings": "dtw",
    }
    assert learn(records)[0].ignored_fields == ["at", "row", "order_id", "serial", "constant", "sparse"]


@pytest.mark.parametrize("records", [{"x": [1.0], "kind": ["a"]}, {"x": [2, 2, 2], "y": [0, 0, 0]}])
def test_one_record_or_identical_records_are_at_distance_zero(records):
    assert not distances(records).any()


@pytest.mark.parametrize("records", [{"x": pa.array([], pa.float64())}, {"x": pa.nulls(3, pa.float64())}])
def test_nothing_to_compare_is_refused(records):
    with pytest.raises(InputError, match="to compare"):
        learn(records)


def test_a_record_with_nothing_but_a_category_has_too_little_to_join_the_fit():
    _, points = learn({"x": [None, *X[1:]], "kind": ["a", "b"] * 30})
    assert points.known_share()[0] == 0.5


def words(rng, count):
    return np.array(["".join(word) for word in rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (count, 9))])


@pytest.mark.parametrize("different_names", [500, 100_000])
def test_a_name_does_not_decide_which_places_are_neighbours(different_names):
    rng = np.random.default_rng(0)
    town = np.arange(2000) % 25
    lat, lon = 40 + 2 * (town // 5) + rng.normal(0, 0.05, 2000), 3 * (town % 5) + rng.normal(0, 0.05, 2000)
    shops = pa.table({"lat": lat, "lon": lon, "name": rng.choice(words(rng, different_names), 2000)})
    fitted = isopleth.HDBSCAN().fit(shops)
    assert adjusted_rand_score(town, fitted.labels_) > 0.98
    assert fitted.report_["term_shares"][1] < 0.5
    assert learn(shops.take(rng.permutation(2000)))[0].terms == fitted.report_["distance"]
    assert (isopleth.HDBSCAN(distance=fitted.report_["distance"]).fit_predict(shops) == fitted.labels_).all()


@pytest.mark.parametrize(("products", "has_own_price"), [(30, False), (600, True)])
def test_text_keeps_its_scale_if_it_is_a_category_or_tells_of_another_field(products, has_own_price):
    rng = np.random.default_rng(0)
    product = np.arange(1800) % products
    name = np.char.add(words(rng, products)[product], words(rng, 1800).astype("U2"))
    price = rng.uniform(size=1800)
    if has_own_price:
        price = rng.uniform(0, 100, products)[product] + price
    terms = learn({"name": name, "price": price})[0].terms
    assert (terms[0]["metric"], terms[0]["scale"] < 1) == ("levenshtein", True)


def customers(gap, categories):
    """Three kinds of customer, and categories with so many values that say nothing of the kind."""
    rng, kind = np.random.default_rng(0), np.arange(900) % 3
    columns = {"age": rng.normal(30 + gap * kind, 1), "income": rng.normal(gap * (kind % 2), 1) * 1000}
    for count in categories:
        columns[f"of {count}"] = rng.choice(words(rng, count), 900)
    return pa.table(columns), kind


@pytest.mark.parametrize("categories", [(20,), (2, 3, 4)])
def test_unrelated_categories_do_not_shatter_clear_groups(categories):
    records, kind = customers(12, categories)
    fitted = isopleth.HDBSCAN().fit(records)
    assert adjusted_rand_score(kind, fitted.labels_) > 0.98
    assert learn(records.take(RNG.permutation(900)))[0].terms == fitted.report_["distance"]


def test_an_unrelated_rating_does_not_shatter_clear_groups():
    rng = np.random.default_rng(0)
    kind = rng.integers(3, size=900)
    numbers = {"spend": rng.normal(300 * kind, 20), "age": rng.normal(15 * kind, 2)}
    records = pa.table(numbers | {"rating": rng.integers(1, 6, 900)})
    assert adjusted_rand_score(kind, isopleth.HDBSCAN().fit(records).labels_) > 0.98
    related = pa.table(numbers | {"rating": 2 * kind + rng.integers(2, size=900)})
    assert learn(related)[0].terms[-1]["scale"] < 4


@pytest.mark.parametrize("algorithm", ["kmeans", "kmedoids", "gaussian_mixture", "agglomerative"])
@pytest.mark.parametrize("unit", [1, 1000])
def test_numbers_in_one_space_leave_out_a_rating_only_if_it_is_unrelated(algorithm, unit):
    rng = np.random.default_rng(0)
    kind = rng.integers(4, size=300)
    numbers = {"x": unit * rng.normal(2 * kind, 0.1), "y": rng.normal(2 * (kind % 2), 0.1)}
    records = pa.table(numbers | {"rating": rng.integers(1, 6, 300), "tier": kind})
    model = fit(algorithm, records)
    assert adjusted_rand_score(kind, labels(model)) == 1
    assert "tier" in model.fields
    assert "rating" in fit(algorithm, records, "euclidean", n_clusters=4).fields


@pytest.mark.parametrize(
    ("gap", "count", "algorithm"), [(12, 2, "hdbscan"), (0, 20, "hdbscan"), (12, 20, "outliers")]
)
def test_a_category_keeps_its_scale_if_it_makes_few_pieces_or_the_only_ones_or_for_outliers(
    gap, count, algorithm
):
    assert learn(customers(gap, [count])[0], algorithm=algorithm)[0].terms[-1]["scale"] <= 1


def test_groups_are_compared_by_what_varies_in_them_and_what_they_share():
    keys = np.arange(60) // 10
    records = {
        "key": keys,
        "step": np.arange(60),
        "lat": X,
        "lon": Y,
        "wind": X * Y,
        "age": keys * 3,
        "sea": keys % 2 == 0,
    }
    shared = {"lat,lon": "chamfer", "age": "gower", "sea": "exact"}
    assert chosen(records, group_by="key", order_by="step") == shared | {"wind": "dtw"}
    assert chosen(records, group_by="key") == shared | {"wind": "summary"}


def test_rows_that_lack_one_field_of_four_join_their_clusters(api):
    rng = np.random.default_rng(0)
    truth = np.arange(300) % 3
    values = (rng.normal(size=(300, 4)) + 12 * truth[:, None]) * [1, 10, 1e3, 1e-3]
    values[np.arange(0, 300, 5), rng.integers(4, size=60)] = np.nan
    records = pa.table(
        {name: pa.array(column, from_pandas=True) for name, column in zip("abcd", values.T, strict=True)}
    )
    assert adjusted_rand_score(truth, api.labels(api.fit(dataset=api.upload(records))["id"])) > 0.97


@pytest.mark.parametrize(
    ("file", "field", "least"),
    [("tables/penguins.csv", "species", 0.6), ("tables/mpg.csv", "cylinders", 0.6)],
)
def test_real_tables_need_no_settings(api, file, field, least):
    dataset = api.upload(real_file(file).read_bytes())
    labels = np.array(api.labels(api.fit(dataset=dataset)["id"]))
    truth = api.table(f"/v1/datasets/{dataset}/records")[field].to_numpy()
    assert (labels >= 0).mean() > 0.6
    assert homogeneity_score(truth[labels >= 0], labels[labels >= 0]) > least


@pytest.mark.parametrize(
    ("algorithm", "radius"), [("hdbscan", "max_distance"), ("dbscan", "eps"), ("mean_shift", "bandwidth")]
)
def test_a_density_fit_leaves_out_an_unrelated_rating_unless_it_has_a_radius(algorithm, radius):
    rng, kind = np.random.default_rng(0), np.arange(600) % 4
    records = pa.table({"x": rng.normal(2 * kind, 0.1), "rating": rng.integers(1, 6, 600)})
    model = fit(algorithm, records)
    assert model.ignored_fields == ["rating"]
    # DBSCAN calls the rims noise, and cuts them into pieces.
    assert adjusted_rand_score(kind, labels(model)) > (0.8 if algorithm == "dbscan" else 0.98)
    assert fit(algorithm, records, **{radius: 0.5}).ignored_fields == []


def test_a_name_does_not_split_plain_groups():
    records, kind = customers(12, [])
    named = records.append_column("name", [words(np.random.default_rng(0), 900)])
    assert adjusted_rand_score(kind, labels(fit("hdbscan", named))) > 0.98


def test_a_radius_in_a_fields_own_unit_is_refused_where_the_fit_chose_the_scales():
    records = customers(12, [])[0]
    model = restored(fit("hdbscan", records))
    assert labels(model, eps=0.5).max() == 2
    with pytest.raises(InputError, match="own units") as refusal:
        labels(model, eps=500)
    assert refusal.value.code == "unclear_unit"
    assert labels(fit("hdbscan", records, model.terms), eps=500).max() == 0


def test_kmeans_does_not_stretch_a_northern_map():
    rng, side = np.random.default_rng(0), np.arange(400) % 2
    north, east = rng.normal(4 * side, 0.5), rng.uniform(0, 5, 400)
    places = pa.table({"lat": 70 + north / 111, "lon": 20 + east / 38})
    assert adjusted_rand_score(side, labels(fit("kmeans", places, n_clusters=2))) == 1
