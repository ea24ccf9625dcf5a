"""With no distance, times of events are left out, and log lines go by their templates."""

from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import adjusted_rand_score

import isopleth
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.alignment import align
from isopleth.algorithms.tables.columns import TIME
from tests.support.distances import distances, learn, term
from tests.support.fitting import fit, labels, restored
from tests.support.logs import HEADERS, TEMPLATES, log_lines
from tests.support.people import people
from tests.support.real_data import real_file

DAY, START = 86_400, 1_750_000_000


def trips(first_day, seed):
    """A week of trips of three kinds, and each one's kind."""
    rng = np.random.default_rng(seed)
    kinds, seconds = (
        rng.choice(3, 600, p=[0.5, 0.3, 0.2]),
        START + DAY * rng.uniform(first_day, first_day + 7, 600),
    )
    miles = rng.normal(np.array([2, 9, 20])[kinds], 0.4)
    columns = {
        "pickup": pa.array((seconds * 1e6).astype(int), TIME),
        "dropoff": pa.array(((seconds + 200 * miles) * 1e6).astype(int), TIME),
        "miles": miles,
        "fare": rng.normal(3 + 2.5 * miles, 1),
    }
    return pa.table(columns), kinds


def test_trips_of_two_weeks_later_keep_their_clusters():
    (records, kinds), (later, later_kinds) = trips(0, seed=0), trips(14, seed=1)
    model = fit("hdbscan", records)
    assert model.ignored_fields == ["pickup", "dropoff"]
    assert (labels(model) == kinds).mean() > 0.95
    assert (model.predict(later)["label"].to_numpy() == later_kinds).mean() > 0.95
    # Most trips are long ones now, so the order of sizes has changed.
    fewer = (later_kinds == 2) | (np.arange(600) < 150)
    aligned = align(fit("hdbscan", later.filter(fewer)), model, Progress())
    assert (labels(aligned) == later_kinds[fewer]).mean() > 0.95


def test_real_trips_are_no_more_often_noise_for_being_later():
    frame = pd.read_csv(real_file("tables/taxis.csv.gz")).sort_values("pickup")
    fitted = isopleth.HDBSCAN().fit(frame[frame.pickup < "2019-03-08"])
    later = fitted.predict(frame[frame.pickup >= "2019-03-22"])
    assert (later == -1).mean() < (fitted.labels_ == -1).mean() + 0.1 < 0.5


SECONDS = START + np.random.default_rng(0).integers(30 * DAY, size=60)
TIMES, VALUES = pa.array(SECONDS * 10**6, TIME), np.random.default_rng(1).normal(size=60)


@pytest.mark.parametrize(
    ("records", "ignored"),
    [
        ({"seen": TIMES, "x": VALUES}, ["seen"]),
        ({"timestamp": SECONDS, "x": VALUES}, ["timestamp"]),
        ({"createdAt": SECONDS * 1000, "x": VALUES}, ["createdAt"]),
        ({"seen": TIMES, "level": ["a", "b"] * 30, "host": ["c", "d", "e"] * 20}, ["seen"]),
        ({"seen": TIMES, "line": log_lines(60)[0]}, ["seen"]),
        ({"revenue": SECONDS, "x": VALUES}, []),
        ({"time": SECONDS % 100, "x": VALUES}, []),
        ({"date_of_birth": TIMES, "x": VALUES}, []),
        ({"seen": TIMES}, []),
        ({"seen": TIMES, "user": ["a", "b"] * 30}, []),
    ],
)
def test_times_count_only_where_there_is_little_else(records, ignored):
    assert learn(records)[0].ignored_fields == ignored


@pytest.mark.parametrize("header", HEADERS)
def test_log_lines_cluster_by_template_in_any_month(header):
    lines, truth = log_lines(1500, header)
    model = restored(fit("hdbscan", pa.table({"line": lines})))
    assert [each["metric"] for each in model.terms] == ["template"]
    assert adjusted_rand_score(truth, labels(model)) > 0.99
    later, later_truth = log_lines(200, header, seed=1, start=datetime(2025, 11, 3))
    later = [line.replace("alice", "zoe") for line in later]
    label_of = dict(zip(truth, labels(model), strict=True))
    predicted = model.predict(pa.table({"line": [*later, "kernel panic: not syncing, fatal exception 11"]}))
    assert predicted["label"].to_pylist() == [*map(label_of.get, later_truth), -1]


def test_templates_depend_on_neither_row_order_nor_how_copies_are_written():
    lines, _ = log_lines(300, "syslog")
    weights, distance = np.random.default_rng(0).integers(4, size=300), [term("template", "line")]
    rows = np.random.default_rng(1).permutation(np.arange(300).repeat(weights))
    found = distances({"line": lines, "w": weights}, distance, weight_field="w")
    np.testing.assert_array_equal(
        found[np.ix_(rows, rows)], distances({"line": np.array(lines)[rows]}, distance)
    )
    assert len(np.unique(found[weights > 0], axis=0)) < 3 * len(TEMPLATES)


def test_events_that_differ_in_one_word_stay_apart():
    forms = [
        f"{what} {{}} {how}" for what in ("backup", "import", "sync") for how in ("started", "done", "failed")
    ]
    lines = [form.format(number) for form in forms for number in range(10)]
    same = distances({"line": lines}, "template") == 0
    np.testing.assert_array_equal(same, np.kron(np.eye(len(forms)), np.ones((10, 10))))


def test_other_text_with_numbers_is_not_taken_for_logs():
    rng = np.random.default_rng(0)
    words = [f"{a}{b}" for a in "bcdfgh" for b in ("at", "en", "ir", "ol", "um")]
    columns = {
        "where": [f"{rng.integers(200)} {rng.choice(words)} Road" for _ in range(500)],
        "review": [f"{' '.join(rng.choice(words, 9))} {rng.integers(6)} stars" for _ in range(500)],
        "plan": [f"Tier {n % 3} {('support', 'hosting')[n % 2]} for teams" for n in range(500)],
    }
    for records in (pa.table(columns), people(500)[0]):
        assert "template" not in {each["metric"] for each in learn(records)[0].terms}


@pytest.mark.parametrize("has_level", [False, True])
def test_a_line_of_an_unseen_template_is_noise_however_like_a_known_one(has_level):
    def table(lines):
        return pa.table(
            {"line": lines} | ({"is_job": ["Job" in line for line in lines]} if has_level else {})
        )

    lines = [f"Accepted key for {'abcde'[n % 5]} from 10.0.0.{n} on port {n}" for n in range(40)]
    model = restored(fit("hdbscan", table(lines + [f"Job 7f{n}c finished after {n} ms" for n in range(30)])))
    new = table([f"{verb} key for zed from 10.9.9.9 on port 1" for verb in ("Accepted", "Rejected")])
    assert model.predict(new)["label"].to_pylist() == [0, -1]
    for cut in (Cut(noise="nearest"), Cut(eps=0.5)):
        assert model.predict(new, cut)["label"].to_pylist() == [0, 0]
