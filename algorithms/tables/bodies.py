"""From the bytes that were sent to those of a known format: gzip and signatures."""

import gzip
import io
import re
import zlib

import filetype
from filetype.types import archive, document, image

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.tables import charsets, ipc_sizes, limits

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
FORMATS = {
    "application/json": "json",
    "application/x-ndjson": "ndjson",
    "application/ndjson": "ndjson",
    "application/jsonl": "ndjson",
    "application/x-jsonlines": "ndjson",
    "text/csv": "csv",
    "application/csv": "csv",
    "text/tab-separated-values": "csv",
    XLSX: "xlsx",
    "application/vnd.apache.parquet": "parquet",
    "application/x-parquet": "parquet",
    "application/parquet": "parquet",
    "application/vnd.apache.arrow.stream": "arrow",
    "application/vnd.apache.arrow.file": "arrow",
    "application/x-npy": "npy",
}
_BINARY = ("xlsx", "parquet", "arrow", "npy")
# These say nothing of the format. Windows gives Excel's old type to CSV files.
_UNTYPED = {"", "text/plain", "application/x-www-form-urlencoded", "application/octet-stream"}
_UNTYPED |= {"application/gzip", "application/x-gzip", "application/vnd.ms-excel"}
# A log's line may start with a time in brackets.
_JSON_START = re.compile(rb"\s*(?:```\w*\s*|//.*\s*)?(?:\{|\[(?!\d+[-/:])\s*(?:[-\d\[\]{\"]|null|NaN|$))")
_MAX_BUFFERED_BYTES = 1 << 27
_PIECE = 1 << 22


class _Signed(filetype.Type):
    def __init__(self, extension: str, *signatures: bytes) -> None:
        super().__init__(None, extension)
        self._signatures = signatures

    def match(self, start: bytes) -> bool:
        return start.startswith(self._signatures)


# Not all that the library knows, since text can start as some formats do: `BMI` as a bitmap.
_KINDS = (
    _Signed("parquet", b"PAR1\x15"),
    _Signed("npy", b"\x93NUMPY"),
    _Signed("arrow", ipc_sizes.FILE_SIGNATURE, ipc_sizes.STREAM_SIGNATURE),
    *(archive.Gz(), archive.Zip(), archive.Bz2(), archive.Xz(), archive.Zstd(), archive.SevenZ()),
    *(archive.Pdf(), archive.Sqlite(), document.Xls(), document.Doc(), image.Png(), image.Jpeg()),
)


def _signature(body: bytes) -> str | None:
    if body.startswith((b"[", b"{")):
        return None
    return kind.extension if (kind := filetype.match(body, _KINDS)) else None


def unwrapped(body: bytes) -> tuple[str | None, bytes]:
    """What the signature says the file is, inside any gzip, and the file."""
    if (found := _signature(body)) == "gz":
        found = _signature(body := _unzipped(body))
    limits.check_bytes(len(body))
    return found, body


def _unzipped(body: bytes) -> bytes:
    """A large result is measured before it is kept, so that one past a limit takes little memory."""
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(body)) as file:
            pieces, size = [], 0
            while piece := file.read(_PIECE):
                limits.check_bytes(size := size + len(piece))
                if size <= _MAX_BUFFERED_BYTES:
                    reserve(2 * len(piece))
                    pieces.append(piece)
            if size <= _MAX_BUFFERED_BYTES:
                reserve(size)
                return b"".join(pieces)
            pieces.clear()
            # No body is of use without room for as much again.
            reserve(2 * size)
            file.seek(0)
            return file.read(size)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"The gzip body is damaged or cut short: {error}.") from None


def identify(body: bytes, content_type: str | None, charset: str | None = None) -> tuple[str, bytes]:
    """The body's format, and its bytes: unzipped, and in UTF-8 if the format is text."""
    media_type = (content_type or "").partition(";")[0].strip().lower()
    stated = FORMATS.get(media_type)
    if stated is None and media_type not in _UNTYPED:
        raise InputError(
            f"Records cannot be sent as {media_type!r}. Send the file itself as the body (curl --data-binary "
            "@file): JSON, NDJSON, CSV, xlsx, Parquet, Arrow or npy.",
            code="unsupported_media_type",
        )
    found, body = unwrapped(body)
    if not body or body.isspace():
        raise InputError("The body is empty. Send at least one record.")
    if stated in _BINARY:
        return stated, body
    if found in ("zip", *_BINARY):
        return found.replace("zip", "xlsx"), body
    if found:
        raise InputError(
            f"The body is a file of type {found}. Save it as CSV, xlsx, JSON, Parquet or Arrow.",
            code="unsupported_media_type",
        )
    body = charsets.as_utf8(body, charset or charsets.declared_in(content_type))
    return stated or ("json" if _JSON_START.match(body) else "csv"), body
