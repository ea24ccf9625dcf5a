"""Records against a fitted model."""

import json

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv
from sklearn.metrics import roc_auc_score

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.tables.columns import vector_column
from isopleth.service.replies.report import parts_of, restore_model
from tests.support.fitting import report, table_of
from tests.support.outliers import HEALTHY, SPOILED, fitted, found_shares, fresh_chances
from tests.support.real_data import real_file


def blob(size, width=2, seed=0):
    return np.random.default_rng(seed).normal(size=(size, width))


def flagged_rows(model):
    table = model.outliers()
    return sorted(table.filter(table["is_outlier"])["row"].to_pylist())


def scores_by_row(model):
    return model.outliers().sort_by("row")["score"].to_pylist()


@pytest.mark.parametrize("name", HEALTHY)
def test_the_false_alarm_rate_holds_on_fresh_healthy_records(name):
    chances = np.concatenate([fresh_chances(HEALTHY[name], 2000, 4000, seed) for seed in range(4)])
    assert 0.005 < np.mean(chances <= 0.01) < 0.016
    assert 0.0002 < np.mean(chances <= 0.001) < 0.0025


@pytest.mark.parametrize("contamination", [0.01, 0.05, 0.1])
def test_it_holds_when_the_training_records_were_contaminated(contamination):
    draw = HEALTHY["Gaussian, 12 fields"]
    chances = np.concatenate([fresh_chances(draw, 2000, 4000, seed, contamination) for seed in range(3)])
    assert 0.005 < np.mean(chances <= 0.01) < 0.016


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_table_has_close_to_no_outliers(name):
    tables = [
        HEALTHY[name](np.random.default_rng(seed), size) for seed in range(2) for size in (100, 300, 3000)
    ]
    assert sum(len(flagged_rows(fitted(table))) for table in tables) <= 1


def test_the_rarer_value_of_a_flag_or_category_is_healthy():
    rng = np.random.default_rng(0)
    records = table_of(blob(3000)).append_column("retries", pa.array(1 * (rng.random(3000) < 0.03)))
    records = records.append_column("zone", pa.array(rng.choice(["a", "b", "c"], 3000, p=[0.6, 0.37, 0.03])))
    model = fitted(records)
    assert flagged_rows(model) == []
    assert model.predict(records)["is_outlier"].to_numpy().mean() < 0.003


@pytest.mark.parametrize("algorithm", ["outliers", "hdbscan"])
def test_a_remote_point_ranks_before_a_tight_blob_and_a_loose_one(algorithm):
    points = np.vstack([0.05 * blob(300), 2 * blob(300, seed=1) + 20, [[-40, 60]]])
    model = fitted(points, algorithm)
    assert model.outliers()["row"][0].as_py() == 600
    assert flagged_rows(model) == [600]


def test_a_clump_of_outliers_does_not_hide_itself():
    assert flagged_rows(fitted(np.vstack([blob(1000, 4), 0.05 * blob(30, 4, 1) + 8]))) == list(
        range(1000, 1030)
    )


def test_copies_do_not_make_their_neighbours_outliers():
    points = np.vstack([blob(500), np.full((20, 2), 0.1)])
    table = fitted(points).outliers()
    assert np.isfinite(table["score"].to_numpy()).all()
    assert (np.linalg.norm(points[table["row"][:10].to_numpy()], axis=1) > 2).all()


def test_a_score_is_the_same_alone_in_a_batch_in_the_table_and_from_a_density_model():
    points = blob(9000, 3)
    model, records = fitted(points), table_of(points[:1000])
    together = model.predict(records)["outlier_score"].to_pylist()
    assert [model.predict(records[at : at + 1])["outlier_score"][0].as_py() for at in range(20)] == together[
        :20
    ]
    assert scores_by_row(model)[:1000] == together
    assert fitted(points, "hdbscan").predict(records)["outlier_score"].to_pylist() == together


def test_scores_do_not_depend_on_the_order_of_rows():
    points, order = blob(700).round(1), np.random.default_rng(1).permutation(700)
    assert scores_by_row(fitted(points[order])) == np.take(scores_by_row(fitted(points)), order).tolist()


