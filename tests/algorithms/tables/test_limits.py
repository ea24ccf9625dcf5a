"""A body past a limit is refused before it takes the memory that it asks for."""

import gzip
import json
import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pyarrow as pa
import pytest

from isopleth.algorithms.tables import delimited, large_json, limits, writer
from isopleth.algorithms.tables.slices import slices
from tests.algorithms.tables.files import arrow, parquet, read, refusal, workbook

MEGABYTE = 1 << 20
DELTA = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
# The peak of the process's own memory; Linux would have ru_maxrss inherit the parent's.
READER = """
import pathlib, re, resource, sys
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.tables.reader import read_table
resource.setrlimit(resource.RLIMIT_AS, (6 << 30, 6 << 30))
for path in sys.argv[1:]:
    try:
        print(read_table(pathlib.Path(path).read_bytes()).shape)
    except InputError as error:
        print(error.code)
print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
"""


def far_cell():
    import io

    import openpyxl

    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "a", 1
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="reads its memory from /proc")
def test_small_bodies_that_expand_are_refused_in_little_memory(tmp_path):
    repeated = pa.table({"a": pa.DictionaryArray.from_arrays(np.zeros(9000, np.int32), ["x" * 900_000])})
    zeros = pa.record_batch({"a": np.zeros(MEGABYTE)})
    vectors = pa.FixedSizeListArray.from_arrays(zeros["a"], 1024)
    bodies = [
        gzip.compress(b"1" * 16 * MEGABYTE) * 20,
        parquet(repeated, store_schema=False, dictionary_pagesize_limit=2 * MEGABYTE, write_statistics=False),
        parquet(pa.table({"a": pa.nulls(limits.MAX_ROWS + 1)})),
        parquet(pa.table({"a": pa.chunked_array([["x" * 500_000] * 50] * 9)}), **DELTA),
        parquet(pa.table(dict.fromkeys("abcdefghi", zeros["a"]))),
        parquet(pa.table({"a": pa.chunked_array([vectors] * 9)}), row_group_size=len(vectors)),
        arrow(repeated),
        arrow(pa.Table.from_batches([zeros] * 9), pa.ipc.new_file, "zstd"),
        far_cell(),
    ]
    paths = [tmp_path / str(number) for number in range(len(bodies))]
    for path, body in zip(paths, bodies, strict=True):
        path.write_bytes(body)
    environment = {**os.environ, "ISOPLETH_MAX_BODY_BYTES": str(64 * MEGABYTE)}
    command = [sys.executable, "-c", READER, *paths]
    run = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    *codes, kilobytes = run.stdout.splitlines()
    assert codes == ["too_large"] * len(bodies)
    assert int(kilobytes) < 300_000


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_text_in_a_delta_encoding_is_measured_and_read(encoding):
    table = pa.table({"a": ["ab", "ac", None], "b": [["x"], [], ["y", "z"]]})
    body = parquet(table, use_dictionary=["b.list.element"], column_encoding={"a": encoding})
    assert read(body).to_pylist() == table.to_pylist()


TABLE = pa.table({"a": range(9), "b": range(9), "c": range(9)})
BODIES = {
    "csv": "a,b,c\n" + "1,2,3\n" * 9,
    "json": json.dumps(TABLE.to_pylist()),
    "xlsx": workbook(A=[list("abc")] + [[1, 2, 3]] * 9),
    "parquet": parquet(TABLE),
    "arrow": arrow(TABLE, compression="zstd"),
}


@pytest.mark.parametrize("format", BODIES)
@pytest.mark.parametrize(("limit", "most"), [("MAX_ROWS", 9), ("MAX_COLUMNS", 3), ("MAX_VALUES", 27)])
def test_each_format_is_held_to_the_shape(format, limit, most, monkeypatch):
    monkeypatch.setattr(limits, limit, most)
    assert read(BODIES[format]).shape == (9, 3)
    monkeypatch.setattr(limits, limit, most - 1)
    assert refusal(read, BODIES[format]).code == "too_large"


def test_a_workbook_is_measured_unzipped(monkeypatch):
    body = workbook(A=[["a"]] + [["x" * 30_000]] * 40)
    monkeypatch.setattr(limits, "MAX_BODY_BYTES", MEGABYTE)
    assert refusal(read, body).code == "too_large"


def test_long_text_is_named():
    text = "x" * (limits.MAX_TEXT_BYTES + 1)
    for body in (
        f"note\nb\n{text}\n",
        json.dumps([{"note": "b"}, {"note": text}]),
        arrow(pa.table({"note": ["b", text]})),
    ):
        assert "Row 2, field 'note'" in refusal(read, body).detail


@pytest.mark.parametrize("depth", [40, 100_000])
@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
def test_deep_nesting(depth, opening, closing):
    assert "nesting" in refusal(read, f'[{{"a":{opening * depth}"x"{closing * depth}}}]').detail


def test_the_service_answers_with_the_right_status(api, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BODY_BYTES", 1000)
    assert api.post("/v1/datasets", data=gzip.compress(b"a\n" + b"1\n" * 1000)).status_code == 413
    assert api.post("/v1/datasets", data=b"a\n1", headers={"Content-Type": "image/png"}).status_code == 415
    assert api.get("/v1/datasets").json()["items"] == []


@pytest.mark.parametrize("between", [",", ",\n  ", "\n", "\r\n"])
@pytest.mark.parametrize("note", ["plain", "}, {", '"},{"', "}\n{"])
def test_large_json_is_the_same_wherever_it_is_cut(monkeypatch, between, note):
    records = [{"n": n, "note": f"a{note}b"} for n in range(30)]
    body = between.join(map(json.dumps, records))
    monkeypatch.setattr(large_json, "MIN_BYTES", 300)
    for size in range(40, 75, 2):
        monkeypatch.setattr(large_json, "_PIECE_BYTES", size)
        assert read(f"[{body}]" if "," in between else body).to_pylist() == records


@pytest.mark.parametrize("record", ['{"n": 1}', "[1, 2]"])
def test_large_json_that_lacks_a_comma_is_refused(record):
    half = ",".join([record] * 20_000)
    assert len(read(f"[{half},{half}]")) == 40_000
    assert refusal(read, f"[{half} {half}]").code == "invalid_json"


@pytest.mark.parametrize("format", ["csv", "ndjson"])
def test_short_lists_are_written_within_what_was_reserved(format):
    table = pa.table({"tags": [["a"]] * 20_000})
    list(writer.stream_table(table[:1], format))
    tracemalloc.start()
    try:
        list(writer.stream_table(table, format))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < writer.writing_memory(table, format)


def test_slices_stay_small_where_long_values_stand_together():
    table = pa.table({"text": ["a"] * 5000 + ["b" * 1000] * 50})
    pieces = list(slices(table, 4000))
    assert pa.concat_tables(pieces) == table
    assert max(piece.nbytes for piece in pieces) <= 8000


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\n\n"])
@pytest.mark.parametrize("last", ["1.5,a", "n/a,a", '2.5,"a\nb"'])
def test_large_csv_is_the_same_wherever_it_is_cut(monkeypatch, ending, last):
    body = ending.join(['"x","y"', *(f"{n}.25,b{n}" for n in range(30)), last, ""])
    whole = read(body)
    for size in range(1, 30, 2):
        monkeypatch.setattr(delimited, "_PIECE_BYTES", size)
        assert read(body) == whole
