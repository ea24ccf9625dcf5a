"""A record with a weight counts as that many copies."""

import tracemalloc

import numpy as np
import pyarrow as pa
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import isopleth
from isopleth.algorithms import plots
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.hierarchy.cut import FITTED
from isopleth.algorithms.methods.registry import all_methods
from isopleth.algorithms.methods.weighting import ANY_WEIGHTS
from tests.support.blobs import noisy_blobs
from tests.support.distances import distances, term
from tests.support.fitting import CENTRES, clusters_of, fit, labels, report, restored, table_of

WEIGHTED = sorted(set(all_methods()) - {"dedup", "outliers"})
BY_WEIGHT = {"weight_field": "w"}


def weighted(weights, matrix=None):
    return table_of(noisy_blobs(0) if matrix is None else matrix).append_column("w", pa.array(weights))


def uneven(count=None):
    """Mostly light, some heavy, some 0."""
    return np.random.default_rng(1).choice([0, 1, 1, 1, 2, 3, 12], count or len(noisy_blobs(0)))


def copied(records):
    rows = np.arange(len(records)).repeat(records["w"].to_numpy())
    return records.drop_columns("w").take(rows), rows


@pytest.mark.parametrize("algorithm", WEIGHTED)
def test_weights_equal_copies(algorithm):
    records = weighted(uneven())
    copies, rows = copied(records)
    model, expected = fit(algorithm, records, request=BY_WEIGHT), fit(algorithm, copies)
    for found in (model, restored(model)):
        np.testing.assert_array_equal(labels(found)[rows], labels(expected))
        reply, wanted = clusters_of(found), clusters_of(expected)
        assert reply["noise"] == wanted["noise"]
        for cluster, other in zip(reply["clusters"], wanted["clusters"], strict=True):
            assert cluster["size"] == other["size"]
            assert cluster["centre"] == pytest.approx(other["centre"])
    assert report(model)["params"] == pytest.approx(report(expected)["params"])
    assert report(model)["ignored_fields"] == []
    weightless = np.flatnonzero(records["w"].to_numpy() == 0)
    predicted = expected.predict(records.take(weightless))["label"].to_numpy()
    np.testing.assert_array_equal(labels(model)[weightless], predicted)


def test_descriptions_scores_and_other_cuts_equal_those_of_copies():
    records = weighted(uneven() * 30).slice(0, 120)
    copies, rows = copied(records)
    model, expected = (
        fit("hdbscan", table, request=request, min_samples=100, min_cluster_size=500)
        for table, request in ((records, BY_WEIGHT), (copies, {}))
    )
    for cut in ({"cut": "mass", "mass": 0.3}, {"cut": "leaf", "min_cluster_size": 200}):
        np.testing.assert_array_equal(labels(model, **cut)[rows], labels(expected, **cut))
    reply, wanted = (clusters_of(each, describe=True, quality=True) for each in (model, expected))
    assert reply["quality"] == pytest.approx(wanted["quality"])
    assert [c["description"] for c in reply["clusters"]] == [c["description"] for c in wanted["clusters"]]


@pytest.mark.parametrize(
    "distance",
    [
        *([term("euclidean", "x0", "x1", standardize=kind)] for kind in ("zscore", "robust", "minmax")),
        [term("mahalanobis", "x0", "x1")],
        [term("gower", "x0", "x1")],
        [term("tfidf_cosine", "text")],
        [term("dtw", "series", standardize="zscore")],
        [term("euclidean", "x0"), term("manhattan", "x0", "x1"), term("levenshtein", "text")],
    ],
)
def test_a_distance_learns_from_the_weights(distance):
    rng = np.random.default_rng(0)
    records = weighted(uneven(150), rng.lognormal(size=(150, 2)))
    records = records.append_column("text", [[" ".join(rng.choice(list("abcdefgh"), 3)) for _ in range(150)]])
    records = records.append_column(
        "series", [[rng.normal(size=n).tolist() for n in rng.integers(2, 5, 150)]]
    )
    copies, rows = copied(records)
    found = distances(records, distance, **BY_WEIGHT)[np.ix_(rows, rows)]
    np.testing.assert_allclose(found, distances(copies, distance), atol=1e-9)