def test_a_short_window_can_alert_and_far_outliers_rank_among_themselves():
    verdicts = fitted(blob(30)).predict(table_of([[0, 0], [20, 0], [200, 0], [2e4, 0], [2e9, 0]]))
    assert verdicts["is_outlier"].to_pylist() == [False, True, True, True, True]
    assert (np.diff(verdicts["p_value"].to_numpy()) < 0).all()
    assert (np.diff(verdicts["outlier_score"].to_numpy()) > 0).all()


def test_constant_records_and_one_that_differs():
    assert flagged_rows(fitted(np.ones((100, 2)))) == []
    assert flagged_rows(fitted([[1, 1]] * 99 + [[1, 2]])) == [99]
    assert fitted(np.ones((100, 2))).predict(table_of([[1, 1], [1, 2]]))["is_outlier"].to_pylist() == [
        False,
        True,
    ]


def test_numbers_that_are_usual_alone_but_not_together():
    x = blob(2000)
    model = fitted(np.column_stack([x[:, 0], x[:, 0] + 0.1 * x[:, 1]]))
    assert model.predict(table_of([[1.5, 1.5], [1, -1]]))["is_outlier"].to_pylist() == [False, True]


def test_a_field_with_next_to_no_weight_raises_no_alarm():
    terms = [
        {"fields": [f"x{i}"], "metric": "euclidean", "weight": weight} for i, weight in enumerate([1, 1e-6])
    ]
    verdicts = fitted(blob(1000), distance=terms).predict(table_of([[0, 15], [15, 0]]))
    assert verdicts["is_outlier"].to_pylist() == [False, True]


def test_missing_values_are_no_evidence_and_no_values_give_no_score():
    records = table_of(blob(1000, 4) * [1, 100, 1, 1])
    some = pa.table({"x0": [0.0, None, 30.0], "x1": [None, None, 0.0], "x2": [0.0, None, None]})
    verdicts = fitted(records).predict(some)
    assert verdicts["is_outlier"].to_pylist() == [False, None, True]
    assert [reason["field"] for reason in json.loads(verdicts["reasons"][2].as_py())] == ["x0"]


def test_too_few_records_are_refused_but_a_density_model_still_predicts():
    with pytest.raises(InputError, match="at least 5"):
        fitted(blob(4))
    assert fitted(blob(3), "hdbscan").predict(table_of(blob(1)))["outlier_score"].to_pylist() == [None]


def test_over_http_the_reasons_name_the_field_and_what_was_expected(api):
    rng = np.random.default_rng(0)
    records = [
        {
            "id": f"r{row}",
            "ms": rng.normal(80, 5),
            "bytes": rng.normal(4000, 300),
            "path": f"/items/{rng.integers(90)}",
        }
        for row in range(600)
    ]
    records[7]["ms"], records[9]["path"] = 900, "/a/path/that/is/nothing/like/the/others"
    terms = [{"fields": [name], "metric": "euclidean"} for name in ("ms", "bytes")]
    model = api.fit(
        records=records,
        algorithm="outliers",
        distance=[*terms, {"fields": ["path"], "metric": "levenshtein"}],
    )
    assert model["summary"] == {"rows": 600, "clusters": 1, "noise": 2}
    items = api.ok("GET", f"/v1/models/{model['id']}/outliers").json()["items"]
    reasons = {item["id"]: item["reasons"] for item in items if item["is_outlier"]}
    assert {name: [reason["field"] for reason in found] for name, found in reasons.items()} == {
        "r7": ["ms"],
        "r9": ["path"],
    }
    assert reasons["r7"][0]["value"] == 900
    assert 65 < reasons["r7"][0]["expected"] < 95
    assert reasons["r9"][0]["expected"].startswith("/items/")
    usual, slow = api.predict(model["id"], [records[0], records[7]])
    assert (usual["label"], usual["reasons"], slow["label"], slow["reasons"]) == (0, [], -1, reasons["r7"])


def test_the_mean_auroc_on_public_sets():
    tables = [csv.read_csv(path) for path in real_file("outliers").iterdir()]
    areas = [roc_auc_score(t["label"], scores_by_row(fitted(t.drop_columns("label")))) for t in tables]
    assert np.mean(areas) >= 0.92


