"""One fit over HTTP on workers of one thread each: never split, on one worker, and on two.

One worker with two threads shows what the machine's second core is worth.
"""

import math
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
from sqlalchemy import select

from benchmarks.harness import Row, duration
from benchmarks.point_sets import generated
from isopleth.algorithms.tables.columns import vector_column
from isopleth.service.settings import Settings
from isopleth.service.store.database import Database
from isopleth.service.store.relations.core import datasets
from tests.support.real_data import DATA
from tests.support.servers import Postgres, Redis
from tests.support.service import Role, Running
from tests.support.splitting import PROGRAM, logged, stored_model

WIDTH = 384
MOST_SLOWER, LEAST_GAIN = 0.05, 1.7
PROJECTED_ROWS, PROJECTED_WORKERS = 10_000_000, (1, 8, 64)
DATABASE_BYTES_PER_SECOND = 1e9
SIZES = "read by each worker; written by all; memory of each"
START_SECONDS, TURNS = 3, 2


@dataclass(frozen=True)
class Timed:
    seconds: float
    stored: list[tuple]
    tasks: list[dict]
    joined: list[dict]
    dataset_bytes: int

    def total(self, fact: str) -> float:
        return sum(task.get(fact, 0) for task in self.tasks)

    @property
    def shared_seconds(self) -> float:
        return self.total("seconds") - self.total("serial_seconds")


def timed_fit(api: Running, workers: list[Role], table: pa.Table, body: dict) -> Timed:
    """On a dataset of its own, so that no embedding is reused."""
    dataset = api.upload(table)
    began = time.perf_counter()
    model = api.fit(dataset=dataset, **body)["id"]
    seconds = time.perf_counter() - began
    database = Database(Settings(**{name: api.role.settings[name] for name in ("data_dir", "database_url")}))
    stored = stored_model(database, model)
    with database.read() as connection:
        size = connection.scalar(select(datasets.c.bytes).where(datasets.c.id == dataset))
    database.close()
    api.ok("DELETE", f"/v1/models/{model}")
    api.ok("DELETE", f"/v1/datasets/{dataset}")
    tasks, joined = (
        [line for worker in workers for line in logged(worker, event) if line["job"] == model]
        for event in ("task split", "fit joined")
    )
    return Timed(seconds, stored, tasks, joined, size)


@contextmanager
def service(production: bool, workers: int, **how: Any) -> Iterator[tuple[Running, list[Role]]]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        store = {"data_dir": str(folder / "data"), "database_url": ""}
        if production:
            store["database_url"] = stack.enter_context(Postgres()).new_database()
            store["broker_url"] = stack.enter_context(Redis()).new_database()
        server = Role("serve", folder, api_processes=1, large_jobs=0, small_jobs=0, **store)
        api = stack.enter_context(Running(stack.enter_context(server)))
        how = {"job_threads": 1, **store, **how}
        roles = [Role("worker", folder / str(n), **how) for n in range(workers)]
        yield api, list(map(stack.enter_context, roles))


@contextmanager
def paused(roles: list[Role]) -> Iterator[None]:
    """Their sweepers, which would take time from a fit only when it needs both cores."""
    started = (line for role in roles for line in logged(role, "process started"))
    with ExitStack() as stack:
        for sweeper in (psutil.Process(line["child"]) for line in started if line["role"] == "sweeper"):
            sweeper.suspend()
            stack.callback(sweeper.resume)
        yield


def each_way(production: bool, table: pa.Table, body: dict) -> list[Timed]:
    """The best turn of each."""
    with (
        service(production, 1, program=PROGRAM, split="never") as never,
        service(production, 1) as one,
        service(production, 2) as two,
        service(production, 1, program=PROGRAM, split="never", job_threads=2) as threads,
    ):
        time.sleep(START_SECONDS)
        ways = (never, one, two, threads)

        def alone(api: Running, workers: list[Role]) -> Timed:
            with paused([role for other, roles in ways if other is not api for role in (other.role, *roles)]):
                return timed_fit(api, workers, table, body)

        turns = [[alone(*way) for way in ways] for _ in range(TURNS)]
    if any(timed.stored != turns[0][0].stored for turn in turns for timed in turn):
        raise AssertionError("The stored models differ.")
    return [min(way, key=lambda timed: timed.seconds) for way in zip(*turns, strict=True)]


