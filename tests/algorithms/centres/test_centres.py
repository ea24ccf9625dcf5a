import numpy as np
import pyarrow as pa
import pytest
from scipy.spatial.distance import cdist
from sklearn import cluster, datasets, metrics, mixture

import isopleth
from isopleth.algorithms.centres import modes
from isopleth.algorithms.centres.lloyd import Lloyd
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods import kmeans, spectral
from tests.support.blobs import CENTRES, blobs
from tests.support.fitting import fit, labels, memberships, report
from tests.support.partitions import same_partition


def assert_same_places(ours, theirs, tolerance):
    assert len(ours) == len(theirs)
    assert cdist(ours, theirs).min(axis=0).max() < tolerance


@pytest.mark.parametrize(("width", "bandwidth"), [(1, 0.7), (2, 0.9), (2, 2.5), (6, 3.0)])
def test_mean_shift_finds_scikit_learns_modes(width, bandwidth):
    matrix = datasets.make_blobs(80, width, centers=4, random_state=width)[0]
    ours = isopleth.MeanShift(bandwidth=bandwidth).fit(matrix).cluster_centers_
    assert_same_places(
        ours, cluster.MeanShift(bandwidth=bandwidth).fit(matrix).cluster_centers_, 0.01 * bandwidth
    )


def test_gaussian_modes_are_fixed_points_and_labels_follow_the_climb():
    matrix = blobs((300, 60), [(0, 0), (5, 0)])[0]
    places = matrix
    for _ in range(200):
        weights = np.exp(-cdist(places, matrix, "sqeuclidean") / 2)
        places = weights @ matrix / weights.sum(axis=1, keepdims=True)
    fitted = isopleth.MeanShift(bandwidth=1, kernel="gaussian").fit(matrix)
    np.testing.assert_allclose(fitted.cluster_centers_[fitted.labels_], places, atol=0.01)


def test_following_seeds_agrees_with_climbing(monkeypatch):
    matrix = np.vstack([blobs((2000, 1500), [(0, 0), (4, 0)])[0], [[40, 40], [40.1, 40]]])
    following = isopleth.MeanShift(bandwidth=1.5).fit(matrix)
    monkeypatch.setattr(modes, "MAX_SEEDS", len(matrix))
    climbing = isopleth.MeanShift(bandwidth=1.5).fit(matrix)
    assert_same_places(following.cluster_centers_, climbing.cluster_centers_, 0.05)
    assert np.mean(following.labels_ == climbing.labels_) > 0.995


