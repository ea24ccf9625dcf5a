"""Aliases over HTTP: their cuts and names, their hold on a model, and switching."""

import csv
import io
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event

import numpy as np
import pytest

from isopleth.service.errors import Problem
from isopleth.service.operations import aliases, expiry, models, results
from tests.support.calls import problem, submit
from tests.support.dedup import with_branches
from tests.support.servers import eventually
from tests.support.service import Api

NAMES = {"0": "west", "1": "middle", "2": "east"}
THREE = {"cut": "count", "k": 3}
PROBES = [{"x": x, "y": 0} for x in (0, 10, 40)]


def groups(sizes, seed=0):
    """Round groups along a line, by their place."""
    rng = np.random.default_rng(seed)
    points = [rng.normal((x, 0), 0.5, (size, 2)) for x, size in sizes.items()]
    return [{"x": x, "y": y} for x, y in np.concatenate(points).tolist()]


def tree(api, sizes=None, **more):
    """Its own cut has two clusters, so an answer in three shows that the alias's applied."""
    fit = {"algorithm": "agglomerative", "params": {"n_clusters": 2}, "distance": "euclidean", **more}
    return api.fit(records=groups(sizes or {0: 60, 10: 50, 40: 40}), **fit)


def put(api, model, name="a", **settings):
    return api.ok("PUT", f"/v1/aliases/{name}", json={"model": model, **settings}).json()


def read(api, path, **query):
    return api.ok("GET", f"/v1/models/{path}", params=query).json()


def named(api, model="@a", probes=PROBES, **cut):
    return [result["name"] for result in api.predict(model, probes, **cut)]


@pytest.fixture
def model(api):
    return put(api, tree(api)["id"], cut=THREE, cluster_names=NAMES)["model"]


def test_an_alias_is_made_read_listed_and_deleted(each_api):
    api, model = each_api, tree(each_api)["id"]
    body = {"model": model, "cut": THREE, "cluster_names": NAMES}
    assert [api.put("/v1/aliases/a", json=body).status_code for _ in range(2)] == [201, 200]
    assert api.ok("GET", "/v1/aliases/a").json().items() >= {"name": "a", **body}.items()
    assert put(api, "@a", "b").items() >= body.items()
    put(api, tree(api)["id"], "c")
    assert [each["name"] for each in api.get("/v1/aliases?model=@a").json()["items"]] == ["a", "b"]
    assert [each["aliases"] for each in api.get("/v1/models").json()["items"]] == [["a", "b"], ["c"]]
    assert named(api) == named(api, "@b") == list(NAMES.values())
    problem(api.for_team("other").get("/v1/models/@a/labels"), 404)


def test_every_call_on_a_model_takes_an_alias_with_its_cut(api, model):
    query = {"explain": {"a": 0, "b": 1}, "members": {"label": 2}, "profile": {"label": 2}}
    tried = 0
    for path, operations in api.get("/openapi.json").json()["paths"].items():
        if "{model_id}/" in path and "get" in operations:
            call = path.rpartition("/")[2]
            takes_cut = any(each["name"] == "k" for each in operations["get"].get("parameters", []))
            by_id, by_alias = (
                api.get(path.format(model_id=each, kind="scatter"), params=query.get(call, {}) | cut)
                for each, cut in ((model, THREE if takes_cut else {}), ("@a", {}))
            )
            assert by_alias.status_code == by_id.status_code, path
            if by_id.ok:
                assert by_alias.headers["X-Model-Id"] == by_id.headers["X-Model-Id"] == model
            if by_id.headers["Content-Type"] == "application/json":
                assert without_names(by_alias.json()) == {"model": model, **by_id.json()}, path
                tried += 1
    assert tried >= 12
    assert read(api, "@a")["id"] == api.ok("POST", "/v1/models/@a/cancel").json()["id"] == model


def without_names(reply):
    if isinstance(reply, dict):
        return {key: without_names(value) for key, value in reply.items() if key not in ("name", "names")}
    return list(map(without_names, reply)) if isinstance(reply, list) else reply


