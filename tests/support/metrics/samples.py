"""Random tables for the metrics, with copies, ties and missing values."""

from datetime import UTC, datetime, timedelta
from functools import partial

import numpy as np
import pyarrow as pa

from isopleth.algorithms.tables.columns import DICT, TIME

VECTOR = pa.list_(pa.float64())
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def table(rng, rows, **makers):
    """From a (maker, type) for each field. Some rows are copies, and some values are missing."""
    made = []
    for _ in range(rows):
        fresh = {name: None if rng.random() < 0.04 else make() for name, (make, _) in makers.items()}
        made.append(made[rng.integers(len(made))] if made and rng.random() < 0.1 else fresh)
    return pa.Table.from_pylist(made, pa.schema({name: kind for name, (_, kind) in makers.items()}))


def numbers(rng, rows):
    return table(
        rng,
        rows,
        x=(lambda: rng.normal(3 * rng.integers(3)), pa.float64()),
        count=(lambda: rng.integers(-3, 3), pa.int64()),
        vector=(lambda: rng.normal(size=3) / 2, VECTOR),
    )


def complete_numbers(rng, rows):
    return numbers(rng, 2 * rows).drop_null().slice(0, rows)


def dicts(rng, rows, keys=60):
    def amounts():
        chosen = {f"k{int(keys * rng.random() ** 3)}" for _ in range(rng.integers(7))}
        return {key: rng.choice([-0.5, 0, 0.25, 0.25, rng.normal()]) for key in sorted(chosen)}

    return table(rng, rows, amounts=(amounts, DICT), x=(lambda: rng.integers(2) / 2, pa.float64()))


def places(rng, rows):
    return table(
        rng,
        rows,
        lat=(lambda: rng.choice([90, -89.9, rng.uniform(-90, 90), rng.normal(10)]), pa.float64()),
        lon=(lambda: rng.choice([180, -180, -179.5, rng.uniform(-180, 360)]), pa.float64()),
    )


def moment(rng):
    return EPOCH + timedelta(seconds=1.7e9 + rng.integers(-2_000_000, 2_000_000) / 10)


def times(rng, rows):
    return table(
        rng, rows, at=(partial(moment, rng), TIME), seconds=(lambda: rng.normal(0, 1e5), pa.float64())
    )


def categories(rng, rows):
    return table(
        rng,
        rows,
        colour=(lambda: str(rng.choice(["red", "Red", "grün", "a longer name than 8"])), pa.string()),
        size=(lambda: rng.integers(-9, -6), pa.int64()),
        flag=(lambda: bool(rng.integers(2)), pa.bool_()),
    )


def mixed(rng, rows):
    extra = table(
        rng, rows, at=(partial(moment, rng), TIME), x=(rng.normal, pa.float64()), one=(lambda: 1, pa.int64())
    )
    return pa.table(
        {**categories(rng, rows).to_pydict(), **{name: extra[name] for name in extra.column_names}}
    )


def bits(rng, rows):
    return table(
        rng,
        rows,
        bits=(lambda: rng.integers(2, size=9) / 2, VECTOR),
        flag=(lambda: rng.integers(2), pa.int64()),
    )


def series(rng, rows, lengths=(1, 20), fields=("a", "b"), spread=1):
    made = []
    for _ in range(rows):
        length = rng.integers(*lengths)
        walks = rng.normal(size=(len(fields), length)).cumsum(axis=1).round(1) * spread
        walks[0] *= rng.random() > 0.1
        if lengths[1] - lengths[0] > 1 and rng.random() < 0.2:
            walks[-1, rng.integers(length)] = np.nan
        fresh = {
            name: None if rng.random() < 0.03 else walk for name, walk in zip(fields, walks, strict=True)
        }
        made.append(made[rng.integers(len(made))] if made and rng.random() < 0.1 else fresh)
    return pa.Table.from_pylist(made, pa.schema(dict.fromkeys(fields, VECTOR)))


def wide_series(rng, rows):
    return pa.table(
        {f"t{step}": values for step, values in enumerate(rng.normal(size=(12, rows)).cumsum(axis=0))}
    )


def tracks(rng, rows):
    return series(rng, rows, (1, 40), ("lat", "lon"), spread=2)
