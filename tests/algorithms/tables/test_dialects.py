"""The types that pandas, Polars, Spark and DuckDB write."""

import io
import struct
from datetime import date, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from isopleth.algorithms.tables.frames import frame_to_arrow
from tests.algorithms.tables.files import arrow, parquet, read, refusal, rows

FRAME = pd.DataFrame({"x": [0.5, 1.5, 2.5]})


def values(column, pack=arrow):
    return [row["v"] for row in rows(pack(pa.table({"v": column})))]


@pytest.mark.parametrize("save", ["to_parquet", "to_feather"])
@pytest.mark.parametrize("ids", [pd.RangeIndex(1, 4), pd.RangeIndex(30, 0, -10), pd.Index([7, 2, 3])])
def test_a_named_index_is_a_column(save, ids):
    getattr(FRAME.set_axis(ids.rename("id")), save)(file := io.BytesIO())
    assert read(file.getvalue()).to_pydict() == {"id": list(ids), "x": [0.5, 1.5, 2.5]}


def test_a_range_index_is_left_out_if_it_is_unnamed_or_stale():
    assert read(arrow(pa.table(FRAME))).column_names == ["x"]
    assert read(arrow(pa.table(FRAME.rename_axis("id"))[1:])).column_names == ["x"]


def test_periods_and_bins_are_read_whether_or_not_pandas_is_loaded(client):
    frame = pd.DataFrame({"month": pd.PeriodIndex(["2024-01", None], freq="M")})
    assert read(frame.to_parquet())["month"].to_pylist() == ["2024-01", None]
    frame.assign(bin=pd.cut([1, 9], [0, 5, 10])).to_feather(file := io.BytesIO())
    stored = client.upload(file.getvalue()).records()
    assert stored.iloc[0].tolist() == ["2024-01", '{"left":0,"right":5}']


def test_sparks_times_keep_their_century():
    moments = [datetime(9999, 12, 31), datetime(1, 1, 1, 0, 0, 0, 5)]
    found = values(
        moments, lambda table: parquet(table, use_deprecated_int96_timestamps=True, store_schema=False)
    )
    assert found == [f"{moment.isoformat()}Z" for moment in moments]


def test_sparks_sparse_vectors_are_filled_in():
    dense = {"type": 1, "size": None, "indices": None, "values": [1.0, 2.0, 3.0]}
    sparse = {"type": 0, "size": 3, "indices": [2], "values": [9.0]}
    assert values([sparse, None, dense, sparse], parquet) == [[0, 0, 9], None, [1, 2, 3], [0, 0, 9]]
    assert "damaged" in refusal(values, [sparse | {"indices": [3]}]).detail
    assert refusal(values, [sparse | {"size": 2**31 - 1}]).code == "too_large"


@pytest.mark.parametrize(
    ("column", "wanted"),
    [
        (pa.array([500], pa.duration("ns")), [5e-7]),
        (pa.array([10**13], pa.duration("s")), [1e13]),
        (pa.array([None, (0, 1, 5 * 10**8)], pa.month_day_nano_interval()), [None, 86_400.5]),
        (pa.array([[1500]], pa.list_(pa.duration("ms"))), [[1.5]]),
        (pa.array([2**63 - 1, 1 - 2**63], pa.timestamp("ns")), [None, None]),
        (pa.array([1, 0], pa.int8()).cast(pa.bool8()), [True, False]),
        (pa.array([[2**60 + 1]]), [[str(2**60 + 1)]]),
        (pa.ListArray.from_arrays([0, 1], pa.array(["a"], pa.string_view()).dictionary_encode()), [["a"]]),
        (pa.array([b"caf\xc3\xa9"]), ["café"]),
    ],
    ids=lambda each: str(getattr(each, "type", "")),
)
def test_a_type_gives_the_value_that_was_meant(column, wanted):
    assert values(column) == wanted


@pytest.mark.parametrize(
    "column",
    [
        pa.array([(1, 0, 0)], pa.month_day_nano_interval()),
        pa.array([struct.pack("<qq", 5, 0)], pa.binary(16)),
    ],
)
def test_a_type_with_no_such_value_is_refused(column):
    assert refusal(values, column).field == "v"


def test_a_frames_less_usual_columns():
    frame = pd.DataFrame(
        {"v": pd.arrays.SparseArray([0.0, 1.0]), "t": [date(2024, 1, 1), datetime(2024, 1, 1, 5)]}
    )
    frame.index = pd.MultiIndex.from_arrays([np.arange(2), ["a", "b"]], names=[None, "key"])
    assert rows(arrow(frame_to_arrow(frame)))[1] == {"key": "b", "v": 1, "t": "2024-01-01T05:00:00Z"}
