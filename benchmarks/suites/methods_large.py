"""The jobs of the `methods` suite on large inputs. The peers' matrices take about 4 GB."""

from collections.abc import Iterator

from benchmarks.harness import Row
from benchmarks.suites.methods import linkage, mean_shift, medoids


def run() -> Iterator[Row]:
    linkage("ward", 20, 2)  # imports the estimators
    for name, rows in [("single", 50_000), ("ward", 50_000), ("average", 20_000), ("complete", 20_000)]:
        yield linkage(name, rows, 8)
    yield medoids(15_000, 8, 20)
    yield mean_shift(4000, 2, 2.0)
    yield mean_shift(100_000, 2, 2.0, binned=True)
