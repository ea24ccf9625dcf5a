"""Things that differ in little stay apart, and the same thing written otherwise does not."""

import numpy as np
import pyarrow as pa
import pytest

from tests.support import lookalikes
from tests.support.address_books import address_book, mistakes
from tests.support.customers import Maker, customers
from tests.support.dedup import fit, with_rows
from tests.support.fitting import labels
from tests.support.partitions import partition
from tests.support.people import pair_f1, people

SEEDS = pytest.mark.parametrize("seed", range(3))


def compared(model, a, b):
    return {each["field"]: each for each in model.explain(a, b)["fields"]}


@SEEDS
@pytest.mark.parametrize(("streets", "each", "copies"), [(5, 2, 0), (40, 6, 0.2), (60, 2, 0.2)])
@pytest.mark.parametrize(
    "form", ["Flat {unit}, {house} {street}", "Flat {letter}, {house} {street}", "{next} {street}"]
)
def test_flats_and_houses_stay_apart(form, streets, each, copies, seed):
    table, truth = lookalikes.dwellings(streets, each, seed, form, copies)
    assert partition(labels(fit(table))) == partition(truth)


@SEEDS
@pytest.mark.parametrize("homes", [100, 1000])
@pytest.mark.parametrize(
    "kind",
    [
        pytest.param({}, id="twins"),
        pytest.param({"with_ids": True}, id="twins with ids"),
        pytest.param({"shared": (), "with_ids": True}, id="couples"),
    ],
)
def test_relatives_stay_apart(kind, homes, seed):
    table, truth = lookalikes.relatives(homes, seed, **kind)
    found = labels(fit(table))
    assert len(set(found[:10])) == 10
    assert pair_f1(truth, found) > 0.95


@pytest.mark.parametrize("names", [("Mei", "Ken"), ("Tom", "Kim"), ("Ali", "Uma")])
def test_housemates_with_short_names_and_near_phones_stay_apart_in_a_short_list(names):
    lines = [
        f"{names[0]} Tanaka,{names[0]}77@example.org,0113 496 0303,90 Abbey Street,Leeds",
        f"{names[1]} Tanaka,{names[1]}.t@example.net,0113 496 0877,90 Abbey Street,Leeds",
        "Ana Pérez,ana.perez@example.com,0113 496 0101,12 Mill Lane,Leeds",
        "ANA PEREZ,ana.perez@example.com,0113 496 0952,12 Mill Ln,Leeds",
        "William Okafor,will@okafor.example,01904 960202,4 Quarry Road,York",
        "Bill Okafor,,01904960202,4 Quary Road,N/A",
        "Lena Fischer,lena@example.com,01482 960505,3 Dock Street,Hull",
    ]
    table = [
        dict(zip(("name", "email", "phone", "street", "city"), line.split(","), strict=True))
        for line in lines
    ]
    assert partition(labels(fit(table))) == partition(np.array([0, 1, 2, 2, 3, 3, 4]))


def test_short_lists_keep_housemates_apart_and_find_duplicates():
    counts = mistakes(address_book(12, seed) for seed in range(60))
    assert counts.merged <= 0.02 * counts.housemates
    assert counts.missed <= 0.05 * counts.duplicates


@SEEDS
def test_sister_firms_stay_apart(seed):
    table, truth = lookalikes.sister_firms(150, seed)
    assert partition(labels(fit(table))) == partition(truth)


@pytest.mark.parametrize("values", ["MF", "12", "ABCDE", ["yes", "no"]])
def test_a_column_of_few_values_can_disagree(values):
    table, truth = people(600)
    model = fit(table.append_column("kind", pa.array([values[entity % len(values)] for entity in truth])))
    a, b = (int(np.argmax(truth == entity)) for entity in (0, 1))
    assert compared(model, a, b)["kind"]["agreement"] == "different"
    assert compared(model, a, b)["kind"]["evidence"] < 0


