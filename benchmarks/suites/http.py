"""The service as callers meet it: files in and out, small fits, new cuts and single predictions."""

import http.client
import io
import json
import statistics
import time
from collections.abc import Callable, Iterator
from itertools import count

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import Row, best_times, duration, race, ratio_row
from benchmarks.load import wrk
from benchmarks.point_sets import as_table, generated
from tests.support.service import Running, running_service


def groups(rows: int, dimensions: int) -> pa.Table:
    return as_table(generated("separate groups", rows, dimensions))


def same_groups(ours: np.ndarray, theirs: np.ndarray) -> bool:
    both = (ours >= 0) & (theirs >= 0)
    pairs = len(np.unique(ours[both].astype(np.int64) << 32 | theirs[both]))
    return both.mean() > 0.5 and pairs == len(np.unique(ours[both])) == len(np.unique(theirs[both]))


def plscan(points: np.ndarray) -> np.ndarray:
    from fast_plscan import PLSCAN

    return PLSCAN().fit_predict(points)


def csv_to_labels(api: Running, rows: int, dimensions: int, backend: str) -> Row:
    file = io.BytesIO()
    pa.csv.write_csv(groups(rows, dimensions), file)

    def ours() -> bytes:
        model = api.fit(dataset=api.upload(file.getvalue()), distance="euclidean")
        return api.ok("GET", f"/v1/models/{model['id']}/labels?format=csv").content

    def agree(reply: bytes, labels: np.ndarray) -> bool:
        return same_groups(pd.read_csv(io.BytesIO(reply))["label"].to_numpy(), labels)

    peer = {"pandas and fast-plscan": lambda: plscan(pd.read_csv(io.BytesIO(file.getvalue())).to_numpy())}
    return race(f"CSV in, CSV labels out, {rows:,} x {dimensions}, {backend}", ours, peer, agree, 2)


def new_cut(api: Running) -> Row:
    table = groups(1_000_000, 2)
    path = f"/v1/models/{api.fit(dataset=api.upload(table))['id']}/clusters"
    sizes = count(5000)
    api.ok("GET", path, params={"cut": "eom", "min_cluster_size": next(sizes)})
    times, answers = best_times(
        {
            "ours": lambda: api.ok(
                "GET", path, params={"cut": "eom", "min_cluster_size": next(sizes)}
            ).json(),
            "peer": lambda: plscan(np.column_stack(table.columns)),
        }
    )
    if len(answers["ours"]["clusters"]) != answers["peer"].max() + 1:
        raise AssertionError("fast-plscan found another number of clusters")
    return ratio_row(
        "A new cut of 1,000,000 points, `clusters`", times["ours"], "fast-plscan refit", times["peer"], 100
    )


def median_times(
    api: Running, calls: list[tuple[str, str, object]], turns: int, pause: float = 0
) -> list[float]:
    """In turns, through the lightest client at hand, whose own time counts too."""
    connection = http.client.HTTPConnection("127.0.0.1", api.role.port)
    headers = {"Content-Type": "application/json", "Prefer": "wait=60"}

    def timer(method: str, path: str, body: object) -> Callable[[], float]:
        content = None if body is None else json.dumps(body).encode()

        def call() -> float:
            if pause:
                time.sleep(pause)
            start = time.perf_counter()
            connection.request(method, path, content, headers)
            reply = connection.getresponse()
            if (text := reply.read()) and (reply.status > 201 or b'"failed"' in text):
                raise AssertionError(text)
            return time.perf_counter() - start

        return call

    timers = [timer(*call) for call in calls]
    times = [[call() for call in timers] for _ in range(turns)]
    connection.close()
    return [statistics.median(column) for column in zip(*times, strict=True)]


def small_calls(api: Running, backend: str) -> Iterator[Row]:
    (fit,) = median_times(api, [("POST", "/v1/models", {"records": groups(1000, 2).to_pylist()})], 40)
    goal = ("50 ms", fit <= 0.05) if backend == "embedded" else ("", None)
    yield Row(f"A fit of 1,000 inline records with `Prefer: wait`, {backend}", duration(fit), "", *goal)

    table = groups(100_100, 2)
    path = f"/v1/models/{api.fit(dataset=api.upload(table.slice(100)))['id']}/predict"
    predictions: list = [("POST", path, [record]) for record in table.slice(0, 100).to_pylist()]
    one, health = median_times(api, [predictions[0], ("GET", "/healthz", None)], 1000)
    ours = f"{duration(one)} ({one / health:.2f}x)"
    yield Row(
        f"One prediction, {backend}", ours, f"`/healthz` {duration(health)}", "at most 2x", one <= 2 * health
    )

    wrk(api.url, predictions, 1)
    load = wrk(api.url, predictions, 4)
    ours = f"{load.rate:,.0f} a second, {load.errors} errors"
    yield Row(f"Predictions from wrk, {backend}", ours, "", "1,500", load.rate >= 1500 and not load.errors)


def run() -> Iterator[Row]:
    for backend in ("embedded", "PostgreSQL"):
        with running_service(production=backend != "embedded") as api:
            yield from small_calls(api, backend)
            plscan(np.column_stack(groups(2000, 2).columns))  # warms the peer
            yield csv_to_labels(api, 500_000, 3, backend)
            yield csv_to_labels(api, 60_000, 16, backend)
            if backend == "embedded":
                yield new_cut(api)
