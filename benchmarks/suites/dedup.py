"""Deduplication with no labels and one set of defaults: accuracy, candidate recall, calibration and speed."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa

from benchmarks.dedup_peer import against_splink
from benchmarks.harness import Row
from isopleth.algorithms.dedup.pairs import candidates
from isopleth.algorithms.progress import Progress
from tests.dedup import people as generated
from tests.dedup.fitting import GOALS, fit, labelled_set, labels
from tests.dedup.people import pair_count, pair_f1
from tests.real_data import DATA

BANDS = (0.05, 0.2, 0.5, 0.8, 0.95, 0.999, 1)
GENERATED = {
    "people": lambda: generated.people(20_000),
    "noisy people, four columns": lambda: generated.noisy(5000),
    "entities of 100": lambda: generated.people(0, sizes=[100] * 50),
    "30 sparse columns": lambda: generated.sparse(5000),
    "households": lambda: generated.households(5000),
    "people who moved": lambda: generated.movers(5000),
}
WITHOUT_DUPLICATES = {
    "people": lambda: generated.no_duplicates(20_000),
    "30 sparse columns": lambda: generated.sparse(5000, duplicates=False),
    "households": lambda: generated.households(5000, duplicates=False),
}


def accuracy(name: str, table: pa.Table, truth: np.ndarray, goal: float | None, merges: list) -> Row:
    model = fit(table, source_field="source" if "source" in table.column_names else None)
    index, edges = model.table.index, model.merges.edges
    pairs = candidates(index, index.rows(), Progress())
    # A record needs only one candidate from its entity, so count records as well as pairs.
    reached = np.unique(np.array([pairs.a, pairs.b])[:, truth[pairs.a] == truth[pairs.b]])
    recall = len(reached) / np.count_nonzero(np.bincount(truth)[truth] > 1)
    pairs = pairs.distinct()
    pair_recall = np.count_nonzero(truth[pairs.a] == truth[pairs.b]) / pair_count(truth)
    merges.append((1 - edges.weights, truth[edges.a] == truth[edges.b]))
    f1 = pair_f1(truth, labels(model))
    found = f"{len(pairs) / len(table):.1f} candidates a record"
    found += f" hold {pair_recall:.1%} of the true pairs and reach {recall:.1%} of the duplicates"
    return Row(
        name, f"F1 {f1:.3f}; {found}", goal=f"{goal or ''}", met=None if goal is None else bool(f1 >= goal)
    )


def calibration(name: str, merges: list) -> Iterator[Row]:
    claimed, right = map(np.concatenate, zip(*merges, strict=True))
    for low, high in pairwise(BANDS):
        if (band := (claimed > low) & (claimed <= high)).any():
            found = f"{band.sum():,} claim {claimed[band].mean():.3f}; {right[band].mean():.3f} are right"
            yield Row(f"{name}: merges from {low} to {high}", found)


def run() -> Iterator[Row]:
    public: list = []
    for file, goals in GOALS.items() if (DATA / "dedup").exists() else ():
        name, path = file.partition(".")[0], DATA / "dedup" / file
        table, truth = labelled_set(path)
        yield accuracy(name, table, truth, goals[0], public)
        if goals[1]:
            yield accuracy(
                f"{name} with `source_field`", *labelled_set(path, with_source=True), goals[1], public
            )
        single = table.take(np.unique(truth, return_index=True)[1])
        yield Row(
            f"{name}, one record of each entity",
            f"{pair_count(labels(fit(single)))} pairs matched in {len(single):,} records",
        )
    made: list = []
    for name, make in GENERATED.items():
        yield accuracy(f"generated: {name}", *make(), None, made)
    for name, make in WITHOUT_DUPLICATES.items():
        invented = pair_count(labels(fit(make()[0])))
        yield Row(f"no duplicates: {name}", f"{invented} pairs matched", goal="0", met=not invented)
    if public:
        yield from calibration("public sets", public)
    yield from calibration("generated sets", made)
    yield from against_splink(*generated.people(50_000))
