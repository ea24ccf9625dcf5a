"""Fits with no settings, of the tables that take a path of their own: weighted, wide, or of text."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from benchmarks import record_sets
from benchmarks.clock import EVERY_SIZE, Clock
from benchmarks.point_sets import topic_vectors
from isopleth.algorithms.tables.columns import vector_column
from tests.support.service import each_backend


def _weighted(rows: int, rng: np.random.Generator) -> pa.Table:
    return record_sets.points(rows, rng).append_column("count", [rng.integers(1, 20, rows)])


def _embeddings(rows: int, _: np.random.Generator) -> pa.Table:
    return pa.table({"vector": vector_column(topic_vectors(rows, 384)[0])})


FITS: dict[str, tuple[Callable[[int, np.random.Generator], pa.Table], dict[str, Any]]] = {
    "Three numbers": (record_sets.points, {}),
    "The same with `weight_field`": (_weighted, {"weight_field": "count"}),
    "Embeddings of 384 numbers": (_embeddings, {}),
    "Log lines": (record_sets.log_lines, {}),
    "Texts, by their words": (record_sets.texts, {}),
    "Texts, under `semantic`": (
        record_sets.texts,
        {"distance": [{"fields": ["text"], "metric": "semantic"}]},
    ),
}


def run(clock: Clock) -> None:
    for backend, api in each_backend():
        for rows, rng in clock.rounds(backend, EVERY_SIZE):
            for job, (make, settings) in FITS.items():
                if clock.affords(job):
                    clock.time(job, partial(api.fit, dataset=api.upload(make(rows, rng)), **settings))
