import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import isopleth
from isopleth import estimators
from isopleth.algorithms.methods.registry import all_methods
from isopleth.estimators.inputs import frame_records
from tests.support.blobs import noisy_blobs

CLASSES = [getattr(isopleth, name) for name in isopleth.__all__ if hasattr(estimators, name)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", CLASSES)
def test_scikit_learns_checks_pass(estimator):
    # Choosing the count would repeat each of the checks' many fits.
    settings = {"n_clusters": 3} if estimator in (isopleth.KMeans, isopleth.GaussianMixture) else {}
    results = check_estimator(estimator(**settings), on_fail=None)
    assert len(results) > 30
    assert {
        result["check_name"]: result["exception"] for result in results if result["status"] == "failed"
    } == {}


def test_every_method_has_an_estimator():
    assert {estimator.method.name for estimator in CLASSES} == set(all_methods())


def test_the_package_imports_nothing_and_a_fit_no_web_stack():
    script = """
import sys, isopleth
assert "numpy" not in sys.modules
import pandas
isopleth.HDBSCAN().fit(pandas.DataFrame({"x": [1.0, 2, 4]})).predict(pandas.DataFrame({"x": [1.0]}))
assert not {"flask", "celery", "sqlalchemy", "gunicorn", "redis"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_cut_equals_a_refit_and_leaves_the_labels():
    data = noisy_blobs(0)
    fitted = isopleth.HDBSCAN(min_samples=5, min_cluster_size=20).fit(data)
    before = fitted.labels_.copy()
    assert (
        fitted.cut(min_cluster_size=4) == clone(fitted).set_params(min_cluster_size=4).fit_predict(data)
    ).all()
    assert (fitted.cut("radius", eps=0.8) == isopleth.DBSCAN(0.8).fit_predict(data)).all()
    assert (fitted.predict(data, "leaf", min_cluster_size=4) == fitted.cut("leaf", min_cluster_size=4)).all()
    assert (fitted.labels_ == before).all()
    assert fitted.tree()["size"][0] == len(data)


def test_a_frame_of_mixed_columns():
    frame = pd.DataFrame(noisy_blobs(0, noise=0), columns=["x", "y"], index=pd.RangeIndex(5, 185, name="row"))
    frame = frame.assign(id=range(180), kind=pd.Categorical(np.repeat(["a", "b", "c"], 60)))
    fitted = pickle.loads(pickle.dumps(isopleth.HDBSCAN().fit(frame)))
    assert {name for term in fitted.report_["distance"] for name in term["fields"]} == {"x", "y", "kind"}
    assert sorted(cluster["centre"]["kind"] for cluster in fitted.clusters()["clusters"]) == ["a", "b", "c"]
    assert (fitted.predict(frame[["kind", "y", "x"]]) == fitted.labels_).all()


def test_terms_name_an_arrays_columns():
    data = noisy_blobs(0)
    fitted = isopleth.DBSCAN(0.3, distance=[{"fields": ["x1"], "metric": "manhattan"}]).fit(data)
    assert (fitted.predict(data) == isopleth.DBSCAN(0.3).fit_predict(data[:, 1:])).all()


def test_in_a_pipeline_that_passes_frames():
    pipeline = make_pipeline(StandardScaler(), isopleth.HDBSCAN(n_jobs=1)).set_output(transform="pandas")
    assert pipeline.fit_predict(noisy_blobs(0)).max() == 2


@pytest.mark.parametrize(
    "settings", [{"min_samples": 0}, {"n_jobs": 0}, {"distance": "euclid"}, {"neighbors": "near"}]
)
def test_a_bad_setting_is_named_at_the_fit(settings):
    with pytest.raises(ValueError, match="|".join([*settings, "euclidean"])):
        isopleth.HDBSCAN(**settings).fit(noisy_blobs(0))


def test_an_unknown_keyword_is_refused():
    with pytest.raises(TypeError, match="min_sample"):
        isopleth.HDBSCAN(min_sample=3)


def test_dedup_labels_a_frames_entities():
    rng = np.random.default_rng(0)
    words = ["".join(letters) for letters in rng.choice(list("abcdefghijklmnop"), (600, 8))]
    people = pd.DataFrame(np.reshape(words, (200, 3)), columns=["given", "family", "street"])
    fitted = isopleth.Dedup().fit(pd.concat([people, people[:40].assign(street=people["street"][:40] + "x")]))
    assert (fitted.labels_[200:] == fitted.labels_[:40]).all()
    assert len(set(fitted.labels_)) == 200 <= len(set(fitted.cut(threshold=1)))
    assert (fitted.predict(people[:5]) == fitted.labels_[:5]).all()


def test_editing_a_frame_does_not_change_the_records_taken_from_it():
    frame = pd.DataFrame({"x": [1.5, 2.5]})
    records = frame_records(frame)
    frame.iloc[0, 0] = 9.0
    assert records["x"].to_pylist() == [1.5, 2.5]