def test_principal_components_follow_the_weights():
    matrix = np.random.default_rng(0).normal(size=(100, 2)) * np.repeat([[9, 1], [1, 3]], 50, axis=0)
    request = BY_WEIGHT | {"reduce": {"dimensions": 1}}
    model = fit("kmeans", weighted(np.repeat([1, 100], 50), matrix), request=request, n_clusters=2)
    assert abs(model.data.reduction.axes[1, 0]) > 0.9


@pytest.mark.parametrize("algorithm", ["hdbscan", "dbscan", "level_set_tree", "agglomerative"])
def test_a_billion_copies_take_no_memory(algorithm):
    records = weighted(np.full(len(noisy_blobs(0)), 5_000_000))
    import matplotlib.figure  # noqa: F401

    tracemalloc.start()
    try:
        model = fit(algorithm, records, request=BY_WEIGHT, **({"eps": 1} if algorithm == "dbscan" else {}))
        reply = clusters_of(model)
        model.tree(), model.outliers(), model.predict(records), model.labels()
        if algorithm == "hdbscan":
            labels(model, cut="mass", mass=0.5), plots.figure(model, "k_distance", FITTED)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert reply["noise"] + sum(cluster["size"] for cluster in reply["clusters"]) == 5_000_000 * len(records)
    assert peak < 100 << 20


@pytest.mark.parametrize("algorithm", ANY_WEIGHTS)
@pytest.mark.parametrize("unit", [1e-4, 0.37])
def test_methods_of_means_take_fractions(algorithm, unit):
    matrix, truth = noisy_blobs(0, noise=0), np.repeat([0, 1, 2], 60)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(matrix)) * unit
    model = fit(algorithm, weighted(weights, matrix), request=BY_WEIGHT)
    assert adjusted_rand_score(truth, labels(model)) > 0.9
    assert sum(cluster["size"] for cluster in clusters_of(model)["clusters"]) == pytest.approx(weights.sum())


@pytest.mark.parametrize("unit", [0.01, 10**9])
def test_kmeans_agrees_with_scikit_learn(unit):
    matrix = noisy_blobs(0, noise=0)
    weights = uneven(len(matrix)) * unit
    ours, theirs = (
        kind(3, n_init=5).fit(matrix, sample_weight=weights) for kind in (isopleth.KMeans, KMeans)
    )
    assert ours.inertia_ == pytest.approx(theirs.inertia_)
    np.testing.assert_allclose(np.sort(ours.cluster_centers_, 0), np.sort(theirs.cluster_centers_, 0))
    assert (ours.predict(matrix) == ours.labels_).all()


def test_a_linkage_matrix_counts_rows():
    fitted = isopleth.Agglomerative(linkage="ward").fit(noisy_blobs(0), sample_weight=uneven() + 1)
    assert fitted.linkage_matrix()[-1, 3] == len(noisy_blobs(0))


@pytest.mark.parametrize(
    ("algorithm", "weights", "message"),
    [
        ("kmeans", [1, -2, 1], "Row 2: 'w' is -2"),
        ("kmeans", [1, 1, None], "Row 3: 'w' has no value"),
        ("kmeans", [0, 0, 0], "Every weight"),
        ("kmeans", [1e300, 1, 1], "Rescale"),
        ("kmeans", ["a", "b", "c"], "must hold numbers"),
        ("hdbscan", [1, 0.5, 1], "Row 2: 'w' is 0.5.* whole numbers"),
        ("hdbscan", [2**31, 1, 1], "at most 2,000,000,000"),
        ("outliers", [1, 1, 1], "takes no weight_field"),
        ("dedup", [1, 1, 1], "takes no weight_field"),
    ],
)
def test_weights_that_cannot_apply_are_refused(algorithm, weights, message):
    with pytest.raises(InputError, match=message) as refusal:
        fit(algorithm, weighted(weights * 10, np.arange(60).reshape(30, 2) ** 2), request=BY_WEIGHT)
    assert refusal.value.field == "weight_field"


