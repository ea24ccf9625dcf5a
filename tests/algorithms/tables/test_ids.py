import csv
import io
import json
from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import example, given, settings

from isopleth.algorithms.tables import large_json
from isopleth.algorithms.tables.ids import as_ids, id_of, row_of
from isopleth.algorithms.tables.options import ReadOptions
from isopleth.algorithms.tables.reader import read_table
from tests.support.ids import IDS, TEXT_IDS
from tests.support.service import ARROW, body_of

NEIGHBOURS = [[], [1, 2], [1.5], [3.0], ["abc"], ["007", None], list(range(40)), ["e\u0301 "] * 40]


def as_csv(ids):
    csv.writer(file := io.StringIO()).writerows([("id", "x"), *((each, 1) for each in ids)])
    return file.getvalue().encode(), "text/csv; charset=utf-8"


def as_json(ids):
    return json.dumps([{"id": each, "x": 1} for each in ids]).encode(), "application/json"


def as_arrow(ids):
    return body_of(pa.table({"id": ids}))["data"], ARROW


def read_ids(body, media_type, **options):
    return list(map(str, as_ids(read_table(body, media_type, **options)["id"].combine_chunks()).to_pylist()))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(IDS)
def test_an_id_in_json_does_not_depend_on_its_batch(sent):
    assert {read_ids(*as_json([sent, *others]))[0] for others in NEIGHBOURS} == {id_of(sent)}
    assert id_of(id_of(sent)) == id_of(sent) == read_ids(*as_arrow([sent]))[0]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(IDS)
@example(1234567890123456789)
@example(-(2**53) - 1)
@example(10**30 + 1)
def test_nor_on_its_place_in_a_large_one(sent):
    for other in (7, 7.0, 7.5, "abc"):
        for place in (0, 30, 60):
            ids = [*[other] * place, sent, *[other] * (60 - place)]
            body = json.dumps([{"id": each, "x": "p" * 2200} for each in ids]).encode()
            assert len(body) > large_json.MIN_BYTES
            assert read_ids(body, "application/json")[place] == id_of(sent)


def test_nor_on_the_spacing_of_json():
    assert read_ids(b'[{"id" : 12345678901234567890123}]', None) == ["12345678901234567890123"]


@pytest.mark.parametrize("kind", ["number", "text", "time", "boolean"])
@pytest.mark.parametrize("write", [as_csv, as_json])
def test_nor_on_a_declared_type(kind, write):
    sent = ["007", "1.10", "NA", 1234567890123456789, 1.234, 17.0]
    assert read_ids(*write(sent), options=ReadOptions(types=f"id:{kind}")) == list(map(id_of, sent))


def test_a_declared_type_says_how_whole_ids_are_shown():
    for kind, ids in (("number", [1, 2]), ("text", ["1", "2"])):
        for body in (as_csv([1, 2]), as_json([1, 2]), as_json(["1", "2"])):
            assert read_table(*body, ReadOptions(types=f"id:{kind}"))["id"].to_pylist() == ids


@settings(derandomize=True, deadline=None, max_examples=150)
@given(TEXT_IDS)
def test_nor_does_one_in_a_csv_file(sent):
    assert {read_ids(*as_csv([sent, *others]))[0] for others in NEIGHBOURS} == {id_of(sent)}


@pytest.mark.parametrize(
    ("sent", "expected"),
    [("17.0", "17"), (17.0, "17"), (" C17 ", "C17"), ("Jose\u0301", "Jos\xe9"), (1.234, "1.234"), (" ", "")]
    + [(same, same) for same in ("007", "-007", "-0", "0x10", "1.10", "007.0", "NA", "1e3", "a.0")],
)
def test_the_rule(sent, expected):
    assert id_of(sent) == expected


def test_decimals_and_nanoseconds_keep_their_digits():
    decimals = [Decimal("12345678901234567.10"), Decimal("12345678901234568.00"), Decimal("100.00")]
    assert read_ids(*as_arrow(decimals)) == ["12345678901234567.1", "12345678901234568", "100"]
    assert read_table(*as_arrow(decimals[1:]))["id"].to_pylist() == [12345678901234568, 100]
    times = pa.array([0, 1, 1000], pa.timestamp("ns", "Europe/Paris"))
    expected = ["1970-01-01", "1970-01-01T00:00:00.000000001Z", "1970-01-01T00:00:00.000001Z"]
    assert read_ids(*as_arrow(times)) == expected


def test_a_look_up_follows_the_rule_and_finds_what_an_earlier_release_stored():
    assert row_of(pa.array([7, 17]), "17.0 ") == 1
    assert row_of(pa.array(["a", "Jos\xe9"]), "Jose\u0301") == 1
    assert [row_of(pa.array(["17", "17.0"]), written) for written in ("17", "17.0")] == [0, 1]
