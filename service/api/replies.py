"""What views reply with."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

import pyarrow as pa
from flask import Response, request

from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.tables.writer import (
    MEDIA_TYPES,
    json_batches,
    stream_tables,
    writing_memory,
)
from isopleth.service.api.requests import call
from isopleth.service.api.served_model import alias, stamp
from isopleth.service.json_text import to_json
from isopleth.service.operations.jobs import UNFINISHED
from isopleth.service.operations.paging import STAMP_MARK, TablePage

ROWS_AT_ONCE = 1 << 17


def json_reply(value: Any, status: int = 200, location: str | None = None) -> Response:
    if value is None:
        return Response(status=status, content_type="text/plain")
    reply = Response(to_json(_with_model(value)), status, content_type="application/json")
    if location:
        reply.headers["Location"] = request.script_root + location
    return reply


def _with_model(reply: Any) -> Any:
    """A reply through an alias says which model it came from."""
    if not (naming := alias()):
        return reply
    if reply.get("next"):
        reply = reply | {"next": reply["next"] + STAMP_MARK + stamp(naming)}
    return {"model": naming.model, **reply}


def job_reply(job: Json, location: str) -> Response:
    """For a call that made a job: 202 while it is unfinished, else 201."""
    return json_reply(job, 202 if job["status"] in UNFINISHED else 201, location)


def table_out(table: pa.Table, page: TablePage) -> Response:
    reserve(0)
    if page.format == "json":
        return json_out("items", [table[page.span]], page.by_position([], len(table)))
    return _file_out([table], page.format)


def rows_out(
    count: int, make: Callable[[range], pa.Table], page: TablePage, step: int = ROWS_AT_ONCE
) -> Response:
    """As `table_out`, for a table that is made `step` rows at a time. Reserve what one step takes first."""
    rows = range(count)[page.span] if page.format == "json" else range(count)
    tables = (make(rows[start : start + step]) for start in range(0, len(rows) or 1, step))
    if page.format == "json":
        return json_out("items", tables, page.by_position([], count))
    return _file_out(tables, page.format)


def _file_out(tables: Iterable[pa.Table], format: str) -> Response:
    return _streamed(stream_tables(_admitted(tables, format), format), MEDIA_TYPES[format])


def _admitted(tables: Iterable[pa.Table], format: str) -> Iterator[pa.Table]:
    """Reserves the memory to write them, beside that to make them."""
    remaining = iter(tables)
    first = next(remaining)
    # One row is what most predictions are, and it is no larger than a record.
    if len(first) > 1:
        reserve(call().account.reserved + writing_memory(first, format))
    return chain([first], remaining)


def json_out(name: str, tables: Iterable[pa.Table], rest: Json | None = None) -> Response:
    """An object with the tables' rows under `name`. A short one is sent whole, with its length."""
    batches = json_batches(_admitted(tables, "json"))
    rows, more = next(batches, []), next(batches, None)
    if more is None:
        return json_reply((rest or {}) | {name: rows})
    head, tail = to_json(_with_model((rest or {}) | {name: []})).split(b"[]")
    following = (b",%b" % to_json(batch)[1:-1] for batch in chain([more], batches))
    return _streamed(chain([head + to_json(rows)[:-1]], following, [b"]" + tail]), "application/json")


def _streamed(pieces: Iterator[bytes], media_type: str) -> Response:
    # What cannot be written at all is refused before the status is sent.
    return Response(chain([next(pieces, b"")], call().stream(pieces)), content_type=media_type)
