"""Small files for the readers' tests."""

import io
import re
import zipfile

import pyarrow as pa
import pytest

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.tables.columns import DICT, TIME
from isopleth.algorithms.tables.options import ReadOptions
from isopleth.algorithms.tables.reader import read_table
from isopleth.algorithms.tables.writer import json_rows, stream_table

EVERY_TYPE = pa.table(
    {
        "x": [0.1, None, 1e-300],
        "n": [2**62, -1, None],
        "text": ['a "b",\nc\\', None, "é"],
        "ok": [True, None, False],
        "t": pa.array([1_500_000, None, -(10**15)], TIME),
        "v": [[0.5, None], None, [1.0]],
        "tags": [["a", "b"], [], None],
        "bag": pa.array([{"a": 1.5}, None, {}], DICT),
    }
)


def read(body, content_type=None, expected=None, id_field=None, **options):
    body = body.encode() if isinstance(body, str) else body
    return read_table(body, content_type, ReadOptions(**options), expected, id_field=id_field)


def rows(body, **options):
    return json_rows(read(body, **options))


def column(cells, name="v", **options):
    """What these cells become in a CSV file."""
    lines = [f"n,{name}", *(f'{row},"{cell}"' for row, cell in enumerate(cells))]
    return [row[name] for row in rows("\n".join(lines), **options)]


def refusal(function, *arguments, **options):
    with pytest.raises(InputError) as caught:
        function(*arguments, **options)
    return caught.value


def written(table, format):
    return b"".join(stream_table(table, format))


def workbook(**sheets):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, grid in sheets.items():
        sheet = book.create_sheet(title)
        for row in grid:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def edited(book, pattern, replacement):
    """The workbook with this change to the XML of its first sheet."""
    with zipfile.ZipFile(io.BytesIO(book)) as source, zipfile.ZipFile(file := io.BytesIO(), "w") as target:
        for name in source.namelist():
            xml = source.read(name)
            target.writestr(name, re.sub(pattern, replacement, xml) if name.endswith("sheet1.xml") else xml)
    return file.getvalue()


def arrow(table, opener=pa.ipc.new_stream, compression=None):
    sink = io.BytesIO()
    with opener(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
        writer.write_table(table)
    return sink.getvalue()


def parquet(table, **options):
    import pyarrow.parquet as pq

    pq.write_table(table, file := io.BytesIO(), **options)
    return file.getvalue()