def test_names_stand_beside_labels(api, model):
    rows = [
        *read(api, "@a/clusters")["clusters"],
        *read(api, "@a/view")["clusters"],
        *read(api, "@a/labels", limit=3)["items"],
        *api.table("/v1/models/@a/labels").to_pylist(),
        *csv.DictReader(io.StringIO(api.get("/v1/models/@a/labels?format=csv").text)),
        *api.predict("@a", PROBES * 3000),
        *(soft := read(api, "@a/memberships")["items"]),
    ]
    assert {(str(row["label"]), row["name"]) for row in rows} == NAMES.items()
    assert all(row["names"] == [NAMES[str(label)] for label in row["labels"]] for row in soft)
    assert api.post("/v1/models/@a/predict", json=PROBES * 3000).json()["model"] == model
    assert api.predict("@a", []) == []
    assert "name" not in api.predict(model, PROBES)[0]


def test_a_name_stays_text(api, model):
    put(api, model, cluster_names={"0": "=1+1", "1": "$\\frac{$ <b>\x01"})
    assert ",'=1+1," in api.get("/v1/models/@a/labels?format=csv").text
    assert "&lt;b&gt;" in api.ok("GET", "/v1/models/@a/plots/scatter.svg").text
    assert named(api)[2] is None


def test_under_another_cut_only_the_same_clusters_keep_their_names(api, model):
    assert named(api, k=2) == [None, None, "east"]
    assert [each["clusters"] for each in read(api, "@a/sweep", over="k", start=2, stop=3)["results"]] == [
        2,
        3,
    ]
    assert put(api, model, cut={"k": 2})["cluster_names"] == {"1": "east"}


def test_noise_has_a_name_and_a_call_adds_to_the_cut(api):
    model = api.fit(records=[*groups({0: 60, 10: 50}), {"x": 16, "y": 0}], distance="euclidean")["id"]
    put(api, model, cut={"cut": "radius", "eps": 2}, cluster_names={"-1": "other", "0": "w", "1": "e"})
    assert read(api, "@a/labels")["items"][-1]["name"] == "other"
    assert read(api, "@a/labels", noise="nearest")["items"][-1]["name"] == "e"
    assert read(api, "@a/clusters", noise="nearest")["cut"]["eps"] == 2
    assert "eps" not in read(api, "@a/clusters", cut="leaf")["cut"]


def test_a_dedup_alias_gives_its_threshold_to_entities_scores_and_feeds(api):
    model = api.fit(records=with_branches(40)[0].to_pylist(), algorithm="dedup")["id"]
    put(api, model, cut={"threshold": 1})
    strict = read(api, f"{model}/entities", threshold=1)["items"]
    assert read(api, "@a/entities")["items"] == strict != read(api, f"{model}/entities")["items"]
    scores = api.ok("POST", "/v1/models/@a/evaluate", json=[{"a": 0, "b": 1, "same": False}]).json()
    assert scores["threshold"] == 1
    feed = api.ok("PUT", "/v1/feeds/f", json={"model": "@a"}).json()
    assert (feed["model"], feed["threshold"]) == (model, 1)
    problem(api.put("/v1/feeds/g", json={"model": "@a", "threshold": 0}), 422)


def test_a_dedup_alias_asks_about_pairs_near_its_own_threshold(api):
    fit = {"records": with_branches(40)[0].to_pylist(), "algorithm": "dedup"}
    model, strict = (api.fit(**fit, params={"threshold": each})["id"] for each in (0.1, 0.95))
    usual = read(api, f"{model}/review")["items"]
    put(api, model, cut={"threshold": 0.95})
    assert read(api, "@a/review")["items"] == read(api, f"{strict}/review")["items"] != usual
    assert read(api, f"{model}/review")["items"] == usual


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"model": None}, "model"),
        ({"cut": "leaf"}, "cut"),
        ({"cut": {"kk": 3}}, "cut.kk"),
        ({"cut": {"threshold": 0.5}}, "cut"),
        ({"cluster_names": ["west"]}, "cluster_names"),
        ({"cluster_names": {"west": "0"}}, "cluster_names"),
        ({"cluster_names": {"0": ""}}, "cluster_names.0"),
        ({"cluster_names": {"0": "a\0"}}, "cluster_names.0"),
        ({"cluster_names": {"3": "absent"}}, "cluster_names.3"),
    ],
)
def test_a_refused_put_names_its_field_and_changes_nothing(api, model, body, field):
    assert list(problem(api.put("/v1/aliases/a", json={"model": model, **body}), 422)["errors"]) == [field]
    assert named(api) == list(NAMES.values())


