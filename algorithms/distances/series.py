"""Reads records as series: several number fields are one series, and each vector field is an attribute."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.kernel import Kernel
from isopleth.algorithms.core.points import Comparer, Geometry, Part, Payload, Ragged, offsets_for
from isopleth.algorithms.core.progress import spans
from isopleth.algorithms.distances.metric import Learned, Learning, RecordError
from isopleth.algorithms.distances.scaling import learn_scaling, scaled
from isopleth.algorithms.distances.values import (
    MAX_MAGNITUDE,
    all_usable,
    number_matrix,
    ragged,
    row_numbers,
    too_large,
)

MAX_STEPS = 100_000
STEPS_AT_ONCE = 1 << 16
# For the plan: among this many records or fewer, lower bounds rule out no pair.
UNPRUNED_ROWS = 100


def attributes(columns: pa.Table) -> list[Ragged]:
    """The series of each attribute. Missing values are still there, as NaN."""
    is_vector = [pa.types.is_nested(kind) for kind in columns.schema.types]
    if all(is_vector):
        return [ragged(column) for column in columns.columns]
    if any(is_vector):
        raise InputError("A series is either number fields, one for each step, or vector fields; not both.")
    matrix = number_matrix(columns, [1] * columns.num_columns)
    return [Ragged(np.arange(len(matrix) + 1) * columns.num_columns, matrix.reshape(-1))]


def _finite(series: Ragged, names: list[str]) -> Ragged:
    """Without the steps that lack a value."""
    if all_usable(series.values):
        return series
    kept = np.isfinite(series.values).all(axis=1)
    if not kept.all():
        series = Ragged(offsets_for(kept)[series.offsets], series.values[kept])
    if len(huge := np.argwhere(np.abs(series.values) > MAX_MAGNITUDE)):
        step, attribute = huge[0]
        name = names[attribute] if len(names) == series.values.shape[1] else f"{names[0]} … {names[-1]}"
        raise too_large(row_numbers(series.offsets)[step], name)
    return series


def separate(columns: pa.Table) -> list[Ragged]:
    """Each attribute on its own, as steps x 1."""
    found, names = attributes(columns), columns.schema.names
    return [
        _finite(Ragged(series.offsets, series.values.reshape(-1, 1)), [name] if len(found) > 1 else names)
        for series, name in zip(found, names, strict=False)
    ]


def steps(columns: pa.Table) -> Ragged:
    """The attributes together, as steps x attributes. A record that lacks one has no steps."""
    found, names = attributes(columns), columns.schema.names
    lengths = np.array([np.diff(series.offsets) for series in found])
    complete = lengths.all(axis=0)
    if len(uneven := np.flatnonzero(complete & (lengths != lengths[0]).any(axis=0))):
        sizes = ", ".join(
            f"{name!r} has {size}" for name, size in zip(names, lengths[:, uneven[0]], strict=True)
        )
        raise RecordError(uneven[0], f"the fields of a series need as many steps each, but {sizes}.")
    if len(long := np.flatnonzero(lengths[0] > MAX_STEPS)):
        raise RecordError(long[0], f"the series has over {MAX_STEPS:,} steps. Thin it out, or use features.")
    values = [series.values[complete.repeat(sizes)] for series, sizes in zip(found, lengths, strict=True)]
    offsets = offsets_for(lengths[0] * complete)
    stacked = np.column_stack(values)
    stacked += 0.0  # -0.0 must have the bytes of 0.0
    return _finite(Ragged(offsets, stacked), names)


def learn_steps(columns: pa.Table, how: Learning) -> Learned:
    """One centre and spread for each attribute, over all the steps of all the records."""
    if how.standardize == "none":
        return {}
    series = steps(columns)
    return learn_scaling(series.values, how.standardize, copies_of_steps(series, how.copies))


def copies_of_steps(series: Ragged, copies: np.ndarray | None) -> np.ndarray | None:
    return None if copies is None else copies.repeat(np.diff(series.offsets))


def scaled_steps(columns: pa.Table, learned: Learned) -> Ragged:
    series = steps(columns)
    return _finite(Ragged(series.offsets, scaled(series.values, learned)), columns.schema.names)


def by_length(series: Ragged) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Batches of records of one length above 0, with their steps' positions as records x steps."""
    lengths = np.diff(series.offsets)
    order = np.argsort(lengths)
    for rows in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
        if len(rows) and (length := lengths[rows[0]]):
            for start, stop in spans(len(rows), STEPS_AT_ONCE // length + 1):
                yield rows[start:stop], series.offsets[rows[start:stop], None] + np.arange(length)


def in_order(series: Ragged) -> Ragged:
    """Each record's steps sorted by value, for metrics that ignore their order."""
    ordered = np.empty_like(series.values)
    for _, steps in by_length(series):
        if ordered.shape[1] == 1:
            ordered[:, 0][steps] = np.sort(series.values[:, 0][steps])
        else:
            order = np.lexsort([attribute[steps] for attribute in series.values.T[::-1]])
            ordered[steps] = series.values.take(steps[:, :1] + order, axis=0)
    ordered += 0.0
    return Ragged(series.offsets, ordered)


def per_record(ufunc: np.ufunc, series: Ragged) -> np.ndarray:
    """Records x attributes: each reduced over its steps; NaN with none."""
    result = np.full((len(series), series.values.shape[1]), np.nan)
    present = np.diff(series.offsets) > 0
    result[present] = ufunc.reduceat(series.values, series.offsets[:-1][present], axis=0)
    return result


@dataclass(frozen=True)
class RunComparer(Comparer):
    """Makes `kernel(queries, references, *settings)`. `cost` takes the mean length of a run."""

    kernel: Callable[..., Kernel]
    settings: tuple[Any, ...]
    cost: Callable[[float], float]
    # The share of the pairs that pass the bounds falls as this power of the number of records.
    pruning: float = 0.0

    def prepare(self, references: Payload) -> Callable[[Payload], Kernel]:
        return lambda queries: self.kernel(queries[0], references[0], *self.settings)

    def nanoseconds(self, references: Payload) -> float:
        runs = cast(Ragged, references[0])
        return 10 + self.cost(len(runs.values) / max(len(runs), 1))

    def measured_share(self, rows: int) -> float:
        return (UNPRUNED_ROWS / max(rows, UNPRUNED_ROWS)) ** self.pruning

    def part(
        self,
        runs: Ragged,
        bound: tuple[np.ndarray, Geometry] | None = None,
        present: np.ndarray | None = None,
    ) -> Part:
        """`bound` has coordinates that bound the distance from below. By default an empty run is missing."""
        present = np.diff(runs.offsets) > 0 if present is None else present
        coordinates, geometry = bound or (np.empty((len(runs), 0)), Geometry())
        # The bound is shrunk a little, since it rounds differently from the kernel.
        geometry = replace(geometry, stretch=geometry.stretch * (1 - 1e-9))
        return Part(
            1.0, 1.0, present, np.where(present[:, None], coordinates, np.nan), geometry, (runs,), self
        )
