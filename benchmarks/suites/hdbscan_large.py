"""Whole HDBSCAN fits of millions of points, and of wide vectors."""

import tracemalloc
from collections.abc import Iterator

import numpy as np

import isopleth
from benchmarks.harness import Row, best_times, ratio_row
from benchmarks.point_sets import generated
from benchmarks.whole_fits import compare

GROUPS = "groups with noise"
BLOCK = 2000


def run() -> Iterator[Row]:
    for rows, width in [(1_000_000, 2), (2_000_000, 3), (100_000, 10), (500_000, 10)]:
        yield compare(GROUPS, generated(GROUPS, rows, width))
    yield compare(GROUPS, generated(GROUPS, 2_000_000, 10), whole=False)
    yield compare(GROUPS, generated(GROUPS, 50_000, 128), whole=False)
    yield _embeddings()
    yield from (_peak_memory(rows, width) for rows, width in [(1_000_000, 2), (200_000, 10), (20_000, 384)])


def _embeddings() -> Row:
    vectors = generated("topics", 100_000, 384).astype(np.float32)
    products = np.empty((BLOCK, len(vectors)), np.float32)

    def all_products() -> None:
        for start in range(0, len(vectors), BLOCK):
            np.matmul(vectors[start : start + BLOCK], vectors.T, out=products)

    ours = isopleth.HDBSCAN(min_samples=10, min_cluster_size=25, distance="cosine")
    times, _ = best_times({"ours": lambda: ours.fit(vectors), "floor": all_products})
    return ratio_row("cosine, 100,000 x 384", times["ours"], "one float32 product", times["floor"], 0.5)


def _peak_memory(rows: int, width: int) -> Row:
    points = generated(GROUPS, rows, width)
    tracemalloc.start()
    isopleth.HDBSCAN(min_samples=10, min_cluster_size=25).fit(points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    allowed = 4 * points.nbytes + 400 * rows
    return Row(
        f"peak memory, {rows:,} x {width}",
        f"{peak / 1e6:.0f} MB",
        "",
        f"{allowed / 1e6:.0f} MB",
        peak < allowed,
    )
