import json
from dataclasses import asdict
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import silhouette_score

from isopleth.algorithms.distances.euclidean import as_points
from isopleth.algorithms.quality import traits as describing
from isopleth.algorithms.quality.scores import quality
from isopleth.algorithms.quality.traits import describe
from isopleth.algorithms.tables.columns import DICT, TIME, vector_column
from tests.support.blobs import blobs
from tests.support.fitting import clusters_of, fit
from tests.support.installed import imported
from tests.support.real_data import real_file


def test_the_silhouette_is_scikit_learns_without_the_noise():
    matrix, truth = blobs()
    truth[::9], truth[1] = -1, 3
    whole, _ = quality(as_points(matrix), truth, 4, 2)
    assert whole.silhouette == pytest.approx(silhouette_score(matrix[truth >= 0], truth[truth >= 0]))
    assert not whole.sampled


def test_dbcv_is_near_hdbscans():
    """Ties among the spanning tree's edges leave its internal points open."""
    validity = imported("hdbscan.validity")
    matrix, truth = blobs()
    truth[::9] = -1
    whole, _ = quality(as_points(matrix), truth, 3, 2)
    assert whole.dbcv == pytest.approx(validity.validity_index(matrix, truth), abs=0.02)


def test_dbcv_by_hand():
    """Of three points 1 apart, the middle is internal with core 1; the ends' core, 4/3, is the sparseness."""
    whole, _ = quality(
        as_points(np.array([[0.0, 1, 2, 10, 11, 12, 50]]).T), np.array([0, 0, 0, 1, 1, 1, -1]), 2, 1
    )
    assert whole.dbcv == pytest.approx((10 - 4 / 3) / 10 * 6 / 7)


def test_a_large_input_is_sampled_alike_in_any_order_and_says_so():
    matrix, truth = blobs((2000, 1000, 12))
    order = np.random.default_rng(0).permutation(len(truth))
    whole, each = quality(as_points(matrix), truth, 3, 2)
    assert (whole, each) == quality(as_points(matrix[order]), truth[order], 3, 2)
    assert whole.sampled
    assert whole.sample_size <= 2000
    assert whole.silhouette == pytest.approx(silhouette_score(matrix, truth), abs=0.01)
    assert each[2].silhouette > 0.7


def test_scores_stay_finite_with_copies_in_many_dimensions():
    matrix, truth = blobs((30, 30), [(0,) * 784, (5,) * 784])
    matrix[:30] = matrix[0]
    assert 0.5 < quality(as_points(matrix * 1e-4), truth, 2, 784)[0].dbcv <= 1


def test_one_cluster_has_no_scores():
    assert quality(as_points(blobs()[0]), np.zeros(150, int), 1, 2)[0].silhouette is None


def shop():
    rng, truth = np.random.default_rng(0), np.repeat([0, 1, -1], [120, 80, 20])
    first = truth == 0
    columns = {
        "price": np.where(first, 100, 10) + rng.random(220),
        "unrelated": rng.random(220),
        "colour": np.where(first, "red", "blue"),
        "sale": first,
        "title": [f"the {'Café table' if own else 'garden hose'} no {row}" for row, own in enumerate(first)],
        "tags": [["wood", "new"] if own else ["new"] for own in first],
        "counts": pa.array([{"oak": 1.0} if own else None for own in first], DICT),
        "seen": pa.array([datetime(2020 + own, 1, 1, tzinfo=UTC) for own in first], TIME),
        "size": [[float(own), 1.0] for own in first],
    }
    return pa.table(columns), truth


def test_each_type_of_field_is_described():
    records, truth = shop()
    traits = json.loads(json.dumps(describe(records, truth, 2), allow_nan=False, default=asdict))[0]
    by_field = {trait["field"]: trait for trait in traits}
    assert 100 < by_field["price"]["low"] < by_field["price"]["typical"] < by_field["price"]["high"] < 101
    assert (by_field["colour"]["value"], by_field["colour"]["strength"]) == ("red", 1)
    assert by_field["sale"]["value"] is True
    assert [token["value"] for token in by_field["title"]["tokens"][:2]] == ["café", "table"]
    assert [token["value"] for token in by_field["tags"]["tokens"]] == ["wood"]
    assert by_field["counts"]["tokens"][0]["value"] == "oak"
    assert by_field["seen"]["typical"] == "2021-01-01T00:00:00+00:00"
    assert by_field["size[0]"]["strength"] == 1
    assert {trait["field"] for trait in traits[-2:]} == {"unrelated", "size[1]"}