def test_only_a_finished_model_gets_an_alias(make_api):
    api = make_api(worker=False)
    problem(api.put("/v1/aliases/a", json={"model": submit(api)}), 409, "model_not_ready")
    problem(api.put("/v1/aliases/a", json={"model": "absent"}), 404)
    problem(api.put("/v1/aliases/@a", json={"model": "absent"}), 422)
    assert "alias 'a'" in problem(api.get("/v1/models/@a"), 404)["detail"]


def test_an_alias_keeps_its_model_and_dataset(each_api):
    api = each_api
    dataset = api.upload(groups({0: 30, 10: 20}), expire_after=3600)
    model = put(api, api.fit(dataset=dataset, expire_after=3600)["id"])["model"]

    def sweep_tomorrow():
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(time, "time", lambda now=time.time: now() + 86_400)
            expiry.sweep(api.service)

    sweep_tomorrow()
    assert read(api, model)["expires_at"] is None
    for each in (model, "@a"):
        assert "first: a." in problem(api.delete(f"/v1/models/{each}"), 409, "model_in_use")["detail"]
    problem(api.delete(f"/v1/datasets/{dataset}"), 409)
    assert len(api.labels("@a")) == 50
    api.ok("DELETE", "/v1/aliases/a")
    problem(api.get("/v1/models/@a/labels"), 404)
    problem(api.delete("/v1/aliases/a"), 404)
    sweep_tomorrow()
    assert {api.get(path).status_code for path in (f"/v1/models/{model}", f"/v1/datasets/{dataset}")} == {404}


def test_some_clusters_are_renamed_unless_the_model_or_cut_is_another(api, model):
    def rename(names, alias="a", **conditions):
        return api.patch(f"/v1/aliases/{alias}", json={"cluster_names": names, **conditions})

    wanted = {"1": "middle", "2": "far"}
    assert rename({"0": None, "2": "far"}, if_model=model, if_cut=THREE).json()["cluster_names"] == wanted
    assert named(api) == [None, "middle", "far"]
    for condition in ({"if_model": "another"}, {"if_cut": {}}):
        problem(rename({"0": "lost"}, **condition), 409, "alias_changed")
    for names in ({"3": "absent"}, {"0": ""}, None):
        problem(rename(names), 422)
    problem(rename({}, "absent"), 404)
    put(api, tree(api)["id"])
    assert put(api, model)["cluster_names"] == wanted


@pytest.mark.parametrize("slow", ["rename", "publish"])
def test_a_name_that_is_given_during_another_change_is_kept(make_api, backend, monkeypatch, slow):
    one, other = make_api(**backend), make_api(**backend, worker=False)
    put(one, tree(one)["id"], cut=THREE)
    checked, meanwhile = aliases._checked, [{"0": "west"}]

    def check_slowly(*arguments):
        if meanwhile:
            other.ok("PATCH", "/v1/aliases/a", json={"cluster_names": meanwhile.pop()})
        return checked(*arguments)

    monkeypatch.setattr(aliases, "_checked", check_slowly)
    if slow == "rename":
        one.ok("PATCH", "/v1/aliases/a", json={"cluster_names": {"2": "east"}})
    else:
        put(one, "@a", cut=THREE)
    assert named(one) == ["west", None, "east" if slow == "rename" else None]


@pytest.mark.parametrize("first", ["alias", "delete"])
def test_of_a_new_alias_and_a_delete_exactly_one_wins(make_api, backend, monkeypatch, first):
    """The first is held up inside its transaction, while the other runs in another process."""
    one, other = make_api(**backend), make_api(**backend, worker=False)
    model, holding, hold = tree(one)["id"], Event(), models.hold
    calls = {
        "alias": lambda api: aliases.put(api.caller, "a", model, None, None),
        "delete": lambda api: models.erase(api.caller, model),
    }

    def slow_hold(caller, *arguments):
        dataset = hold(caller, *arguments)
        if caller is one.caller:
            holding.set()
            time.sleep(0.2)
        return dataset

    monkeypatch.setattr(models, "hold", slow_hold)
    with ThreadPoolExecutor() as pool:
        winner = pool.submit(calls.pop(first), one)
        assert holding.wait(30)
        with pytest.raises(Problem) as refusal:
            calls.popitem()[1](other)
        winner.result()
    assert refusal.value.code == {"alias": "model_in_use", "delete": "not_found"}[first]
    statuses = {other.get(f"/v1/{path}").status_code for path in ("aliases/a", f"models/{model}/labels")}
    assert statuses == {200 if first == "alias" else 404}