def test_an_estimator_takes_weights_beside_a_frame_or_in_it(two_blobs):
    weights = np.repeat([1, 5], [40, 20])
    frame = two_blobs.assign(sample_weight=np.arange(60.0) ** 3)
    beside = isopleth.KMeans(2, ignore=["sample_weight"]).fit(frame, sample_weight=weights)
    within = isopleth.KMeans(2, weight_field="w").fit(two_blobs.assign(w=weights))
    for fitted in (beside, within):
        assert fitted.labels_.tolist() == fitted.predict(two_blobs).tolist() == [1] * 40 + [0] * 20
    with pytest.raises(InputError, match="not both"):
        within.fit(two_blobs.assign(w=weights), sample_weight=weights)


@pytest.mark.parametrize("algorithm", ["hdbscan", "level_set_tree"])
@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("seed", range(3))
def test_heavy_tailed_weights_split_no_blob(algorithm, count, seed):
    rng, truth = np.random.default_rng(seed), np.arange(600) % count
    matrix = rng.normal(np.array(CENTRES)[truth])
    records = weighted(rng.zipf(1.7, 600), matrix)
    model = fit(algorithm, records, request=BY_WEIGHT)
    found = labels(model)
    assert all(np.bincount(found[truth == blob] + 1)[1:].max() > 0.95 * 600 / count for blob in range(count))
    assert len(set(found) - {-1}) >= count
    np.testing.assert_array_equal(labels(restored(model), **report(model)["cut"]), found)


@pytest.mark.parametrize("spread", [1, 500])
@pytest.mark.parametrize("size", [20, 100])
def test_a_blob_of_very_heavy_rows_is_one_cluster_beside_light_ones(size, spread):
    rng, truth = np.random.default_rng(size), np.repeat([0, 1, 2], [400, 400, size])
    weights = np.where(truth == 2, 500 + rng.integers(spread, size=len(truth)), 1)
    records = weighted(weights, rng.normal(np.array(CENTRES)[truth]))
    assert adjusted_rand_score(truth, labels(fit("hdbscan", records, request=BY_WEIGHT))) > 0.97


def test_a_heavy_row_far_from_the_others_is_a_cluster():
    matrix = np.vstack([noisy_blobs(0, 200, noise=0), [[60, 60]]])
    weights = [*np.random.default_rng(0).integers(1, 100, 600), 20_000]
    found = labels(fit("hdbscan", weighted(weights, matrix), request=BY_WEIGHT))
    assert found.max() == 3
    assert np.count_nonzero(found == found[-1]) == 1


def test_a_few_heavy_rows_among_light_ones_are_the_clusters():
    matrix, weights = np.random.default_rng(0).random((110, 2)), np.repeat([200, 1], [10, 100])
    assert len(set(labels(fit("hdbscan", weighted(weights, matrix), request=BY_WEIGHT))[:10]) - {-1}) == 10


def test_evenly_spread_rows_cluster_where_their_weights_are_high():
    rng = np.random.default_rng(0)
    matrix = rng.uniform(-5, 16, (3000, 2))
    gaps = np.linalg.norm(matrix[:, None] - CENTRES, axis=2)
    weights = rng.poisson(1 + 30 * np.exp(-(gaps.min(axis=1) ** 2) / 8))
    found, near = labels(fit("hdbscan", weighted(weights, matrix), request=BY_WEIGHT)), gaps.min(axis=1) < 3
    assert adjusted_rand_score(gaps.argmin(axis=1)[near], found[near]) > 0.95


@pytest.mark.parametrize("heaviest", [10**4, 10**9])
def test_a_row_that_outweighs_all_others_is_in_a_cluster(heaviest):
    """Every row has the heavy one for a neighbour, so the level sets do not show the blobs."""
    matrix = np.random.default_rng(0).normal(np.array(CENTRES)[np.arange(150) % 3])
    assert labels(fit("level_set_tree", weighted([heaviest] + [1] * 149, matrix), request=BY_WEIGHT))[0] == 0
