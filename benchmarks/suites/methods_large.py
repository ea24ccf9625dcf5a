"""The jobs of the `methods` suite on large inputs. The peers' matrices take about 4 GB."""

from collections.abc import Iterator
from functools import partial

import isopleth
from benchmarks.harness import Row, best_times, duration
from benchmarks.point_sets import GROUPS, generated
from benchmarks.suites.methods import linkage, mean_shift, medoids

MAX_GROWTH = 15


def ward_growth(shape: str, width: int, count: int | str) -> Row:
    fit = isopleth.Agglomerative(linkage="ward", n_clusters=count).fit
    routes = {f"{rows:,}": partial(fit, generated(shape, rows, width)) for rows in (100_000, 1_000_000)}
    small, large = best_times(routes)[0].values()
    job = f"Ward linkage, {shape}, 100,000 then 1,000,000 x {width}, n_clusters {count}"
    times = f"{duration(small)}, {duration(large)} ({large / small:.1f}x the time)"
    return Row(job, times, goal=f"{MAX_GROWTH}x at most", met=large <= MAX_GROWTH * small)


def run() -> Iterator[Row]:
    linkage("ward", 20, 2)  # imports the estimators
    for name, rows in [("single", 50_000), ("ward", 50_000), ("average", 20_000), ("complete", 20_000)]:
        yield linkage(name, rows, 8)
    for shape, width in [("skewed groups", 3), ("sorted rows", 2), ("separate groups with noise", 4)]:
        yield from (ward_growth(shape, width, count) for count in ("auto", GROUPS))
    yield medoids(15_000, 8, 20)
    yield mean_shift(4000, 2, 2.0)
    yield mean_shift(100_000, 2, 2.0, binned=True)
