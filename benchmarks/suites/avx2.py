"""Some whole HDBSCAN fits again, in a process that loads the AVX2 build."""

import multiprocessing
import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from unittest.mock import patch

from benchmarks.harness import Row


def _rows() -> list[Row]:
    from benchmarks.point_sets import generated
    from benchmarks.whole_fits import compare
    from isopleth.algorithms.core.instruction_sets import CHOSEN

    assert CHOSEN == "avx2"
    shape, sizes = "groups with noise", [(10_000, 2), (300_000, 2), (50_000, 10)]
    rows = [compare(shape, generated(shape, *size)) for size in sizes]
    return [*rows, compare(shape, generated(shape, 10_000, 128), whole=False)]


def run() -> Iterator[Row]:
    spawn = multiprocessing.get_context("spawn")
    with patch.dict(os.environ, ISOPLETH_SIMD="avx2"), ProcessPoolExecutor(1, spawn) as pool:
        yield from pool.submit(_rows).result()
