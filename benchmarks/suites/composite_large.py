"""HDBSCAN on place, category and name: how time and memory grow with ten times the records."""

import tracemalloc
from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from benchmarks.harness import Row, best_times, duration
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.methods import hdbscan
from tests.support.people import skewed, words

PLACE = {"fields": ["lat", "lon"], "metric": "haversine"}
CATEGORY = {"fields": ["category"], "metric": "exact"}
NAME = {"fields": ["name"], "metric": "levenshtein", "normalize": True}
DISTANCES: dict[str, list[dict] | None] = {
    "500 m counts as a new name": [PLACE | {"scale": 500}, CATEGORY | {"scale": 1}, NAME | {"scale": 1}],
    "automatic scales": [PLACE, CATEGORY, NAME],
    "no distance given": None,
}


def shops(rows: int) -> pa.Table:
    """In 500 towns of unequal size, with some names that recur, as chains do."""
    rng = np.random.default_rng(rows)
    towns = rng.uniform([36, -9], [60, 30], (500, 2))
    lat, lon = (towns[skewed(rng, towns, rows)] + rng.normal(0, 0.04, (rows, 2))).T
    categories, names = words(rng, 20, 2), words(rng, rows // 2, 4)
    category, name = categories[skewed(rng, categories, rows)], names[skewed(rng, names, rows)]
    return pa.table({"lat": lat, "lon": lon, "category": category, "name": name})


def _growth(name: str, few: pa.Table, many: pa.Table, request: Request) -> Row:
    tables = {"few": few, "many": many}
    times, models = best_times(
        {size: partial(hdbscan.fit, records, request, Progress()) for size, records in tables.items()}
    )
    if request.neighbors == "approximate":
        name += " (recall {:.2f}, then {:.2f})".format(
            *(model.diagnostics.plan.recall for model in models.values())
        )
    small, large = times.values()
    shown = f"{duration(small)}, then {duration(large)} ({large / small:.1f}x)"
    job = f"Place, category and name, 100,000 then 1,000,000; {name}"
    goal = 20 if request.distance == DISTANCES["automatic scales"] else 15
    return Row(job, shown, "", f"at most {goal}x", large <= goal * small)


def run() -> Iterator[Row]:
    few, many = shops(100_000), shops(1_000_000)
    for name, distance in DISTANCES.items():
        yield _growth(name, few, many, Request(params=hdbscan.Params(10), distance=distance))
    request = Request(
        params=hdbscan.Params(10), distance=DISTANCES["automatic scales"], neighbors="approximate"
    )
    yield _growth("automatic scales, approximate neighbours", few, many, request)
    tracemalloc.start()
    hdbscan.fit(many, Request(params=hdbscan.Params(10), distance=next(iter(DISTANCES.values()))), Progress())
    peak = tracemalloc.get_traced_memory()[1] + many.nbytes
    tracemalloc.stop()
    yield Row("The same, peak memory at 1,000,000", f"{peak / 1e6:.0f} MB", "", "2 GB", peak <= 2e9)
