import numpy as np
import pyarrow as pa
import pytest
from sklearn.datasets import load_digits, load_wine

from isopleth.algorithms.hierarchy.cut import Cut
from tests.support.blobs import noisy_blobs
from tests.support.density import fit, predicted
from tests.support.fitting import clusters_of, labels, report, restored, table_of
from tests.support.partitions import groups
from tests.support.real_data import real_file
from tests.support.shapes import CLUSTERED, embeddings, lattice, noise_found, shape_ari


@pytest.mark.parametrize("kind", CLUSTERED)
def test_generated_shapes_are_found_with_no_settings(kind):
    data, truth = CLUSTERED[kind](np.random.default_rng(0))
    found = labels(fit(data))
    assert shape_ari(truth, found) > 0.8
    if (truth == 0).any():
        assert noise_found(truth, found) > 0.3  # much of it lies on the clusters


def test_public_shapes_are_found_with_no_settings():
    import pandas as pd

    frames = [pd.read_csv(path) for path in real_file("shapes").parent.glob("**/shapes/*.csv*")]
    scores = [
        shape_ari(f["label"].to_numpy(), labels(fit(f.drop(columns="label").to_numpy()))) for f in frames
    ]
    assert np.mean(scores) >= 0.8


@pytest.mark.parametrize("algorithm", ["hdbscan", "level_set_tree"])
@pytest.mark.parametrize("draw", ["normal", "uniform"])
@pytest.mark.parametrize("shape", [(40, 2), (500, 2), (20_000, 2), (3000, 1), (1000, 10)])
def test_data_without_structure_is_one_cluster(algorithm, draw, shape):
    found = labels(fit(getattr(np.random.default_rng(1), draw)(size=shape), algorithm))
    assert found.max() == 0
    assert (found == 0).mean() > 0.95


def test_where_clusters_take_their_skirts_a_remote_record_stays_noise():
    data, _ = CLUSTERED["25 touching groups"](np.random.default_rng(0))
    model = fit(np.vstack([data, [[60, 60]]]))
    assert report(model)["cut"]["noise"] == "nearest"
    assert np.flatnonzero(labels(model) < 0)[-1] == len(data)
    assert (labels(model) < 0).sum() < 20 < (labels(model, noise="keep") < 0).sum()
    assert labels(model, noise="nearest").min() == 0


def test_auto_is_the_same_on_a_model_fitted_with_a_size():
    assert (
        restored(fit(noisy_blobs(0), min_cluster_size=3)).labels(Cut(cut="auto"))
        == fit(noisy_blobs(0)).labels()
    )


@pytest.mark.parametrize("linkage", ["single", "average", "ward"])
def test_a_linkage_is_cut_at_its_widest_gap(linkage):
    data = noisy_blobs(0, centres=[(0, 0), (20, 0), (10, 18)], noise=0)
    model = fit(data, "agglomerative", linkage=linkage, n_clusters=7)
    assert clusters_of(model, cut="auto")["cut"]["k"] == 3


def test_overlapping_groups_in_many_dimensions_are_not_one_cluster():
    data = load_wine().data
    assert labels(fit(data / data.std(axis=0))).max() >= 1


def far_groups(count, size, width=2):
    corners = np.indices((count, 2)).reshape(2, -1).T[:count] * 30
    centres = np.pad(corners, [(0, 0), (0, width - 2)]).repeat(size, axis=0)
    return np.random.default_rng(0).normal(centres), np.arange(count).repeat(size)


@pytest.mark.parametrize("algorithm", ["hdbscan", "level_set_tree"])
@pytest.mark.parametrize("shape", [(2, 3), (3, 3), (8, 5), (100, 4, 8), (60, 7, 8)])
def test_tiny_groups_far_apart_are_the_clusters(algorithm, shape):
    data, truth = far_groups(*shape)
    model = fit(data, algorithm)
    assert groups(labels(model)) == groups(truth)
    assert fit(data, algorithm, **report(model)["params"]).labels() == model.labels()


