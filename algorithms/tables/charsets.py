"""Text in any charset as UTF-8."""

import codecs
from email.message import Message

import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.tables import cells, limits

# With more code pages to choose from, the library misreads about half of all short Windows-1252 files.
_CANDIDATES = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
# Python has codecs of these names, but no file is in them, and some take quadratic time.
_NOT_CHARSETS = {"idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined"}
_ADVICE = "Save it as UTF-8, or pass charset= with its encoding, such as windows-1251."


def declared_in(content_type: str | None) -> str | None:
    if not content_type or ";" not in content_type:
        return None
    header = Message()
    header["Content-Type"] = content_type
    return header.get_content_charset() or None


def as_utf8(body: bytes, charset: str | None = None) -> bytes:
    charset = charset and _codec(charset)
    if charset not in (None, "utf-8") or not _is_utf8(body):
        reserve(10 * len(body))
        body = _decoded(body, charset or _detected(body))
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
    """Without a copy. ASCII letters in UTF-16 are valid UTF-8 too, but have a zero byte each."""
    try:
        body.isascii() or cells.as_one_value(body, pa.string()).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return b"\0" not in body[:4]


def _detected(body: bytes) -> str:
    import charset_normalizer

    match = charset_normalizer.from_bytes(body, cp_isolation=_CANDIDATES).best()
    if match is None:
        raise InputError(
            f"The body is not a table in UTF-8, UTF-16, Windows-1252 or a binary format. {_ADVICE}",
            field="charset",
        )
    if match.encoding == "cp1252" and not body.decode(errors="ignore").isascii():
        # It has UTF-8 letters, each of which Windows-1252 would turn into two or three others.
        return "utf-8"
    return match.encoding


def _decoded(body: bytes, charset: str) -> bytes:
    try:
        return body.decode(charset).encode()
    except UnicodeDecodeError as error:
        line = body[: error.start].decode(charset, "replace").count("\n") + 1
        raise InputError(f"Line {line} is not valid {charset}. {_ADVICE}", field="charset") from None
    except UnicodeError:
        raise InputError(f"The body is not valid {charset}. {_ADVICE}", field="charset") from None
