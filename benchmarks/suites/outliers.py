"""Outlier scores: their ranking, their false alarm rate, their sensitivity, and their speed beside PyOD."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv
from pyod.models.iforest import IForest
from pyod.models.knn import KNN
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale

from benchmarks.harness import Row, best_times, duration, ratio_row
from tests.support.fitting import table_of
from tests.support.outliers import BLATANT, HEALTHY, SPOILED, fitted, found_shares, fresh_chances
from tests.support.real_data import DATA

PEERS = {"PyOD IForest": partial(IForest, random_state=0), "PyOD KNN": KNN}
# A neighbour search over more rows than this takes PyOD too long to wait for.
MAX_KNN_ROWS = 50_000
MIN_ROWS_FOR_SPEED_GOAL = 1000
RATE = 0.001


def our_scores(records: pa.Table) -> np.ndarray:
    return fitted(records).outliers().select(["row", "score"]).sort_by("row")["score"].to_numpy()


def peer_scores(make: Any, matrix: np.ndarray) -> np.ndarray:
    return make().fit(matrix).decision_scores_


def contest(job: str, records: pa.Table, labels: np.ndarray) -> tuple[Row, dict[str, float]]:
    """The scores differ by design, so each route's AUROC stands in for agreement."""
    matrix = scale(np.column_stack(records.columns).astype(float))
    peers = [name for name in PEERS if name != "PyOD KNN" or len(matrix) <= MAX_KNN_ROWS]
    routes = {name: partial(peer_scores, PEERS[name], matrix) for name in peers}
    times, scores = best_times({"ours": partial(our_scores, records), **routes})
    areas = {name: roc_auc_score(labels, scores[name]) for name in scores}
    fastest = min(peers, key=times.__getitem__)
    job = f"Fit and score {job}, {len(matrix):,} x {matrix.shape[1]} (AUROC {areas['ours']:.3f})"
    row = ratio_row(job, times["ours"], fastest, times[fastest], 2)
    return row if len(matrix) >= MIN_ROWS_FOR_SPEED_GOAL else replace(row, goal="", met=None), areas


def public_sets() -> Iterator[Row]:
    all_areas = []
    for path in sorted(DATA.glob("**/outliers/*.csv*"), key=lambda path: path.name):
        table = csv.read_csv(path).combine_chunks()
        row, areas = contest(path.name.split(".")[0], table.drop_columns("label"), table["label"].to_numpy())
        all_areas.append(areas)
        yield replace(row, is_detail=row.met is None)
    if all_areas:
        means = {name: np.mean([areas[name] for areas in all_areas]) for name in all_areas[0]}
        peers = ", ".join(f"{name} {means[name]:.3f}" for name in PEERS)
        job = f"Mean AUROC of {len(all_areas)} sets"
        yield Row(job, f"{means['ours']:.3f}", peers, "0.80", means["ours"] >= 0.8)


def calibration() -> Iterator[Row]:
    cases = [(name, 0.0) for name in HEALTHY] + [("Gaussian, 2 fields", 0.05), ("Gaussian, 12 fields", 0.1)]
    for name, contamination in cases:
        chances = [
            fresh_chances(HEALTHY[name], 3000, 10_000, seed, contamination) for seed in range(100, 108)
        ]
        share = float(np.mean(np.concatenate(chances) <= RATE))
        job = f"False alarms at {RATE}: {name}" + (
            f", fitted with {contamination:.0%} outliers" * bool(contamination)
        )
        yield Row(job, f"{share:.4f}", goal="within 2x", met=RATE / 2 <= share <= 2 * RATE)
    for name, size in product(("Gaussian, 2 fields", "heavy-tailed", "log-normal"), (10, 20, 60, 200)):
        share = float(np.mean([fresh_chances(HEALTHY[name], size, 500, s) <= RATE for s in range(100, 300)]))
        job = f"False alarms at {RATE}: {name}, fitted on {size} rows"
        yield Row(job, f"{share:.4f}", goal="at most 2x", met=share <= 2 * RATE, is_detail=size != 20)


def sensitivity() -> Iterator[Row]:
    for size, count, deviations in BLATANT:
        seeds = range(100, 110 + 100 // count)
        shares = [found_shares(draw, size, count, deviations, seeds) for draw in SPOILED.values()]
        table, fresh = np.min(shares, axis=0)
        job = f"Flagged: {count} of {size:,} rows at {deviations} deviations, worst of {len(shares)} kinds"
        yield Row(job, f"{table:.0%}, {fresh:.0%} by predict", goal="90%", met=min(table, fresh) >= 0.9)


def run() -> Iterator[Row]:
    our_scores(table_of(np.eye(9)))  # its first call imports every method
    yield from public_sets()
    rng = np.random.default_rng(0)
    matrix, labels = rng.normal(size=(200_000, 8)), np.arange(200_000) % 100 == 0
    matrix[labels] *= 3
    yield contest("generated rows", table_of(matrix), labels)[0]
    model = fitted(matrix[:50_000, :4])
    for size in (1, 10_000):
        records = table_of(rng.normal(size=(size, 4)))
        seconds = best_times({"ours": partial(model.predict, records)})[0]["ours"]
        yield Row(f"Score {size:,} fresh x 4, fitted on 50,000", duration(seconds))
    yield from calibration()
    yield from sensitivity()
