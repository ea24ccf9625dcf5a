"""The automatic distance of an outlier model."""

import json

import numpy as np
import pyarrow as pa
import pytest

from tests.support.outliers import fitted, fresh_chances

START = 1_767_571_200


def requests(size, seed=0, **others):
    rng = np.random.default_rng(seed)
    columns = {"ms": rng.normal(80, 5, size).round(1), "bytes": rng.normal(4000, 300, size).round()}
    return pa.table(columns | {name: np.resize(values, size) for name, values in others.items()})


@pytest.mark.parametrize("size", [20, 500])
@pytest.mark.parametrize(("usual", "new"), [(0, 5000), (0, 1), (0.5, 0.4), ("ok", "failed"), (True, False)])
def test_a_change_in_a_constant_field_is_an_outlier_for_that_field(size, usual, new):
    model = fitted(requests(size, state=usual))
    fresh = pa.table({"ms": [80.0] * 3, "bytes": [4000.0] * 3, "state": [usual, new, None]})
    verdicts = model.predict(fresh)
    assert verdicts["is_outlier"].to_pylist() == [False, True, False]
    reason = json.loads(verdicts["reasons"][1].as_py())[0]
    assert (reason["field"], reason["value"], reason["expected"]) == ("state", new, usual)


def test_one_failure_in_training_is_an_outlier_and_does_not_excuse_the_next():
    model = fitted(requests(500, state=["ok"] * 499 + ["failed"]))
    assert np.flatnonzero(model.labels()["label"]).tolist() == [499]
    assert model.predict(requests(2, state=["ok", "failed"]))["is_outlier"].to_pylist() == [False, True]


def test_records_that_have_only_constant_fields_hide_no_outlier():
    known = requests(300, state="ok", errors=0, region="eu")
    blank = pa.concat_tables([known, known.drop_columns(["ms", "bytes"])[:50]], promote_options="default")
    fresh = known[:2].set_column(0, "ms", pa.array([80.0, 400]))
    assert fitted(blank).predict(fresh)["is_outlier"].to_pylist() == [False, True]


def test_what_names_the_batch_may_change():
    model = fitted(requests(100, run_id=7, month=1, date="Monday"))
    assert model.ignored_fields == ["run_id", "month", "date"]


@pytest.mark.parametrize(("name", "is_outlier"), [("month", False), ("run_id", False), ("state", True)])
def test_a_new_batch_is_no_unknown_category(name, is_outlier):
    numbers = np.random.default_rng(0).normal(size=(6, 1000))
    numbers[:, 0] = 0
    records = pa.table({f"x{i}": column for i, column in enumerate(numbers)} | {name: ["a", "b"] * 500})
    later = records[:1].set_column(6, name, pa.array(["c"]))
    assert fitted(records).predict(later)["is_outlier"].to_pylist() == [is_outlier]


@pytest.mark.parametrize("unit", ["datetime64[us]", "s", "ms"])
@pytest.mark.parametrize("others", [["ms", "bytes"], ["level"], ["errors"]])
def test_later_records_are_no_outliers_for_their_time(unit, others):
    def log(start, size, seed):
        seconds = start + np.cumsum(np.random.default_rng(seed).integers(1, 120, size))
        times = {"s": seconds, "ms": 1000 * seconds}.get(unit, (10**6 * seconds).view("datetime64[us]"))
        table = requests(size, seed, timestamp=times, level=["info", "warn"], errors=0)
        return table.select(["timestamp", *others])

    model = fitted(log(START, 100, 0))
    assert model.ignored_fields == ["timestamp"]
    assert not any(model.predict(log(START + 86400, 200, 1))["is_outlier"].to_pylist())


def test_times_are_judged_if_there_is_nothing_else():
    days = np.r_[np.arange(200), 9000].astype("datetime64[D]").astype("datetime64[us]")
    assert np.flatnonzero(fitted(pa.table({"time": days})).labels()["label"]).tolist() == [200]


def test_a_field_that_only_looks_constant_in_a_short_sparse_table_raises_no_alarm():
    def counts(rng, size):
        return rng.poisson(3, (size, 40)) * (rng.random((size, 40)) < np.geomspace(0.01, 0.5, 40))

    assert np.mean([fresh_chances(counts, 30, 300, seed) <= 0.001 for seed in range(10)]) < 0.01
