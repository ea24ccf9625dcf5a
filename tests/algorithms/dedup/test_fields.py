"""The kinds of fields: inferred, given, and shown."""

import pyarrow as pa
import pytest

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.dedup import fields
from tests.support.customers import customers
from tests.support.dedup import fit
from tests.support.feeds import Feed
from tests.support.fitting import report


def inferred(**columns):
    table = pa.table(columns)
    return [each.shown() for each in fields.inferred(fields.parse(table.column_names), table)]


@pytest.mark.parametrize(
    ("heading", "values", "kind"),
    [
        ("a", ["Mary Hall", "Robert Okafor", "Tom Lee"], "name"),
        ("surname", ["Okafor", "Tanaka"], "name"),
        ("name", ["Chidi Okafor", "Mei Tanaka"], "name"),
        ("a", ["Harbour Foods Ltd", "Quill GmbH", "Dune"], "company"),
        ("a", ["12 Mill Lane", "4 Quarry Rd", "N/A"], "address"),
        ("a", ["ana@example.com", "tom@example.org"], "code"),
        ("a", [52901, 18344, 70012], "code"),
        ("a", [1.5, 20.0, 300.25], "number"),
        ("a", ["$1,200.50", "€ 3,5", "unknown"], "number"),
        ("price", [1999, 2001], "number"),
        ("a", [1999, 2001], "time"),
        ("a", ["14 Jun 1964", "1971-03-04T08:00:00Z", "3/4/2020 5:30 PM"], "time"),
        ("a", ["a long way round", "short cut"], "text"),
        ("a", ["n/a", None], "text"),
    ],
)
def test_a_kind_is_inferred_from_values_and_then_the_heading(heading, values, kind):
    assert inferred(**{heading: values}) == [{"field": heading, "as": kind}]


def test_a_column_of_few_values_is_a_category():
    assert inferred(a=["red", "green"] * 10, b=range(20))[0] == {"field": "a", "as": "category"}


def test_coordinates_are_one_place():
    place = {"fields": ["shop_lat", "shop_lng"], "as": "place"}
    assert inferred(shop_lng=[-1.5, 2.25], shop_lat=[53.8, 48.9]) == [place]


@pytest.mark.parametrize(("other", "agreement"), [("03/25/2020", "same"), ("25/03/2020", "different")])
def test_a_columns_other_dates_say_whether_the_month_comes_first(other, agreement):
    model = fit(pa.table({"day": ["03/04/2020", "2020-03-04", other]}))
    assert model.explain(0, 1)["fields"][0]["agreement"] == agreement


def test_a_given_kind_is_used_and_shown():
    table = pa.table(
        {"Size": [19999, 20000, 3, 870], "y": [1.0, 2, 3, 4], "x": [1.0, 2, 3, 4], "n": list("abcd")}
    )
    agreements = {}
    for kind in ("number", "code"):
        model = fit(table, fields=[{"field": "size", "as": kind}, {"fields": ["y", "x"], "as": "place"}, "n"])
        assert report(model)["params"]["fields"] == [
            {"field": "Size", "as": kind},
            {"fields": ["y", "x"], "as": "place"},
            {"field": "n", "as": "text"},
        ]
        agreements[kind] = model.explain(0, 1)["fields"][0]["agreement"]
    assert agreements == {"number": "similar", "code": "different"}


@pytest.mark.parametrize(
    ("given", "field", "words"),
    [
        ([{"field": "city", "as": "adress"}], "params.fields[0].as", "Did you mean 'address'"),
        (["city", {"field": "born", "kind": "time"}], "params.fields[1].kind", "kind"),
        ([{"field": "city", "as": "place"}], "params.fields[0]", "two `fields`"),
        ([{"fields": ["first", "last"], "as": "name"}], "params.fields[0]", "one `field`"),
        ([{"field": "city", "as": ["text"]}], "params.fields[0].as", "kind"),
        ([{"as": "name"}], "params.fields[0]", "one `field`"),
        ([7], "params.fields[0]", "A field is a name"),
        (["city", {"field": "city", "as": "code"}], "params.fields", "given twice"),
    ],
)
def test_bad_fields_name_their_cause(given, field, words):
    with pytest.raises(InputError, match=words) as raised:
        fit(customers(5)[0], fields=given)
    assert raised.value.field == field


def test_a_feed_shows_its_kinds_and_infers_them_again_as_it_grows(api):
    feed = Feed(api, fields=["size", {"field": "note", "as": "code"}])
    feed.add([{"id": 0, "size": "large", "note": "a"}])
    assert feed.call("GET")["compared"] == [{"field": "note", "as": "code"}, {"field": "size", "as": "text"}]
    feed.add([{"id": at, "size": at * 1.5, "note": "b"} for at in range(1, 30)])
    assert feed.call("GET")["compared"][1] == {"field": "size", "as": "number"}
    assert feed.call("GET")["fields"] == ["size", {"field": "note", "as": "code"}]
