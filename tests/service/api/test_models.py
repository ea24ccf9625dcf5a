import numpy as np
import pyarrow as pa
import pytest

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.distances.registry import all_metrics
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.registry import all_methods
from isopleth.service.store import blobs as stored
from tests.support.blobs import blob_records
from tests.support.calls import problem, submit
from tests.support.fitting import request_of

CUTS = [{}, {"cut": "leaf", "min_cluster_size": 4}, {"cut": "radius", "eps": 0.9}, {"cut": "count", "k": 2}]


def test_every_cut_equals_the_engine_s_also_after_a_restart(make_api, backend):
    api = make_api(**backend)
    model = api.fit(dataset=api.upload(blob_records()), params={"min_samples": 4})
    assert model["summary"] == {"rows": 90, "clusters": 3, "noise": api.labels(model["id"]).count(-1)}
    records = pa.Table.from_pylist(blob_records()).drop_columns("id")
    direct = all_methods()["hdbscan"].fit(records, request_of(params={"min_samples": 4}), Progress())
    for process in (api, make_api(**backend, worker=False)):
        for cut in CUTS:
            labels = direct.labels(Cut(**cut))["label"].to_pylist()
            assert process.labels(model["id"], **cut) == labels
            assert [
                result["label"] for result in process.predict(model["id"], blob_records(), **cut)
            ] == labels


def test_records_are_named_by_their_ids(api):
    path = f"/v1/models/{api.fit(records=[*blob_records(), {'id': 'far', 'x': 900, 'y': -900}])['id']}"
    labels = {row["id"]: row["label"] for row in api.get(f"{path}/labels").json()["items"]}
    assert list(labels)[:2] == ["r0", "r1"]
    for cluster in api.get(f"{path}/clusters").json()["clusters"]:
        assert {labels[exemplar] for exemplar in cluster["exemplars"]} == {cluster["label"]}
    assert api.get(f"{path}/outliers?limit=1").json()["items"][0]["id"] == "far"
    explained = api.get(f"{path}/explain?a=r0&b=r1").json()
    first, second = blob_records()[:2]
    assert (explained["a"], explained["b"]) == ("r0", "r1")
    assert explained["distance"] == pytest.approx(
        np.hypot(first["x"] - second["x"], first["y"] - second["y"])
    )
    assert "b" in problem(api.get(f"{path}/explain?a=r0&b=nobody"), 422)["errors"]


def test_a_prediction_ignores_other_columns(api):
    model, record = api.fit(records=blob_records())["id"], blob_records()[0]
    extras = {"label": "a", "source": {"page": 3}}
    assert api.predict(model, [record | extras]) == api.predict(model, [{"x": record["x"], "y": record["y"]}])


def test_null_stands_for_a_field_left_out(api):
    unset = dict.fromkeys(("dataset", "algorithm", "params", "distance", "neighbors", "types", "name"))
    assert api.fit(records=blob_records(), **unset)["algorithm"] == "hdbscan"


