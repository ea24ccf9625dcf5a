"""Inputs that trip up other density clustering libraries."""

import tracemalloc

import numpy as np
import pyarrow as pa
import pytest

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import Progress
from tests.support.blobs import noisy_blobs
from tests.support.density import fit, predicted
from tests.support.fitting import clusters_of, labels, report, restored, table_of
from tests.support.partitions import groups

each_algorithm = pytest.mark.parametrize("algorithm", ["hdbscan", "dbscan", "level_set_tree"])
GLOBE = [{"fields": ["lat", "lon"], "metric": "haversine"}]


@pytest.mark.parametrize("size", ["auto", 5])
def test_copies_inside_a_blob(size):
    data = noisy_blobs(0, 200)
    data = np.vstack([data, np.zeros((20, 2))])
    model = fit(data, min_cluster_size=size)
    found = model.labels()
    assert len(set(found["label"].to_pylist()[-20:])) == 1
    assert np.isfinite(found["probability"].to_numpy()).all()
    assert model.tree()["stability"].null_count == model.tree()["end_level"].null_count == 0
    outliers = model.outliers()
    assert np.isfinite(outliers["glosh"].to_numpy()).all()
    assert np.linalg.norm(data[outliers["row"][:10]], axis=1).min() > 1.5
    if size == "auto":
        assert report(model)["summary"]["clusters"] == 3


def test_a_generous_eps_needs_linear_memory():
    data = np.random.default_rng(0).normal(size=(180_000, 2))
    tracemalloc.start()
    try:
        model = fit(data, "dbscan", eps=5)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert report(model)["summary"] == {"rows": 180_000, "clusters": 1, "noise": 0}
    assert peak < 500 * len(data)


@each_algorithm
def test_progress_moves_and_can_cancel(algorithm):
    data, heard = np.random.default_rng(0).normal(size=(1500, 128)), []
    fit(data, algorithm, progress=Progress(heard.append))
    assert len(set(heard)) >= 4
    assert 0 <= heard[0] < 0.5 < heard[-1] <= 1
    assert np.diff(heard).min() > -1e-9

    def cancel(share):
        if share > 0.2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        fit(data, algorithm, progress=Progress(cancel))


def test_cosine_ignores_length_and_cannot_compare_zero():
    data = noisy_blobs(0, centres=[(20, 0, 0), (0, 20, 0)], noise=0)
    found = labels(fit(np.vstack([data, data[:30] * 7.3, np.zeros((1, 3))]), distance="cosine"))
    assert (found[120:150] == found[:30]).all()
    assert (found.max(), found[-1]) == (1, -2)


@pytest.mark.parametrize("size", [5, 10, 30, 200])
@pytest.mark.parametrize("spread", [0, 0.1])
def test_one_tight_group_and_one_distant_point(size, spread):
    data = np.vstack([np.random.default_rng(size).normal(0, spread, (size, 2)), [[10, 10]]])
    assert labels(fit(data)).tolist() == [0] * size + [-1]


@each_algorithm
def test_no_rows_are_refused(algorithm):
    with pytest.raises(InputError, match="no records"):
        fit(np.empty((0, 2)), algorithm)
    with pytest.raises(InputError):
        fit(np.full((9, 2), np.nan), algorithm)


@pytest.mark.parametrize(
    ("data", "params", "expected"),
    [
        ([[1.0, 2]], {}, [-1]),
        ([[1.0, 2], [1, 3]], {}, [0, 0]),
        ([[1.0, 2]] * 12, {}, [0] * 12),
        ([[1.0, 2], [1, 3], [2, 2]], {"min_samples": 5}, [-1] * 3),
        ([[1.0, 2], [1, 3], [2, 2]], {"algorithm": "dbscan", "eps": 9}, [-1] * 3),
        ([[1.0, 2]] * 12, {"algorithm": "dbscan", "eps": 1}, [0] * 12),
        ([[1.0, 2], [1, 3], [2, 2]], {"algorithm": "dbscan", "eps": 2, "min_samples": 3}, [0] * 3),
        ([[1.0, 2], [1, 3], [2, 2]], {"min_samples": 3}, [0] * 3),
        ([[1.0, 2], [1, 3], [2, 2]], {"algorithm": "level_set_tree"}, [0] * 3),
    ],
)
def test_tiny_inputs_have_defined_answers(data, params, expected):
    model = restored(fit(np.array(data), **params))
    assert labels(model).tolist() == predicted(model, np.array(data)).tolist() == expected
    assert clusters_of(model)["noise"] == expected.count(-1)
    assert len(model.tree()) == max(expected) + 1
    assert len(model.outliers()) == len(model.predict(table_of(np.array(data)))) == len(data)


def test_fewer_rows_than_k_is_refused():
    with pytest.raises(InputError, match="k is 5, but only 3"):
        fit(np.eye(3), "level_set_tree", k=5)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_one_unusable_value_is_null_and_keeps_rows_aligned(bad):
    data = np.r_[np.linspace(0, 1, 50), np.linspace(9, 10, 50)][:, None]
    data[20] = bad
    assert labels(fit(data)).tolist() == [1] * 20 + [-2] + [1] * 29 + [0] * 50


def test_rows_that_lack_one_field_of_four_join_their_clusters():
    data = noisy_blobs(0, 100, [(0, 0, 0, 0), (12, 12, 12, 12)], noise=0)
    data[np.arange(0, 200, 5), np.arange(40) % 4] = np.nan
    assert groups(labels(fit(data, distance=None))) == groups(np.repeat([0, 1], 100))


@each_algorithm
@pytest.mark.parametrize(("scale", "shift"), [(1, 1e9), (1e-9, 0), (1e9, 0)])
def test_shifting_or_rescaling_changes_nothing(algorithm, scale, shift):
    data = np.round(noisy_blobs(0) * 2**20) / 2**20
    assert groups(labels(fit(data * scale + shift, algorithm))) == groups(labels(fit(data, algorithm)))


def test_epoch_seconds_a_tenth_apart():
    seconds = 1.7e9 + np.r_[np.arange(20), np.arange(30, 45)][:, None] / 10
    assert labels(fit(seconds, "dbscan", eps=0.15, min_samples=3)).tolist() == [0] * 20 + [1] * 15


def test_neighbours_across_the_date_line_and_a_pole():
    places = pa.table(
        {"lat": [0.0] * 4 + [89.999] * 3, "lon": [179.999, -179.999, 179.998, -179.998, 0, 120, -120]}
    )
    model = fit(places, "dbscan", GLOBE, eps=500, min_samples=3)
    assert labels(model).tolist() == [0] * 4 + [1] * 3
    assert abs(clusters_of(model)["clusters"][0]["centre"]["lon"]) == pytest.approx(180)
    with pytest.raises(InputError, match="swap"):
        fit(pa.table({"lat": [120.0, 121], "lon": [30.0, 31]}), distance=GLOBE)
