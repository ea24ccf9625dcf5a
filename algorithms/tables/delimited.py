"""CSV. The first lines settle the delimiter and the header; Arrow then reads the rest on threads."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.tables import cells, layout, limits, names, numbers, quotes
from isopleth.algorithms.tables.options import ReadOptions
from isopleth.algorithms.tables.type_inference import RawTable

DELIMITERS = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|", "space": " "}
_MARKS = "\t;,|"
_HEAD_BYTES = 1 << 16
_SAMPLED_ROWS = 8
_MAX_LINE_BYTES = 16 * limits.MAX_TEXT_BYTES
_PIECE_BYTES = 1 << 25
# Not before a blank line or a byte order mark, which Arrow treats otherwise at the start of a file.
_LINE_START = re.compile(rb"\n(?=[^\s\xef])")
_SEP_LINE = re.compile(rb'"?sep=([,;|\t])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)

csv.field_size_limit(2**31 - 1)


def read_csv(
    body: bytes,
    options: ReadOptions,
    known: Collection[str],
    is_textual: Callable[[str], bool],
    *,
    keeps_zeros: bool,
) -> RawTable:
    """`is_textual` says, from its name, that a column's cells must be kept as they are written.

    Arrow parses other columns of decimals as it reads. With `keeps_zeros`, not in a file that has a `1.50`.
    """
    delimiter = DELIMITERS.get(options.delimiter or "")
    if stated := _SEP_LINE.match(body):
        delimiter, body = delimiter or stated[1].decode(), body[stated.end() :]
    # Finding the delimiter takes standard quotes, and which quotes are standard depends on the delimiter.
    lines = _first_lines(guessed := quotes.standard(body, delimiter or _MARKS))
    delimiter = delimiter or _delimiter(lines)
    if (body := quotes.standard(body, delimiter)) is not guessed:
        lines = _first_lines(body)
    if delimiter == " " or any(f'{delimiter} "' in line for line in lines):
        body = _without_leading_spaces(body, delimiter)
        lines = _first_lines(body)
    has_quotes = b'"' in body
    if has_quotes:
        quotes.check_closed(body, delimiter)

    reader = csv.reader(lines, delimiter=delimiter)
    head, ends = [], [0]
    for row in reader:
        head.append(row)
        ends.append(reader.line_num)
    if (options.header or options.header is None) and len(lines) == 1 and not body.endswith((b"\n", b"\r")):
        raise InputError(
            "The body is one line, so it has names and no records. With curl, send a file by "
            "--data-binary @file: -d drops the line breaks. If it is a record, pass header=false."
        )
    header, skipped = layout.find_header(head, options.header, known)
    records = [row for row in head[skipped:] if "".join(row).strip()]
    width = _width(header, records)
    breaks = max(body.count(b"\n"), body.count(b"\r") if b"\r" in body else 0)
    # Between quotes, a line break starts no row.
    limits.check_shape(0 if has_quotes else breaks - skipped, width)
    reserve(2 * len(body) + 12 * min(breaks * width, len(body)) + 4096 * width)

    types = [pa.string()] * width
    parses_decimals = options.decimal != "comma" and not (keeps_zeros and _has_padded_decimals(body, records))
    for position in range(width if parses_decimals else 0):
        name = header[position] if header and position < len(header) else names.unnamed(position)
        sample = [row[position] for row in records[:_SAMPLED_ROWS] if len(row) == width and row[position]]
        if not is_textual(name) and numbers.surely_decimals(sample):
            types[position] = pa.float64()
    start = len("".join(lines[: ends[skipped]]).encode())
    found = _columns(body, start, delimiter, types, has_quotes)
    reserve(2 * sum(column.nbytes for column in found))
    columns = layout.named_columns(
        header, list(map(_unwrapped, found)) if has_quotes and b'="' in body else found
    )
    return RawTable(dict(columns), len(next(iter(columns.values()), ())), "cells", delimiter == ";")


def _has_padded_decimals(body: bytes, records: list[list[str]]) -> bool:
    """A table of numbers alone holds measurements. It is often large, so it is not searched."""
    sample = (cell.strip() for row in records[:_SAMPLED_ROWS] for cell in row)
    has_text = not all(map(numbers.NUMBER_LIKE.fullmatch, filter(None, sample)))
    return has_text and cells.bytes_hold(body, numbers.PADDED_DECIMAL)


def _unwrapped(column: pa.Array) -> pa.Array:
    """Exports write `="007"` to keep a spreadsheet from dropping the zeros."""
    return (
        pc.replace_substring_regex(column, r'^="([^"]*)"$', r"\1") if column.type == pa.string() else column
    )


def _first_lines(body: bytes) -> list[str]:
    size = _HEAD_BYTES
    while len(lines := body[:size].splitlines(keepends=True)) <= _SAMPLED_ROWS and size < len(body):
        limits.check(max(map(len, lines)), _MAX_LINE_BYTES, "bytes in a line")
        size *= 4
    whole = lines if size >= len(body) else lines[:-1]
    return [line.decode() for line in whole[: layout.HEAD_ROWS]]


def _delimiter(lines: list[str]) -> str:
    """The one that splits the most lines into the same number of fields, the header among them."""

    def fit(delimiter: str) -> tuple[int, int]:
        rows = list(filter(None, csv.reader(lines, delimiter=delimiter, skipinitialspace=True)))
        width, count = max(Counter(map(len, rows)).items(), key=lambda pair: pair[::-1], default=(1, 0))
        if len(rows) == 2 and len(rows[0]) > 1:
            width = len(rows[0])
        is_one_column = width == 1 or _is_one_column(rows, delimiter, lines)
        return (0, 0) if is_one_column else (count, len(rows[0]) == width)

    present = [mark for mark in _MARKS if any(mark in line for line in lines)]
    if not present:
        return " " if _is_spaced(lines) else ","
    if present == [","] and "," in lines[0]:
        return ","
    fits = {mark: fit(mark) for mark in present}
    best = max(present, key=fits.__getitem__)
    # If none fits, the file is one column. A character that no text holds leaves each line whole.
    return best if fits[best][0] else "\x1f" if '"' not in "".join(lines) else "\t"


def _is_one_column(rows: list[list[str]], delimiter: str, lines: list[str]) -> bool:
    """True for a lone name above values such as `1,5`, `a|b` or `Lee, Jo`, unlike a title above a table."""
    if len(rows[0]) > 1 or len(rows) < 2 or not lines[1].strip():
        return False
    if all(len(row) <= 2 and row[-1].lstrip("-").isdigit() for row in rows[1:4]):
        return True
    is_even = len(set(map(len, rows[1:]))) == 1 and delimiter != "|" and f"{delimiter} " not in lines[1]
    return not (is_even or " " in rows[0][0].strip() or any(map(layout.has_numbers, rows[1:])))


def _is_spaced(lines: list[str]) -> bool:
    """True for numbers between spaces, as numpy saves them, with as many names above."""
    rows = [line.removeprefix("# ").split() for line in lines if line.strip()]
    widths = set(map(len, rows))
    return len(widths) == 1 and widths != {1} and any(map(numbers.surely_decimals, rows[1:]))


def _without_leading_spaces(body: bytes, delimiter: str) -> bytes:
    """Arrow takes a quote after a space for text, so such files are written again without the spaces."""
    reserve(16 * len(body))
    lines = io.StringIO(body.decode(), newline="")
    rewritten = io.StringIO()
    if delimiter == " ":
        lines = io.StringIO(re.sub(r"(?m)\A# | +(?=\r?$)", "", lines.read()), newline="")
    quotes.check_closed(body, delimiter, " *")
    csv.writer(rewritten, delimiter=delimiter).writerows(
        csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    )
    return rewritten.getvalue().encode()


def _width(header: list[str] | None, records: list[list[str]]) -> int:
    """The header's, unless only the header, or only the records, end in a spare delimiter."""
    usual = Counter(map(len, records)).most_common(1)[0][0] if records else 0
    if header is None:
        return usual
    spare = header[usual:] + [cell for row in records for cell in row[len(header) :]]
    return usual if usual and not layout.filled(spare) else len(header)


