"""The methods, alignment, sweeps, memberships and the linkage export over HTTP."""

import io

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage

import isopleth
from tests.support.blobs import CENTRES, blobs
from tests.support.fitting import table_of


def fitted(api, matrix=None, **body):
    records = table_of(blobs()[0] if matrix is None else matrix).to_pylist()
    return f"/v1/models/{api.fit(records=records, **body)['id']}"


def read(api, path, **query):
    return api.ok("GET", path, params=query).json()


def labels(api, model, **cut):
    return [item["label"] for item in read(api, f"{model}/labels", **cut)["items"]]


def test_each_method_is_stored_and_answers(each_api):
    api, records = each_api, table_of(blobs()[0]).to_pylist()
    counted = dict.fromkeys(["kmeans", "kmedoids", "gaussian_mixture", "spectral"], {"max_clusters": 4})  # noqa: RUF024
    for algorithm, params in (
        counted | {"mean_shift": {}, "agglomerative": {}, "divisive": {}, "clique": {}}
    ).items():
        model = fitted(api, algorithm=algorithm, params=params)
        assert ("selection" in read(api, model)) == (algorithm in counted)
        results = api.ok("POST", f"{model}/predict", json=records).json()["results"]
        assert [result["label"] for result in results] == labels(api, model)
        assert read(api, f"{model}/clusters", describe="true", quality="true")["quality"]["silhouette"] > 0
        assert all(
            item["label"] in [-1, *item["labels"]] for item in read(api, f"{model}/memberships")["items"]
        )


def test_a_sweep_equals_its_cuts(api):
    model = fitted(api)
    for query in (
        {},
        {"over": "eps"},
        {"over": "eps", "start": 0.1, "stop": 1, "steps": 4},
        {"over": "mass"},
    ):
        reply = read(api, f"{model}/sweep", **{"steps": 5} | query)
        assert len(reply["results"]) == query.get("steps", 5)
        for step in reply["results"]:
            cut = read(api, f"{model}/clusters", **{reply["over"]: step["value"]})
            assert (step["clusters"], step["noise"]) == (len(cut["clusters"]), cut["noise"])


def test_a_sweep_says_what_it_cannot_answer(api):
    model = fitted(api, algorithm="dbscan", params={"eps": 1})
    steps = read(api, f"{model}/sweep", over="eps", start=0.5, stop=1.5, steps=3)["results"]
    assert ["error" in step for step in steps] == [False, False, True]
    assert api.get(f"{model}/sweep?stop=-1e300").status_code == 422
    assert api.get(f"{model}/sweep?over=eps&start=2&stop=3").status_code == 422
    assert api.get(f"{model}/sweep?over=eps&start=0&stop=1&spacing=log").status_code == 422
    flat = fitted(api, algorithm="kmedoids", params={"n_clusters": 2})
    assert {api.get(f"{flat}/{call}").status_code for call in ("sweep", "sweep?over=k", "linkage")} == {422}


def test_the_linkage_loads_into_scipy(api):
    model = fitted(api, algorithm="agglomerative", params={"linkage": "average"})
    text = api.ok("GET", f"{model}/linkage?format=csv").text
    np.testing.assert_allclose(
        np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1), linkage(blobs()[0], "average")
    )


def test_memberships_come_in_pages_and_files(api):
    model = fitted(api)
    whole, first = read(api, f"{model}/memberships")["items"], read(api, f"{model}/memberships", limit=100)
    last = read(api, f"{model}/memberships", limit=100, cursor=first["next"])
    assert (first["items"] + last["items"], last["next"]) == (whole, None)
    assert read(api, f"{model}/memberships", cursor=999) == {"items": [], "next": None}
    assert len(api.ok("GET", f"{model}/memberships?format=csv").text.splitlines()) == 151


@pytest.mark.parametrize("algorithm", ["hdbscan", "kmedoids"])
def test_labels_hold_across_refits(api, algorithm):
    def refit(sizes, centres, earlier):
        matrix, truth = blobs(sizes, centres, seed=len(sizes))
        return fitted(api, matrix, algorithm=algorithm, align_with=earlier.rpartition("/")[2]), truth

    first = fitted(api, algorithm=algorithm)
    second, truth = refit((30, 50, 70, 200), [*CENTRES, (20, 14)], first)
    api.ok("DELETE", first)
    found = np.array(labels(api, second))
    assert np.array_equal(found[found >= 0], truth[found >= 0])
    assert [cluster["label"] for cluster in read(api, f"{second}/clusters")["clusters"]] == [0, 1, 2, 3]
    assert api.ok("POST", f"{second}/predict", json=[{"x0": 5, "x1": 11}]).json()["results"][0]["label"] == 2
    assert read(api, f"{second}/memberships", limit=1)["items"][0]["labels"][0] == 0

    third, _ = refit((40, 60), CENTRES[1:], second)
    assert set(labels(api, third)) - {-1} == {1, 2}
    fourth, _ = refit((40, 60, 50), [*CENTRES[1:], (-15, 14)], third)
    assert set(labels(api, fourth)) - {-1} == {1, 2, 4}


def test_every_cut_of_an_aligned_tree_is_matched(api):
    first = fitted(api, algorithm="agglomerative").rpartition("/")[2]
    second = fitted(api, blobs((30, 50, 70))[0], algorithm="agglomerative", align_with=first)
    finer = np.array(labels(api, second, k=4))
    assert [np.bincount(finer[rows]).argmax() for rows in np.split(np.arange(150), [30, 80])] == [0, 1, 2]
    assert finer.max() == 3


def test_the_client_reads_all_three(live):
    matrix, truth = blobs()
    model = isopleth.Client(live.url).fit(matrix, algorithm="agglomerative")
    np.testing.assert_allclose(model.linkage(), linkage(matrix, "ward"))
    assert model.sweep("k", start=1, stop=3)["clusters"].tolist() == [1, 2, 3]
    assert [own[0] for own in model.memberships(top=1)["labels"]] == truth.tolist()


def test_alignment_needs_the_earlier_fields(api):
    body = {"records": [{"other": 1}, {"other": 2}], "align_with": fitted(api).rpartition("/")[2]}
    assert "x0" in api.post("/v1/models", json=body).json()["errors"]["align_with"][0]
