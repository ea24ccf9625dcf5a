import os
import sys
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.tables.columns import vector_column
from tests.support.blobs import blobs
from tests.support.fitting import clusters_of, fit, labels, restored

CENTRES = np.random.default_rng(0).normal(0, 3, (3, 60))


def embeddings(seed=0):
    matrix, truth = blobs(centres=CENTRES, seed=seed)
    return pa.table({"embedding": vector_column(matrix)}), truth


def assert_it_works(algorithm, reduce, **params):
    (records, truth), (fresh, fresh_truth) = embeddings(), embeddings(1)
    model = fit(algorithm, records, "cosine", request={"reduce": reduce}, **params)
    stored = restored(model)
    assert np.array_equal(labels(model), truth)
    assert stored.predict(records)["label"] == model.labels()["label"]
    assert stored.predict(records.slice(100, 1))["label"][0] == model.labels()["label"][100]
    assert np.mean(stored.predict(fresh)["label"].to_numpy() == fresh_truth) > 0.95
    assert stored.data.dimension == reduce["dimensions"]
    assert stored.explain(0, 1) == fit("kmedoids", records, "cosine", n_clusters=1).explain(0, 1)
    assert len(clusters_of(stored, quality=True)["clusters"][0]["centre"]["embedding"]) == 60
    strange = stored.predict(pa.table({"embedding": [[1.0] * 60, None]}))
    assert strange["is_outlier"][0].as_py()
    assert strange["label"][1].as_py() is None


@pytest.mark.parametrize("algorithm", ["hdbscan", "kmeans", "agglomerative", "mean_shift"])
def test_pca_comes_before_any_method(algorithm):
    assert_it_works(algorithm, {"method": "pca", "dimensions": 4})


def test_a_layout_keeps_only_places_and_predicts_by_neighbours(monkeypatch):
    monkeypatch.setitem(
        sys.modules, "umap", SimpleNamespace(UMAP=lambda n_components, **_: PCA(n_components))
    )
    monkeypatch.setattr("isopleth.algorithms.core.request.find_spec", lambda name: True)
    assert_it_works("kmedoids", {"method": "umap", "dimensions": 2}, n_clusters=3)


@pytest.mark.skipif(
    "ISOPLETH_TEST_UMAP" not in os.environ, reason="compiles for long: set ISOPLETH_TEST_UMAP"
)
def test_umap_itself_makes_such_a_layout():
    assert_it_works("kmedoids", {"method": "umap", "dimensions": 2}, n_clusters=3)


def test_the_components_are_scikit_learns_in_any_row_order():
    matrix, order = blobs(centres=CENTRES[:, :12])[0], np.random.default_rng(0).permutation(150)
    places = [
        fit("hdbscan", rows, "euclidean", request={"reduce": {"dimensions": 3}})
        .data.points.parts[0]
        .coordinates
        for rows in (matrix, matrix[order])
    ]
    assert np.array_equal(places[0][order], places[1])
    np.testing.assert_allclose(pdist(places[0]), pdist(PCA(3).fit_transform(matrix)))


@pytest.mark.parametrize(
    ("distance", "reduce", "message"),
    [
        ("manhattan", {}, "pca needs coordinates"),
        (None, {"dimension": 2}, "dimensions"),
        (None, {"method": "umap"}, r"isopleth\[umap\]"),
    ],
)
def test_what_cannot_be_reduced_is_refused(monkeypatch, distance, reduce, message):
    monkeypatch.setattr("isopleth.algorithms.core.request.find_spec", lambda name: None)
    with pytest.raises(InputError, match=message):
        fit("hdbscan", embeddings()[0], distance, request={"reduce": reduce})
