"""What views read from the request."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from io import BytesIO
from typing import Any

import pyarrow as pa
from flask import current_app, g, request

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.reservations import holding, reserve
from isopleth.algorithms.tables import limits
from isopleth.algorithms.tables.options import ReadOptions
from isopleth.algorithms.tables.reader import Upload, read_json, read_table, read_upload
from isopleth.service.api.calls import BODY, Call
from isopleth.service.context import Caller, Service
from isopleth.service.errors import Problem
from isopleth.service.operations import jobs
from isopleth.service.operations.idempotency import Once

MAX_KEY_LENGTH = 255
PIECE_BYTES = 1 << 20
MAX_WAIT_SECONDS = 3600
WAIT = re.compile(r'(?:^|[,;])\s*wait\s*=\s*"?(\d+(?:\.\d+)?)', re.ASCII | re.IGNORECASE)


def service() -> Service:
    return current_app.extensions["isopleth"]


def caller() -> Caller:
    return g.caller


def call() -> Call:
    return request.environ["isopleth.call"]


def body_in() -> bytes:
    environ = request.environ
    if BODY not in environ:
        environ[BODY] = _read_body(environ)
        call().start_clock()
    return environ[BODY]


def forget_body() -> None:
    """Frees it, for a view that has much left to do and will not read it again."""
    request.environ.pop(BODY, None)


def _read_body(environ: dict[str, Any]) -> bytes:
    """Werkzeug's own reader would pass on a body that was cut off, or cut it off itself at the limit."""
    promised = int(length) if (length := environ.get("CONTENT_LENGTH")) else None
    limits.check(promised or 0, limits.MAX_BODY_BYTES, "bytes")
    # No body is of use without room for as much again.
    reserve(2 * (promised or 0))
    # Read in pieces into its final place, since the server would copy one large read.
    body, end = BytesIO(bytes(promised or 0)), limits.MAX_BODY_BYTES + 1 if promised is None else promised
    with suppress(OSError):
        while (left := end - body.tell()) and body.write(environ["wsgi.input"].read(min(left, PIECE_BYTES))):
            if promised is None:
                with holding(body.tell()):
                    reserve(body.tell())
        if body.tell() >= (promised or 0):
            limits.check(body.tell(), limits.MAX_BODY_BYTES, "bytes")
            return body.getvalue()
    raise Problem(400, "incomplete_body", "The body stalled or ended early. Send it again.")


def records_in(
    options: ReadOptions,
    expected: pa.Schema | None = None,
    *,
    id_field: str | None = None,
    version_field: str | None = None,
    verbatim: bool = False,
) -> pa.Table:
    return read_table(
        body_in(),
        request.environ.get("CONTENT_TYPE"),
        options,
        expected,
        id_field=id_field,
        version_field=version_field,
        verbatim=verbatim,
    )


def upload_in(options: ReadOptions, id_field: str | None) -> Upload:
    return read_upload(body_in(), request.environ.get("CONTENT_TYPE"), options, id_field)


def json_in() -> Any:
    """The body as JSON, whatever type it claims to be. An empty one is `{}`."""
    return read_json(body, request.environ.get("CONTENT_TYPE")) if (body := body_in()) else {}


def once() -> Once:
    """A read-only key's calls can be repeated as they are, and must leave no record."""
    if "read_only" in g or not (key := request.headers.get("Idempotency-Key")):
        return Once()
    if len(key) > MAX_KEY_LENGTH:
        raise InputError(
            f"An Idempotency-Key has at most {MAX_KEY_LENGTH} characters.", field="Idempotency-Key"
        )
    fingerprint = sha256(f"{request.method} {request.full_path}\0".encode())
    fingerprint.update(body_in())
    return Once(caller().team, key, fingerprint.hexdigest())


@contextmanager
def waiting() -> Iterator[Callable[[str], None]]:
    """A function that waits for a job as `Prefer` asks. Enter first, so that a refusal queues nothing."""
    asked = WAIT.search(request.headers.get("Prefer", ""))
    seconds = min(float(asked[1]), MAX_WAIT_SECONDS) if asked else 0
    process = service()
    if seconds and not process.waits.acquire(blocking=False):
        detail = "Too many callers are waiting. Try again, or leave out `Prefer: wait` and poll."
        raise Problem(429, "too_many_waits", detail)

    def wait(job_id: str) -> None:
        # Other calls must not wait for memory that this one has done with.
        forget_body()
        call().account.close()
        jobs.wait(process, job_id, seconds, call().check_caller)

    try:
        yield wait
    finally:
        if seconds:
            process.waits.release()
