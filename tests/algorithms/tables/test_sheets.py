"""Workbooks whose cells hold something other than a plain value."""

from datetime import date, timedelta

import pytest

from tests.algorithms.tables.files import edited, read, refusal, rows, workbook
from tests.support.calls import problem

FORMULAS = workbook(Data=[["a", "b"], [1, "=A2*2"], [0, "=A3*2"]])


@pytest.mark.parametrize("stored", [b"<v />", b"<v></v>", b"", b"<v>0</v>"])
def test_a_formula_that_was_never_worked_out_is_refused(stored):
    assert "Cell B2 has a formula" in refusal(read, edited(FORMULAS, rb"<v ?/>|<v></v>", stored)).detail


def test_a_formula_gives_its_stored_value():
    numbers = edited(FORMULAS, rb"A2\*2</f>(<v ?/>|<v></v>)", b"A2*2</f><v>2</v>")
    assert read(edited(numbers, rb"<v ?/>|<v></v>", b"<v>0</v>"))["b"].to_pylist() == [2, 0]
    assert read(edited(numbers, b'r="B3"', b'r="B3" t="str"'))["b"].to_pylist() == [2, None]


def test_formulas_on_another_sheet_do_not_matter():
    assert rows(workbook(Sums=[["=SUM(Data!A:A)"]], Data=[["a", "b"], [1, 2]])) == [{"a": 1, "b": 2}]


def test_a_duration_is_seconds():
    assert rows(workbook(Data=[["a", "b"], [1, timedelta(hours=30)]])) == [{"a": 1, "b": 108_000}]


@pytest.mark.parametrize(("cell", "stored"), [(date(2024, 1, 31), -(2**63)), (timedelta(1), 1e300)])
def test_a_cell_that_makes_the_reader_panic_is_refused(api, cell, stored):
    body = edited(workbook(Data=[["a"], [cell]]), rb"<v>[^<]*", f"<v>{stored}".encode())
    assert "xlsx" in problem(api.post("/v1/datasets", data=body), 422)["detail"]


@pytest.mark.parametrize(
    "far",
    [
        b'<row><c r="all99000"><v>1</v></c></row>',
        b'<row><c t="n" r = "ALL99000"><v>1</v></c></row>',
        b"<row>" + b"<c><v>1</v></c>" * 1000 + b'</row><row r="99000"><c><v>1</v></c></row>',
    ],
    ids=["lower case", "spaces", "no references"],
)
def test_a_far_cell_is_found_however_it_is_written(far):
    body = edited(workbook(Data=[["a"], [1]]), b"</sheetData>", far + b"</sheetData>")
    assert refusal(read, body).code == "too_large"
