"""xlsx workbooks."""

import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection
from xml.parsers.expat import ExpatError

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from isopleth.algorithms.core.errors import InputError, unknown
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.tables import layout, limits, names, numbers, sheet_xml, values
from isopleth.algorithms.tables.options import ReadOptions
from isopleth.algorithms.tables.type_inference import RawTable

# The reader's cell, and its places in a row and a column of Python's.
_BYTES_PER_CELL = 48
_SHARED_TEXT = re.compile(rb"""t=["']s["'][^<]*<(?:\w+:)?v>(\d{1,9})""")
_DAMAGE = (
    *(CalamineError, zipfile.BadZipFile, zlib.error, ExpatError, SyntaxError),
    *(EOFError, OSError, RuntimeError, ValueError, OverflowError, LookupError),
)


def read_xlsx(body: bytes, options: ReadOptions, known: Collection[str]) -> RawTable:
    try:
        has_formulas = _check_size(archive := zipfile.ZipFile(io.BytesIO(body)))
        sheet = _choose(CalamineWorkbook.from_filelike(io.BytesIO(body)), options.sheet)
        if has_formulas:
            sheet_xml.check_formulas(archive, sheet.name)
        rows = sheet.to_python(skip_empty_area=False, empty_as_none=True)
    except BaseException as error:
        # A panic in the reader's Rust is a BaseException, whose class cannot be imported.
        is_damage = isinstance(error, _DAMAGE) or type(error).__name__ == "PanicException"
        if isinstance(error, InputError) or not is_damage:
            raise
        raise InputError(f"The body is not an xlsx workbook that can be read: {error}.") from None
    head = [[values.cell_text(cell) or "" for cell in row] for row in rows[: layout.HEAD_ROWS]]
    margin = sheet.start[1] if sheet.start else 0
    header, skipped = layout.find_header([row[margin:] for row in head], options.header, known)
    columns = [_column(list(cells)) for cells in zip(*rows[skipped:], strict=True)][margin:]
    named = layout.named_columns(header, columns or [_column([]) for _ in header or ()])
    count = len(next(iter(named.values()), ()))
    limits.check_shape(count, len(named))
    return RawTable(dict(named), count, "cells", points_may_group=True)


def _column(cells: list) -> pa.Array:
    column = values.to_arrow(cells)
    # A spreadsheet keeps every number as a float.
    return numbers.whole_if_possible(column) if pa.types.is_floating(column.type) else column


def _choose(workbook: CalamineWorkbook, wanted: str | None) -> CalamineSheet:
    """The sheet that was asked for, else the one table among sheets of notes."""
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None:
        titles = [sheet.name for sheet in sheets]
        if (title := names.find(wanted, titles)) is None:
            raise unknown("sheet", wanted, titles, field="sheet")
        return workbook.get_sheet_by_name(title, load_merged_cells=False)
    shown = [
        workbook.get_sheet_by_name(each.name, load_merged_cells=False)
        for each in sheets
        if each.visible == SheetVisibleEnum.Visible
    ]
    used = [sheet for sheet in shown if sheet.height]
    tables = [sheet for sheet in used if sheet.width > 1 and sheet.height > 1] or used
    if not tables:
        raise InputError("The workbook is empty. Send a header row and at least one record.")
    sizes = [sheet.height * sheet.width for sheet in tables]
    if len(tables) > 1 and sizes[0] < 5 * max(sizes[1:]):
        titles = [sheet.name for sheet in tables]
        raise InputError(f"Several sheets hold tables. Pass sheet= with one of {titles}.", field="sheet")
    return tables[0]


def _unzip(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """No more than the stated size. A member that understates it fails its checksum."""
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def _check_size(archive: zipfile.ZipFile) -> bool:
    """The reader fills the whole rectangle around a sheet's cells, and copies shared text into each.

    Returns whether any sheet has a formula, which spares most workbooks a second unzipping.
    """
    limits.check_bytes(size := sum(member.file_size for member in archive.infolist()))
    reserve(6 * size)
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError("The body is a zip archive but not an xlsx workbook. Unpack it, or use gzip.")
    shared = b"".join(
        _unzip(archive, each) for each in archive.infolist() if "sharedStrings" in each.filename
    )
    lengths = [len(item) for item in re.split(rb"</(?:\w+:)?si>", shared)]
    needed, has_formulas = 0, False
    for member in archive.infolist():
        xml = _unzip(archive, member)
        if b"sheetData" not in xml:
            continue
        has_formulas = has_formulas or sheet_xml.has_formulas(xml)
        cells = sheet_xml.extent(xml, min(len(xml) // 8, limits.MAX_OBJECTS))
        limits.check(cells, limits.MAX_OBJECTS, "cells in the rectangle around a sheet's values")
        # A cell takes 20 bytes of the sheet or more. Counting is slow, and pays only if texts are long.
        if (copied := max(lengths) * len(xml) // 20) > min(4 * len(xml), limits.MAX_BODY_BYTES):
            uses = Counter(int(found[1]) for found in _SHARED_TEXT.finditer(xml))
            limits.check_bytes(copied := sum(lengths[at] * n for at, n in uses.items() if at < len(lengths)))
        reserve(needed := needed + 6 * len(xml) + 3 * copied + _BYTES_PER_CELL * cells)
    return has_formulas
