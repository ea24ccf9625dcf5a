"""Files as people save them give the clean file's table, or a message that names the cause."""

import gzip
import json
from datetime import datetime

import pyarrow as pa
import pytest

from tests.algorithms.tables.files import read, refusal, rows, workbook
from tests.support.real_data import real_file

CLEAN = """\
name,zip,country,price,sold,seen
Zoë Müller,02134,NA,1234.5,12000,2024-01-31
"Lee, Jo",10001,FR,8.25,950,2024-02-01
Ana,94110,DE,,1000000,2024-03-05
"""
RECORDS = [
    {"name": "Zoë Müller", "zip": "02134", "country": "NA", "price": 1234.5, "sold": 12000},
    {"name": "Lee, Jo", "zip": "10001", "country": "FR", "price": 8.25, "sold": 950},
    {"name": "Ana", "zip": "94110", "country": "DE", "price": None, "sold": 1000000},
]
for record, day in zip(RECORDS, ("01-31", "02-01", "03-05"), strict=True):
    record["seen"] = f"2024-{day}T00:00:00Z"
GERMAN = """\
name;zip;country;price;sold;seen
Zoë Müller;02134;NA;1.234,5;12.000;31.01.2024
Lee, Jo;10001;FR;8,25;950;01.02.2024
Ana;94110;DE;;1.000.000;05.03.2024
"""
AMERICAN = """\
name, zip, country, price, sold, seen
Zoë Müller, 02134, NA, "$1,234.50", "12,000", 1/31/2024
"Lee, Jo", 10001, FR, $8.25, 950, 2/1/2024
Ana, 94110, DE, #N/A, "1,000,000", 3/5/2024
"""
HEADER, BODY = CLEAN.split("\n", 1)
GRID = [list(RECORDS[0])] + [
    [*list(record.values())[:-1], datetime.fromisoformat(record["seen"][:10])] for record in RECORDS
]
NDJSON = "\n".join(map(json.dumps, RECORDS))
FORMS = {
    "clean": CLEAN,
    "german": GERMAN,
    "american": AMERICAN,
    "french": GERMAN.replace("1.234", "1\u202f234")
    .replace("12.000", "12\xa0000")
    .replace("1.000.000", "1 000 000"),
    "tabs": GERMAN.replace(";", "\t"),
    "bars": GERMAN.replace(";", "|"),
    "sep line": "sep=;\r\n" + GERMAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": GERMAN.replace(";", "\t").encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-le"),
    "big-endian utf-16": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "cp1252": GERMAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode("utf-16")),
    "separate accents": CLEAN.replace("ë M", "e\u0308\xa0M"),
    "title": "Sales, by person\n\n" + CLEAN,
    "bracketed title": "[Draft] sales\n" + CLEAN,
    "padded title": "Sales,,,,,\n,,,,,\nMade by,Jo,,,,\n" + CLEAN,
    "group names": "Who,,,What,,\n" + CLEAN,
    "many group names": "Who,Where,,Price,Sales,When\n" + CLEAN,
    "padded header": f" {HEADER.replace(',', ' , ')} \n{BODY}",
    "units": f"{HEADER}\n,,,€,(pieces),\n{BODY}",
    "empty rows": "\n" + CLEAN.replace("Ana", "\n  \n,,,,,\nAna") + ",,,,,\n\n",
    "spare delimiter": CLEAN.replace("\n", ",\n"),
    "spare delimiter below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "totals": CLEAN + "Total,,,1242.75,1012950,\n",
    "json": json.dumps(RECORDS, indent=2),
    "wrapped json": json.dumps({"records": RECORDS}),
    "json in utf-16": json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
    "json with NaN": json.dumps(RECORDS).replace("null", "NaN"),
    "json of text": json.dumps([{key: str(value) for key, value in row.items()} for row in RECORDS]),
    "ndjson": "\ufeff" + NDJSON.replace("\n", "\r\n \r\n"),
    "xlsx": workbook(Data=GRID),
    "xlsx among notes": workbook(
        Notes=[["Read me"]], Data=[[], [None, "Sales"], *([None, *row] for row in GRID)]
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_gives_the_clean_result(form):
    assert rows(FORMS[form]) == RECORDS


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("1,2\n3,4\n", "header="),
        ("```csv\nname\nAcme\n```\n", "Markdown"),
        ("```\na,b\n1,2\n```\n", "Markdown"),
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n", "header="),
        ("a,a\n1,2\n", "Two columns are named 'a'"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Line 3 has 3 fields"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "Line 4 has 2 fields"),
        ('a,b\n1,x\n2,"y\n3,z\n', "Line 3 opens a quote"),
        ('a,b\n1,"x\n2,y\n3,"z"\n', "Line 2 opens a quote"),
        ('a,b\nx,"1,234"\n', "field 'b': '1,234' may have decimals or thousands. Pass decimal="),
        ("a;b\nx;1.234\n", "decimal="),
        ("a,b\nx,01/02/2024\n", "field 'b': '01/02/2024' may have the day or the month first. Pass dates="),
        ('{"a": 1}\n{"a": 2,}\n', "at line 2"),
        ('[{"a": 1},\n{"a": 2},]', "not valid JSON"),
        ('{"data": [{"a": 1}, {"a": 2}]}', "under 'data'"),
        ('[{"a": 1}, 5]', "Row 2"),
        ('[{"a": "\\ud800"}]', "surrogate"),
        (" \n", "empty"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cut short"),
        (FORMS["xlsx"][:-99], "xlsx"),
        (b"PAR1\x15\x00", "Parquet"),
        ("x,y1.5,-0.23.5,1.0", "--data-binary"),
        ('{"records": [{"a": 1}], "cut": "leaf"}', "query string"),
        (b"ARROW1\0\0\0\0", "Arrow"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "png"),
        (workbook(A=GRID, B=GRID), "sheet="),
    ],
    ids=lambda value: str(value)[:24],
)
def test_names_the_cause(body, words):
    assert words in refusal(read, body).detail


@pytest.mark.parametrize(
    ("body", "options", "first"),
    [
        ("1,2\n3,4\n", {"header": False}, {"x0": 1, "x1": 2}),
        ("1,2\n3,4\n", {"header": True}, {"1": 3, "2": 4}),
        ("made,today\na,b\n3,4\n", {"header": 2}, {"a": 3, "b": 4}),
        ("a  b\n 3  4\n", {"delimiter": "space"}, {"a": 3, "b": 4}),
        ("a;b\nx;1.234\n", {"decimal": "comma"}, {"a": "x", "b": 1234}),
        ("a;b\nx;1.234\n", {"decimal": "point"}, {"a": "x", "b": 1.234}),
        ("a\n01/02/2024\n", {"dates": "day_first"}, {"a": "2024-02-01T00:00:00Z"}),
        ("a\n01/02/2024\n", {"dates": "month_first"}, {"a": "2024-01-02T00:00:00Z"}),
        ("Zip\n1.50\n", {"types": "zip:text"}, {"Zip": "1.50"}),
        (workbook(A=GRID, B=[["b"], [1]]), {"sheet": "b"}, {"b": 1}),
        ("a;b\n1.234;0,5\n", {}, {"a": 1234, "b": 0.5}),
        ("BMI;Größe\n1;2\n".encode("cp1252"), {}, {"BMI": 1, "Größe": 2}),
        ("a,b\n1.234,5\n", {}, {"a": 1.234, "b": 5}),
        ("a\n1,5\n2,25\n", {}, {"a": 1.5}),
        ("name\nLee, Jo\nAna\nBo\n", {}, {"name": "Lee, Jo"}),
        ("tags\na|b\nc|d\n", {}, {"tags": "a|b"}),
        (",value\n0,1.5\n1,2.5\n", {}, {"id": 0, "value": 1.5}),
        (",id,x0\n0,7,1.5\n", {}, {"index": 0, "id": 7, "x0": 1.5}),
        ("# x y\n 1.5 2 \n-3.5 4\n", {}, {"x": 1.5, "y": 2}),
        ("# x,y\n1.5,2\n", {}, {"x": 1.5, "y": 2}),
        ("People\nname,city\nAnn,Rome\n", {}, {"name": "Ann", "city": "Rome"}),
        ('a,b\n="007",1\n', {}, {"a": "007", "b": 1}),
        (",a,b\nx,y,z\nu,v,w\n", {}, {"id": "x", "a": "y", "b": "z"}),
        ("a,,c\nx,y,z\nu,v,w\n", {}, {"a": "x", "x1": "y", "c": "z"}),
        ("land,2019,2020\nx,1,2\n", {}, {"land": "x", "2019": 1, "2020": 2}),
        ('a,b\n5" pipe,1\n', {}, {"a": '5" pipe', "b": 1}),
    ],
    ids=lambda value: str(value)[:24],
)
def test_reads_the_first_record(body, options, first):
    assert rows(body, **options)[0] == first


def test_a_company_named_total_is_a_record():
    assert len(read("name,staff\nShell,9\nBP,7\nTotal,10\n")) == 3


def test_parser_cases():
    cases = sorted(real_file("csv").glob("*.csv"))
    assert cases
    for case in cases:
        wanted = json.loads(case.with_suffix(".json").read_text())
        found = [
            {name: "" if value is None else str(value) for name, value in row.items()}
            for row in rows(case.read_bytes())
        ]
        assert found == wanted, case.name


def test_every_form_gives_the_same_labels_through_the_service(api):
    points = [(group * 1000 + step / 4, group + step / 8) for group in (1, 2) for step in range(8)]
    plain = "x,y\n" + "".join(f"{x},{y}\n" for x, y in points)
    bodies = [
        plain.encode(),
        ("Points\n\n" + plain.upper().replace(",", ";").replace(".", ",")).encode("utf-16"),
        json.dumps(points).encode(),
        "\n".join(json.dumps({"x": x, "y": y}) for x, y in points).encode(),
        workbook(Data=[["x", "y"], *points]),
    ]
    for body in bodies:
        model = api.fit(dataset=api.upload(body), distance="euclidean", params={"min_cluster_size": 5})
        labels = api.labels(model["id"])
        assert labels == [labels[0]] * 8 + [1 - labels[0]] * 8
        assert api.predict(model["id"], [list(points[0])])[0]["label"] == labels[0]


@pytest.mark.parametrize(
    "body",
    [
        "Ann,Leeds,30\nBo,York,41\n",
        "Ann,Leeds,30\n",
        "Ann,,9\nBo,York,NA\nCy,Bath,41\n",
        "Ann,Leeds\nBo,York\nCy,Leeds\n",
        "Ann,Leeds\nBob,York\nWei,Bath\n",
        "John Smith\nMary Jones\nPriya Patel\n",
        "Ann,ann@example.org\nBo,bo@example.org\n",
        "Ann;31.01.2024\nBo;01.02.2024\n",
        "Ann,1990\nBo,1985\n",
        "[2024-01-31 10:00:01] started\n[2024-01-31 10:00:02] stopped\n",
        "Jan 31 10:00:01 web sshd[71]: session opened\nJan 31 10:00:02 web cron[9]: done\n",
        "Connection closed by peer\nAccepted password for root\n",
        "How do I reset my card?\nWhere is my last payment?\n",
        "Acme Ltd\nGlobex\nInitech Inc\n",
        "apple\npear\nplum\n",
        "red\nblue\nred\nblue\nred\n",
        "S\nM\nL\nXL\n",
        "Łódź\nKraków\nGdańsk\n",
        "Acme Ltd,\nGlobex Inc,\n",
        "thanks a lot\nmy card has not come yet\n",
    ],
)
def test_a_first_record_is_not_taken_for_a_header(body):
    error = refusal(read, body)
    assert error.field == "header" and "header=false" in error.detail
    assert len(read(body, header=False)) == body.count("\n")


@pytest.mark.parametrize(
    "body",
    [
        "name,city\nAnn,Leeds\nname,city\n",
        "Bill To Name,city\nAnn Lee,Leeds\nBob Hill,York\n",
        "name,Max\nAnn,5\nBob,7\n",
        "name,Bill\nAnn,paid\nBob,due\n",
        "land,2019\nx,5\n",
        "sample,400,410,420\nx,1,2,3\n",
        "name,0,1\nx,5,7\n",
        "land,1/22/20,1/23/20\nx,1,2\n",
        "smoker,age\nsmoker,30\nno,41\n",
        "file,sha256\na,9f86d081884c7d65\n",
        "What did you like about it?\nThe price was good and it came fast\n",
        "Company\nAcme Ltd\nGlobex\n",
        "Firma\nAcme GmbH\nGlobex AG\n",
        "Date\n2024-01-01\n2024-01-02\n",
        "weight\nkg\n5\n6\n",
        "SKU\nAB-1001\nAB-1002\n",
        "website\nhttp://a.org\nhttp://b.org\n",
        "id\nc1\nc2\n",
        "category\na\nb\n",
        "paid\nyes\nno\nno\nyes\n",
        "fruit_sold\napple\npear\n",
        "Product name\nRed kettle\nBlue kettle\n",
    ],
)
def test_unusual_names_are_still_a_header(body):
    assert read(body).column_names == body.split("\n")[0].split(",")


@pytest.mark.parametrize(
    "given", [{"types": "fruit:text"}, {"id_field": "fruit"}, {"expected": pa.schema({"fruit": pa.string()})}]
)
def test_a_name_that_the_caller_or_the_model_gave_is_a_header(given):
    assert rows("fruit\napple\npear\n", **given) == [{"fruit": "apple"}, {"fruit": "pear"}]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        (r'"He said \"hi\", twice"', 'He said "hi", twice'),
        (r'"5\""', '5"'),
        (r'"a\",\"b"', 'a","b'),
        ('"one\n\\"two\\" C:\\\\"', 'one\n"two" C:\\'),
        (r"He said \"hi\"", 'He said "hi"'),
        ('"C:\\temp\\"', "C:\\temp\\"),
        (r'"{""a"": ""x\""y""}"', r'{"a": "x\"y"}'),
    ],
)
def test_quotes_may_be_escaped_by_a_backslash(cell, value):
    assert read(f"n,v,w\n1,{cell},D:\\x\n2,{cell},\n").to_pydict() == {
        "n": [1, 2],
        "v": [value] * 2,
        "w": ["D:\\x", None],
    }


def test_two_ways_to_escape_in_one_file_are_refused():
    assert "Line 2" in refusal(read, 'n,v\n1,"say \\"hi\\" now"\n2,"say ""hi"""\n').detail
