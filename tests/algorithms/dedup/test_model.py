import numpy as np
import pyarrow as pa
import pytest

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.methods import dedup
from tests.support.customers import customers
from tests.support.dedup import fit
from tests.support.fitting import labels, report, request_of
from tests.support.partitions import partition
from tests.support.people import no_duplicates, pair_f1, people

TABLE, TRUTH = people(900, typos=0.3, blanks=0.3)


@pytest.fixture(scope="module")
def model():
    return fit(TABLE)


def test_a_cut_equals_a_refit(model):
    counts = []
    for threshold in (0.05, 0.5, 0.999):
        found = labels(model, cut="threshold", threshold=threshold)
        assert found.tolist() == labels(fit(TABLE, threshold=threshold)).tolist()
        assert np.all(np.diff(np.bincount(found)) <= 0)
        counts.append(found.max())
    assert counts[0] < counts[1] < counts[2]


def test_the_reported_params_give_the_same_model(model):
    assert [each["field"] for each in report(model)["params"]["fields"]] == TABLE.column_names
    assert fit(TABLE, **report(model)["params"]).labels() == model.labels()


def test_a_family_is_told_apart_by_the_field_that_differs():
    table, truth = customers(400)
    model, rows = fit(table), table.to_pylist()
    at_home = {(row["last"], row["street"], row["phone"]): place for place, row in enumerate(rows)}
    pairs = [(place, at_home[row["last"], row["street"], row["phone"]]) for place, row in enumerate(rows)]
    replies = [model.explain(a, b) for a, b in pairs if truth[a] != truth[b]]
    assert len(replies) > 10
    for reply in replies:
        bits = reply["prior"] + sum(each["evidence"] for each in reply["fields"])
        assert reply["probability"] == pytest.approx(1 / (1 + 2**-bits))
        assert min(reply["fields"], key=lambda each: each["evidence"])["field"] in ("first", "born")


def test_evidence_adds_up_to_the_probability(model):
    for b in range(1, 30):
        reply = model.explain(0, b)
        bits = reply["prior"] + sum(each["evidence"] for each in reply["fields"])
        assert reply["probability"] == pytest.approx(1 / (1 + 2**-bits))
        assert reply["probability"] == model.explain(b, 0)["probability"]


def test_predict_finds_copies_variants_and_strangers():
    table, truth = people(1200)
    model = fit(table.slice(0, 1000))
    assert model.predict(table.slice(0, 1000))["label"] == model.labels()["label"]
    label_of = dict(zip(truth[:1000].tolist(), labels(model).tolist(), strict=True))
    found = model.predict(table.slice(1000))["label"].to_numpy()
    assert np.mean(found == [label_of.get(entity, -1) for entity in truth[1000:]]) > 0.97
    assert set(model.predict(no_duplicates(50, seed=9)[0])["label"].to_pylist()) == {-1}


def test_three_sources_give_an_entity_one_record_each():
    table, truth = people(0, sizes=[3] * 200 + [1] * 200)
    sources = np.empty(len(truth), int)
    sources[np.argsort(truth, kind="stable")] = np.arange(len(truth)) % 3
    assert (
        pair_f1(truth, labels(fit(table.append_column("from", pa.array(sources)), source_field="From")))
        > 0.99
    )
    one_source = table.append_column("from", pa.array(["crm"] * len(table)))
    assert report(fit(one_source, source_field="from"))["summary"]["clusters"] == len(table)


@pytest.mark.parametrize(
    ("request_", "field", "words"),
    [
        ({"params": {"fields": ["surnme"]}}, "params.fields", "Did you mean 'surname'"),
        ({"params": {"fields": []}}, "params.fields", "1 to 200 columns"),
        ({"params": {"fields": ["city"], "source_field": "city"}}, "params.fields", "another role"),
        ({"params": {"fields": ["embedding"]}}, "params.fields", "vector column"),
        ({"params": {"threshold": 0.01}}, "params.threshold", "at least 0.05"),
        ({"distance": "cosine"}, "distance", "takes no distance"),
    ],
)
def test_bad_requests_name_their_cause(request_, field, words):
    table = TABLE.append_column("embedding", pa.array([[0.5]] * len(TABLE)))
    with pytest.raises(InputError, match=words) as raised:
        dedup.check(table, request_of("dedup", **request_))
    assert raised.value.field == field


def test_a_stored_model_answers_as_the_fit_did(api, model):
    stored = api.fit(dataset=api.upload(TABLE), algorithm="dedup")["id"]
    path = f"/v1/models/{stored}"
    found = api.labels(stored)
    assert pair_f1(labels(model), found) > 0.99
    assert [each["label"] for each in api.predict(stored, TABLE.slice(0, 40))] == found[:40]
    clusters = api.ok("GET", f"{path}/clusters").json()["clusters"]
    assert [each["size"] for each in clusters] == np.bincount(found).tolist()
    assert api.ok(
        "GET", f"{path}/explain", params={"a": clusters[0]["exemplars"][0], "b": clusters[0]["exemplars"][1]}
    ).json()["same"]
    assert api.ok("GET", f"{path}/tree").json()["nodes"]
    assert partition(api.labels(stored, threshold=0.05)) != partition(found)
    for cut in ({"threshold": 0.01}, {"cut": "eom"}):
        assert api.get(f"{path}/labels", params=cut).json()["code"] == "invalid_cut"
    doubts = api.ok("GET", f"{path}/review").json()["items"]
    assert doubts
    for pair in doubts:
        assert pair["same"] == (found[pair["a"]] == found[pair["b"]])
        bits = pair["prior"] + sum(field["evidence"] for field in pair["fields"])
        assert pair["probability"] == pytest.approx(1 / (1 + 2**-bits))
