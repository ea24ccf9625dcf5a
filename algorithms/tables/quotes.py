"""Quotes in CSV: those that are never closed, and those that a backslash escapes."""

import re

import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.tables import cells

_DOUBLED = r'"[^"]*(?:""[^"]*)*"'
_BACKSLASHED = r'"[^"\\]*(?:\\[\s\S][^"\\]*)*"'


def check_closed(body: bytes, delimiter: str, padding: str = "") -> None:
    """A quote that is never closed would silently swallow the records below it."""
    rest = rf"[^{delimiter}\r\n]*"
    # Text may follow the closing quote, as in `"Best" Foods`, unless that one seems to be escaped.
    field = rf'(?:{padding}{_DOUBLED} *|"(?:[^"\r\n]*[^"\\\r\n])?"{rest}|[^"{delimiter}\r\n]{rest}|)'
    if not _consists_of(body, field, delimiter):
        sound = re.match(rf"(?:{field}[{delimiter}\r\n])*+".encode(), body)
        line = 1 + max(body.count(mark, 0, sound.end() if sound else 0) for mark in (b"\n", b"\r"))
        raise InputError(f'Line {line} opens a quote that is not closed. Close it, or write "" for a quote.')


def _consists_of(body: bytes, field: str, delimiter: str) -> bool:
    return cells.all_match(cells.as_one_value(body, pa.binary()), rf"(?:{field}[{delimiter}\r\n])*{field}")


def standard(body: bytes, delimiter: str) -> bytes:
    r"""Spark and MySQL write \" for "". A file that is sound, as with "C:\temp\", is left alone."""
    plain = rf'[^"{delimiter}\r\n]'
    if (
        b"\\" not in body
        or b'\\"' not in body
        or _consists_of(body, rf"(?: *{_DOUBLED} *|{plain}*)", delimiter)
    ):
        return body
    if not _consists_of(body, rf'(?: *{_BACKSLASHED} *|(?:{plain}|\\")*)', delimiter):
        return body
    reserve(40 * len(body))
    unquoted = rf'(?<![^{delimiter}\r\n]){plain}++(?<=\\)"[^{delimiter}\r\n]*'
    return re.sub(f"({_BACKSLASHED})|{unquoted}".encode(), _doubled, body)


def _doubled(field: re.Match[bytes]) -> bytes:
    content = field[1][1:-1] if field[1] else field[0]
    return b'"%b"' % re.sub(rb'\\([\\"])', rb"\1", content).replace(b'"', b'""')