def test_tiny_groups_are_found_when_most_records_are_in_larger_ones():
    data, truth = far_groups(90, 8)
    kept = np.arange(len(truth)) % 8 < 3 + truth % 6
    assert groups(labels(fit(data[kept]))) == groups(truth[kept])


@pytest.mark.parametrize("algorithm", ["hdbscan", "level_set_tree"])
def test_some_near_duplicates_are_no_tiny_groups(algorithm):
    copies = np.where(np.arange(600) % 10, 1, 5)
    data, truth = (each.repeat(copies, axis=0) for each in far_groups(3, 200))
    assert labels(fit(np.random.default_rng(0).normal(data, 1e-3), algorithm)).max() == truth.max()


def test_a_linkage_finds_many_small_groups():
    assert labels(fit(far_groups(16, 6)[0], "agglomerative", linkage="single")).max() == 15


@pytest.mark.parametrize("algorithm", ["hdbscan", "level_set_tree"])
@pytest.mark.parametrize(("count", "noise"), [(1, 400), (4, 1500), (4, 5000)])
def test_a_heavy_background_stays_noise(algorithm, count, noise):
    data, _ = far_groups(count, 400)
    background = np.random.default_rng(1).uniform(-12, data.max() + 10, (noise, 2))
    model = fit(np.vstack([data, background]), algorithm)
    found = labels(model)
    assert found.max() + 1 == count
    assert (found[: len(data)] >= 0).mean() > 0.9
    assert (found[len(data) :] < 0).mean() > 0.8
    assert (labels(model, **report(model)["cut"]) == found).all()


@pytest.mark.parametrize(("count", "scales"), [(1, (3, 3)), (3, (1, 1)), (3, (1, 1.5))])
def test_rounding_makes_no_clusters(count, scales):
    data, _ = far_groups(count, 2000)
    found = labels(fit(np.round(data * scales) / scales))
    assert found.max() + 1 == count
    assert (found >= 0).mean() > 0.98


@pytest.mark.parametrize("metric", ["exact", "levenshtein"])
def test_repeated_words_are_not_taken_for_a_grid(metric):
    words = pa.table({"word": [letter * 3 for letter in "abcdefghijkl"] * 40})
    assert labels(fit(words, distance=[{"fields": ["word"], "metric": metric}])).max() == 11


@pytest.mark.parametrize("seed", range(4))
def test_repeating_every_record_splits_nothing(seed):
    assert labels(fit(np.random.default_rng(seed).normal(size=(400, 2)).repeat(3, axis=0))).max() == 0
    assert labels(fit(noisy_blobs(seed, 150, noise=0).repeat(3, axis=0))).max() == 2


def test_common_records_among_their_variants_are_not_taken_for_a_grid():
    common = np.repeat([[0] * 8, [1] * 3 + [0] * 5], 10_000, axis=0)
    data = (common ^ (np.random.default_rng(0).random(common.shape) < 0.03)).astype(float)
    found = predicted(fit(data), common[[0, -1]].astype(float))
    assert sorted(found) == [0, 1]


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(("size", "width", "step"), [(150, 2, 1), (2000, 2, 0.5), (2000, 4, 1.5)])
def test_one_rounded_field_makes_no_clusters(count, size, width, step):
    data, truth = far_groups(count, size, width)
    data[:, 1] = np.round(data[:, 1] / step) * step
    model = fit(data)
    found = labels(model)
    assert (found >= 0).mean() > 0.97
    assert groups(found) == groups(np.where(found >= 0, truth, -1))
    assert restored(fit(data, min_cluster_size=5)).labels(Cut(cut="auto")) == model.labels()


def test_a_coarse_field_does_not_hide_the_finer_gaps_of_another():
    rng = np.random.default_rng(0)
    side = rng.integers(2, size=3000)
    found = labels(fit(np.c_[rng.normal(side * 0.5, 0.02), rng.binomial(4, 0.5, len(side))]))
    assert not set(found[side == 0]) & set(found[side == 1]) - {-1}


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("copies", [6, 20, None])
def test_piles_of_copies_make_no_clusters(count, copies):
    data, _ = far_groups(count, 200)
    found = labels(fit(data.repeat(copies or np.random.default_rng(0).geometric(0.15, len(data)), axis=0)))
    assert found.max() + 1 == count
    assert (found >= 0).mean() > 0.95


