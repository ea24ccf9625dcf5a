"""Deduplication with no labels and one set of defaults: speed, false matches and calibration."""

import time
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa

from benchmarks.dedup_peer import against_splink
from benchmarks.harness import Row, best_times
from isopleth.algorithms.core.machine import usable_cores
from tests.support import customers as business
from tests.support import people as generated
from tests.support.address_books import address_book, mistakes
from tests.support.dedup import GOALS, fit, labelled_set
from tests.support.fitting import labels
from tests.support.people import pair_count, pair_f1
from tests.support.real_data import DATA

SPLINK_SECONDS = 25
BANDS = (0.05, 0.2, 0.5, 0.8, 0.95, 0.999, 1)
GENERATED = {
    "people": lambda: generated.people(20_000),
    "noisy people, four columns": lambda: generated.noisy(5000),
    "entities of 100": lambda: generated.people(0, sizes=[100] * 50),
    "30 sparse columns": lambda: generated.sparse(5000),
    "households": lambda: generated.households(5000),
    "people who moved": lambda: generated.movers(5000),
    "customers with families, moves and nicknames": lambda: business.customers(2500),
    "those with columns that change": lambda: business.orders(2500),
    "shops with branches": lambda: business.branches(2500),
    "products in several colours": lambda: business.products(2500),
    "wines of several years": lambda: business.vintages(2500),
}
WITHOUT_DUPLICATES = {
    "people": lambda: generated.no_duplicates(20_000),
    "30 sparse columns": lambda: generated.sparse(5000, duplicates=False),
    "households": lambda: generated.households(5000, duplicates=False),
    "customers": lambda: business.customers(2500, duplicates=False),
    "shops with branches": lambda: business.branches(2500, duplicates=False),
    "products in several colours": lambda: business.products(2500, duplicates=False),
    "wines of several years": lambda: business.vintages(2500, duplicates=False),
}


def accuracy(name: str, table: pa.Table, truth: np.ndarray, merges: list) -> Row:
    model = fit(table)
    edges = model.merges.edges
    merges.append((1 - edges.weights, truth[edges.a] == truth[edges.b]))
    return Row(name, f"F1 {pair_f1(truth, labels(model)):.4f}")


def invented(name: str, table: pa.Table) -> Row:
    pairs = pair_count(labels(fit(table)))
    return Row(
        name, f"{pairs} pairs matched in {len(table):,} records", goal="0", met=not pairs, is_detail=True
    )


def short_lists() -> Row:
    counts = mistakes(
        address_book(rows, seed) for rows in (6, 10, 20, 50) for seed in range(rows * 250, (rows + 1) * 250)
    )
    found = f"{counts.merged} of {counts.housemates:,} pairs of housemates merged"
    found += f"; {counts.missed} of {counts.duplicates:,} duplicates missed"
    return Row("generated: 1,000 lists of 6 to 50 people", found)


def calibration(name: str, merges: list) -> Iterator[Row]:
    claimed, right = map(np.concatenate, zip(*merges, strict=True))
    for low, high in pairwise(BANDS):
        if (band := (claimed > low) & (claimed <= high)).any():
            found = f"{band.sum():,} claim {claimed[band].mean():.3f}; {right[band].mean():.3f} are right"
            yield Row(f"{name}: merges from {low} to {high}", found, is_detail=True)


def speed() -> Iterator[Row]:
    table, truth = generated.people(50_000)
    times, answers = best_times({"ours": lambda: labels(fit(table, threads=usable_cores()))})
    deadline = time.perf_counter() + SPLINK_SECONDS
    yield from against_splink(table, truth, times["ours"], answers["ours"], deadline)


def run() -> Iterator[Row]:
    yield from speed()
    made: list = []
    for name, make in GENERATED.items():
        yield accuracy(f"generated: {name}", *make(), made)
    yield short_lists()
    for name, make in WITHOUT_DUPLICATES.items():
        yield invented(f"no duplicates: {name}", make()[0])
    for file in GOALS if (DATA / "dedup").exists() else ():
        table, truth = labelled_set(DATA / "dedup" / file)
        single = table.take(np.unique(truth, return_index=True)[1])
        yield invented(f"{file.partition('.')[0]}, one record of each entity", single)
    yield from calibration("generated sets", made)
