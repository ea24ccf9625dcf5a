from collections import Counter
from datetime import date

import numpy as np
import pyarrow as pa
import pytest

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.dedup.fields import Field
from isopleth.algorithms.dedup.merged_records import Members, MergedRecords, groups_of, recency
from isopleth.algorithms.tables.options import ReadOptions
from isopleth.algorithms.tables.reader import as_sent, read_upload
from isopleth.algorithms.tables.writer import stream_table


def merged(records, entities=None, newest=None, min_size=1):
    table = records if isinstance(records, pa.Table) else pa.Table.from_pylist(records)
    members = Members.of(np.zeros(len(table), int) if entities is None else entities, min_size)
    return MergedRecords(table, pa.array(range(len(table))), members, [], newest and recency(table, newest))


def one(records, **options):
    (row,) = merged(records, **options).whole().drop_columns(["entity", "size", "members"]).to_pylist()
    return row


@pytest.mark.parametrize("seed", range(5))
def test_each_value_is_the_commonest_in_any_order_and_any_parts(seed):
    random = np.random.default_rng(seed)
    entities, words = random.integers(60, size=200), np.array([None, "N/A", "a", "bb", "ccc", "dddd"])
    table = pa.table({"word": random.choice(words, 200), "count": random.integers(3, size=200)})
    whole = merged(table, entities, min_size=2)
    rows = whole.whole().to_pylist()
    assert [row["entity"] for row in rows] == np.flatnonzero(np.bincount(entities) > 1).tolist()
    for row in rows:
        assert row["members"] == np.flatnonzero(entities == row["entity"]).tolist()
        held = table["word"].take(row["members"]).to_pylist()
        counts = Counter(word for word in held if word not in (None, "N/A"))
        fallback = "N/A" if "N/A" in held else None
        assert row["word"] == max(counts, key=lambda word: (counts[word], len(word)), default=fallback)
    parts = [whole.part(range(len(whole))[start : start + 7]) for start in range(0, 70, 7)]
    assert pa.concat_tables(parts).to_pylist() == rows
    order = random.permutation(200)
    shuffled = merged(table.take(order), entities[order], min_size=2).whole()
    assert shuffled.drop_columns("members") == whole.whole().drop_columns("members")


def test_an_address_and_a_place_each_come_from_one_member():
    old = {"street": "1 Mill Lane", "city": "Leeds", "zip": None, "lat": 53.8, "lon": -1.5}
    new = {"street": "40 Quarry Road", "city": "York", "zip": "YO1 7HH", "lat": 53.96123, "lon": -1.0}
    crossed = [old, old | {"street": "1 Mill Ln", "lon": -1.51}, old | {"lat": 53.81}, new]
    assert one(crossed) == old
    assert one([old | {"lat": 53.81}, old, old, new]) == one([new, old, old, old | {"lat": 53.81}]) == old
    nowhere = {"lat": None, "lon": None}
    assert one([old | nowhere, old | nowhere, new]) == old | {"lat": 53.96123, "lon": -1.0}


def test_headings_and_kinds_say_what_belongs_together():
    columns = "billing_street,Billing Zip Code,ship_city,ship_address_2,ship_lat,ship_lng,First Name,surname"
    columns += ",email_address,amount,currency,where,town,notes"
    assert groups_of(columns.split(","), [Field(("where",), "address")]) == [
        [["billing_street", "Billing Zip Code"]],
        [["ship_city", "ship_address_2"], ["ship_lat", "ship_lng"]],
        [["First Name", "surname"]],
        [["email_address"]],
        [["amount", "currency"]],
        [["where", "town"]],
        [["notes"]],
    ]


@pytest.mark.parametrize(
    "times", [[9, 10, 100, None], ["9", "10", "100", ""], ["28/01/2020", "2/2/2020", "1/3/2020", None]]
)
def test_the_newest_record_that_has_a_value_gives_it(times):
    rows = [("old", "a@x.test"), ("old", "b@x.test"), ("new", "unknown"), ("undated", "c@x.test")]
    records = [
        {"plan": plan, "email": email, "seen": seen} for (plan, email), seen in zip(rows, times, strict=True)
    ]
    assert one(records, newest="Seen") == {"plan": "new", "email": "b@x.test", "seen": times[2]}
    with pytest.raises(InputError, match="numbers or times"):
        one(records, newest="plan")


def test_columns_of_any_type_and_name_come_through():
    record = {"size": "XL", "size_": 2, "tags": ["a", "b"], "vector": [0.5, 1.5], "entity": True}
    (row,) = merged([record, record]).whole().to_pylist()
    assert row == {"entity": 0, "size": 2, "members": [0, 1], "size__": "XL", "size_": 2, "entity_": True} | {
        name: record[name] for name in ("tags", "vector")
    }


def test_an_upload_keeps_the_spelling_of_what_it_parses():
    body = b'born,price,member,count,zip\n14/06/1964,"$1,200.50",TRUE,3,02134\n,$7,FALSE,N/A,10001\n'
    table, written = read_upload(body, None, ReadOptions(), None)
    assert as_sent(table, written).to_pylist() == [
        {"born": "14/06/1964", "price": "$1,200.50", "member": True, "count": 3, "zip": "02134"},
        {"born": None, "price": "$7", "member": False, "count": None, "zip": "10001"},
    ]


def test_merged_records_keep_the_last_zero_of_a_decimal_wherever_it_stands():
    body = b"item,price,weight\n" + b"tea,2.25,3.0\n" * 200 + b"jam,1.50,0.25\n"
    table, written = read_upload(body, None, ReadOptions(), None)
    assert table["price"][200].as_py() == 1.5
    assert one(as_sent(table, written)[200:]) == {"item": "jam", "price": "1.50", "weight": 0.25}


@pytest.mark.parametrize(
    ("columns", "together"),
    [
        ("mailing_address,city,zip,email_address", ["mailing_address", "city", "zip"]),
        ("home_address,work_address,city", ["home_address"]),
        ("unit_price,total_amount,currency,fee_amount,fee_ccy", ["unit_price", "total_amount", "currency"]),
    ],
)
def test_bare_headings_go_with_the_only_whole_that_they_can_belong_to(columns, together):
    assert groups_of(columns.split(","), [])[0] == [together]


@pytest.mark.parametrize(
    "values",
    [["unknown", "2020-01-01", "2021-01-01"], [None, "04/03/2020", "03/04/2020"], ["tbd", "009", "010"]],
)
def test_newest_takes_placeholders_doubtful_dates_and_any_heading(values):
    assert recency(pa.table({"version_no": values}), "version_no").argsort().tolist() == [0, 1, 2]
    with pytest.raises(InputError, match="'soon'"):
        recency(pa.table({"version_no": [*values, "soon"]}), "version_no")


def test_the_dates_of_a_typed_file_stay_dates():
    sent = pa.table({"born": [date(1964, 6, 14), None]})
    body = b"".join(stream_table(sent, "parquet"))
    kept = as_sent(*read_upload(body, None, ReadOptions(), None))
    assert kept == sent
    assert b",1964-06-14\n" in b"".join(stream_table(merged(kept).whole(), "csv"))
