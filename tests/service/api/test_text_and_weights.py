"""`semantic`, `weight_field` and `ignore`, as a caller meets them."""

import pytest

from isopleth.algorithms.distances.sentence_model import SentenceModel
from tests.support.calls import problem
from tests.support.sentences import topic_texts, write_model

TEXTS = topic_texts()[0]
RECORDS = [{"text": text} for text in TEXTS]


@pytest.fixture
def embedded(monkeypatch):
    """Every text that this process embeds."""
    texts, embed = [], SentenceModel.embed
    monkeypatch.setattr(
        SentenceModel, "embed", lambda self, new, *more: texts.extend(new) or embed(self, new, *more)
    )
    return texts


@pytest.fixture
def listed(tmp_path):
    return tuple(write_model(tmp_path / name, seed) for seed, name in enumerate(["first", "second"]))


def test_each_text_is_embedded_once(make_api, backend, listed, embedded):
    api = make_api(embedding_models=listed, **backend)
    dataset = api.upload(RECORDS)
    first = api.fit(dataset=dataset, distance="semantic")
    assert (first["distance"][0]["model"], first["summary"]["clusters"]) == (listed[0], 3)
    assert sorted(embedded) == sorted(set(TEXTS))

    embedded.clear()
    again = api.fit(dataset=dataset, distance=first["distance"], algorithm="kmeans", reduce={"dimensions": 3})
    api.ok("DELETE", f"/v1/models/{first['id']}")
    last = api.fit(dataset=dataset, distance="semantic", align_with=again["id"])
    for path in ("clusters?describe=true&quality=true", "outliers", "memberships", "explain?a=0&b=1"):
        api.ok("GET", f"/v1/models/{last['id']}/{path}")
    api.ok("POST", f"/v1/models/{last['id']}/predict", json=[*RECORDS, {"text": "wind"}, {"text": "wind"}])
    assert embedded == ["wind"]

    embedded.clear()
    later = topic_texts(seed=1)[0]
    api.fit(records=[{"text": text} for text in later], distance="semantic", align_with=last["id"])
    # The check tries the earlier model on the first record.
    assert sorted(embedded) == sorted([later[0], *set(later)])


def test_embeddings_of_another_model_or_older_files_are_not_reused(make_api, listed, embedded, tmp_path):
    api = make_api(embedding_models=listed)
    dataset = api.upload(RECORDS)
    for model in listed:
        api.fit(dataset=dataset, distance=[{"fields": ["text"], "metric": "semantic", "model": model}])
    write_model(tmp_path / "first", seed=5)
    api.fit(dataset=dataset, distance="semantic")
    assert len(embedded) == 3 * len(set(TEXTS))


def test_only_listed_models_may_be_named(make_api, listed):
    api = make_api(embedding_models=listed[:1])
    distance = [{"fields": ["text"], "metric": "semantic", "model": listed[1]}]
    refusal = problem(
        api.post("/v1/models", json={"records": RECORDS, "distance": distance}), 422, "unknown_model"
    )
    assert listed[0] in refusal["errors"]["distance.0.model"][0]
    for asked in (distance, "semantic"):
        problem(api.put("/v1/monitors/texts", json={"distance": asked}), 422, "unsupported_distance")
    (metric,) = (
        each for each in api.ok("GET", "/v1/catalog").json()["metrics"] if each["name"] == "semantic"
    )
    assert metric["options"]["model"]["enum"] == [listed[0]]


def test_a_model_that_is_absent_fails_the_fit_and_says_why(make_api, tmp_path):
    api = make_api(embedding_models=(str(tmp_path / "absent"),))
    body = {"records": RECORDS, "distance": "semantic"}
    model = api.ok("POST", "/v1/models", json=body, headers={"Prefer": "wait=60"}).json()
    assert (model["status"], model["error"]["code"]) == ("failed", "model_unavailable")
    assert "absent" in model["error"]["detail"]


def test_weights_and_ignored_fields_are_not_compared(api):
    points = [{"x": x, "y": y} for x in (0, 0.1, 0.2, 5, 5.1, 5.2) for y in (0, 0.1)]
    records = [
        {"id": f"p{row}", **point, "visits": 10 if point["x"] > 1 else 2, "note": row**3}
        for row, point in enumerate(points)
    ]
    settings = {
        "weight_field": "Visits",
        "ignore": ["note", "id"],
        "params": {"eps": 0.5, "min_samples": 11},
    }
    model = api.fit(records=records, algorithm="dbscan", distance="euclidean", **settings)
    assert [name for term in model["distance"] for name in term["fields"]] == ["x", "y"]
    assert (model["ignored_fields"], model["summary"]["rows"]) == (["note"], 12)
    path = f"/v1/models/{model['id']}"
    assert [cluster["size"] for cluster in api.ok("GET", f"{path}/clusters").json()["clusters"]] == [60, 12]
    assert api.predict(model["id"], [{"x": 5.1, "y": 0}])[0]["label"] == 0


@pytest.mark.parametrize(
    ("settings", "field"),
    [
        ({"ignore": ["z"]}, "ignore"),
        ({"ignore": "x"}, "ignore"),
        ({"ignore": ["x", "y"]}, "ignore"),
        ({"ignore": ["x"], "distance": [{"fields": ["x"], "metric": "euclidean"}]}, "ignore"),
        ({"weight_field": "z"}, "weight_field"),
        ({"weight_field": "y", "group_by": "x"}, "weight_field"),
        ({"weight_field": "y", "algorithm": "outliers"}, "weight_field"),
    ],
)
def test_settings_that_cannot_hold_are_refused(api, settings, field):
    records = [{"x": row % 7, "y": row**2} for row in range(30)]
    reply = api.post("/v1/models", json={"records": records, **settings})
    assert (reply.status_code, list(reply.json()["errors"])) == (422, [field])
