"""HDBSCAN on place, category and name: how time and memory grow with ten times the records."""

import time
import tracemalloc
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from benchmarks.harness import Row, duration
from isopleth.algorithms.methods import hdbscan
from isopleth.algorithms.methods.model import Request
from isopleth.algorithms.progress import Progress
from tests.dedup.people import skewed, words

PLACE = {"fields": ["lat", "lon"], "metric": "haversine"}
CATEGORY = {"fields": ["category"], "metric": "exact"}
NAME = {"fields": ["name"], "metric": "levenshtein", "normalize": True}
DISTANCES = {
    "500 m counts as a new name": [PLACE | {"scale": 500}, CATEGORY | {"scale": 1}, NAME | {"scale": 1}],
    "automatic scales": [PLACE, CATEGORY, NAME],
}


def shops(rows: int) -> pa.Table:
    """In 500 towns of unequal size, with some names that recur, as chains do."""
    rng = np.random.default_rng(rows)
    towns = rng.uniform([36, -9], [60, 30], (500, 2))
    lat, lon = (towns[skewed(rng, towns, rows)] + rng.normal(0, 0.04, (rows, 2))).T
    categories, names = words(rng, 20, 2), words(rng, rows // 2, 4)
    category, name = categories[skewed(rng, categories, rows)], names[skewed(rng, names, rows)]
    return pa.table({"lat": lat, "lon": lon, "category": category, "name": name})


def _measured(rows: int, distance: list[dict]) -> tuple[float, float]:
    records, request = shops(rows), Request(params={"min_samples": 10}, distance=distance)
    tracemalloc.start()
    start = time.perf_counter()
    hdbscan.fit(records, request, Progress())
    seconds, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak + records.nbytes


def run() -> Iterator[Row]:
    for name, distance in DISTANCES.items():
        (small, _), (large, peak) = _measured(100_000, distance), _measured(1_000_000, distance)
        times = f"{duration(small)}, then {duration(large)} ({large / small:.1f}x)"
        yield Row(f"100,000, then 1,000,000; {name}", times, "", "at most 15x", large <= 15 * small)
        yield Row(f"peak memory at 1,000,000; {name}", f"{peak / 1e6:.0f} MB", "", "2 GB", peak <= 2e9)