def test_puts_of_one_new_name_take_turns(each_api):
    model, start = tree(each_api)["id"], Barrier(4)

    def create(_):
        start.wait()
        return each_api.with_key(None).put("/v1/aliases/a", json={"model": model}).status_code

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(create, range(4))) == [200, 200, 200, 201]


def test_a_call_outlives_the_deletion_of_the_model_that_it_began_with(api, model, make_api, monkeypatch):
    later, cold, predict = tree(api)["id"], make_api(worker=False), results.Fitted.predict

    def switch_first(fitted, *arguments):
        if fitted.row.id == model:
            put(api, later, cluster_names={"0": "new"})
            api.ok("DELETE", f"/v1/models/{model}")
        return predict(fitted, *arguments)

    monkeypatch.setattr(results.Fitted, "predict", switch_first)
    reply = cold.ok("POST", "/v1/models/@a/predict", json=PROBES).json()
    assert (reply["model"], [each["name"] for each in reply["results"]]) == (later, ["new", "new", None])


def test_under_load_each_reply_is_wholly_of_one_model(make_api, backend, launch):
    admin = make_api(**backend)
    processes = [launch("api", **backend) for _ in range(2)]
    versions = {
        tree(admin)["id"]: {"cut": THREE, "cluster_names": NAMES},
        tree(admin, {0: 20, 10: 30, 40: 90})["id"]: {"cut": {}, "cluster_names": {"0": "far", "1": "near"}},
    }
    old, new = versions
    right = {old: [(0, "west"), (1, "middle"), (2, "east")], new: [(1, "near"), (1, "near"), (0, "far")]}
    put(admin, old, **versions[old])
    urls, done, seen = [each.ready().url for each in processes], Event(), []

    def ask(api):
        reply = api.ok("POST", "/v1/models/@a/predict", json=PROBES)
        model, found = reply.json()["model"], reply.json()["results"]
        assert [(each["label"], each["name"]) for each in found] == right[model]
        assert reply.headers["X-Model-Id"] == model
        return model

    def load(url):
        with Api(url) as api:
            while not done.is_set():
                seen.append((url, ask(api)))

    with ThreadPoolExecutor(4) as pool:
        callers = [pool.submit(load, url) for url in urls * 2]
        try:
            for turn, model in enumerate([new, old] * 5):
                put(Api(urls[turn % 2]), model, **versions[model])
                assert [ask(Api(url)) for url in urls] == [model, model]
                eventually(lambda: {(url, model) for url in urls} <= set(seen[-50:]))  # noqa: B023
        finally:
            done.set()
        for caller in callers:
            caller.result()


def test_names_and_the_cut_pass_to_an_aligned_model_and_back(api, model):
    later = tree(api, {0: 30, 10: 50, 40: 90}, align_with="@a")
    assert (later["align_with"], later["alignment"]["cluster_names"]) == (model, NAMES)
    assert later["alignment"]["counts"] == dict.fromkeys(("new", "gone", "split", "merged"), 0)
    assert named(api, later["id"], **THREE) == list(NAMES.values())
    put(api, model, cluster_names=NAMES | {"2": "renamed"})
    for _ in range(2):  # a retry changes nothing
        assert put(api, later["id"])["cut"] == THREE
        assert named(api) == ["west", "middle", "renamed"]
    assert put(api, later["id"], "fresh")["cluster_names"] == NAMES
    assert put(api, tree(api)["id"]).items() >= {"cut": {}, "cluster_names": {}}.items()


FOUR = [*PROBES, {"x": 90, "y": 0}]