def test_a_sampled_description_does_not_depend_on_row_order(monkeypatch):
    monkeypatch.setattr(describing, "MAX_SAMPLED", 90)
    (records, truth), order = shop(), np.random.default_rng(0).permutation(220)
    traits = describe(records, truth, 2)
    assert traits == describe(records.take(order), truth[order], 2)
    (colour,) = (trait for trait in traits[1] if trait.field == "colour")
    assert colour.share_elsewhere == pytest.approx(20 / 140, abs=1e-4)


def test_clusters_of_embeddings_are_described_by_the_text_beside_them():
    matrix, truth = blobs((40, 30), [(0,) * 100, (3,) * 100])
    texts = [f"story {row} about {['wheat', 'oil'][topic]}" for row, topic in enumerate(truth)]
    records = pa.table({"embedding": vector_column(matrix), "text": texts})
    model = fit("kmeans", records, [{"fields": ["embedding"], "metric": "euclidean"}], n_clusters=2)
    clusters = clusters_of(model, describe=True)["clusters"]
    assert [cluster["description"][0]["tokens"][0]["value"] for cluster in clusters] == ["wheat", "oil"]


def test_topic_words_are_not_the_manner_of_asking():
    rng, topics = (
        np.random.default_rng(0),
        [["refund", "money", "back"], ["bill", "invoice", "tax"], ["pin", "locked"]],
    )
    # Each topic has its own manner too, and `card` is a little commoner in the first.
    manners = [["i", "was", "a"], ["i", "can", "the"], ["why", "is", "my", "a"]]
    truth = np.repeat(np.arange(3, dtype=np.int32), 200)
    texts = [
        " ".join(
            [
                word
                for word in {*manners[0], *manners[1], *manners[2]}
                if rng.random() < (0.95 if word in manners[topic] else 0.4)
            ]
            + [word for word in topics[topic] if rng.random() < 0.45]
            + ["card"] * (rng.random() < (0.9 if topic == 0 else 0.4))
        )
        for topic in truth
    ]
    found = [
        {token.value for token in trait.tokens} for (trait,) in describe(pa.table({"text": texts}), truth, 3)
    ]
    # `back` and `bill` are in the list of stop words, but here they are subjects.
    assert found == list(map(set, topics))


def test_the_words_of_real_support_questions_are_about_their_subjects():
    frame = pd.read_csv(real_file("wide/text/banking77.csv"))
    truth, names = pd.factorize(frame.label)
    traits = describe(pa.table({"text": frame.text.tolist()}), truth.astype(np.int32), len(names))
    words = [[token.value for token in trait.tokens] for (trait,) in traits]
    assert not {"i", "a", "was", "my", "the", "to", "is"} & {word for each in words for word in each}
    named = [
        bool(set(each[:5]) & set(name.lower().split("_"))) for each, name in zip(words, names, strict=True)
    ]
    assert np.mean(named) > 0.8


def test_the_grammar_of_a_stock_phrase_is_no_topic_word():
    texts = ["I was charged twice", "the parcel is late", "c pointer", "c macro"] * 20
    traits = describe(pa.table({"text": texts}), np.resize(np.int32([0, 1, 2, 2]), 80), 3)
    found = [{token.value for token in trait.tokens} for (trait,) in traits]
    assert found == [{"charged", "twice"}, {"parcel", "late"}, {"c", "pointer", "macro"}]


def test_the_key_of_a_group_is_no_trait():
    meter, hour = np.divmod(np.arange(60), 6)
    readings = pa.table(
        {"meter": [f"m{each}" for each in meter], "hour": hour, "use": hour + meter // 5 * 50}
    )
    by_meter = {"group_by": "meter", "order_by": "hour"}
    model = fit("kmedoids", readings, [{"fields": ["use"], "metric": "dtw"}], request=by_meter, n_clusters=2)
    for cluster in clusters_of(model, describe=True)["clusters"]:
        fields = [trait["field"] for trait in cluster["description"]]
        assert fields[0] == "use" and "meter" not in fields
