"""What views reply with."""

from itertools import chain
from typing import Any

import pyarrow as pa
from flask import Response, request

from isopleth.algorithms.core.state import Json
from isopleth.algorithms.tables.writer import MEDIA_TYPES, json_rows, stream_table
from isopleth.service.api.requests import call
from isopleth.service.json_text import to_json
from isopleth.service.operations.jobs import UNFINISHED
from isopleth.service.operations.paging import TablePage


def json_reply(value: Any, status: int = 200, location: str | None = None) -> Response:
    if value is None:
        return Response(status=status, content_type="text/plain")
    reply = Response(to_json(value), status, content_type="application/json")
    if location:
        reply.headers["Location"] = request.script_root + location
    return reply


def job_reply(job: Json, location: str) -> Response:
    """For a call that made a job: 202 while it is unfinished, else 201."""
    return json_reply(job, 202 if job["status"] in UNFINISHED else 201, location)


def table_out(table: pa.Table, page: TablePage) -> Response:
    if page.format != "json":
        chunks = iter(stream_table(table, page.format))
        # A table that cannot be written is refused before the status is sent.
        return Response(
            chain([next(chunks, b"")], call().stream(chunks)), content_type=MEDIA_TYPES[page.format]
        )
    return json_reply(page.by_position(json_rows(table[page.span]), table.num_rows))
