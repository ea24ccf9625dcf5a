import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics

from isopleth.algorithms.auto.separation import agreement
from isopleth.algorithms.core.networks import load_weights
from tests.support.blobs import blobs
from tests.support.fitting import fit, labels, report, table_of
from tests.support.shapes import shape_ari
from training.counts import ranking
from training.counts.__main__ import main

SIZES = {
    "five small groups far from three large": (
        (600, 600, 600, 30, 30, 30, 30, 30),
        [(0, 0), (10, 5), (20, 0), (200, 0), (210, 9), (220, 0), (210, -9), (210, 0)],
    ),
    "a hundred to one": ((2000, 200, 20), [(0, 0), (11, 0), (0, 11)]),
    "nearly all in one": ((5000, 50, 50), [(0, 0), (12, 0), (0, 12)]),
}


@pytest.mark.parametrize("algorithm", ["kmeans", "gaussian_mixture", "agglomerative"])
@pytest.mark.parametrize("case", SIZES)
def test_small_groups_are_found_beside_large_ones(algorithm, case):
    sizes, centres = SIZES[case]
    options = {} if algorithm == "agglomerative" else {"max_clusters": 12}
    found = labels(fit(algorithm, blobs(sizes, centres)[0], "euclidean", **options))
    assert np.bincount(found).tolist() == pytest.approx(sizes, abs=2)


@pytest.mark.parametrize(
    ("algorithm", "count"), [("kmeans", 35), ("kmeans", 50), ("kmedoids", 35), ("agglomerative", 50)]
)
def test_dozens_of_groups_are_counted(algorithm, count):
    matrix, truth = blobs((25,) * count, [(7 * (i % 7), 7 * (i // 7)) for i in range(count)])
    found = labels(fit(algorithm, matrix, "euclidean"))
    assert found.max() + 1 == count
    assert shape_ari(truth + 1, found) > 0.97


def test_the_curve_holds_the_counts_around_the_choice():
    matrix, _ = blobs((20,) * 29, [(9 * (i % 6), 9 * (i // 6)) for i in range(29)])
    selection = report(fit("kmeans", matrix, "euclidean", max_clusters=40))["selection"]
    tried = [entry["n_clusters"] for entry in selection["curve"]]
    assert selection["n_clusters"] == 29
    assert tried == sorted(set(tried))
    assert {*range(1, 21), 28, 29, 30, 40} <= set(tried)


@pytest.mark.parametrize("algorithm", ["kmeans", "agglomerative"])
@pytest.mark.parametrize(("draw", "width"), [("uniform", 2), ("uniform", 1), ("normal", 1)])
def test_more_counts_to_try_do_not_divide_one_cloud(algorithm, draw, width):
    clouds = getattr(np.random.default_rng(0), draw)(size=(5, 200, width))
    assert sum(labels(fit(algorithm, cloud)).max() == 0 for cloud in clouds) >= 4


@pytest.mark.parametrize("seed", [100, 119])
def test_a_large_cloud_that_scores_a_little_above_the_reference_is_one_cluster(seed):
    rng = np.random.default_rng(seed)
    cloud = rng.normal(rng.uniform(-1, 1, 2), size=(1000, 2))
    assert labels(fit("kmeans", cloud, "euclidean", max_clusters=8)).max() == 0


@pytest.mark.parametrize("algorithm", ["kmeans", "kmedoids", "gaussian_mixture", "agglomerative"])
def test_groups_that_touch_in_many_dimensions_are_found(algorithm):
    matrix, truth = blobs((200,) * 3, np.eye(3, 20) * 3.5)
    found = labels(fit(algorithm, matrix, "euclidean"))
    assert found.max() == 2
    assert shape_ari(truth + 1, found) > 0.6


@pytest.mark.parametrize("algorithm", ["kmeans", "kmedoids", "gaussian_mixture", "spectral", "agglomerative"])
def test_a_handful_of_records_can_be_two_groups(algorithm):
    assert labels(fit(algorithm, [[1], [2], [3], [21], [22]])).tolist() == [0, 0, 0, 1, 1]


def test_a_mixture_parts_gaussians_that_overlap_but_leaves_a_box_whole():
    assert labels(fit("gaussian_mixture", blobs((300, 300), [(0, 0), (3, 0)])[0], "euclidean")).max() == 1
    assert labels(fit("gaussian_mixture", np.random.default_rng(0).random((600, 2)))).max() == 0


@pytest.mark.parametrize("algorithm", ["kmeans", "kmedoids", "gaussian_mixture"])
def test_uneven_weights_do_not_divide_one_cloud(algorithm):
    rng = np.random.default_rng(0)
    table = table_of(np.c_[rng.normal(size=(400, 2)), np.ceil(rng.lognormal(3, 1.5, 400))])
    assert labels(fit(algorithm, table, request={"weight_field": "x2"})).max() == 0


def test_the_choice_has_the_best_score_and_one_cluster_scores_zero():
    selection = report(fit("kmedoids", blobs()[0], max_clusters=6))["selection"]
    scores = [entry["score"] for entry in selection["curve"]]
    assert (selection["n_clusters"], np.argmax(scores), scores[0]) == (3, 2, 0)


def test_agreement_is_the_adjusted_rand_index_of_many_copies_without_the_noise():
    rng = np.random.default_rng(0)
    found, weights = rng.integers(4, size=60), rng.integers(1000, 3000, 60)
    reference = np.where(rng.random(60) < 0.6, found, rng.integers(-1, 3, 60))
    copies = np.where(reference < 0, 0, weights)
    expected = metrics.adjusted_rand_score(found.repeat(copies), reference.repeat(copies))
    assert agreement(found, reference, weights)[0] == pytest.approx(expected, abs=1e-3)
    assert agreement(np.array([0, 0, 1, 2]), np.array([0, 0, 1, 1]), np.ones(4))[1:] == pytest.approx(
        [5 / 6, 7 / 9]
    )


def test_the_ranking_gradient_is_that_of_the_loss():
    rng = np.random.default_rng(0)
    scores, qualities, step = rng.normal(size=7), rng.random(7), rng.normal(0, 1e-7, 7)

    def loss(values):
        total = 0
        for rows in (slice(3), slice(3, 7)):
            chances, own = softmax(values[rows]), qualities[rows]
            entropy = -softmax(own / ranking.TEMPERATURE) @ np.log(chances)
            total += own.max() * entropy - ranking.REGRET_WEIGHT * chances @ own
        return total

    gradient = ranking.ranking_loss(scores[:, None], np.c_[qualities, np.isin(range(7), [0, 3])])
    assert loss(scores + step) - loss(scores) == pytest.approx(gradient[:, 0] @ step, rel=1e-3)


def test_training_makes_arrays_like_those_that_are_shipped(tmp_path):
    main(["--tables=4", f"--output={tmp_path / 'model.npz'}"])
    trained, shipped = (
        np.load(tmp_path / "model.npz"),
        load_weights("isopleth.algorithms.auto", "count_model.npz"),
    )
    assert {name: each.shape for name, each in trained.items()} == {
        name: each.shape for name, each in shipped.items()
    }
    assert all(np.isfinite(each).all() for each in trained.values())
