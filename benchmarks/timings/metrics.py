"""An HDBSCAN fit under every metric, on records that suit it."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa

import isopleth
from benchmarks import record_sets
from benchmarks.clock import EVERY_SIZE, Clock
from isopleth.algorithms.distances.metric import Metric
from isopleth.algorithms.distances.registry import all_metrics

Maker = Callable[[int, np.random.Generator], pa.Table]
# By the metric's name, or else by its module's.
RECORDS: dict[str, Maker] = {
    "numbers": record_sets.points,
    "categories": record_sets.categories,
    "gower": lambda rows, rng: record_sets.mixed(rows, rng).drop_columns("id"),
    "haversine": record_sets.places,
    "place_and_time": record_sets.times,
    "strings": record_sets.names,
    "sets": record_sets.texts,
    "semantic": record_sets.texts,
    "template": record_sets.log_lines,
    "series": record_sets.series,
    "profiles": record_sets.series,
}
OPTIONS = {"minkowski": {"p": 3}, "cyclic": {"period": 86_400}}


def _maker(metric: type[Metric]) -> Maker:
    return RECORDS.get(metric.name) or RECORDS[metric.__module__.rpartition(".")[2]]


def run(clock: Clock) -> None:
    for rows, rng in clock.rounds("estimator", EVERY_SIZE):
        tables: dict[Maker, pa.Table] = {}
        for name, metric in all_metrics().items():
            if clock.affords(name):
                if (make := _maker(metric)) not in tables:
                    tables = {make: make(rows, rng)}
                term = {"fields": tables[make].column_names, "metric": name, **OPTIONS.get(name, {})}
                clock.time(name, partial(isopleth.HDBSCAN(distance=[term]).fit, tables[make]))
        if clock.affords(job := "automatic, mixed records"):
            clock.time(job, partial(isopleth.HDBSCAN().fit, record_sets.mixed(rows, rng)))
