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
from benchmarks.point_sets import as_table, generated
from benchmarks.record_sets import as_file, mixed
from isopleth.algorithms.tables.reader import read_table

ROWS = 1_000_000
WORKBOOK_ROWS = 10_000


def into_bytes(write: Callable[[io.BytesIO], Any]) -> bytes:
    write(file := io.BytesIO())
    return file.getvalue()


def write_arrow(table: pa.Table, file: io.BytesIO) -> None:
    with pa.ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table)


def write_ndjson(table: pa.Table, file: io.BytesIO) -> None:
    table.to_pandas().to_json(file, orient="records", lines=True, date_format="iso")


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
    "ndjson": ("pandas", write_ndjson),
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


def reading(job: str, table: pa.Table, format: str) -> Row:
    body, (peer, read) = as_file(table, format), READERS[format]
    times, answers = best_times({"ours": lambda: read_table(body), peer: lambda: read(io.BytesIO(body))})
    for answer in answers.values():
        check_same(answer, table)
    return beside(job, times, peer)


def writing(job: str, table: pa.Table, format: str) -> Row:
    peer, write = WRITERS[format]
    times, answers = best_times(
        {"ours": lambda: as_file(table, format), peer: lambda: into_bytes(partial(write, table))}
    )
    for answer in answers.values():
        check_same(READERS[format][1](io.BytesIO(answer)), table)
    return beside(job, times, peer)


def run() -> Iterator[Row]:
    table = mixed(ROWS, np.random.default_rng(0))
    for format in READERS:
        part = table[:WORKBOOK_ROWS] if format == "xlsx" else table
        yield reading(f"Read {format}, {len(part):,} rows", part, format)
    yield reading("Read csv, 10,000 x 384", as_table(generated("separate groups", 10_000, 384)), "csv")
    for format in WRITERS:
        yield writing(f"Write {format}, {ROWS:,} rows", table, format)
