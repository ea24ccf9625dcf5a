"""What the cells of a column become."""

import json
from datetime import UTC, datetime

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from isopleth.algorithms.tables.columns import DICT, LIST, TIME
from isopleth.algorithms.tables.ids import row_of, split_ids
from isopleth.algorithms.tables.reader import read_table
from isopleth.algorithms.tables.times import parse_leniently
from tests.algorithms.tables.files import arrow, column, read, refusal, rows

COUNTS = ["10", "20", "30", "40"]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "-2", "+3", "1e3", ".5"], [1, -2, 3, 1000, 0.5]),
        (["1.5", "NA", "n/a", "NULL", "-", "?", "inf", "-Infinity", "1e999", "#DIV/0!"], [1.5] + [None] * 9),
        (["1,234,567", "12,34,567", "1'000"], [1234567, 1234567, 1000]),
        (["(5.5)", "−2", "3-", "１２"], [-5.5, -2, -3, 12]),
        (["12%", "0.5%"], [0.12, 0.005]),
        (["1.5 kg", "2kg"], [1.5, 2]),
        (["0.5", "05"], [0.5, 5]),
        (["9007199254740993", ""], [9007199254740993, None]),
        (["12345678901234567.0", "7.0"], [12345678901234567, 7]),
        (["0,5", "-1,25", "3"], [0.5, -1.25, 3]),
        (["0,5"] * 50 + ["1.234"], [0.5] * 50 + [1234]),
        (["TRUE", "false", "NA"], [True, False, None]),
        (["[1, 2.5]", "[3 nan]", "", "[]"], [[1, 2.5], [3, None], None, []]),
        (['[""a""]', "[]", "[]"], [["a"], [], []]),
        (['{""a"": 1}', ""], [{"a": 1}, None]),
        (["male", "NA", "N/A", "Null", " female "], ["male", None, None, "Null", "female"]),
    ],
)
def test_cells(cells, values):
    assert column(cells) == values


@pytest.mark.parametrize(
    "cells",
    [
        ["02134", "10001"],
        ["+4915112345678", "+4915112345679"],
        ["123456789012345678901", "123456789012345678902"],
        [*COUNTS, "0x1F"],
        [*COUNTS, "12a", "7 B", "12-14"],
        [*COUNTS, *COUNTS, "SW1A 1AA"],
        ["8", "10", "S", "M", "L"],
        ["US", "NA", "FR"],
        ["1.2.10", "1.3.11"],
        ["$5", "€5"],
        ["192.168.100.200", "192.168.100.201"],
        ["1971-07-18", "1982-10-11", "1982-10-12", "1982-13-41"],
    ],
)
def test_codes_stay_as_written(cells):
    assert column(cells) == cells


def test_a_word_in_a_vector_is_named():
    assert "Row 3, field 'v': '[1, x]'" in refusal(column, ["[1, 2]", "[1, 2]", "[1, x]"]).detail


def test_a_column_that_is_named_for_a_code_may_hold_anything():
    assert column([*COUNTS, "Flat 2"], "street_number") == [*COUNTS, "Flat 2"]


def test_json_follows_the_same_rules():
    assert "Row 2, field 'vector'" in refusal(read, '[[1,2],[3,"x"]]').detail
    assert read('[{"x":1},{"x":2},{"x":3},{"x":"4b"}]')["x"].to_pylist() == ["1", "2", "3", "4b"]
    assert read('[{"x":1.234},{"x":"NaN"},{"x":Infinity}]')["x"].to_pylist() == [1.234, None, None]
    assert rows('[{"id":"7","n":123456789012345678901,"at":{"city":"Rome"}}]') == [
        {"id": "7", "n": "123456789012345678901", "at.city": "Rome"}
    ]


@pytest.mark.parametrize(
    "written",
    [
        "2024-01-31T14:05:00Z",
        "2024-01-31 14:05",
        "2024-01-31T15:35:00.000000000+01:30",
        "2024/1/31 09:05:00 -0500",
        "1/31/24 2:05 PM",
        "31-01-2024 14:05",
        "31.1.2024 14:05",
        "31-Jan-24 14:05",
        "Wed, 31 Jan 2024 14:05:00 GMT",
        "January 31st, 2024, 2:05 pm",
    ],
)
def test_times(written):
    assert column([written, "2024-01-31T14:05:00Z", "NaT"]) == ["2024-01-31T14:05:00Z"] * 2 + [None]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.datetimes(datetime(1000, 1, 1)), min_size=1, max_size=5))
def test_times_equal_those_of_the_standard_library(moments):
    body = "t\n" + "\n".join(moment.strftime("%m/%d/%Y %I:%M:%S.%f %p") for moment in moments)
    assert read(body, dates="month_first")["t"].to_pylist() == [each.replace(tzinfo=UTC) for each in moments]


@pytest.mark.parametrize(
    "number", ["1706659200", "1706659200000", "1706659200000000000", "45322", "20240131"]
)
def test_numbers_as_times(number):
    assert column([number], types="v:time") == ["2024-01-31T00:00:00Z"]


def test_a_spreadsheets_day_numbers_are_dates_under_a_dates_name():
    assert column(["45322.5"], "order_date") == ["2024-01-31T12:00:00Z"]
    assert column(["45322.5"], "price") == [45322.5]


def test_nobody_is_born_in_the_future():
    assert column(["31.01.65"], "date_of_birth") == ["1965-01-31T00:00:00Z"]
    assert column(["31.01.65"], "due") == ["2065-01-31T00:00:00Z"]


