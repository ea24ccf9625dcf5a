import json

import numpy as np
import pyarrow as pa
import pytest

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.registry import method_named
from tests.support.blobs import blobs
from tests.support.fitting import (
    clusters_of,
    fit,
    labels,
    memberships,
    report,
    request_of,
    restored,
    table_of,
)
from tests.support.partitions import same_partition

THREE = {"n_clusters": 3}
ANY_DISTANCE = {
    "single": ("agglomerative", {"linkage": "single", **THREE}),
    "complete": ("agglomerative", {"linkage": "complete", **THREE}),
    "average": ("agglomerative", {"linkage": "average", **THREE}),
    "divisive": ("divisive", THREE),
    "kmedoids": ("kmedoids", THREE),
    "spectral": ("spectral", THREE),
}
AVERAGING = {
    "ward": ("agglomerative", {"linkage": "ward", **THREE}),
    "kmeans": ("kmeans", THREE),
    "mixture": ("gaussian_mixture", THREE),
    "mean_shift": ("mean_shift", {}),
    "adaptive": ("mean_shift", {"adaptive": True, "kernel": "gaussian"}),
}
PARTITIONS = ANY_DISTANCE | AVERAGING
ALL = PARTITIONS | {"clique": ("clique", {})}
NAMES = sorted({algorithm for algorithm, _ in ALL.values()})


def over(cases):
    return pytest.mark.parametrize(("algorithm", "params"), cases.values(), ids=cases)


@pytest.mark.parametrize("algorithm", [name for name in NAMES if name != "clique"])
def test_the_defaults_find_plain_blobs(algorithm):
    matrix, truth = blobs()
    assert np.array_equal(labels(fit(algorithm, matrix)), truth)


@over(ALL)
def test_a_stored_model_gives_the_same_answers(algorithm, params):
    records, fresh = table_of(blobs()[0]), table_of(blobs(seed=1)[0])
    model = fit(algorithm, records, **params)
    stored = restored(model)
    assert stored.labels() == model.labels()
    assert stored.predict(fresh) == model.predict(fresh)
    assert stored.predict(records)["label"] == model.labels()["label"]
    reply = clusters_of(stored, describe=True, quality=True)
    assert json.dumps(reply, allow_nan=False) == json.dumps(clusters_of(model, describe=True, quality=True))
    assert sum(cluster["size"] for cluster in reply["clusters"]) + reply["noise"] == len(records)


@over(ALL)
def test_the_report_sent_again_gives_the_same_model(algorithm, params):
    matrix = blobs()[0] * [1, 1000]
    model = fit(algorithm, matrix, **params)
    again = fit(algorithm, matrix, report(model)["distance"], **report(model)["params"])
    assert clusters_of(again) == clusters_of(model)


@over(ALL)
def test_neither_row_order_nor_threads_change_the_labels_of_tied_data(algorithm, params):
    rng = np.random.default_rng(0)
    matrix, order = np.round(blobs((200, 200, 200))[0]), rng.permutation(600)
    shuffled = fit(algorithm, matrix[order], threads=1, **params)
    assert np.array_equal(labels(fit(algorithm, matrix, threads=3, **params))[order], labels(shuffled))


@over(PARTITIONS)
@pytest.mark.parametrize(("shift", "scale"), [(1e9, 1), (0, 1e-9), (-3e12, 1e9)])
def test_moving_or_rescaling_changes_nothing(algorithm, params, shift, scale):
    matrix, truth = blobs()
    assert np.array_equal(labels(fit(algorithm, matrix * scale + shift, **params)), truth)


@over(PARTITIONS)
def test_new_records_join_their_blob(algorithm, params):
    fresh, truth = blobs(seed=1)
    predicted = fit(algorithm, blobs()[0], **params).predict(table_of(fresh))
    assert predicted["label"].to_pylist() == truth.tolist()


@over(PARTITIONS)
def test_incomplete_records_join_their_blob_and_empty_ones_are_null(algorithm, params):
    matrix, truth = blobs(centres=[(0,) * 4, (10,) * 4, (20,) * 4])
    matrix[::5, 2], matrix[7], truth[7] = np.nan, np.nan, -2
    records = table_of(matrix)
    model = fit(algorithm, records, **params)
    assert np.array_equal(labels(model), truth)
    assert restored(model).predict(records)["label"] == model.labels()["label"]
    listed = memberships(model, Cut(), range(len(records)), 1)["labels"].to_pylist()
    assert listed == [[label] if label >= 0 else [] for label in truth]


