"""Each format in and out."""

import csv
import gzip
import io
import json
import math
from contextlib import suppress
from datetime import date
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.tables import large_json
from isopleth.algorithms.tables.columns import ARROW_TYPES
from isopleth.algorithms.tables.options import ReadOptions
from isopleth.algorithms.tables.reader import upload_of
from isopleth.algorithms.tables.writer import MEDIA_TYPES, json_rows
from tests.algorithms.tables.files import EVERY_TYPE, arrow, parquet, read, refusal, rows, workbook, written


@pytest.mark.parametrize("format", MEDIA_TYPES)
@pytest.mark.parametrize("copies", [1, 12_000])
def test_what_is_written_reads_back(format, copies):
    table = EVERY_TYPE.take(np.tile(np.arange(3), copies))
    body = written(table, format)
    assert read(body, MEDIA_TYPES[format]).equals(table)
    assert read(gzip.compress(body, 1), "application/x-www-form-urlencoded").equals(table)


@pytest.mark.parametrize("format", ["csv", "arrow", "parquet"])
def test_an_empty_table_keeps_its_columns(format):
    assert read(written(EVERY_TYPE[:0], format)).shape == (0, 8)


def test_nothing_infinite_is_written():
    table = pa.table({"x": [math.inf, math.nan, 1.5], "inner": [[{"a": math.nan}]] * 3})
    wanted = [{"x": x, "inner": [{"a": None}]} for x in (None, None, 1.5)]
    assert json_rows(table) == wanted
    assert list(map(json.loads, written(table, "ndjson").splitlines())) == wanted
    assert written(table.select(["x"]), "csv") == b'x\n""\n""\n1.5\n'
    assert pa.ipc.open_stream(written(table, "arrow")).read_all()["x"].null_count == 2


def test_csv_leaves_amounts_and_phone_numbers_as_they_are():
    texts = ["-5.50", "-$1,200.50", "-5%", "+44 113 496 0000"]
    formulas = ["+1 (555) 010-0199", "+1+1", "-2+3", "+1234567+A1", "-1\n=A1"]
    found = csv.reader(io.StringIO(written(pa.table({"text": texts + formulas}), "csv").decode()))
    assert [row[0] for row in found][1:] == texts + ["'" + each for each in formulas]


def test_only_csv_guards_formulas():
    texts = ["=1+1", "+x", "-x", "@x", "\tx", " =x", "a=b"]
    table = pa.table({"=id": texts, "label": [-1] * 7})
    guarded = [["'" + text, "-1"] for text in texts[:-1]] + [["a=b", "-1"]]
    assert list(csv.reader(io.StringIO(written(table, "csv").decode()))) == [["'=id", "label"], *guarded]
    assert [json.loads(line)["=id"] for line in written(table, "ndjson").splitlines()] == texts


@pytest.mark.parametrize(
    "pack",
    [parquet, arrow, lambda table: arrow(table, pa.ipc.new_file, "lz4")],
    ids=["parquet", "stream", "file"],
)
def test_typed_files_of_any_layout(pack):
    table = pa.table(
        {
            "small": pa.array([1], pa.uint8()),
            "huge": pa.array([2**64 - 1], pa.uint64()),
            "money": [Decimal("0.10")],
            "gone": pa.array([math.inf], pa.float32()),
            "kind": pa.array(["12"]).dictionary_encode(),
            "long": pa.array(["a"], pa.large_string()),
            "day": [date(2024, 1, 31)],
            "local": pa.array([1], pa.timestamp("ns", "Asia/Tokyo")),
            "span": pa.array([1500], pa.duration("ms")),
            "counts": pa.array([[1, 2]], pa.large_list(pa.int8())),
            "tags": [["a", None]],
            "bag": [{"a": 1, "b": None}],
            "home": [{"city": "Rome"}],
            "none": [None],
            "__index_level_0__": [5],
        }
    )
    assert rows(pack(table)) == [
        {"small": 1, "huge": str(2**64 - 1), "money": 0.1, "gone": None, "kind": "12", "long": "a"}
        | {"day": "2024-01-31T00:00:00Z", "local": "1970-01-01T00:00:00Z", "span": 1.5, "counts": [1, 2]}
        | {"tags": ["a"], "bag": {"a": 1}, "home.city": "Rome", "none": None}
    ]


@pytest.mark.parametrize("kind", [pa.date32(), pa.timestamp("s"), pa.timestamp("ms"), pa.timestamp("us")])
def test_an_infinite_time_is_missing(kind):
    ticks = np.dtype(f"i{kind.byte_width}")
    column = pa.array(np.array([np.iinfo(ticks).max, -np.iinfo(ticks).max, 0], ticks)).cast(kind)
    assert [row["t"] for row in rows(arrow(pa.table({"t": column})))] == [None, None, "1970-01-01T00:00:00Z"]


def test_a_list_view_keeps_its_items():
    table = pa.table({"v": pa.array([[1, 2], None, [3]], pa.list_view(pa.int64()))})
    assert rows(arrow(table)) == table.to_pylist()