def test_the_reason_for_a_vector_is_its_element():
    model = fitted(pa.table({"vector": vector_column(blob(500, 6))}))
    verdicts = model.predict(pa.table({"vector": [[0.0, 0, 0, 0, 25, 0]]}))
    (reason,) = json.loads(verdicts["reasons"][0].as_py())
    assert (reason["field"], reason["index"], reason["value"]) == ("vector", 4, 25)


def test_a_missing_value_never_raises_a_score():
    records = table_of(blob(800, 2) * [1, 100])
    model = fitted(records, distance=[{"fields": [name], "metric": "euclidean"} for name in ("x0", "x1")])
    whole, part = (model.predict(t)["outlier_score"].to_numpy() for t in (records, records.select(["x0"])))
    assert (part <= whole + 1e-9).all()


def test_a_record_that_lacks_the_one_field_that_varies_is_no_outlier():
    kinds = np.arange(30) % 3
    records = table_of(np.column_stack([10 * kinds + 0.1 * blob(30, 1)[:, 0], kinds]))
    model = fitted(records, distance=[{"fields": [name], "metric": "euclidean"} for name in ("x0", "x1")])
    assert (model.predict(records.select(["x1"]))["p_value"].to_numpy() > 0.1).all()


@pytest.mark.parametrize(("size", "deviations"), [(40, 15), (100, 10), (200, 10)])
@pytest.mark.parametrize("width", [1, 3, 8])
def test_a_lone_outlier_in_a_short_table_is_found(size, deviations, width):
    tables = [blob(size, width, seed) for seed in range(10)]
    for table in tables:
        table[0, 0] = deviations
    assert sum(flagged_rows(fitted(table)) == [0] for table in tables) >= 8


@pytest.mark.parametrize("name", ["log-normal", "heavy-tailed"])
@pytest.mark.parametrize("size", [10, 20, 60])
def test_a_p_value_means_what_it_says_in_a_short_table_with_long_tails(name, size):
    chances = np.concatenate([fresh_chances(HEALTHY[name], size, 500, seed) for seed in range(60)])
    assert np.mean(chances <= 0.01) < 0.02
    assert np.mean(chances <= 0.001) < 0.0025


