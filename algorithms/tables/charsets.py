"""Text in any charset as UTF-8."""

import codecs
import json
from email.message import Message

import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.tables import cells, limits

# Python has codecs of these names, but no file is in them, and some take quadratic time.
_NOT_CHARSETS = {"idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined"}
_ADVICE = "Save it as UTF-8, or pass charset= with its encoding, such as windows-1252."


def declared_in(content_type: str | None) -> str | None:
    if not content_type or ";" not in content_type:
        return None
    header = Message()
    header["Content-Type"] = content_type
    return header.get_content_charset() or None


def as_utf8(body: bytes, charset: str | None = None) -> bytes:
    """Undeclared text must be Unicode. Code pages cannot be told from each other, or from damaged UTF-8."""
    charset = _codec(charset or json.detect_encoding(body)).removesuffix("-sig")
    if charset != "utf-8" or not _is_utf8(body):
        reserve(10 * len(body))
        body = _decoded(body, charset)
        limits.check_bytes(len(body))
    if body.startswith(codecs.BOM_UTF8):
        reserve(len(body))
    return body.removeprefix(codecs.BOM_UTF8)


def _codec(charset: str) -> str:
    try:
        if (name := codecs.lookup(charset).name) not in _NOT_CHARSETS and "a".encode(name):
            return name
    except (LookupError, ValueError):
        pass
    raise InputError(f"The charset {charset!r:.40} is not known. {_ADVICE}", field="charset")


def _is_utf8(body: bytes) -> bool:
    """Without a copy."""
    try:
        body.isascii() or cells.as_one_value(body, pa.string()).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _decoded(body: bytes, charset: str) -> bytes:
    try:
        return body.decode(charset).encode()
    except UnicodeDecodeError as error:
        line = body[: error.start].decode(charset, "replace").count("\n") + 1
        raise InputError(f"Line {line} is not valid {charset}. {_ADVICE}", field="charset") from None
    except UnicodeError:
        raise InputError(f"The body is not valid {charset}. {_ADVICE}", field="charset") from None