def test_a_second_stream_is_not_dropped():
    assert "several Arrow streams" in refusal(read, arrow(EVERY_TYPE) * 2).detail


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["<f2", "<f4", ">f8", "<i8"])
def test_a_numpy_matrix_is_a_column_of_vectors(kind):
    matrix = np.arange(6).astype(kind).reshape(2, 3).T
    assert read(npy(matrix))["vector"].to_pylist() == matrix.tolist()


def test_other_numpy_arrays_are_refused():
    assert "shape (3,)" in refusal(read, npy(np.zeros(3))).detail
    assert "Object arrays" in refusal(read, npy(np.array([[{}]]))).detail


def test_embeddings_keep_their_width_and_precision():
    kind = pa.list_(pa.float32(), 2)
    assert read(parquet(pa.table({"v": pa.array([[0.1, 1]], pa.list_(pa.float32()))})))["v"].type == kind


@pytest.mark.parametrize(
    "last", [{}, {"n": 0.5}, {"n": 10**20}, {"new": 1}, {"text": 5}, {"text": "}, {"}, {"x": math.nan}]
)
@pytest.mark.parametrize("shape", ["array", "wrapped", "lines"])
def test_large_json_equals_small(shape, last):
    rng = np.random.default_rng(0)
    records = [{"n": n, "x": rng.normal(), "text": f"é{n}", "v": [rng.normal(), 1]} for n in range(2000)]
    records.append(last)
    body = "\n".join(map(json.dumps, records))
    if shape != "lines":
        body = json.dumps({"records": records} if shape == "wrapped" else records, indent=1)
    assert last or large_json.read_flat(body.encode())
    assert read(body).equals(upload_of(records, ReadOptions(), None).table)


def test_a_late_decimal_or_long_row_is_read():
    body = "n,x,text\n" + "1,0.5,a\n" * 200_000 + f"1.5,NA,{'b' * 900_000}\n"
    assert read(body)[-1:].to_pylist() == [{"n": 1.5, "x": None, "text": "b" * 900_000}]


def test_an_unknown_media_type_is_refused():
    assert refusal(read, "a\n1\n", "multipart/form-data").code == "unsupported_media_type"


PIECES = [
    "1",
    "0",
    "12",
    ".",
    ",",
    ";",
    "\n",
    "\r",
    '"',
    " ",
    "-",
    "/",
    "e",
    "a",
    "[",
    "]",
    "{",
    "}",
    ":",
    "%",
]
PIECES += ["$", "é", "٣", "\t", "\0", "NA", "2024-01-31", "null", "Total", "9" * 20, "kg"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(10**25), 10**25)
    | st.floats()
    | TEXTS.map(lambda text: text[:12]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=4,
)
SCHEMAS = st.none() | st.sampled_from(
    [pa.schema({"a": kind}) for kind in (pa.int64(), *ARROW_TYPES.values())]
)


def reads_or_refuses(body, **options):
    with suppress(InputError):
        table = read(body, **options)
        table.validate(full=True)
        json.dumps(json_rows(table), allow_nan=False)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.sampled_from(["", "a\n", "a,b\n", "a;b\n1;2\n"]), TEXTS, SCHEMAS)
def test_any_text_is_read_or_refused(start, text, expected):
    reads_or_refuses(start + text, expected=expected)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(VALUES, max_size=4), st.booleans(), SCHEMAS)
def test_any_json_is_read_or_refused(values, keyed, expected):
    reads_or_refuses(json.dumps([{"a": value} for value in values] if keyed else values), expected=expected)


@pytest.mark.parametrize(
    "body",
    [
        parquet(EVERY_TYPE),
        arrow(EVERY_TYPE),
        arrow(EVERY_TYPE, pa.ipc.new_file, "zstd"),
        workbook(A=[["a"], [1]]),
        npy(np.eye(2)),
    ],
    ids=["parquet", "stream", "file", "xlsx", "npy"],
)
def test_a_damaged_file_is_read_or_refused(body):
    rng = np.random.default_rng(0)
    for _ in range(150):
        damaged = bytearray(body)
        damaged[rng.integers(len(body))] = rng.integers(256)
        reads_or_refuses(bytes(damaged))


def test_json_columns_pass_through():
    table = pa.table({"reasons": pa.array(['[{"value":1}]', None], pa.json_())})
    wanted = [{"reasons": [{"value": 1}]}, {"reasons": None}]
    assert json_rows(table) == list(map(json.loads, written(table, "ndjson").splitlines())) == wanted
    assert written(table, "csv") == b'reasons\n"[{""value"":1}]"\n""\n'


@pytest.mark.parametrize("indent", [None, 1])
def test_large_arrays_of_numbers(indent):
    matrix = np.random.default_rng(0).normal(size=(3000, 3)).tolist()
    body = json.dumps(matrix, indent=indent)
    assert large_json.read_flat(body.encode())
    assert read(body)["vector"].to_pylist() == matrix
    assert "not valid JSON" in refusal(read, body[:-1]).detail
    assert "Row 3001" in refusal(read, body[:-1] + ", null]").detail
