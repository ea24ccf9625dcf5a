"""What holds under every cut."""

import json

import numpy as np
import pyarrow as pa
import pytest

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.hdbscan import METHOD
from tests.support.blobs import noisy_blobs, tied
from tests.support.density import fit, predicted
from tests.support.fitting import clusters_of, labels, report, request_of, restored, table_of

CUTS = [
    {},
    {"cut": "auto"},
    {"cut": "eom", "min_cluster_size": 5},
    {"cut": "leaf", "min_cluster_size": 8, "epsilon": 0.5},
    {"cut": "eom", "min_cluster_size": 150, "allow_single_cluster": True},
    {"cut": "radius", "eps": 1.0},
    {"cut": "radius", "eps": 1.0, "min_cluster_size": 20, "noise": "nearest"},
    {"cut": "mass", "mass": 0.3},
    {"cut": "level", "log_level": -0.5},
    {"cut": "first_k", "k": 3},
    {"cut": "k_level", "k": 3},
    {"cut": "count", "k": 3, "min_cluster_size": 30},
    {"cut": "leaf", "noise": "nearest"},
]
PARAMS = {"hdbscan": {}, "dbscan": {"eps": 1.0, "max_distance": 4.0}, "level_set_tree": {}}
CASES = [(name, cut) for name in PARAMS for cut in CUTS if name != "level_set_tree" or "eps" not in cut]
each_case = pytest.mark.parametrize(("algorithm", "cut"), CASES, ids=str)
BY_FIELD = [{"fields": [name], "metric": "euclidean", "scale": 1} for name in ("x0", "x1")]


def incomplete(data):
    data = np.vstack([data, data[:9]])
    data[::17, 0] = data[5::34, 1] = data[34, 1] = np.nan
    return data


@each_case
def test_training_rows_predict_their_own_labels_also_after_a_restart(algorithm, cut):
    data = incomplete(noisy_blobs(0))
    model = fit(data, algorithm, BY_FIELD, **PARAMS[algorithm])
    stored = restored(model)
    assert stored.labels(Cut(**cut)) == model.labels(Cut(**cut))
    assert clusters_of(stored, **cut) == clusters_of(model, **cut)
    assert (predicted(stored, data, **cut) == labels(model, **cut)).all()
    assert np.flatnonzero(labels(model, **cut) == -2).tolist() == [34]


@each_case
def test_slightly_moved_rows_keep_their_labels(algorithm, cut):
    data = noisy_blobs(0)
    model = fit(data, algorithm, **PARAMS[algorithm])
    moved = data + np.random.default_rng(1).normal(0, 1e-4, data.shape)
    assert (predicted(model, moved, **cut) == labels(model, **cut)).mean() > 0.97
    if "noise" not in cut:
        assert predicted(model, np.array([[500.0, 500]]), **cut).tolist() == [-1]


@each_case
def test_the_clusters_reply_agrees_with_the_labels_and_the_tree(algorithm, cut):
    data = incomplete(noisy_blobs(0))
    model = fit(data, algorithm, BY_FIELD, **PARAMS[algorithm])
    reply, found = clusters_of(model, **cut), labels(model, **cut)
    json.dumps(reply, allow_nan=False)
    assert (labels(model, **reply["cut"]) == found).all()
    assert reply["noise"] == (found == -1).sum()
    sizes = [cluster["size"] for cluster in reply["clusters"]]
    assert sizes == np.bincount(found[found >= 0]).tolist() == sorted(sizes, reverse=True)
    nodes = [cluster["node"] for cluster in reply["clusters"] if cluster["node"] is not None]
    assert len(set(nodes)) == len(nodes)
    assert set(nodes) <= set(model.tree(reply["cut"].get("min_cluster_size"))["id"].to_pylist())
    for cluster in reply["clusters"]:
        assert set(found[cluster["exemplars"]]) == {cluster["label"]}
        assert list(cluster["centre"].values()) == pytest.approx(
            np.nanmean(data[found == cluster["label"]], axis=0)
        )


