import numpy as np
import pytest

from tests.support.blobs import blobs
from tests.support.fitting import fit, labels, report
from tests.support.shapes import shape_ari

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