@over(ANY_DISTANCE)
def test_any_composite_is_honoured(algorithm, params):
    rng = np.random.default_rng(0)
    truth = np.repeat([0, 1, 2], [30, 20, 15])
    names = [("anderson", "mcgillivray", "zhou")[label] + rng.choice(list("abcdef")) for label in truth]
    distance = [
        {"fields": ["name"], "metric": "levenshtein", "scale": 1},
        {"fields": ["x"], "metric": "manhattan", "scale": 1},
    ]
    records = pa.table({"name": names, "x": rng.random(len(truth))})
    assert np.array_equal(labels(fit(algorithm, records, distance, **params)), truth)


@over(ANY_DISTANCE)
def test_groups_are_records(algorithm, params):
    truth = np.repeat([0, 1, 2], [14, 12, 11])
    values = np.random.default_rng(0).normal(10 * truth.repeat(6))
    records = pa.table({"key": np.arange(37).repeat(6), "t": np.tile(np.arange(6), 37), "value": values})
    request = {"group_by": "key", "order_by": "t"}
    model = fit(algorithm, records, [{"fields": ["value"], "metric": "dtw"}], request=request, **params)
    assert np.array_equal(labels(model), truth)
    assert [cluster["size"] for cluster in clusters_of(model, describe=True)["clusters"]] == [14, 12, 11]


@over(AVERAGING | {"clique": ALL["clique"]})
@pytest.mark.parametrize(
    "term", [{"fields": ["name"], "metric": "levenshtein"}, {"fields": ["x"], "metric": "manhattan"}]
)
def test_a_distance_without_means_is_refused_before_the_job(algorithm, params, term):
    records = pa.table({"name": list("abcdef"), "x": np.arange(6.0)})
    with pytest.raises(InputError, match="kmedoids"):
        method_named(algorithm).check(records, request_of(algorithm, params, [term]))


@over(AVERAGING)
def test_a_mixed_table_is_averaged_on_its_standardized_numbers(algorithm, params):
    matrix, truth = blobs()
    records = table_of(matrix * [1, 1000]).append_column("colour", pa.array(["red", "blue"] * 75))
    model = fit(algorithm, records, **params)
    assert np.array_equal(labels(model), truth)
    assert report(model)["ignored_fields"] == ["colour"]
    assert clusters_of(model)["clusters"][2]["centre"] == pytest.approx({"x0": 5, "x1": 11_000}, rel=0.15)


@pytest.mark.parametrize("algorithm", NAMES)
@pytest.mark.parametrize(
    "rows", [[[1, 2]], [[1, 2], [3, 4]], [[1, 2]] * 30, [[0], [1], [5]], [[0, 0]] * 20 + [[1, 1]] * 10]
)
def test_tiny_and_constant_tables_get_an_answer(algorithm, rows):
    model = fit(algorithm, rows)
    found = labels(model)
    assert len({(tuple(row), label) for row, label in zip(rows, found, strict=True)}) == len(
        set(map(tuple, rows))
    )
    assert model.predict(table_of(rows))["label"].to_pylist() == found.tolist()
    json.dumps([report(model), clusters_of(model, describe=True, quality=True)], allow_nan=False)
    assert len(memberships(model, Cut(), range(len(rows)), 5)) == len(rows)


@pytest.mark.parametrize("algorithm", [name for name in NAMES if name not in ("clique", "mean_shift")])
def test_every_count_up_to_the_distinct_records_is_met_and_more_are_refused(algorithm):
    rows = [[0], [0], [1], [3], [7]]
    for count in (1, 2, 4):
        assert report(fit(algorithm, rows, n_clusters=count))["summary"]["clusters"] == count
    for count in (5, 6):
        with pytest.raises(InputError) as refusal:
            fit(algorithm, rows, n_clusters=count)
        assert refusal.value.field == "params.n_clusters"


@pytest.mark.parametrize("algorithm", NAMES)
def test_records_that_cannot_be_compared_are_refused(algorithm):
    with pytest.raises(InputError):
        fit(algorithm, np.zeros((5, 2)), "cosine")


@over(ALL)
def test_progress_rises_and_a_cancel_stops_the_fit(algorithm, params):
    records, request, heard = table_of(blobs((400, 300, 200))[0]), request_of(algorithm, params), []
    method_named(algorithm).fit(records, request, Progress(heard.append, threads=1))
    assert max(heard) > 0.3
    assert (np.diff(heard) > -1e-9).all()

    def cancel(share):
        if share > 0.3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        method_named(algorithm).fit(records, request, Progress(cancel))


def test_a_flat_model_takes_no_cut():
    with pytest.raises(InputError, match="one set of labels"):
        fit("kmedoids", blobs()[0], n_clusters=3).labels(Cut(cut="count", k=2))


def test_cosine_ignores_length_in_kmeans():
    matrix, truth = blobs(centres=[(20, 0), (0, 20), (-20, -5)])
    lengths = np.random.default_rng(0).uniform(0.01, 100, (len(matrix), 1))
    assert same_partition(labels(fit("kmeans", matrix * lengths, "cosine", n_clusters=3)), truth)
