"""Every metric, through the service and its store."""

import numpy as np
import pytest

from tests.support.distances import term
from tests.support.metrics import references, text_references
from tests.support.metrics.samples import dicts

CASES = references.CASES + text_references.CASES
ONE_OF_EACH = {(case.metric, case.sample is dicts): case for case in CASES}
ALGORITHMS = [
    {"algorithm": "hdbscan"},
    {"algorithm": "dbscan", "params": {"eps": 0.6}},
    {"algorithm": "level_set_tree"},
]


def test_alone_or_in_a_sum_stored_models_predict_their_own_labels(make_api):
    api, restarted = make_api(embedding_models=text_references.MODELS), make_api(worker=False)
    for number, case in enumerate(ONE_OF_EACH.values()):
        rng = np.random.default_rng(number)
        records = case.sample(rng, 60)
        distance = [term(case.metric, *records.column_names, scale=1, **case.options)]
        if number % 2:
            records = records.append_column("other", [rng.normal(size=60)])
            distance.append(term("manhattan", "other", weight=0.5, scale=2))
        model = api.fit(dataset=api.upload(records), distance=distance, **ALGORITHMS[number % 3])
        predicted = [result["label"] for result in restarted.predict(model["id"], records)]
        assert predicted == api.labels(model["id"]), case.metric
        explained = restarted.ok("GET", f"/v1/models/{model['id']}/explain?a=0&b=1").json()
        added = [entry["contribution"] for entry in explained["terms"] if entry["contribution"] is not None]
        assert explained["distance"] == (pytest.approx(sum(added)) if added else None)


def test_a_field_with_no_values_turns_its_term_off_whatever_new_records_hold(api):
    records = [{"x": x + 100 * (x % 2), "empty": None} for x in range(20)]
    model = api.fit(records=records, distance=[term("euclidean", "x"), term("euclidean", "empty")])
    assert [entry["weight"] for entry in model["distance"]] == [1, 0]
    labels = api.labels(model["id"])
    assert labels[0] != labels[1]
    asked = [{"x": 1, "empty": 3.5}, {"x": 102, "empty": None}, {"x": None}]
    assert [result["label"] for result in api.predict(model["id"], asked)] == [*labels[:2], None]
    for path in ("clusters?describe=true&quality=true", "outliers", "explain?a=0&b=1", "plots/scatter.svg"):
        api.ok("GET", f"/v1/models/{model['id']}/{path}")