@pytest.mark.parametrize("name", SPOILED)
@pytest.mark.parametrize(
    ("size", "count", "deviations"), [(10, 1, 100), (20, 1, 30), (40, 2, 15), (100, 5, 15), (1000, 50, 15)]
)
def test_blatant_outliers_are_flagged_in_the_table_and_fresh(name, size, count, deviations):
    if name == "skewed" and size < 100:
        deviations *= 3  # so few values might be log-normal
    assert found_shares(SPOILED[name], size, count, deviations, range(20 // count + 2)).min() >= 0.9


@pytest.mark.parametrize(
    ("values", "rows"),
    [
        ([9.8, 10.1, 10.4, 9.9, 950], [4]),
        ([20] * 12 + [21] * 7 + [500], [19]),
        ([*range(18), 1e4, 1e9], [18, 19]),
        ([*range(9), np.nan, np.nan, -300], [11]),
        ([0] * 19 + [1] * 3, []),
        ([2**power for power in range(12)], []),
    ],
)
def test_a_handful_of_values(values, rows):
    assert flagged_rows(fitted(pa.table({"x": pa.array(values, pa.float64(), from_pandas=True)}))) == rows


def test_the_ends_of_one_healthy_field_are_no_outliers():
    assert not any(flagged_rows(fitted(blob(400, 1, seed))) for seed in range(30))


@pytest.mark.parametrize(("rows", "width"), [(100, 20), (10, 40)])
def test_many_skewed_fields_do_not_add_up_their_false_alarms(rows, width):
    def draw(rng, size):
        return rng.lognormal(size=(size, width))

    assert np.mean([fresh_chances(draw, rows, 500, seed) <= 0.001 for seed in range(20)]) < 0.002


def test_the_end_of_a_heavy_tail_is_not_taken_for_contamination():
    chances = [fresh_chances(HEALTHY["heavy-tailed"], 3000, 5000, seed) for seed in range(100, 108)]
    assert np.mean(np.concatenate(chances) <= 0.001) < 0.0018


def test_outliers_that_hide_at_the_rim_of_the_training_records_do_not_raise_the_bar():
    chances = [fresh_chances(HEALTHY["Gaussian, 2 fields"], 3000, 5000, seed, 0.05) for seed in range(8)]
    assert 0.0005 < np.mean(np.concatenate(chances) <= 0.001) < 0.002


@pytest.mark.parametrize("spread", [0.05, 1])
def test_a_density_models_small_far_cluster_is_healthy(spread):
    model = fitted(np.vstack([blob(1000), spread * blob(30, seed=1) + 15, [[-15, -15]]]), "hdbscan")
    assert flagged_rows(model) == [1030]
    fresh = table_of(np.vstack([spread * blob(100, seed=2) + 15, [[15, 35]]]))
    assert np.flatnonzero(model.predict(fresh)["is_outlier"]).tolist() == [100]


def test_a_group_too_small_for_the_sample_of_a_large_table_is_healthy_in_the_stored_model(api):
    zones = np.where(np.arange(30_000) < 20, "rare", np.tile(["a", "b"], 15_000))
    records = table_of(blob(30_000)).append_column("zone", pa.array(zones))
    model = api.fit(dataset=api.upload(records), algorithm="outliers")
    assert sum(result["is_outlier"] for result in api.predict(model["id"], records[:20])) <= 2


def test_a_stored_model_keeps_its_labels_whatever_the_scorer_makes_of_its_scores():
    model = fitted(np.vstack([blob(200), [[30, 0]]]))
    stored, parts = report(model), parts_of(model)
    assert stored["summary"]["noise"] == 1
    stored["summary"]["noise"] = 3  # as an earlier, bolder scorer had it
    again = restore_model("outliers", stored, parts.__getitem__, lambda: model.records)
    worst = sorted(np.argsort(model.scores)[-3:])
    assert np.flatnonzero(again.labels()["label"]).tolist() == flagged_rows(again) == worst


@pytest.mark.parametrize("share", [0.04, 0.13, 0.3])
def test_the_values_of_a_field_that_is_mostly_zero_are_healthy(share):
    rng = np.random.default_rng(0)
    refunds = rng.lognormal(3, 1, 4000) * (rng.random(4000) < share)
    assert flagged_rows(fitted(np.column_stack([blob(4000), refunds]))) == []


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_any_mix_of_ties_gaps_and_sizes_gets_p_values(seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([6, 9, 30, 150]), rng.integers(1, 5)
    values = rng.standard_t(1, shape).round(rng.integers(-1, 3)) * (
        rng.random(shape) < rng.random(shape[1]) + 0.1
    )
    values *= 10.0 ** rng.choice([0, 0, -80, 80], shape[1])
    values[0, 0] = rng.choice([0, 1e99, -1e99])
    values[5:][rng.random(shape)[5:] < rng.choice([0, 0.3])] = np.nan
    fresh = np.vstack([values[:5], np.full((2, shape[1]), 1e99) * [[1], [-1]]])
    chances = fitted(values).predict(table_of(fresh))["p_value"].to_numpy()
    assert ((chances >= 0) & (chances <= 1)).all()


def test_a_value_far_from_a_steady_level_is_found_among_twenty():
    tables = [[80, 4000, 20] + [5, 300, 1] * blob(20, 3, seed) for seed in range(20)]
    for table in tables:
        table[0, 0] = 155
    assert sum(flagged_rows(fitted(table)) == [0] for table in tables) >= 15


def test_a_new_value_of_a_category_is_an_outlier_only_where_new_values_were_rare():
    rng = np.random.default_rng(0)
    paths, countries = rng.zipf(1.5, 2000).astype(str), rng.choice(["DE", "FR", "UK"], 2000)
    records = table_of(blob(2000)).append_column("country", pa.array(countries))
    model = fitted(records.append_column("path", pa.array(np.char.add("/page", paths))))
    fresh = table_of(np.zeros((4, 2))).append_column("country", pa.array(["DE", "ZZ", None, "DE"]))
    verdicts = model.predict(fresh.append_column("path", pa.array(["/page1"] * 3 + ["/new"])))
    assert verdicts["is_outlier"].to_pylist() == [False, True, False, False]
    assert json.loads(verdicts["reasons"][1].as_py())[0]["field"] == "country"