@pytest.mark.parametrize("count", [4, 30])
def test_a_few_large_piles_are_the_clusters(count):
    assert labels(fit(np.random.default_rng(0).normal(size=(count, 2)).repeat(50, axis=0))).max() + 1 == count


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("width", [10, 20])
def test_flipped_flags_make_no_clusters(count, width):
    common = np.repeat([[False] * width, [True] * width][:count], 3000, axis=0)
    flags = common ^ (np.random.default_rng(0).random(common.shape) < 0.08)
    assert labels(fit(flags.astype(float))).max() + 1 == count
    assert labels(fit(table_of(flags), distance=None)).max() + 1 == count


def test_groups_in_many_dimensions_are_found_with_their_skirts():
    data, digits = load_digits(return_X_y=True)
    found = labels(fit(data))
    assert shape_ari(digits + 1, found) > 0.75
    assert (found >= 0).mean() > 0.9


@pytest.mark.parametrize("graph_layout", [None, False])
def test_a_background_in_many_dimensions_is_no_skirt(graph_layout):
    rng = np.random.default_rng(0)
    data = np.vstack([rng.normal(np.eye(3, 60).repeat(200, axis=0) * 12), rng.uniform(-5, 5, (60, 60))])
    found = labels(fit(data, graph_layout=graph_layout))
    assert shape_ari(np.repeat([1, 2, 3], 200), found[:600]) > 0.99
    assert (found[600:] < 0).mean() > 0.9


def test_an_aggregated_table_has_the_clusters_of_its_rows():
    data, truth = far_groups(3, 200)
    records = table_of(data).append_column("people", [np.random.default_rng(0).integers(5, 1000, 600)])
    assert shape_ari(truth + 1, labels(fit(records, request={"weight_field": "people"}))) > 0.99


def test_stray_records_do_not_hide_the_gap_of_a_single_linkage():
    data = np.vstack(
        [noisy_blobs(0, 300, [(0, 0), (9, 0)], noise=0), np.c_[np.zeros(60), 3 * np.arange(1, 61)]]
    )
    model = fit(data, "agglomerative", linkage="single")
    assert np.bincount(labels(model)).tolist() == [360, 300]
    assert (labels(model, **report(model)["cut"]) == labels(model)).all()


def test_many_small_groups_on_lines_are_not_one_cluster():
    rng = np.random.default_rng(0)
    product = np.arange(300).repeat(8)
    records = pa.table({"sku": product.astype(str), "price": rng.normal(size=len(product))})
    terms = [
        {"fields": ["sku"], "metric": "exact"},
        {"fields": ["price"], "metric": "euclidean", "scale": 30},
    ]
    assert groups(labels(fit(records, distance=terms))) == groups(product)


@pytest.mark.parametrize("data", [far_groups(3, 100)[0].repeat(20, axis=0), far_groups(3, 2000)[0].round()])
def test_copies_do_not_cut_a_level_set_tree_apart(data):
    assert labels(fit(data, "level_set_tree")).max() == 2


def test_piles_that_hide_the_valleys_get_more_neighbours_whatever_the_size():
    common = np.repeat([[False] * 15, [True] * 7 + [False] * 8], 4000, axis=0)
    data = (common ^ (np.random.default_rng(0).random(common.shape) < 0.12)).astype(float)
    model = fit(data)
    assert shape_ari(common[:, 0] + 1, labels(model)) > 0.8
    assert shape_ari(common[:, 0] + 1, labels(fit(data, min_samples=6))) < 0.5
    assert fit(data, min_cluster_size=50).labels() == model.labels(Cut(min_cluster_size=50))
    assert report(fit(data[:4000]))["params"]["min_samples"] == 6


