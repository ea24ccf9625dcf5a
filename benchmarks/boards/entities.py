"""The `dedup` and `linkage` boards: each public table goes to the service as CSV, without its labels."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from statistics import fmean

import numpy as np
import pyarrow as pa

from benchmarks.boards import trigram_cosine
from benchmarks.harness import Row
from benchmarks.record_sets import as_file
from tests.support.dedup import labelled_set
from tests.support.people import pair_f1
from tests.support.real_data import DATA
from tests.support.service import Api, running_service

SURE = 0.99
SURE_GOAL = 0.97
MAX_BELOW_BASELINE = 0.05
# These families played no part in any choice. The prior is fitted to no real table at all.
HELD_OUT = ("fake", "geo")


@dataclass(frozen=True)
class Score:
    name: str
    f1: float
    baseline: float
    sure_precision: float | None  # None if no merge claims `SURE`

    @property
    def family(self) -> str:
        """`febrl1` and `febrl3` are one family, and so are `dblp_acm` and `dblp_scholar`."""
        return self.name.partition("_")[0].rstrip("0123456789")


def merge_precision(truth: np.ndarray, labels: np.ndarray) -> float | None:
    """An entity of n records that mixes k true entities took n - 1 merges, of which k - 1 were wrong."""
    merges = len(labels) - len(np.unique(labels))
    right = len(labels) - np.unique([truth, labels], axis=1).shape[1]
    return right / merges if merges else None


def upload(api: Api, records: pa.Table) -> str:
    """With ids, since a line of CSV that holds nothing is no record."""
    return api.upload(as_file(records.append_column("id", [np.arange(len(records))]), "csv"))


def score(api: Api, name: str, records: pa.Table, truth: np.ndarray) -> Score:
    by_source = "source" in records.column_names
    params = {"source_field": "source"} if by_source else {}
    model = api.fit(dataset=upload(api, records), algorithm="dedup", params=params)["id"]
    found, sure = np.array(api.labels(model)), np.array(api.labels(model, threshold=SURE))
    if by_source:
        baseline = trigram_cosine.entities(records.drop_columns("source"), records["source"].to_numpy())
    else:
        baseline = trigram_cosine.entities(records)
    return Score(name, pair_f1(truth, found), pair_f1(truth, baseline), merge_precision(truth, sure))


def tables(data: Path, by_source: bool) -> Iterator[tuple[str, pa.Table, np.ndarray]]:
    for path in sorted(data.glob("**/dedup/*.csv*"), key=lambda path: path.name):
        records, truth = labelled_set(path, with_source=by_source)
        if by_source == ("source" in records.column_names):
            yield path.name.partition(".")[0], records, truth


def _row(job: str, scores: list[Score], goal: float | None = None) -> Row:
    f1, baseline = fmean(each.f1 for each in scores), fmean(each.baseline for each in scores)
    met = None if goal is None else f1 >= goal
    return Row(job, f"F1 {f1:.3f}", f"cosine {baseline:.3f}", "" if goal is None else f"{goal:.2f}", met)


def rows(scores: Iterable[Score], goal: float) -> Iterator[Row]:
    """`scores` come in the order of their names."""
    families = []
    for _, group in groupby(scores, lambda each: each.family):
        families.append(members := list(group))
        for each in members:
            yield _row(each.name, [each], max(each.baseline - MAX_BELOW_BASELINE, 0))
    every = [each for members in families for each in members]
    yield _row(f"**Mean of {len(every)} sets**", every, goal)
    means = [np.mean([(each.f1, each.baseline) for each in members], axis=0) for members in families]
    yield _row(f"Mean of {len(families)} families", [Score("", f1, baseline, None) for f1, baseline in means])
    if held_out := [each for each in every if each.family in HELD_OUT]:
        yield _row("Mean of the sets that were held out", held_out)
    if sure := [each.sure_precision for each in every if each.sure_precision is not None]:
        found = f"{fmean(sure):.1%} right; {min(sure):.1%} in the worst set"
        job = f"Merges that claim {SURE}, mean of {len(sure)} sets"
        yield Row(job, found, goal=f"{SURE_GOAL:.0%}", met=fmean(sure) >= SURE_GOAL)


def board(by_source: bool, goal: float) -> Iterator[Row]:
    if found := list(tables(DATA, by_source)):
        with running_service() as api:
            yield from rows((score(api, *table) for table in found), goal)