def _columns(body: bytes, start: int, delimiter: str, types: list, has_quotes: bool) -> list[pa.Array]:
    keys = [str(position) for position in range(len(types))]
    # A line break between quotes is no place to cut.
    pieces = [pa.py_buffer(body)[start:]] if body.find(b'"', start) >= 0 else list(_pieces(body, start))

    def on_uneven_row(row: arrow_csv.InvalidRow) -> str:
        return "error" if row.text.strip(f" \t\x1a{delimiter}") else "skip"

    def read(column_types: list, min_block: int, handler: Callable | None = None) -> pa.Table:
        return pa.concat_tables(read_piece(piece, column_types, min_block, handler) for piece in pieces)

    def read_piece(
        records: pa.Buffer, column_types: list, min_block: int, handler: Callable | None
    ) -> pa.Table:
        block = max(min_block, 8192 * len(types))
        threaded = len(records) > block and handler is None
        return arrow_csv.read_csv(
            records,
            arrow_csv.ReadOptions(column_names=keys, block_size=block, use_threads=threaded),
            arrow_csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=has_quotes, invalid_row_handler=handler
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=dict(zip(keys, column_types, strict=True)),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )

    if start >= len(body):
        return [pa.array([], pa.string())] * len(types)
    try:
        table = read(types, 1 << 20)
    except pa.ArrowInvalid:
        # A word among decimals, a line of spaces, or a row longer than a block.
        try:
            table = read([pa.string()] * len(types), _MAX_LINE_BYTES, on_uneven_row)
        except pa.ArrowInvalid:
            raise _uneven_row(body, start, delimiter, len(types)) from None
    limits.check_shape(*table.shape)
    columns = table.columns
    del table
    return cells.each_contiguous(columns)


def _pieces(body: bytes, start: int) -> Iterator[pa.Buffer]:
    """Whole lines. Arrow's threads may split all that they are given into cells before they convert any."""
    while start < len(body):
        found = _LINE_START.search(body, start + _PIECE_BYTES)
        end = found.end() if found else len(body)
        yield pa.py_buffer(body)[start:end]
        start = end


def _uneven_row(body: bytes, start: int, delimiter: str, width: int) -> InputError:
    stream = io.BytesIO(body)
    above = len(stream.read(start).splitlines())
    reader = csv.reader(io.TextIOWrapper(stream, "utf-8", newline=""), delimiter=delimiter)
    for row in reader:
        if len(row) != width and layout.filled(row):
            return InputError(
                f"Line {above + reader.line_num} has {len(row)} fields where the table has {width}: "
                f"{delimiter.join(row)!r:.60}. Quote values that hold the delimiter, remove notes, "
                "or pass delimiter= or header=."
            )
    return InputError(f"The body is past the limit of {_MAX_LINE_BYTES:,} bytes in a line.", code="too_large")