def test_a_cluster_that_gets_its_label_back_gets_its_name_too(each_api):
    api = each_api
    put(api, tree(api)["id"], cut=THREE, cluster_names=NAMES)
    later = tree(api, {0: 50, 10: 60, 40: 40, 90: 30}, align_with="@a")["id"]
    assert named(api, later, FOUR, k=4) == ["west", "middle", "east", None]
    api.ok("PATCH", "/v1/aliases/a", json={"cluster_names": {"0": "coast"}})
    assert put(api, later)["cluster_names"] == {"1": "middle", "2": "east"}
    assert named(api, probes=FOUR, k=4) == ["coast", "middle", "east", None]
    assert named(api, k=1) == [None] * 3
    api.ok("PATCH", "/v1/aliases/a", json={"cluster_names": {"1": "both", "2": None}})
    assert put(api, later, cut={"k": 4})["cluster_names"] == {"0": "coast", "1": "middle"}
    api.ok("PATCH", "/v1/aliases/a", json={"cluster_names": {"0": "shore"}})
    put(api, later, cut=THREE)
    assert named(api, k=4) == ["shore", "middle", None]
    put(api, later, cluster_names={})
    assert named(api, k=4) == [None] * 3
    assert put(api, later, "b", cut={"k": 4})["cluster_names"] == NAMES


def test_a_newcomer_does_not_take_the_name_of_the_cluster_that_it_was_merged_with(api):
    first = api.fit(records=groups({0: 60, 10: 50, 40: 40}), distance="euclidean")["id"]
    put(api, first, cut=THREE, cluster_names=NAMES)
    records = groups({0: 60, 10: 50, 40: 25, 47: 90})
    later = api.fit(records=records, distance="euclidean", align_with="@a")["id"]
    assert put(api, later)["cluster_names"] == NAMES
    assert named(api, probes=[*PROBES, {"x": 47, "y": 0}], k=4) == ["west", "middle", "east", None]


def test_a_switch_back_to_any_week_restores_its_cut_and_names(each_api):
    api, weeks = each_api, []
    for week, cut in enumerate([THREE, {"k": 2}, {}]):
        model = tree(api, **{"align_with": "@a"} if week else {})["id"]
        put(api, model, cut=cut)
        label = api.predict("@a", PROBES)[0]["label"]
        weeks.append((model, cut, put(api, model, cluster_names={label: f"week {week}"})["cluster_names"]))
    put(api, tree(api)["id"])
    for model, cut, names in (weeks[0], weeks[2], weeks[1]):
        assert put(api, model).items() >= {"cut": cut, "cluster_names": names}.items()
    assert named(api) == ["week 1", "week 1", None]
    api.ok("DELETE", f"/v1/models/{weeks[2][0]}")
    api.ok("DELETE", "/v1/aliases/a")
    assert put(api, weeks[0][0]).items() >= {"cut": {}, "cluster_names": {}}.items()


def test_a_model_aligned_by_id_gets_the_cut_and_the_names_that_are_sure(api, model):
    """It continues the two clusters of the earlier model's own cut, of which only the east is the alias's."""
    later = tree(api, {0: 30, 10: 50, 40: 90}, align_with=model)["id"]
    assert put(api, later)["cut"] == THREE
    assert named(api) == [None, None, "east"]


def test_the_report_tells_new_gone_split_and_merged(api):
    def fit(sizes, **more):
        records = groups(sizes, seed=len(sizes))
        return api.fit(records=records, algorithm="dbscan", params={"eps": 1.2}, distance="euclidean", **more)

    before = fit({0: 100, 2: 100, 4: 100, 6: 100, 20: 150, 26: 120, 50: 100, 70: 80})
    names = dict(zip("01234", ("long", "left", "right", "stays", "goes"), strict=True))
    put(api, before["id"], cluster_names=names)
    after = fit({0: 200, 6: 100, 20: 150, 22: 40, 24: 40, 26: 100, 50: 90, 90: 70}, align_with="@a")

    def clusters(*labels):
        return [{"label": label, "name": names.get(str(label))} for label in labels]

    report = after["alignment"]
    assert (report["new"], report["gone"]) == (clusters(6), clusters(4))
    assert report["split"] == [{"from": clusters(0)[0], "into": clusters(0, 5)}]
    assert report["merged"] == [{"from": clusters(1, 2), "into": clusters(1)[0]}]
    assert put(api, after["id"])["cluster_names"] == {"0": "long", "1": "left", "3": "stays"}
