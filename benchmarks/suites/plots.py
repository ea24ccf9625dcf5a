"""Dragging the explorer's cut, on a model of 1,000,000 points."""

import time
from collections.abc import Iterator
from itertools import count
from statistics import median
from typing import Any

from benchmarks.harness import Row, duration
from benchmarks.point_sets import as_table, generated
from tests.support.service import running_service

POINTS = 1_000_000
TURNS = 5
FLUID_SECONDS = 0.1


def run() -> Iterator[Row]:
    with running_service() as api:
        model = api.fit(
            dataset=api.upload(as_table(generated("separate groups with noise", POINTS, 2))),
            params={"min_cluster_size": 500},
        )

        def seconds(**query: Any) -> float:
            start = time.perf_counter()
            api.ok("GET", f"/v1/models/{model['id']}/view", params=query)
            return time.perf_counter() - start

        seconds()
        # Each turn asks for a cut that is new, as a drag does.
        turn = count(1)
        drags = {
            "drag the level": lambda: seconds(eps=0.05 + next(turn) / 100, min_cluster_size=500),
            "drag the size": lambda: seconds(cut="eom", min_cluster_size=300 + 50 * next(turn)),
        }
        for job, drag in drags.items():
            typical = median(drag() for _ in range(TURNS))
            yield Row(
                f"explorer: {job}", duration(typical), "", duration(FLUID_SECONDS), typical <= FLUID_SECONDS
            )
