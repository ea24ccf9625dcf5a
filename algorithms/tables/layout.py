"""Finds the table in a grid of cells: below its title, above its totals, without empty rows."""

import re
from collections.abc import Collection
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.tables import cells, first_row, names, numbers, text

HEAD_ROWS = 120
_UNIT = re.compile(rf"{numbers.UNIT}|[-%$€£°]|deg(rees)?|years?|days?|\(\D{{1,12}}\)|\[\D{{1,12}}\]")
_TOTAL = re.compile(r"(grand |sub)?totals?|sum|summe|gesamt|totaal|totale", re.IGNORECASE)


def filled(row: list[str]) -> int:
    return sum(map(bool, map(str.strip, row)))


def _is_number(cell: str) -> bool:
    return numbers.NUMBER_LIKE.fullmatch(cell.strip()) is not None


def find_header(
    head: list[list[str]], header: bool | int | None, known: Collection[str]
) -> tuple[list[str] | None, int]:
    """The row of names, if any, and how many of the grid's first rows come before the records.

    `known` are folded names that the caller or a model has given to columns.
    """
    counts = list(map(filled, head))
    used = [index for index, count in enumerate(counts) if count]
    if not used:
        raise InputError("The file is empty. Send a header row and at least one record.")
    if head[used[0]][0].startswith("```"):
        raise InputError("The table is inside a Markdown code fence. Remove the lines that start with ```.")
    if header is not None and not header:
        return None, used[0]
    if header is not None:
        at = used[0] if header is True else header - 1
        if at not in used:
            raise InputError(f"Row {at + 1} is empty, so it cannot be the header.", field="header")
        return head[at], at + 1
    width = max(counts)
    at = next((index for index in used if not _is_preamble(head, index, width)), used[0])
    is_known = all(names.folded(cell) in known for cell in head[at])
    if not is_known and first_row.is_record(head[at], [head[index] for index in used if index > at]):
        raise InputError(
            f"The first row, which starts with {head[at][0]!r:.60}, could be a record or the column names. "
            "Pass header=false if it is a record, or header=true if it holds the names.",
            field="header",
        )
    return head[at], at + 1 + _has_units(head[at + 1 : at + 5])


def _has_units(rows: list[list[str]]) -> bool:
    """True if the first row holds nothing but units, above numbers."""
    units = [position for position, cell in enumerate(rows[0] if rows else ()) if cell.strip()]
    return bool(units) and all(
        _UNIT.fullmatch(rows[0][position].strip())
        and any(has_numbers(row[position : position + 1]) for row in rows[1:])
        for position in units
    )


def _is_preamble(head: list[list[str]], index: int, width: int) -> bool:
    """True for a title, a note or a row of group names. A header with gaps has records right below it."""
    row, count = head[index], filled(head[index])
    if index + 1 == len(head):
        return False
    below = head[index + 1]
    if width == 1:
        is_title = not filled(below) and " " in "".join(row).strip() and not any(map(filled, head[:index]))
        return row[0].startswith("# ") or (is_title and not any(map(has_numbers, head[index : index + 3])))
    if count == width:
        return False
    if not filled(below):
        return count < width - 1 or len(row) < width or count == 1 == filled(row[:1])
    if count == 1 == filled(row[:1]):
        return filled(below) < width or not has_numbers(below) or width > 2
    is_short = count <= width / 2 or len(row) < width or _has_group_names(head[index : index + 4])
    names_follow = next((later for later in head[index + 1 :] if filled(later) > count), [])
    return is_short and bool(names_follow) and not has_numbers(names_follow) and row != ["", *row[1:2]]


def _has_group_names(rows: list[list[str]]) -> bool:
    """True for names that each span some columns, then a name for every column, then numbers."""
    groups, below, *records = rows
    is_all_words = all(cell.strip() and cell.strip().lower() not in text.MISSING_VALUE for cell in below)
    has_gap = filled(groups[1:]) < len(groups) - 1
    return has_gap and is_all_words and bool(records) and all(map(has_numbers, records))


def has_numbers(row: list[str]) -> bool:
    return any(map(_is_number, row))


def named_columns(header: list[str] | None, columns: list[pa.Array]) -> dict[str, pa.Array]:
    """The columns by name, without empty rows, a totals row, or columns that have neither name nor value."""
    has_header, header = header is not None, header or []
    header = header + [""] * (len(columns) - len(header))
    kept = [
        (name, column)
        for name, column in zip(header, columns, strict=False)
        if name.strip() or _is_blank(column).false_count
    ]
    header, columns = [name for name, _ in kept], [column for _, column in kept]
    if has_header and len(header) > 1:
        header[0] = _first_name(header)
    if len(columns) > 1 and cells.any_true(_is_blank(columns[0])):
        has_values = pc.invert(reduce(pc.and_, map(_is_blank, columns)))
        if has_values.false_count:
            columns = [column.filter(has_values) for column in columns]
    elif len(columns) == 1 and pa.types.is_string(columns[0].type):
        columns = [columns[0].filter(pc.invert(pc.ascii_is_space(columns[0]).fill_null(False)))]
    if columns and len(columns[0]) > 2 and _ends_in_totals(columns):
        columns = [column[:-1] for column in columns]
    return dict(zip(names.tidy_names(header), columns, strict=True))


def _first_name(header: list[str]) -> str:
    """numpy writes the header as a comment. pandas and R leave their column of row labels unnamed."""
    if header[0].strip():
        return re.sub(r"^# (?=\S+$)", "", header[0])
    return next((name for name in ("id", "index") if name not in map(names.folded, header)), "")


def _is_blank(column: pa.Array) -> pa.Array:
    if not pa.types.is_string(column.type):
        return column.is_null()
    return pc.or_kleene(column.is_null(), pc.ascii_is_space(column))


def _ends_in_totals(columns: list[pa.Array]) -> bool:
    """True if the last row is labelled as a total and one of its numbers is its column's sum."""
    last = (column[-1].as_py() for column in columns if pa.types.is_string(column.type))
    if not any(cell and _TOTAL.fullmatch(cell.strip(" :")) for cell in last):
        return False
    for column in columns:
        if pa.types.is_string(column.type):
            column = numbers.parse("", text.tidy("", column), None, lambda _: "point")
        if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
            total, above = column[-1].as_py(), pc.sum(column[:-1]).as_py()
            if total and above and abs(total - above) <= 1e-3 * abs(total):
                return True
    return False