@pytest.mark.parametrize(("count", "size"), [(12, 10), (100, 10), (150, 16)])
def test_misspellings_of_many_words_are_the_clusters(count, size):
    rng = np.random.default_rng(count)
    letters = rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (count, 12)).repeat(size, axis=0)
    letters[np.arange(len(letters)), rng.integers(12, size=len(letters))] = rng.choice(
        list("XYZ"), len(letters)
    )
    found = labels(fit(pa.table({"word": list(map("".join, letters))}), distance="levenshtein"))
    assert shape_ari(np.arange(1, count + 1).repeat(size), found) == 1


@pytest.mark.parametrize("seed", range(3))
def test_two_diamonds_that_nearly_touch_are_two_clusters(seed):
    squares = np.random.default_rng(seed).uniform(-1, 1, (800, 2)) @ [[1, 1], [1, -1]]
    truth = np.repeat([1, 2], 400)
    assert shape_ari(truth, labels(fit(squares + np.c_[4.2 * truth, 0 * truth]))) > 0.9


def test_77_kinds_of_question_are_many_topics():
    data, truth = embeddings(np.random.default_rng(0), 77, 25, spread=1.2)
    found = labels(fit(data, distance="cosine"))
    assert shape_ari(truth, found) > 0.8
    assert 65 <= found.max() + 1 <= 85


def test_real_support_questions_are_many_topics_by_their_words():
    import pandas as pd

    frame = pd.read_csv(real_file("wide/text/banking77.csv"))
    found = labels(fit(pa.table({"text": frame["text"].tolist()}), distance=None))
    assert found.max() + 1 > 30
    assert np.bincount(found[found >= 0]).max() < 0.15 * len(found)
    assert shape_ari(pd.factorize(frame["label"])[0] + 1, found) > 0.2


@pytest.mark.parametrize("distance", ["euclidean", "cosine"])
def test_copies_of_stock_answers_do_not_make_the_topics_one(distance):
    rng = np.random.default_rng(0)
    data, truth = embeddings(rng, 8, 30, spread=1)
    stock = embeddings(rng, 1, 3, spread=0.5)[0][rng.integers(3, size=60)]
    found = labels(fit(np.vstack([data, stock]), distance=distance))
    assert shape_ari(truth, found[:240]) > 0.9
    assert not set(found[:240]) & set(found[240:]) - {-1}


@pytest.mark.parametrize("size", [3, 10, 50, 1000])
@pytest.mark.parametrize("strays", [1, 2])
def test_fixes_far_from_two_sites_join_neither(size, strays):
    rng = np.random.default_rng(0)
    metres = rng.normal(np.repeat([(0, 0), (450, 0), (280, 20)], [size, size, strays], axis=0), 3)
    places = pa.table({"lat": 48.2 + metres[:, 1] / 111_200, "lon": 16.3 + metres[:, 0] / 74_100})
    found = labels(fit(places, distance=None))
    assert shape_ari(np.repeat([1, 2], size), found[:-strays]) > 0.99
    assert (found[-strays:] == -1).all()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("gap", [12, 50])
@pytest.mark.parametrize("sizes", [(2000, 20, 20), (5000, 50, 50)])
def test_far_groups_of_a_hundredth_of_the_records_are_clusters(sizes, gap, seed):
    truth = np.repeat([1, 2, 3], sizes)
    data = np.random.default_rng(seed).normal(np.repeat([(0, 0), (gap, 0), (0, gap)], sizes, axis=0))
    found = labels(fit(data))
    assert found.max() == 2
    assert shape_ari(truth, found) > 0.95


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_the_unit_of_distance_changes_nothing(unit):
    data, _ = CLUSTERED["9 groups in noise"](np.random.default_rng(0))
    assert (labels(fit(data * unit)) == labels(fit(data))).all()


@pytest.mark.parametrize("seed", range(4))
def test_touching_groups_on_a_grid_are_not_cut_into_cells(seed):
    data, truth = lattice(np.random.default_rng(seed), 2, 15_000, 4.5)
    assert shape_ari(truth, labels(fit(np.round(data * 6)))) > 0.8
