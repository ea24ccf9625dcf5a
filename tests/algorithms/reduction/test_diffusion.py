"""The layout of the neighbour graph, which hdbscan takes for vectors of many dimensions."""

from functools import cache

import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.cluster import HDBSCAN

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.reduction.simd.steps import DIMENSIONS, average, repel
from tests.support.density import fit, predicted
from tests.support.fitting import labels, report, restored
from tests.support.partitions import groups
from tests.support.shapes import embeddings, shape_ari


@cache
def fitted():
    data, truth = embeddings(np.random.default_rng(0), 12, 50, spread=0.6)
    return fit(data[::2], distance="cosine"), data, truth


def test_a_step_is_a_sparse_product():
    rng = np.random.default_rng(0)
    graph = sparse.random_array((50, 50), density=0.1, format="csr", dtype=np.float32, rng=rng)
    places, means = rng.random((2, 50, DIMENSIONS), np.float32)
    for span in ((0, 20), (20, 50)):
        average(graph.indptr.astype(np.int64), graph.indices, graph.data, places, means, span)
    np.testing.assert_allclose(means, graph @ places, rtol=1e-6)


def test_places_are_pushed_from_the_mean_unless_on_the_far_side():
    rng = np.random.default_rng(0)
    places, shares = rng.standard_normal((50, DIMENSIONS), np.float32), rng.random(50, np.float32)
    mean = places[0] / 10
    pushed = places - (shares * np.interp(places @ mean, (-0.5, -0.25), (0, 1)))[:, None] * mean
    for span in ((0, 20), (20, 50)):
        repel(places, shares, mean, (-0.5, -0.25), span)
    np.testing.assert_allclose(places, pushed / np.linalg.norm(pushed, axis=1, keepdims=True), atol=1e-6)


def test_the_model_shows_the_step_and_its_params_and_cut_give_the_same_labels():
    model, data, truth = fitted()
    shown = report(model)
    assert shown["params"]["graph_layout"] is True
    assert shape_ari(truth[::2], labels(model)) > 0.9
    assert fit(data[::2], distance="cosine", **shown["params"]).labels() == model.labels()
    assert (labels(restored(model), **shown["cut"]) == labels(model)).all()


def test_a_new_cut_is_a_refit_and_auto_is_the_same_on_either():
    model, data, _ = fitted()
    sized = fit(data[::2], distance="cosine", graph_layout=True, min_cluster_size=9)
    assert sized.labels() == model.labels(Cut(min_cluster_size=9))
    assert restored(sized).labels(Cut("auto")) == model.labels()


def test_the_order_of_rows_and_the_threads_change_nothing():
    model, data, _ = fitted()
    assert (labels(fit(data[::2][::-1], distance="cosine", threads=1))[::-1] == labels(model)).all()


def test_new_records_join_their_topics_and_unrelated_ones_are_noise():
    model, data, truth = fitted()
    model = restored(model)
    assert (predicted(model, data[::2]) == labels(model)).all()
    assert shape_ari(truth, predicted(model, data)) > 0.9
    assert (predicted(model, np.random.default_rng(1).normal(size=(50, data.shape[1]))) == -1).mean() > 0.9


@pytest.mark.parametrize("params", [{"min_samples": 5}, {"min_cluster_size": 5}, {"graph_layout": False}])
def test_any_setting_gives_the_textbook_tree(params):
    data = fitted()[1][::2]
    model = fit(data, **params)
    shown = report(model)["params"]
    assert shown["graph_layout"] is False
    expected = HDBSCAN(10, shown["min_samples"], copy=True).fit_predict(data)
    assert shape_ari(expected + 1, labels(model, cut="eom", min_cluster_size=10)) > 0.98


def test_wide_records_on_a_thin_curve_keep_their_distances():
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 6, 300)
    data = np.c_[np.cos(angles), np.sin(angles)] @ rng.normal(size=(2, 64))
    assert report(fit(data))["params"]["graph_layout"] is False


@pytest.mark.parametrize("shape", [(150, 64), (1500, 50)])
def test_one_cloud_is_one_cluster(shape):
    model = fit(np.random.default_rng(0).normal(size=shape))
    assert report(model)["params"]["graph_layout"]
    assert (labels(model) == 0).mean() > 0.95


def test_texts_gather_by_their_words_and_one_that_shares_none_is_noise():
    rng = np.random.default_rng(0)
    truth = np.arange(1, 9).repeat(40)
    texts = [
        " ".join(
            [
                *(f"t{topic}w{w}" for w in rng.integers(15, size=4)),
                *(f"c{w}" for w in rng.integers(99, size=6)),
            ]
        )
        for topic in truth
    ]
    terms = [{"fields": ["text"], "metric": "tfidf_cosine"}]
    model = fit(pa.table({"text": [*texts, "nothing like the others", None]}), distance=terms)
    found = labels(model)
    assert report(model)["params"]["graph_layout"]
    assert shape_ari(truth, found[:-2]) > 0.9
    assert found[-2:].tolist() == [-1, -2]
    assert predicted(restored(model), pa.table({"text": ["t1w1 t1w2 t1w3 t1w4", "unheard of"]})).tolist() == [
        found[0],
        -1,
    ]


@pytest.mark.parametrize("size", [2, 3, 7])
def test_a_tiny_table_can_be_laid_out(size):
    assert len(labels(fit(np.random.default_rng(0).normal(size=(size, 2)), graph_layout=True))) == size


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (np.ones((9, 2)), {}),
        (np.eye(9), {"max_distance": 1}),
        (np.eye(9), {"request": {"reduce": {"dimensions": 2}}}),
    ],
)
def test_a_layout_that_cannot_be_made_is_refused(data, options):
    with pytest.raises(InputError, match="graph_layout"):
        fit(data, graph_layout=True, **options)


def test_near_duplicates_do_not_hide_the_dimensions():
    data = fitted()[1][::4]
    twins = np.random.default_rng(0).normal(data, 1e-4)
    assert report(fit(np.vstack([data, twins]), distance="cosine"))["params"]["graph_layout"]


@pytest.mark.parametrize("sizes", [[500, 50, 15], [5] * 20], ids=["one holds most", "all are tiny"])
def test_clean_groups_of_any_size_stay_apart(sizes):
    rng = np.random.default_rng(100)
    model = fit(rng.normal(rng.normal(0, 1.5, (len(sizes), 64)).repeat(sizes, axis=0)))
    assert report(model)["params"]["graph_layout"]
    assert groups(labels(model)) == groups(np.arange(len(sizes)).repeat(sizes))


def test_a_coarse_cut_joins_the_topics_of_one_subject():
    rng = np.random.default_rng(0)
    topics = rng.normal(rng.normal(size=(3, 64)).repeat(5, axis=0))
    data = rng.normal(topics.repeat(30, axis=0), 0.6)
    model = restored(fit(data, distance="cosine"))
    sized = restored(fit(data, distance="cosine", graph_layout=True, min_cluster_size=9))
    assert sized.resolve(Cut("auto")) == model.cut
    assert model.params.graph_layout
    assert groups(labels(model)) == groups(np.arange(450) // 30)
    assert groups(labels(model, k=3)) == groups(np.arange(450) // 150)