def test_declared_types():
    body = "zip,ok,tags,note\n007,yes,a|b,NA\n"
    types = "zip:number,ok:boolean,tags:list,note:text"
    assert rows(body, types=types) == [{"zip": 7, "ok": True, "tags": ["a", "b"], "note": "NA"}]
    assert "Did you mean 'zip'" in refusal(read, body, types="zpi:text").detail
    assert "Did you mean 'text'" in refusal(read, body, types="zip:txt").detail
    assert "Row 1, field 'ok'" in refusal(read, body, types="ok:number").detail


EXPECTED = pa.schema(
    {"x": pa.float64(), "n": pa.int64(), "zip": pa.string(), "t": TIME, "ok": pa.bool_(), "tags": LIST}
    | {"bag": DICT, "v": pa.list_(pa.float32(), 2)}
)


@pytest.mark.parametrize("copies", [1, 40, 3000])
@pytest.mark.parametrize(
    "record",
    [
        {"x": 2, "n": 3, "zip": "10001", "t": "1970-01-01T01:01:00+01:00", "ok": True},
        {"X ": "2", "n": 3.0, "zip": 10001, "t": 60, "ok": "yes"},
    ],
)
def test_later_records_take_the_expected_types(record, copies):
    table = read(json.dumps([{**record, "v": [0.5, 1], "tags": ["a"]}] * copies), expected=EXPECTED)
    assert table.schema == EXPECTED
    moment = datetime(1970, 1, 1, 0, 1, tzinfo=UTC)
    wanted = {
        "x": 2,
        "n": 3,
        "zip": "10001",
        "t": moment,
        "ok": True,
        "tags": ["a"],
        "bag": None,
        "v": [0.5, 1],
    }
    assert table.to_pylist() == [wanted] * copies


def test_later_records_are_neither_rounded_nor_misread():
    assert rows('{"n": 1.5}', expected=EXPECTED)[0]["n"] == 1.5
    assert rows("zip\n1.50\n", expected=EXPECTED)[0]["zip"] == "1.50"
    assert rows('{"x": Infinity, "v": [1e39, 1]}', expected=EXPECTED)[0]["v"] == [None, 1]
    assert "Row 1, field 'x'" in refusal(read, '{"x": "many"}', expected=EXPECTED).detail
    assert "Did you mean 'tags'" in refusal(read, '{"x": 1, "tag": ["a"]}', expected=EXPECTED).detail


def test_later_records_read_na_as_the_fitted_ones_did():
    fitted = read("code,sex\nUS,male\nFR,NA\n")
    assert rows('{"code": "NA", "sex": "NA"}', expected=fitted.schema) == [{"code": "NA", "sex": None}]


def test_arrays_and_number_columns_stand_for_each_other():
    named, arrays = read("a,b\n0.5,1\n").schema, read("[[0.5, 1]]").schema
    for body in ("[[1.5, 2]]", "[1.5, 2]", arrow(read("[[1.5, 2]]"))):
        assert rows(body, expected=named) == [{"a": 1.5, "b": 2}]
    assert rows("p,q\n1.5,2\n", expected=arrays) == [{"vector": [1.5, 2]}]
    assert rows("1.5,2\n", expected=named, header=False) == [{"a": 1.5, "b": 2}]
    assert "Row 2 must have 2 numbers" in refusal(read, "[[1, 2], [3]]", expected=named).detail


def test_ids():
    def split(body, id_field=None):
        name, ids, records = split_ids(read(body, id_field=id_field), id_field)
        return name, ids.to_pylist(), records.column_names

    assert split("ID,x\n7.0,1\n9.0,1\n") == ("ID", [7, 9], ["x"])
    assert split("id,x\n7,1\n7,1\n") == (None, [0, 1], ["id", "x"])
    assert split("k,x\n1.1,1\n1.10,1\nNA,1\n", "k") == ("k", ["1.1", "1.10", "NA"], ["x"])
    assert "Rows 1 and 3" in refusal(split, "k,x\na,1\nb,1\na,1\n", "k").detail
    assert "Row 2 has no 'k'" in refusal(split, "k,x\na,1\n,1\n", "k").detail
    assert row_of(pa.array([7, 9]), "9") == 1
    for absent in ("8", "09", "x"):
        assert refusal(row_of, pa.array([7, 9]), absent).code == "unknown_id"


@pytest.mark.parametrize(
    ("name", "cells", "dates"),
    [
        ("seen", [" 03/04/2020", "soon", None, "31.02.2020"], ["2020-04-03", None, None, None]),
        ("seen", ["03/04/45", "12/25/45"], ["2045-03-04", "2045-12-25"]),
        ("dob", ["4 March 45", "Mar 4th, 1945", ""], ["1945-03-04", "1945-03-04", None]),
        ("seen", [None], [None]),
        ("seen", [], []),
    ],
)
def test_dates_parsed_leniently_are_null_where_there_is_none(name, cells, dates):
    parsed = parse_leniently(name, pa.array(cells, pa.string())).to_pylist()
    assert [each and each.date().isoformat() for each in parsed] == dates


def test_verbatim_columns_are_not_guessed():
    table = read_table(b"id,born,price\n7,03/04/1980,1.50\n", verbatim=True)
    assert table.to_pylist() == [{"id": 7, "born": "03/04/1980", "price": "1.50"}]