@SEEDS
@pytest.mark.parametrize(("others", "repeated"), [(0, 0), (0, 0.2), (200, 0.1)])
def test_monthly_payments_are_twelve(others, repeated, seed):
    table, truth = lookalikes.payments(others, seed, repeated)
    model = fit(table)
    assert partition(labels(model)[truth < 24]) == partition(truth[truth < 24])
    assert not others or pair_f1(truth, labels(model)) > 0.95
    january, june = (int(np.argmax(truth == month)) for month in (0, 5))
    assert compared(model, january, june)["date"]["agreement"] == "different"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"amount": 12.5}, {"amount": 125}),
        ({"amount": 12.5}, {"amount": -12.5}),
        ({"lon": -113.07}, {"lon": 113.07}),
        ({"day": "2021-01-10"}, {"day": "2012-01-10"}),
    ],
)
def test_numbers_times_and_places_are_compared_by_size(one, other):
    make, base = Maker(0), {"name": "Kiosk", "amount": 12.5, "lat": 41.2, "lon": -113.07, "day": "2021-01-10"}
    near = base | {"amount": 12.6, "lon": -113.071, "day": "2021-01-11"}
    rest = [
        {
            "name": make.word(),
            "amount": round(make.lognormvariate(3, 1), 2),
            "day": f"202{at % 5}-0{at % 9 + 1}-15",
        }
        | {"lat": make.uniform(30, 48), "lon": make.uniform(-120, -75)}
        for at in range(200)
    ]
    model, (name,) = fit([base | one, base | other, near, *rest]), one
    far, close = compared(model, 0, 1)[name], compared(model, 0, 2)[name]
    assert (far["agreement"], close["agreement"]) == ("different", "similar")
    assert far["evidence"] < close["evidence"]


@pytest.mark.parametrize("counts", [(2, 2), (40, 12, 3, 2), (32_768,)])
def test_equal_records_are_one_entity_however_few_or_many(counts):
    make = Maker(0)
    truth = np.repeat(np.arange(len(counts) + 40), [*counts, *[1] * 40])
    names = np.array([f"{make.word()} {make.word()}" for _ in range(truth.max() + 1)])
    assert partition(labels(fit(pa.table({"vendor": names[truth]})))) == partition(truth)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Flat 1, 23 High Street", "Flat 12, 3 High Street"),
        ("Group A+", "Group A-"),
        ("x" * 500 + " red", "x" * 500 + " blue"),
    ],
)
def test_records_are_equal_only_in_all_that_they_say(one, other):
    assert fit(pa.table({"text": [one, other, one.upper()]})).table.records.index.size == 2


@pytest.mark.parametrize(
    ("one", "other", "are_same"),
    [
        *[
            ("1200", "-1200", False),
            ("1255", "125.5", False),
            ("1.5L", "15L", False),
            ("1 1/2", "11/2", False),
        ],
        *[("192.168.11.112", "192.168.111.12", False), ("1.10.2", "11.0.2", False)],
        *[
            ("555.123.4567", "(555) 123-4567", True),
            ("030/123456", "030 123 456", True),
            ("123 45", "12345", True),
        ],
    ],
)
def test_a_code_loses_only_the_marks_that_group_its_digits(one, other, are_same):
    model = fit(pa.table({"code": [one, other]}), fields=[{"field": "code", "as": "code"}])
    assert (compared(model, 0, 1)["code"]["agreement"] == "same") == are_same


@pytest.mark.parametrize(
    "columns",
    [
        {"at": ["2024-05-01T10:00:00.5Z", "2024-05-01T10:00:00.05Z", "2024-05-01T10:00:00.500Z"]},
        {"at": np.array([500, 50, 500], "datetime64[ms]")},
        {"lat": [-122.4, 139.7, -122.4], "lon": [37.7, 35.6, 37.7]},
    ],
    ids=["fractions in text", "fractions", "swapped coordinates"],
)
def test_times_and_places_that_differ_are_not_equal(columns):
    contents = fit(pa.table(columns)).table.records.values.content_hashes
    assert contents[0] == contents[2] != contents[1]


@SEEDS
@pytest.mark.parametrize("count", [3, 10, 100])
def test_forms_of_a_company_name_are_matched_in_a_table_of_any_size(count, seed):
    table, truth = lookalikes.company_names(count, seed)
    assert partition(labels(fit(table), threshold=0.6)) == partition(truth)


def test_sources_with_unlike_columns_are_linked():
    table, truth = lookalikes.unlike_sources(5000)
    assert pair_f1(truth, labels(fit(table, source_field="source"))) > 0.98


@SEEDS
def test_one_unrelated_row_moves_next_to_no_other(seed):
    table, _ = customers(1600, seed)
    stranger = {"first": "Quill", "last": "Zyxmund", "street": "900 Far Away", "city": "Nowhere"}
    before, after = labels(fit(table)), labels(fit(with_rows(table, stranger)))[1:]
    assert np.count_nonzero(np.array(partition(before)) != partition(after)) <= 3