def speed_rows(job: str, never: Timed, one: Timed, two: Timed, threads: Timed) -> Iterator[Row]:
    slower, gain = one.seconds / never.seconds - 1, one.seconds / two.seconds
    ours, peer = f"{duration(one.seconds)} ({slower:+.1%})", f"never split {duration(never.seconds)}"
    yield Row(f"{job}, one worker", ours, peer, f"+{MOST_SLOWER:.0%}", slower <= MOST_SLOWER)
    # Taken within one run, so a machine whose speed drifts does not blur it.
    sharing = one.total("seconds") - one.total("own_seconds")
    yield Row("The same: of which spent on sharing", f"{duration(sharing)} ({sharing / one.seconds:.1%})")
    ours = f"{duration(two.seconds)} ({gain:.2f}x)"
    peer = f"one worker of two threads {duration(threads.seconds)} ({one.seconds / threads.seconds:.2f}x)"
    yield Row(f"{job}, two workers", ours, peer, f"{LEAST_GAIN}x", gain >= LEAST_GAIN)


def cost_rows(rows: int, one: Timed, two: Timed) -> Iterator[Row]:
    """In the projection, split searches grow with n squared, the rest with n log n, and bytes with n."""
    serial = one.seconds - one.shared_seconds + two.total("serial_seconds") - one.total("serial_seconds")
    (joining,) = two.joined
    read, written = two.dataset_bytes + two.total("input_bytes"), two.total("result_bytes")
    sizes = (read, written, joining["memory_bytes"])
    yield Row(
        "The same: serial part; time to join the fit", f"{duration(serial)}; {duration(joining['seconds'])}"
    )
    yield Row(f"The same: {SIZES}", "; ".join(f"{size / 1e6:.0f} MB" for size in sizes))
    scale = PROJECTED_ROWS / rows
    slower = scale * math.log(PROJECTED_ROWS, rows)

    def hours(workers: int) -> str:
        joins = joining["seconds"] * slower + workers * read * scale / DATABASE_BYTES_PER_SECOND
        seconds = serial * slower + joins * (workers > 1) + one.shared_seconds * scale**2 / workers
        return f"{seconds / 3600:.3g} h"

    job = f"**Projection** to {PROJECTED_ROWS:,} x {WIDTH}"
    yield Row(
        f"{job}: {'; '.join(map(str, PROJECTED_WORKERS))} workers", "; ".join(map(hours, PROJECTED_WORKERS))
    )
    yield Row(f"{job}: serial part", f"{serial * slower / 60:.0f} min")
    yield Row(f"{job}: {SIZES}", "; ".join(f"{size * scale / 1e9:.2g} GB" for size in sizes))


def vectors(rows: int) -> pa.Table:
    return pa.table({"x": vector_column(generated("topics", rows, WIDTH).astype(np.float32))})


def default_fit(rows: int = 75_000) -> Iterator[Row]:
    timed = each_way(False, vectors(rows), {"distance": "cosine"})
    yield from speed_rows(f"{rows:,} x {WIDTH}, no settings, embedded", *timed)


def text_fit(rows: int = 4000) -> Iterator[Row]:
    stories = pd.read_csv(DATA / "text/reuters.csv.gz")["text"].str[:300].drop_duplicates()[:rows]
    timed = each_way(False, pa.table({"text": stories.tolist()}), {"distance": "semantic"})
    yield from speed_rows(f"{rows:,} texts of 300 characters, `semantic`, embedded", *timed)


def fit_with_settings(rows: int = 54_000) -> Iterator[Row]:
    body = {"distance": "cosine", "params": {"min_samples": 10}}
    never, one, two, threads = each_way(True, vectors(rows), body)
    yield from speed_rows(f"{rows:,} x {WIDTH}, `min_samples` 10, PostgreSQL", never, one, two, threads)
    yield from cost_rows(rows, one, two)


def run() -> Iterator[Row]:
    for job in (default_fit, text_fit, fit_with_settings):
        yield from job()
