"""Mutated input is refused with an InputError, or read as a plain reference reads it."""

import csv
import io
import json
import re
from datetime import UTC, datetime

import pyarrow as pa
import pytest
from python_calamine import CalamineWorkbook

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.tables import ipc_sizes, large_json, sheet_xml
from isopleth.algorithms.tables.columns import TIME, column_type
from isopleth.algorithms.tables.profile import profiles
from isopleth.algorithms.tables.writer import json_rows
from tests.algorithms.tables.files import EVERY_TYPE, arrow, edited, parquet, read, workbook
from tests.support.fuzzing import mutated, rounds

DIGITS = [*"0123456789", "00", "99", "9" * 19, "٣", "１", "²"]
NUMBER_PIECES = [*DIGITS, *".,'’ +-−()%$€eEx_", "e308", "e-400", "kg", "\xa0", "nan"]
TIME_PIECES = [*DIGITS, *"-/.:TZ+, ", "60", "24", "PM", "Feb", "0000", "UTC", "th"]
TEXT_PIECES = [
    *'{}[],;:|"\\ \t\r\n\0-.e0é',
    "},{",
    "],[",
    "null",
    "true",
    "NaN",
    "1e999",
    "9" * 20,
    "\\ud800",
]
BYTE_PIECES = [bytes([byte]) for byte in range(256)] + [b"\xff" * 4, b"\xff\xff\xff\x7f", bytes(8)] * 20


def checked(body, **options):
    """The table, once it has been through what an upload does; None if the body is refused."""
    try:
        table = read(body, **options)
    except InputError:
        return None
    table.validate(full=True)
    json.dumps([json_rows(table), [each.kind for each in profiles(table).values()]], allow_nan=False)
    return table


def as_column(cells, **options):
    table = checked(
        "n\tv\n" + "".join(f"{row}\t{cell}\n" for row, cell in enumerate(cells)), header=True, **options
    )
    return None if table is None else table["v"]


def test_numbers():
    compared = 0
    for rng in rounds(400):
        sample = rng.choice(["12", "-0.25", "1e3", "1,234.5", "1.234,5", "1 234", "(5)", "12%", "$5", "5 kg"])
        cells = [sample, *(mutated(rng, sample, NUMBER_PIECES) for _ in range(2))]
        column = as_column(cells, decimal=(mark := rng.choice([None, "point"])))
        if column is not None and mark and column_type(column.type) == "number":
            for cell, value in zip(cells, column.to_pylist(), strict=True):
                if re.fullmatch(r"[-+]?[0-9]+\.?[0-9]*(e-?[0-9]{1,2})?", cell):
                    assert float(value) == float(cell), cells
                    compared += 1
    assert compared > 20


def test_times():
    samples = [
        "2024-02-29",
        "2024-01-31T14:05:09.25+01:30",
        "1/31/24 2:05 PM",
        "31.01.2024",
        "31 Jan 2024 14:05",
    ]
    compared = 0
    for rng in rounds(400):
        cell = mutated(rng, rng.choice([*samples, *samples[:2], "1706659200", "20240131"]), TIME_PIECES)
        column = as_column([cell], types=rng.choice([None, "v:time"]))
        is_iso = re.fullmatch(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:[0-5]\d(\.\d+)?([+-]\d\d:[0-5]\d)?)?", cell)
        if is_iso and column is not None and column.type == TIME and column[0].is_valid:
            moment = datetime.fromisoformat(cell)
            assert column[0].as_py() == moment.replace(tzinfo=moment.tzinfo or UTC), cell
            compared += 1
    assert compared > 5


def with_commas(body):
    """NDJSON as an array, with a comma wherever one record ends and the next begins."""
    return checked("[{}]".format(re.sub(r"}\s*{", "},{", body)))


def test_json_split_into_lines_equals_json_parsed_whole(monkeypatch):
    objects = [{"n": at, "x": at / 4, "s": "é", "v": [at, 0.5]} for at in range(3)]
    samples = [
        json.dumps(objects),
        json.dumps({"records": objects}, indent=1),
        "\n".join(map(json.dumps, objects)),
    ]
    samples.append(json.dumps([*objects, {"s": "a}, {b"}]))
    samples.append(json.dumps([[at, 0.5] for at in range(4)]))
    # So that most damage lies past the records that give the schema, as it does in a large body.
    monkeypatch.setattr(large_json, "_HEAD_RECORDS", 2)
    for rng in rounds(500):
        body = mutated(rng, rng.choice(samples), TEXT_PIECES)
        whole = checked(body, content_type="application/json")
        with monkeypatch.context() as patch:
            patch.setattr(large_json, "MIN_BYTES", len(body.encode()))
            split = checked(body, content_type="application/json")
        if whole is None and split is not None and re.match(r'\s*{(?!\s*"records")', body):
            # Arrow does not miss the line break between two records.
            whole = with_commas(body)
        assert (whole and json_rows(whole)) == (split and json_rows(split)), repr(body)


def test_csv():
    samples = [
        'Title\n\na,b,c\n1.5,"x, ""y""",2024-01-31\n2,z,\nTotal,,3.5\n',
        'a;b\n1,5;"say \\"hi\\""\n',
        "1 2.5\n3 4\n",
    ]
    for rng in rounds(400):
        checked(mutated(rng, rng.choice(samples), TEXT_PIECES), header=rng.choice([None, None, False, 2]))


def test_quoted_text_reads_back_under_either_escape():
    for rng in rounds(150):
        cells = ["a" + mutated(rng, 'b"c', [*'",\nx']) + "z" for _ in range(4)]
        dialect = rng.choice([{}, {"escapechar": "\\", "doublequote": False, "quoting": csv.QUOTE_ALL}])
        csv.writer(file := io.StringIO(), **dialect).writerows([cells[:2], cells[2:]])
        assert [
            cell for row in json_rows(read(file.getvalue(), header=False)) for cell in row.values()
        ] == cells


@pytest.mark.parametrize(
    "sample",
    [parquet(EVERY_TYPE), arrow(EVERY_TYPE, compression="lz4"), arrow(EVERY_TYPE, pa.ipc.new_file, "zstd")],
    ids=["parquet", "stream", "file"],
)
def test_typed_files_and_their_size_guards(sample):
    for rng in rounds(250):
        body = mutated(rng, sample, BYTE_PIECES)
        if checked(body) is not None and body.startswith(ipc_sizes.STREAM_SIGNATURE):
            held = pa.ipc.open_stream(body).read_all().get_total_buffer_size()
            assert ipc_sizes.decompressed_size(body) >= held, body


def test_workbooks_and_their_size_guard():
    book = workbook(Data=[["a", "b"], [1, datetime(2024, 1, 31)], ["x", True]])
    pieces = [
        each.encode() for each in (*'09Zz/<> "-', "<c>", "<v>1</v>", "</c>", "<row>", "<f/>", "e99", "9" * 19)
    ]
    for rng in rounds(150):
        sheets = []

        def damage(found, rng=rng, sheets=sheets):
            sheets.append(mutated(rng, found[0], pieces))
            return sheets[0]

        body = edited(book, rb"(?s)<sheetData>.*</sheetData>", damage)
        if checked(body) is not None:
            last_row, last_column = (
                CalamineWorkbook.from_filelike(io.BytesIO(body))
                .get_sheet_by_index(0, load_merged_cells=False)
                .end
            )
            assert sheet_xml.extent(sheets[0], 1) >= (last_row + 1) * (last_column + 1), sheets[0]
