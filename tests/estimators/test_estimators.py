import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.base import clone, is_outlier_detector
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import isopleth
from isopleth import estimators
from isopleth.algorithms.methods.registry import all_methods
from isopleth.estimators.inputs import frame_records
from tests.support.blobs import noisy_blobs
from tests.support.dedup import with_branches
from tests.support.people import pair_f1

CLASSES = [getattr(isopleth, name) for name in isopleth.__all__ if hasattr(estimators, name)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", CLASSES)
def test_scikit_learns_checks_pass(estimator):
    # Choosing the count would repeat each of the checks' many fits.
    settings = {"n_clusters": 3} if estimator in (isopleth.KMeans, isopleth.GaussianMixture) else {}
    if estimator is isopleth.Outliers:
        # The checks want outliers among plain blobs.
        settings = {"false_alarm_rate": 0.1}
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
    records = frame_records(frame, pa.schema({"x": pa.float64()}))
    frame.iloc[0, 0] = 9.0
    assert records["x"].to_pylist() == [1.5, 2.5]


@pytest.mark.parametrize("estimator", ["KMeans", "KMedoids", "GaussianMixture", "MeanShift"])
def test_centres_are_in_the_columns_of_the_input(estimator):
    noise = np.random.default_rng(0).normal(0, 0.01, (60, 2))
    places = np.repeat([[-0.1, 51.5], [2.3, 48.9]], [40, 20], axis=0) + noise
    frame = pd.DataFrame({"id": range(60), "lon": places[:, 0], "floor": 7, "lat": places[:, 1], "by": "Jo"})
    settings = {"bandwidth": 1, "distance": "euclidean"} if estimator == "MeanShift" else {"n_clusters": 2}
    fitted = getattr(isopleth, estimator)(**settings).fit(frame)
    wanted = [[np.nan, -0.1, 7, 51.5, np.nan], [np.nan, 2.3, 7, 48.9, np.nan]]
    np.testing.assert_allclose(fitted.cluster_centers_, wanted, atol=0.02)
    assert fitted.feature_names_in_.tolist() == list(frame)


def test_centres_cover_columns_that_the_distance_leaves_out():
    data, distance = noisy_blobs(0, noise=0), [{"fields": ["x1"], "metric": "euclidean"}]
    means = isopleth.KMeans(3, distance=distance).fit(data)
    wanted = [data[means.labels_ == label].mean(axis=0) for label in range(3)]
    np.testing.assert_allclose(means.cluster_centers_, wanted)
    medoids = isopleth.KMedoids(3, distance=distance).fit(data)
    np.testing.assert_allclose(medoids.cluster_centers_, data[medoids.medoid_indices_])


def test_outliers_follow_scikit_learns_conventions():
    data = np.random.default_rng(0).normal(size=(300, 2))
    data[7] = 30
    pipeline = make_pipeline(StandardScaler(), isopleth.Outliers())
    assert is_outlier_detector(pipeline)
    assert pipeline.fit_predict(data).tolist() == pipeline[-1].labels_.tolist() == [1] * 7 + [-1] + [1] * 292
    assert pipeline.score_samples(data).argmin() == 7
    assert pipeline.predict([[0, 0], [np.nan, np.nan], [-20, 9]]).tolist() == [1, 1, -1]


def test_the_offset_is_where_the_model_starts_to_flag():
    fitted = isopleth.Outliers().fit(pd.DataFrame({"x": np.random.default_rng(0).normal(size=300)}))
    new = pd.DataFrame({"x": np.linspace(0, 20, 2000)})
    flagged = fitted.model_.predict(frame_records(new, fitted.model_.records.schema))["is_outlier"].to_numpy()
    assert 0 < flagged.sum() < 2000
    assert ((fitted.decision_function(new) < 0) == flagged).all()


def test_outliers_keep_the_index_of_the_frame():
    frame = pd.DataFrame(noisy_blobs(0), columns=["x", "y"]).sample(frac=0.9, random_state=0)
    frame["row"] = isopleth.HDBSCAN().fit(frame).outliers()["row"]
    assert frame["row"].tolist() == list(range(len(frame)))


def test_dedup_is_steered_by_the_ids_of_a_frame():
    records, truth = with_branches(300)
    frame = records.to_pandas().assign(id=lambda frame: "s" + frame.index.astype(str))
    firm_of, decisions = dict(zip(frame["id"], truth, strict=True)), []
    for _ in range(3):
        model = isopleth.Dedup(decisions=decisions).fit(frame)
        asked = model.review()
        labelled = asked.assign(same=asked["a"].map(firm_of) == asked["b"].map(firm_of))
        decisions = decisions + labelled.to_dict("records")
    assert pair_f1(truth, model.labels_) > 0.9
    assert model.evaluate(labelled)["pairs"] == 10
    assert model.explain(decisions[0]["a"], decisions[0]["b"])["rule"]["name"] == "decision"
    assert model.entities()["size"].tolist() == np.bincount(model.labels_).tolist()


def test_a_bandwidth_is_not_silently_read_in_standard_deviations():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)) * [1, 1000], columns=["a", "b"])
    with pytest.raises(isopleth.InputError, match="no clear unit"):
        isopleth.MeanShift(bandwidth=2).fit(frame)


def test_editing_an_array_does_not_change_the_model_fitted_to_it():
    data = np.random.default_rng(0).normal(size=(60, 2)) + np.repeat([0, 10], 30)[:, None]
    fitted, untouched = isopleth.HDBSCAN().fit(data), isopleth.HDBSCAN().fit(data.copy())
    data *= 3
    assert fitted.clusters() == untouched.clusters()


def test_a_new_record_near_a_cluster_of_copies_is_less_sure_than_a_copy():
    fitted = isopleth.HDBSCAN().fit(pd.DataFrame({"x": np.repeat([0.0, 10.0], [40, 30])}))
    predicted = fitted.model_.predict(pa.table({"x": [0.0, 3.0]}))
    assert predicted.select(["label", "probability"]).to_pydict() == {
        "label": [0, 0],
        "probability": [1, 0.5],
    }