@pytest.mark.parametrize("count", [1, 2, 6, 16])
def test_the_bandwidth_from_the_data_suits_few_or_many_clusters(count):
    centres = [(9 * (i % 4), 9 * (i // 4)) for i in range(count)]
    matrix, truth = blobs((480 // count,) * count, centres)
    assert same_partition(labels(fit("mean_shift", matrix, "euclidean")), truth)


@pytest.mark.parametrize(
    ("count", "size", "width", "gap"), [(15, 6, 2, 12), (100, 20, 2, 12), (16, 200, 2, 5), (9, 100, 20, 9)]
)
def test_the_bandwidth_suits_tiny_touching_and_wide_clusters(count, size, width, gap):
    side = round(count**0.5)
    centres = [(gap * (i % side), gap * (i // side), *[0] * (width - 2)) for i in range(count)]
    matrix, truth = blobs((size,) * count, centres)
    assert metrics.adjusted_rand_score(labels(fit("mean_shift", matrix, "euclidean")), truth) > 0.9


@pytest.mark.parametrize("draw", ["normal", "uniform", "lognormal", "poisson"])
@pytest.mark.parametrize("width", [2, 5])
def test_the_bandwidth_leaves_one_cloud_whole_but_for_a_far_tail(draw, width):
    matrix = getattr(np.random.default_rng(0), draw)(size=(400, width))
    assert np.mean(labels(fit("mean_shift", matrix, "euclidean")) == 0) > 0.97


def test_an_adaptive_bandwidth_keeps_tight_clusters_apart_and_a_loose_one_whole():
    matrix, truth = blobs((200, 150, 100), [(0, 0), (10, 0), (0, 0)])
    matrix[350:] = matrix[350:] * 15 + 200
    found = labels(fit("mean_shift", matrix, bandwidth=2, adaptive=True))
    assert metrics.adjusted_rand_score(found, truth) > 0.98
    assert labels(fit("mean_shift", matrix, bandwidth=2)).max() > 30


def test_mean_shift_counts_metres_across_the_date_line():
    matrix, truth = blobs((60, 40), [(0, 0), (20, 0)])
    places = pa.table({"lat": matrix[:, 0] / 1000, "lon": (matrix[:, 1] / 1000 + 360) % 360 - 180})
    assert np.array_equal(labels(fit("mean_shift", places, bandwidth=400)), truth)
    with pytest.raises(InputError, match="date line"):
        fit("kmeans", places)


def test_a_bandwidth_needs_a_unit():
    with pytest.raises(InputError, match=r"no clear unit.*zscore"):
        fit("mean_shift", blobs()[0] * [1, 1000], bandwidth=2)


def test_climbs_are_bounded():
    line = np.sqrt(np.arange(400.0))[:, None]
    assert (
        labels(fit("mean_shift", line, bandwidth=1, max_iterations=1)).max()
        > labels(fit("mean_shift", line, bandwidth=1)).max()
    )


@pytest.mark.parametrize(("size", "count"), [(40, 1), (60, 2), (150, 7), (300, 4)])
def test_no_swap_improves_the_medoids(size, count):
    rng = np.random.default_rng(size)
    matrix = rng.normal(size=(size, 3))[rng.integers(size, size=size + 50)]
    fitted = isopleth.KMedoids(count, distance="manhattan").fit(matrix)
    distances, medoids = cdist(matrix, matrix, "cityblock"), fitted.medoid_indices_
    assert fitted.inertia_ == pytest.approx(distances[medoids].min(axis=0).sum())
    assert np.array_equal(fitted.labels_, distances[medoids].argmin(axis=0))
    assert np.array_equal(fitted.cluster_centers_, matrix[medoids])
    for slot in range(count):
        others = distances[np.delete(medoids, slot)].min(axis=0, initial=np.inf)
        assert np.minimum(distances, others).sum(axis=1).min() >= fitted.inertia_ - 1e-9


def test_sampled_medoids_are_polished_on_all_records():
    matrix = blobs((900, 700, 400))[0]
    sampled = isopleth.KMedoids(3, sample_size=100).fit(matrix)
    assert sampled.inertia_ == pytest.approx(isopleth.KMedoids(3).fit(matrix).inertia_)


def test_kmeans_reaches_scikit_learns_inertia_also_from_a_sample(monkeypatch):
    matrix = blobs((900, 700, 400))[0]
    expected = cluster.KMeans(3, n_init=5, random_state=0).fit(matrix)
    assert isopleth.KMeans(3).fit(matrix).inertia_ == pytest.approx(expected.inertia_)
    monkeypatch.setattr(kmeans, "MAX_FOR_STARTS", 30)
    assert isopleth.KMeans(3).fit(matrix).inertia_ == pytest.approx(expected.inertia_)


@pytest.mark.parametrize(
    ("algorithm", "criterion"),
    [("kmeans", "silhouette"), ("kmeans", "gap"), ("kmeans", "bic"), ("gaussian_mixture", "silhouette")],
)
def test_auto_returns_its_curve(algorithm, criterion):
    selection = report(fit(algorithm, blobs()[0], criterion=criterion, max_clusters=6))["selection"]
    assert selection["n_clusters"] == 3
    assert [entry["n_clusters"] for entry in selection["curve"]] == [1, 2, 3, 4, 5, 6]
    assert selection["curve"][2]["silhouette"] == pytest.approx(metrics.silhouette_score(*blobs()))
    if algorithm == "kmeans":
        assert selection["curve"][0]["inertia"] == pytest.approx(blobs()[0].var(axis=0).sum() * 150)


@pytest.mark.parametrize(
    ("algorithm", "criterion"), [("kmeans", "gap"), ("kmeans", "bic"), ("gaussian_mixture", "bic")]
)
def test_one_blob_can_be_one_cluster(algorithm, criterion):
    model = fit(algorithm, blobs((300,), CENTRES[:1])[0], criterion=criterion, max_clusters=5)
    assert report(model)["summary"]["clusters"] == 1


@pytest.mark.parametrize("covariance", ["full", "tied", "diag", "spherical"])
def test_a_mixtures_memberships_are_scikit_learns_posteriors(covariance):
    matrix = blobs((300, 200), [(0, 0), (5, 2)])[0] * [1, 1.5]
    reference = mixture.GaussianMixture(2, covariance_type=covariance, random_state=0).fit(matrix)
    model = fit("gaussian_mixture", matrix, n_clusters=2, covariance=covariance)
    expected = reference.predict_proba(matrix).max(axis=1)
    np.testing.assert_allclose(model.labels()["probability"], expected, atol=0.02)
    strongest = memberships(model, Cut(), range(500), 1)["memberships"].combine_chunks().flatten()
    np.testing.assert_allclose(strongest, model.labels()["probability"])


@pytest.mark.parametrize("most_vertices", [10_000, 400])
def test_spectral_parts_rings_and_counts_them(monkeypatch, most_vertices):
    monkeypatch.setattr(spectral, "MAX_VERTICES", most_vertices)
    matrix, truth = datasets.make_circles(600, noise=0.04, factor=0.4, random_state=0)
    assert same_partition(labels(fit("spectral", matrix, max_clusters=6)), truth)


def test_spectral_joins_the_nearest_pieces_of_its_graph():
    matrix, truth = blobs((40,) * 4, [(0, 0), (12, 0), (200, 0), (212, 0)])
    assert same_partition(labels(fit("spectral", matrix, "euclidean", n_clusters=2)), truth // 2)


@pytest.mark.parametrize(("width", "noise"), [(2, 900), (5, 200)])
def test_the_bandwidth_parts_clusters_in_noise(width, noise):
    matrix, truth = blobs((250,) * 5, [(7 * (i % 3), 7 * (i // 3), *[0] * (width - 2)) for i in range(5)])
    background = np.random.default_rng(1).uniform(-6, 20, (noise, width))
    found = labels(fit("mean_shift", np.vstack([matrix, background]), "euclidean"))
    assert metrics.adjusted_rand_score(found[: len(truth)], truth) > 0.9


@pytest.mark.parametrize(("size", "width", "count"), [(17, 1, 3), (500, 2, 9), (300, 40, 6), (40, 3, 40)])
def test_lloyd_ends_where_scikit_learn_does_from_the_same_start(size, width, count):
    rng = np.random.default_rng(size)
    matrix, weights = rng.normal(1e3, 1, (size, width)), rng.integers(1, 4, size)
    found = Lloyd(matrix, weights).refined(matrix[:count], Progress())
    expected = cluster.KMeans(count, init=matrix[:count], tol=0).fit(matrix, sample_weight=weights)
    np.testing.assert_allclose(found.centres, expected.cluster_centers_, atol=0.02)
    assert found.inertia == pytest.approx(expected.inertia_, rel=1e-3, abs=1e-9)


def test_a_centre_that_wins_no_point_starts_again():
    found = Lloyd(blobs()[0], np.ones(150)).refined(np.array([(0.0, 0), (12, 0), (1e3, 1e3)]), Progress())
    assert same_partition(found.labels, blobs()[1])


@pytest.mark.parametrize("covariance", ["full", "tied", "diag", "spherical"])
def test_a_mixtures_bic_is_scikit_learns(covariance):
    matrix = blobs()[0] * [1, 2]
    curve = report(fit("gaussian_mixture", matrix, "euclidean", covariance=covariance))["selection"]["curve"]
    reference = mixture.GaussianMixture(3, covariance_type=covariance, n_init=3, random_state=0).fit(matrix)
    assert curve[2]["bic"] == pytest.approx(reference.bic(matrix), rel=1e-3)


@pytest.mark.parametrize("algorithm", ["kmeans", "kmedoids", "spectral", "agglomerative", "divisive"])
@pytest.mark.parametrize("shape", [(100, 2), (600, 3), (300, 12)])
def test_auto_leaves_one_cloud_whole(algorithm, shape):
    assert labels(fit(algorithm, np.random.default_rng(0).normal(size=shape))).max() == 0


@pytest.mark.parametrize(
    ("algorithm", "params"),
    [("agglomerative", {}), ("divisive", {}), ("mean_shift", {}), ("kmeans", {"criterion": "bic"})],
)
def test_two_piles_of_copies_are_two_clusters(algorithm, params):
    pile = np.arange(60) % 2
    assert same_partition(labels(fit(algorithm, pile[:, None] * [1.0, 2.0], **params)), pile)


@pytest.mark.parametrize("algorithm", ["kmeans", "kmedoids", "agglomerative", "divisive"])
@pytest.mark.parametrize("count", [1, 3])
def test_one_wild_record_neither_hides_nor_makes_clusters(algorithm, count):
    matrix, truth = blobs((100,) * count, CENTRES[:count])
    found = labels(fit(algorithm, np.vstack([matrix, [1e4, 0]]), "euclidean"))
    assert same_partition(found[:-1], truth)


def test_a_mixture_takes_probabilities_that_crowd_near_zero():
    is_likely = np.arange(60) >= 50
    chances = np.where(is_likely, 0.9, 1e-200) * np.random.default_rng(0).uniform(1, 1.1, 60)
    assert same_partition(labels(fit("gaussian_mixture", chances[:, None], n_clusters=2)), is_likely)


@pytest.mark.parametrize("algorithm", ["kmeans", "kmedoids", "agglomerative"])
def test_auto_parts_clusters_that_overlap(algorithm):
    assert labels(fit(algorithm, blobs((200, 200), [(0, 0, 0), (4.5, 0, 0)])[0], "euclidean")).max() == 1


@pytest.mark.parametrize("width", [2, 12])
def test_spectral_counts_the_separate_pieces(width):
    matrix, truth = blobs((60,) * 7, [(20 * i, i * i, *[0] * (width - 2)) for i in range(7)])
    assert same_partition(labels(fit("spectral", matrix, "euclidean")), truth)