@pytest.mark.parametrize("algorithm", PARAMS)
@pytest.mark.parametrize(
    "data",
    [tied(1, 2000), noisy_blobs(0, 3000), np.random.default_rng(0).integers(0, 2, (400, 9)) * 1.0],
    ids=["grid", "smooth", "binary"],
)
def test_row_order_and_threads_change_nothing(algorithm, data):
    order = np.random.default_rng(2).permutation(len(data))
    one = fit(data, algorithm, progress=Progress(threads=1), **PARAMS[algorithm])
    other = fit(data[order], algorithm, progress=Progress(threads=3), **PARAMS[algorithm])
    assert one.tree(4) == other.tree(4)
    for cut in (cut for name, cut in CASES if name == algorithm and cut.get("cut") != "count"):
        assert one.labels(Cut(**cut)).take(order) == other.labels(Cut(**cut))


def test_the_reported_settings_give_the_same_model():
    records = table_of(noisy_blobs(0)).append_column("kind", pa.array(["a", "b", "c"] * 65))
    model = fit(records, distance=None)
    again = fit(records, distance=report(model)["distance"], **report(model)["params"])
    assert again.labels() == model.labels()
    assert sum(report(model)["term_shares"]) == pytest.approx(1)


def test_noise_joins_the_nearest_cluster_only_along_the_forest():
    data = np.vstack([noisy_blobs(0, noise=0), [[8, -6], [90, 90]]])
    model = fit(data, min_samples=2, min_cluster_size=20, max_distance=20)
    found = labels(model, noise="nearest")
    assert (found[:-1] >= 0).all()
    assert found[-2:].tolist() == [found[70], -1]


def test_groups_are_records():
    rng = np.random.default_rng(0)
    keys = np.tile(np.arange(40), 10)
    records = pa.table({"key": keys, "value": rng.normal(size=400) + 50 * (keys >= 25)})
    request = request_of(distance=[{"fields": ["value"], "metric": "summary"}], group_by="key")
    model = restored(METHOD.fit(records, request, Progress()))
    assert labels(model).tolist() == predicted(model, records).tolist() == [0] * 25 + [1] * 15
    assert [round(cluster["centre"]["value"]) for cluster in clusters_of(model)["clusters"]] == [0, 50]


@pytest.mark.parametrize(
    ("cut", "message"),
    [
        ({"cut": "radius"}, "needs one value: eps"),
        ({"cut": "eom", "eps": 1}, "does not take eps"),
        ({"cut": "auto", "min_cluster_size": 4}, "does not take min_cluster_size"),
        ({"level": 1, "log_level": 0}, "level or log_level"),
        ({"cut": "threshold", "threshold": 0.5}, "It offers"),
        ({"min_cluster_sise": 3}, "Did you mean 'min_cluster_size'"),
        ({"min_cluster_size": 0}, "at least 1"),
        ({"cut": "count", "k": 99}, "counts are: 1, 2, 3"),
        ({"cut": "eom", "noise_distance": 1}, "noise=nearest"),
    ],
)
def test_a_bad_cut_names_its_cause(cut, message):
    with pytest.raises(InputError, match=message):
        labels(fit(noisy_blobs(0)), **cut)


@pytest.mark.parametrize("cut", [cut for cut in CUTS if cut.get("cut") not in ("auto", "count")], ids=str)
def test_a_size_beyond_the_records_leaves_only_noise(cut):
    reply = clusters_of(fit(noisy_blobs(0)), **cut | {"min_cluster_size": 2**40})
    assert (reply["clusters"], reply["noise"]) == ([], 195)


def test_a_linkage_has_no_density_cuts_and_selects_more_than_single_records():
    model = fit(noisy_blobs(0, noise=0), "agglomerative", linkage="single", n_clusters=3)
    assert labels(model, cut="eom").max() == 2
    with pytest.raises(InputError, match="It offers: auto, eom, leaf, radius, count"):
        labels(model, mass=0.2)


@pytest.mark.parametrize("algorithm", ["hdbscan", "dbscan", "level_set_tree"])
def test_a_record_among_ties_gets_the_same_answer_alone_and_in_a_batch(algorithm):
    model, new = fit(tied(1), algorithm), table_of(tied(4)[::2] + 0.5)
    together = model.predict(new).select(["label", "probability"]).to_pylist()
    alone = [model.predict(new.slice(row, 1)).select(["label", "probability"]) for row in range(len(new))]
    assert [answer.to_pylist()[0] for answer in alone] == together
