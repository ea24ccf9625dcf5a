"""Each format in and out beside pandas and pyarrow."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet

from benchmarks.harness import Row, best_times, duration
from isopleth.service.tables.reading import read_table
from isopleth.service.tables.writing import MEDIA_TYPES, stream_table

SIZES = (100, 10_000, 1_000_000)
LARGEST_WORKBOOK = 10_000


def mixed_table(rows: int) -> pa.Table:
    rng = np.random.default_rng(rows)
    city = pa.array(["Paris", "Zürich", "New York", "Rome"]).take(rng.integers(4, size=rows))
    return pa.table(
        {"id": np.arange(rows), "x": rng.normal(size=rows), "y": rng.normal(size=rows), "city": city}
    )


def written(table: pa.Table, format: str) -> bytes:
    return b"".join(stream_table(table, format))


def into_bytes(write: Callable[[io.BytesIO], Any]) -> bytes:
    write(file := io.BytesIO())
    return file.getvalue()


def write_arrow(table: pa.Table, file: io.BytesIO) -> None:
    with pa.ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table)


READERS: dict[str, tuple[str, Callable[[io.BytesIO], Any]]] = {
    "csv": ("pyarrow", pyarrow.csv.read_csv),
    "ndjson": ("pyarrow", pyarrow.json.read_json),
    "parquet": ("pyarrow", pyarrow.parquet.read_table),
    "arrow": ("pyarrow", lambda file: pa.ipc.open_stream(file).read_all()),
    "json": ("pandas", partial(pd.read_json, precise_float=True)),
    "xlsx": ("pandas", partial(pd.read_excel, engine="calamine")),
}
WRITERS: dict[str, tuple[str, Callable[[pa.Table, io.BytesIO], Any]]] = {
    "csv": ("pyarrow", pyarrow.csv.write_csv),
    "ndjson": ("pandas", lambda table, file: table.to_pandas().to_json(file, orient="records", lines=True)),
    "parquet": ("pyarrow", pyarrow.parquet.write_table),
    "arrow": ("pyarrow", write_arrow),
}


def check_same(found: Any, table: pa.Table) -> None:
    name = table.column_names[1]
    if found.shape != table.shape or not np.allclose(
        np.asarray(found[name]), table[name].to_numpy(), atol=1e-9
    ):
        raise AssertionError("a route gave another table")


def beside(job: str, times: dict[str, float], peer: str) -> Row:
    """No goal: the peers neither check the file nor type its text."""
    return Row(
        job,
        f"{duration(times['ours'])} ({times[peer] / times['ours']:.2f}x)",
        f"{peer} {duration(times[peer])}",
    )


def reading(job: str, table: pa.Table, format: str, body: bytes) -> Row:
    peer, read = READERS[format]
    times, answers = best_times({"ours": lambda: read_table(body), peer: lambda: read(io.BytesIO(body))})
    for answer in answers.values():
        check_same(answer, table)
    return beside(job, times, peer)


def writing(job: str, table: pa.Table, format: str) -> Row:
    peer, write = WRITERS[format]
    times, answers = best_times(
        {"ours": lambda: written(table, format), peer: lambda: into_bytes(partial(write, table))}
    )
    for answer in answers.values():
        check_same(READERS[format][1](io.BytesIO(answer)), table)
    return beside(job, times, peer)


def formats(rows: int) -> Iterator[Row]:
    table = mixed_table(rows)
    bodies = {format: written(table, format) for format in MEDIA_TYPES}
    bodies["json"] = b"[%b]" % bodies["ndjson"].strip().replace(b"\n", b",")
    if rows <= LARGEST_WORKBOOK:
        bodies["xlsx"] = into_bytes(partial(table.to_pandas().to_excel, index=False))
    for format, body in bodies.items():
        yield reading(f"Read {format}, {rows:,} rows", table, format, body)
    for format in MEDIA_TYPES:
        yield writing(f"Write {format}, {rows:,} rows", table, format)


def one_record() -> Row:
    body, expected = b'[{"id": 7, "x": 0.5, "y": 2, "city": "Rome"}]', mixed_table(1).schema
    times, _ = best_times({"ours": lambda: read_table(body, "application/json", expected=expected)})
    return Row("Read one JSON record of four fields", duration(times["ours"]))


def blobs(rows: int, dimensions: int) -> pa.Table:
    rng = np.random.default_rng(dimensions)
    centres = rng.uniform(-60, 60, size=(20, dimensions))
    points = centres[rng.integers(20, size=rows)] + rng.normal(size=(rows, dimensions))
    return pa.table({f"x{axis}": points[:, axis] for axis in range(dimensions)})


def run() -> Iterator[Row]:
    for rows in SIZES:
        yield from formats(rows)
    wide = blobs(10_000, 384)
    yield reading("Read csv, 10,000 x 384", wide, "csv", written(wide, "csv"))
    yield one_record()
