"""What must be known of a worksheet's XML and that the workbook reader does not tell."""

import posixpath
import re
import zipfile
from functools import reduce
from xml.etree import ElementTree
from xml.parsers import expat

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.tables import cells

# Cells that are only formatted close their own tag, and take no room.
_CELL = rb'<c r="%b"[^<>/]*>'
# XML in which every cell is written as Excel writes it.
_USUAL = r'[^<]*(?:<(?:c r="[A-Z]{1,3}[1-9]\d{0,6}"(?: [st]="\w+")*\s*/?>|[^c<]|c[^\s<>])[^<]*)*'
_PREFIXED_CELL = r"<[^\s<>]+:c[\s>]"
_REFERENCE = re.compile(r"([A-Za-z]*)0*(\d{0,12})")
# A cell's attributes and its stored value. No part can run past the next tag, so the search is linear.
_FORMULA = re.compile(
    rb"<(?:\w+:)?c\b([^<>]*)>\s*<(?:\w+:)?f\b[^<>]*>[^<]*(?:</(?:\w+:)?f>\s*)?(?:<(?:\w+:)?v\b[^<>]*>([^<]*))?"
)
_HOLDS_TEXT = re.compile(rb"""\bt=["'](?:str|inlineStr)""")


def extent(xml: bytes, min_cells: int) -> int:
    """The cells in the rectangle from A1 to the last value; perhaps 0 if they are fewer than `min_cells`."""
    if not cells.bytes_hold(xml, f"^{_USUAL}$") or cells.bytes_hold(xml, _PREFIXED_CELL):
        return _parsed_extent(xml)
    width = max(map(_column_number, set(re.findall(_CELL % rb"([A-Z]+)\d+", xml))), default=1)
    long_enough = rb"[A-Z]+(\d{%d,})" % len(str(min_cells // width))
    return width * max(map(int, re.findall(_CELL % long_enough, xml)), default=0)


def has_formulas(xml: bytes) -> bool:
    return cells.bytes_hold(xml, r"<(?:\w+:)?f[\s>/]")


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, code: number * 26 + code - 64, letters[:8].upper(), 0)


def _parsed_extent(xml: bytes) -> int:
    """Slower, for any XML. A row or cell with no reference follows the one before it."""
    row = column = cell_row = width = height = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, cell_row, width, height
        tag, found = tag.rpartition(":")[2], _REFERENCE.match(attributes.get("r", ""))
        letters, digits = found.groups() if found else ("", "")
        if tag == "row":
            row, column = int(digits or row + 1), 0
        elif tag == "c":
            cell_row, column = int(digits or row), _column_number(letters.encode()) or column + 1
        elif tag in ("v", "is", "f"):
            width, height = max(width, column), max(height, cell_row)

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.StartDoctypeDeclHandler = _refuse_doctype
    parser.Parse(xml, True)
    return width * height


def _refuse_doctype(*_: object) -> None:
    raise expat.ExpatError("it declares a document type")


def check_formulas(archive: zipfile.ZipFile, title: str) -> None:
    """Libraries that write a formula store no value for it, or store 0 and ask for a recalculation."""
    workbook = archive.read("xl/workbook.xml")
    xml = archive.read(_member(archive, workbook, title))
    are_zeros, first = re.search(rb"""fullCalcOnLoad=["'](?:1|true)""", workbook) is not None, None
    for cell in _FORMULA.finditer(xml):
        attributes, value = cell.groups()
        if not value and not _HOLDS_TEXT.search(attributes):
            raise _not_calculated(attributes)
        are_zeros, first = are_zeros and value == b"0", first or attributes
    if are_zeros and first:
        raise _not_calculated(first)


def _member(archive: zipfile.ZipFile, workbook: bytes, title: str) -> str:
    sheets = ElementTree.fromstring(workbook).iterfind(".//{*}sheet")
    ids = [
        value
        for sheet in sheets
        if sheet.get("name") == title
        for key, value in sheet.items()
        if key[-3:] == "}id"
    ]
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {link.get("Id"): link.get("Target", "") for link in links}[ids[0]]
    wanted = posixpath.normpath(posixpath.join("/xl", target.removeprefix("xl/")))[1:].lower()
    return {name.lower().replace("\\", "/"): name for name in archive.namelist()}[wanted]


def _not_calculated(attributes: bytes) -> InputError:
    found = re.search(rb"""\br=["'](\w{2,12})""", attributes)
    cell = f"Cell {found[1].decode()}" if found else "A cell"
    return InputError(
        f"{cell} has a formula whose value was never worked out. "
        "Recalculate the workbook in a spreadsheet program and save it, or write values."
    )
