"""A million people: the batch beside Splink, its memory, and a feed that holds them."""

import resource
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pyarrow as pa

from benchmarks.dedup_peer import against_splink
from benchmarks.harness import Row, duration
from isopleth.algorithms.core.machine import usable_cores
from tests.support.dedup import fit
from tests.support.feeds import Feed
from tests.support.fitting import labels
from tests.support.people import pair_f1, people
from tests.support.service import running_service

STORED = 1_000_000
ARRIVING = 20_000
BATCH = 1000
MATCHES = 1000
SECONDS = 225  # for the suite; Splink has what is left


def batch(table: pa.Table) -> tuple[float, np.ndarray, float]:
    """Its seconds, its entities and this process's peak gigabytes."""
    start = time.perf_counter()
    found = labels(fit(table, threads=usable_cores()))
    return time.perf_counter() - start, found, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def feed_rows(table: pa.Table, truth: np.ndarray) -> Iterator[Row]:
    table = table.append_column("id", pa.array(np.arange(len(table))))
    arriving, job = table.slice(STORED).to_pylist(), f"feed of {STORED:,}"
    with running_service() as api:
        feed = Feed(api, model=api.fit(dataset=api.upload(table.slice(0, STORED)), algorithm="dedup")["id"])
        feed.match(arriving[0])  # loads it
        seconds = []
        for record in arriving[:MATCHES]:
            start = time.perf_counter()
            feed.match(record)
            seconds.append(time.perf_counter() - start)
        median, tail = np.quantile(seconds, [0.5, 0.99])
        yield Row(
            f"{job}: one `match`",
            f"median {duration(median)}, p99 {duration(tail)}",
            goal="p99 10 ms",
            met=bool(tail <= 0.01),
        )
        start = time.perf_counter()
        feed.stream(arriving, BATCH)
        rate = ARRIVING / (time.perf_counter() - start)
        yield Row(
            f"{job}: upserts, {BATCH:,} a call", f"{rate:,.0f} a second", goal="5,000", met=rate >= 5000
        )
        found = api.table("/v1/feeds/people/records").sort_by("id")["entity"]
        yield Row(f"{job}: afterwards", f"F1 {pair_f1(truth, found):.3f}")


def run() -> Iterator[Row]:
    deadline = time.perf_counter() + SECONDS
    table, truth = people(STORED + ARRIVING)
    stored, stored_truth = table.slice(0, STORED), truth[:STORED]
    with ProcessPoolExecutor(1, get_context("forkserver")) as fresh:
        seconds, found, peak = fresh.submit(batch, stored).result()
    yield Row(f"{STORED:,} people: batch", f"{duration(seconds)}; F1 {pair_f1(stored_truth, found):.4f}")
    yield Row(f"{STORED:,} people: peak memory", f"{peak:.2f} GB", goal="2 GB", met=peak <= 2)
    yield from feed_rows(table, truth)
    yield from against_splink(stored, stored_truth, seconds, found, deadline)
