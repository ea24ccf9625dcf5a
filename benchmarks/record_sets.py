"""Records of each kind that a metric or a file holds."""

import io

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.point_sets import as_table, generated
from isopleth.algorithms.tables.columns import vector_column
from isopleth.algorithms.tables.writer import stream_table
from tests.support.people import skewed, words

START = np.datetime64("2026-01-01", "us")
STEPS = 24


def points(rows: int, rng: np.random.Generator) -> pa.Table:
    return as_table(generated("skewed groups", rows, 3, rng))


def places(rows: int, rng: np.random.Generator) -> pa.Table:
    return as_table(generated("groups with noise", rows, 2, rng) * 3).rename_columns(["lat", "lon"])


def times(rows: int, rng: np.random.Generator) -> pa.Table:
    days = generated("groups with noise", rows, 1, rng)[:, 0]
    return pa.table({"seen": START + (days * 86_400_000).astype("timedelta64[ms]")})


def _drawn(rows: int, vocabulary: np.ndarray, rng: np.random.Generator) -> pa.Array:
    return pa.array(vocabulary).take(skewed(rng, vocabulary, rows))


def categories(rows: int, rng: np.random.Generator) -> pa.Table:
    return pa.table({f"kind{count}": _drawn(rows, words(rng, count, 2), rng) for count in (4, 12, 30, 100)})


def names(rows: int, rng: np.random.Generator) -> pa.Table:
    first, last = _drawn(rows, words(rng, 2000, 2), rng), _drawn(rows, words(rng, 30_000), rng)
    return pa.table({"name": pc.binary_join_element_wise(first, last, " ")})


def texts(rows: int, rng: np.random.Generator) -> pa.Table:
    """Twelve words, of which all but two are shared with a few other records."""
    vocabulary, original = words(rng, 20_000), rng.integers(rows // 20, size=rows)
    shared = [_drawn(rows // 20, vocabulary, rng).take(original) for _ in range(10)]
    own = [_drawn(rows, vocabulary, rng) for _ in range(2)]
    return pa.table({"text": pc.binary_join_element_wise(*shared, *own, " ")})


def log_lines(rows: int, rng: np.random.Generator) -> pa.Table:
    """Fifty templates of six fixed words, each with a user's name and two numbers."""
    vocabulary, template = words(rng, 2000), rng.integers(50, size=rows)
    fixed = [_drawn(50, vocabulary, rng).take(template) for _ in range(6)]
    numbers = [pa.array(rng.integers(10**6, size=rows)).cast(pa.string()) for _ in range(2)]
    parts = [numbers[0], *fixed[:4], _drawn(rows, words(rng, 500), rng), *fixed[4:], numbers[1]]
    return pa.table({"line": pc.binary_join_element_wise(*parts, " ")})


def series(rows: int, rng: np.random.Generator) -> pa.Table:
    walks = rng.normal(size=(30, STEPS)).cumsum(axis=1)[rng.integers(30, size=rows)]
    return pa.table({"series": vector_column(walks + rng.normal(0, 0.3, (rows, STEPS)))})


def mixed(rows: int, rng: np.random.Generator) -> pa.Table:
    """An id, three numbers, a category and a time."""
    table = points(rows, rng).add_column(0, "id", [np.arange(rows)])
    table = table.append_column("city", _drawn(rows, np.array(["Paris", "Zürich", "New York", "Rome"]), rng))
    return table.append_column("seen", times(rows, rng)["seen"])


def as_file(table: pa.Table, format: str) -> bytes:
    if format == "json":
        return b"[%b]" % as_file(table, "ndjson").strip().replace(b"\n", b",")
    if format == "npy":
        np.save(file := io.BytesIO(), np.column_stack(table.select(["x0", "x1", "x2"]).columns))
        return file.getvalue()
    if format == "xlsx":
        table.to_pandas().to_excel(file := io.BytesIO(), index=False)
        return file.getvalue()
    return b"".join(stream_table(table, format))