def test_groups_are_named_by_their_keys(api):
    records = [{"host": f"h{h}", "t": t, "v": h // 6 * 50 + h * t / 100} for h in range(12) for t in range(5)]
    model = api.fit(
        records=records, group_by="host", order_by="t", distance=[{"fields": ["v"], "metric": "dtw"}]
    )
    labels = api.table(f"/v1/models/{model['id']}/labels")
    assert labels["id"].to_pylist() == [f"h{h}" for h in range(12)]
    assert [result["label"] for result in api.predict(model["id"], records)] == labels["label"].to_pylist()


def test_arrays_of_numbers_are_records(api):
    points = [[record["x"], record["y"]] for record in blob_records()]
    model = api.fit(records=points)["id"]
    assert api.table(f"/v1/models/{model}/labels")["id"].to_pylist() == list(range(90))
    assert [result["label"] for result in api.predict(model, points[:3])] == api.labels(model)[:3]


def test_the_settings_that_come_back_give_the_same_model(api):
    first = api.fit(records=[{**record, "shop": f"n{n % 3}"} for n, record in enumerate(blob_records())])
    again = api.fit(**{name: first[name] for name in ("dataset", "algorithm", "params", "distance")})
    assert (again["params"], again["distance"]) == (first["params"], first["distance"])
    assert api.labels(again["id"]) == api.labels(first["id"])
    api.ok("DELETE", f"/v1/models/{first['id']}")
    assert api.predict(again["id"], blob_records()[:1])[0]["label"] is not None


def test_a_cut_does_not_load_the_records(make_api, monkeypatch):
    model, names, get = make_api().fit(records=blob_records())["id"], [], stored.load
    monkeypatch.setattr(stored, "load", lambda *arguments: names.append(arguments[-1]) or get(*arguments))
    make_api(worker=False).labels(model, cut="radius", eps=1)
    assert names
    assert "records" not in names


def test_a_deleted_model_stops_answering_in_every_process(make_api, backend):
    one, other = make_api(**backend), make_api(**backend, worker=False)
    model = one.fit(records=blob_records())["id"]
    other.predict(model, blob_records()[:1])
    one.ok("DELETE", f"/v1/models/{model}")
    problem(other.post(f"/v1/models/{model}/predict", json=blob_records()[:1]), 404)


def test_what_another_process_deleted_leaves_memory_at_the_next_load(make_api, backend):
    one, other = make_api(**backend), make_api(**backend, worker=False)

    def load():
        model = one.fit(dataset=one.upload(blob_records()))
        other.service.recent.outlast()
        other.labels(model["id"])
        other.table(f"/v1/datasets/{model['dataset']}/records")
        return {("models", model["id"]), ("datasets", model["dataset"])}

    deleted, kept = load(), load()
    for kind, name in sorted(deleted, reverse=True):
        one.ok("DELETE", f"/v1/{kind}/{name}")
    assert kept | load() == set(other.service.cache.listed())


def test_a_queued_model_says_so_and_can_be_cancelled(make_api):
    api = make_api(worker=False)
    reply = api.post(
        "/v1/models", json={"records": blob_records()}, headers={"Prefer": "respond-async, wait=0.05"}
    )
    assert (reply.status_code, reply.json()["status"]) == (202, "queued")
    path = reply.headers["Location"]
    problem(api.get(f"{path}/labels"), 409, "model_not_ready")
    assert [api.post(f"{path}/cancel").json()["status"] for _ in range(2)] == ["cancelled"] * 2
    problem(api.get(f"{path}/labels"), 409, "model_cancelled")


def test_json_needs_no_content_type(api):
    headers = {"Content-Type": "application/x-www-form-urlencoded", "Prefer": "wait=30"}
    reply = api.post("/v1/models", data=b'{"records": [[0], [1], [2], [3], [4], [5], [6]]}', headers=headers)
    assert (reply.status_code, reply.json()["status"]) == (201, "succeeded")


@pytest.mark.parametrize(
    ("body", "field", "named"),
    [
        ({"algoritm": "dbscan"}, "algoritm", "'algorithm'"),
        ({"algorithm": "hdbsacn"}, "algorithm", "'hdbscan'"),
        ({"algorithm": 3}, "algorithm", "text"),
        ({"params": {"min_sample": 3}}, "params.min_sample", "'min_samples'"),
        ({"params": {"min_samples": 0}}, "params.min_samples", "at least"),
        ({"params": []}, "params", "object"),
        ({"distance": [{"fields": ["x"], "metric": "euclid"}]}, "distance.0.metric", "'euclidean'"),
        ({"neighbors": "some"}, "neighbors", "approximate"),
        ({"dataset": "also"}, "dataset", "either"),
        ({"expire_after": -1}, "expire_after", "above"),
    ],
)
def test_a_wrong_request_is_refused_at_once_and_stores_nothing(api, body, field, named):
    refusal = problem(api.post("/v1/models", json={"records": blob_records(), **body}), 422)
    assert named in refusal["errors"][field][0]
    assert api.get("/v1/models").json()["items"] == []


@pytest.mark.parametrize("body", [b"", b"[]", b"{", b"null", b"\xff", b'{"records": []}', b"[" * 100_000])
def test_a_body_that_is_no_request_is_refused(api, body):
    problem(api.post("/v1/models", data=body), 422)


def test_wrong_questions_name_the_way_out(api):
    path = f"/v1/models/{api.fit(records=blob_records())['id']}"
    assert "'min_cluster_size'" in problem(api.get(f"{path}/labels?min_clustersize=3"), 422)["detail"]
    assert "eps" in problem(api.get(f"{path}/labels?cut=radius&eps=nan"), 422)["errors"]
    assert "eps" in problem(api.get(f"{path}/labels?eps="), 422)["errors"]
    assert "radius" in problem(api.get(f"{path}/clusters?cut=threshold&threshold=0.5"), 422)["detail"]
    assert "why" in problem(api.post(f"{path}/predict", json=[{"x": 1, "why": 2}]), 422)["errors"]
    assert "GET" in api.put(path).headers["Allow"]
    problem(api.post("/v1/models", json={"dataset": "absent"}), 404)
    problem(api.get("/v1/model"), 404)


def test_the_queue_is_bounded_for_each_team(make_api):
    api = make_api(worker=False, max_queued=2)
    ours, theirs = api.for_team("ours"), api.for_team("theirs")
    first, _ = submit(ours), submit(ours)
    refusal = ours.post("/v1/models", json={"records": blob_records()})
    problem(refusal, 429, "queue_full")
    assert refusal.headers["Retry-After"]
    submit(theirs)
    ours.ok("POST", f"/v1/models/{first}/cancel")
    submit(ours)


def test_the_catalog_lists_the_registries(api):
    catalog = api.get("/v1/catalog").json()
    algorithms = {entry["name"]: entry for entry in catalog["algorithms"]}
    assert algorithms.keys() == all_methods().keys()
    assert {entry["name"] for entry in catalog["metrics"]} == all_metrics().keys()
    assert algorithms["hdbscan"]["params"]["min_samples"]["description"]
