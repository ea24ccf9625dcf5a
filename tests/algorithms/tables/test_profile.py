"""What a column is taken to hold."""

import pyarrow as pa
import pytest

from isopleth.algorithms.tables.columns import DICT, TIME
from isopleth.algorithms.tables.profile import profiles

ROWS = range(40)
REPEATED = [row % 7 for row in ROWS]


@pytest.mark.parametrize(
    ("name", "values", "kind", "is_informative"),
    [
        ("n", list(ROWS), "key", False),
        ("n", [row * row for row in ROWS], "number", True),
        ("orderId", [row * row for row in ROWS], "key", False),
        ("ticket", [f"T-{row}" for row in ROWS], "key", False),
        ("shop_id", REPEATED, "code", True),
        ("flat", REPEATED, "number", True),
        ("colour", ["red", "blue"] * 20, "category", True),
        ("colour", ["red"] * 40, "category", False),
        ("sale", [True, False] * 20, "category", True),
        ("shop", [f"Shop {row}" for row in ROWS], "text", True),
        ("note", ["one two three four five six", "a b c d e f"] * 20, "text", True),
        ("note", pa.nulls(40, pa.string()), "text", False),
        ("x", [1.5, 2.5] + [None] * 38, "number", False),
        ("seen", pa.array(ROWS, TIME), "time", True),
        ("tags", [["a"], []], "list", True),
        ("counts", pa.array([{}, {}], DICT), "dict", False),
    ],
)
def test_a_columns_kind(name, values, kind, is_informative):
    profile = profiles(pa.table({name: values}))[name]
    assert (profile.kind, profile.is_informative) == (kind, is_informative)


def test_a_coordinate_is_a_place_only_beside_its_partner():
    table = pa.table({name: [1.5, 2.5] for name in ("pickupLat", "pickup_lng", "how_long")})
    assert [profile.kind for profile in profiles(table).values()] == ["place", "place", "number"]


@pytest.mark.parametrize("values", [["", "a b", "é" * 9, "é" * 8 + "e", "a b", None], [0.0, -0.0, 2.0, None]])
def test_distinct_values_are_counted_in_any_layout(values):
    column = pa.chunked_array([values, values[:2]])[1:]
    assert profiles(pa.table({"v": column}))["v"].distinct == len(set(values) - {None})


def test_a_datasets_kinds_do_not_depend_on_the_order_of_its_rows(api):
    rows = range(60_000)
    table = pa.table({"user": [f"u{row % 5000}" for row in rows], "day": [row % 3000 for row in rows]})
    for sent in (table, table.sort_by("user")):
        columns = api.get(f"/v1/datasets/{api.upload(sent)}").json()["columns"]
        assert [column["kind"] for column in columns] == ["category", "number"]
