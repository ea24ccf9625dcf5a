"""How long a new process takes over its first call to a feed of a million people, on each database."""

import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pyarrow as pa

from benchmarks.harness import Row, duration
from tests.support.feeds import PATH, Feed
from tests.support.in_process import InProcess
from tests.support.people import people
from tests.support.service import each_backend

STORED = 1_000_000
GOAL_SECONDS = 2


def first_call(settings: dict, record: dict) -> float:
    """In process, because a server would begin to load the feed before the call came."""
    with InProcess(worker=False, **settings) as api:
        start = time.perf_counter()
        (result,) = api.ok("POST", f"{PATH}/match", json=[record]).json()["results"]
        seconds = time.perf_counter() - start
    if not result["entity"]:
        raise AssertionError("A stored record was not found.")
    return seconds


def first_calls(backend: str, settings: dict, record: dict) -> Row:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        low, median, high = sorted(fresh.submit(first_call, settings, record).result() for _ in range(3))
    found = f"{duration(median)} ({duration(low)} to {duration(high)})"
    return Row(f"feed of {STORED:,}, {backend}", found, goal=f"{GOAL_SECONDS} s", met=median <= GOAL_SECONDS)


def run() -> Iterator[Row]:
    table = people(STORED)[0].append_column("id", pa.array(np.arange(STORED)))
    record = table.slice(0, 1).to_pylist()[0]
    for backend, api in each_backend():
        Feed(api, model=api.fit(dataset=api.upload(table), algorithm="dedup")["id"])
        api.role.kill()
        yield first_calls(
            backend, {**api.role.settings, "data_dir": str(api.role.folder / "isopleth-data")}, record
        )
