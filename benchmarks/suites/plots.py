"""The explorer's calls and the plots over HTTP, on a model of 1,000,000 points."""

import time
from collections.abc import Iterator
from itertools import count
from statistics import median
from typing import Any

import numpy as np
import pyarrow as pa

from benchmarks.harness import Row, duration
from benchmarks.service import running_service

POINTS = 1_000_000
TURNS = 5
FLUID_SECONDS = 0.1


def _points() -> pa.Table:
    random = np.random.default_rng(0)
    centres, spreads = random.uniform(0, 100, (40, 2)), random.uniform(0.5, 3, (40, 1))
    blobs = random.integers(40, size=POINTS)
    x, y = (centres[blobs] + spreads[blobs] * random.normal(size=(POINTS, 2))).T
    return pa.table({"x": x, "y": y})


def run() -> Iterator[Row]:
    with running_service() as api:
        model = api.fit(dataset=api.upload(_points()), params={"min_cluster_size": 500})

        def seconds(part: str, **query: Any) -> float:
            start = time.perf_counter()
            api.ok("GET", f"/v1/models/{model['id']}/{part}", params=query)
            return time.perf_counter() - start

        yield Row("explorer: open a model of 1,000,000 points", duration(seconds("sample") + seconds("view")))
        # Each turn asks for a cut that is new, as a drag does.
        turn = count(1)
        drags = {
            "drag the level": lambda: seconds("view", eps=0.05 + next(turn) / 100, min_cluster_size=500),
            "drag the size": lambda: seconds("view", cut="eom", min_cluster_size=300 + 50 * next(turn)),
        }
        for job, drag in drags.items():
            typical = median(drag() for _ in range(TURNS))
            yield Row(
                f"explorer: {job}", duration(typical), "", duration(FLUID_SECONDS), typical <= FLUID_SECONDS
            )
        chosen = seconds("profile", node=1) + seconds("members", node=1, limit=50)
        yield Row("explorer: describe a branch and list its members", duration(chosen))
        for name in ("scatter.png", "tree.svg", "k_distance.svg", "silhouette.png"):
            yield Row(f"plot: {name}", duration(min(seconds(f"plots/{name}") for _ in range(2))))
