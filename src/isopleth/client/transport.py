"""HTTP: the key, retries, problems, pages and waiting for jobs."""

import time
import uuid
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

import orjson
import urllib3

from isopleth.algorithms.core.state import Json
from isopleth.client import frames
from isopleth.client.errors import ServiceError
from isopleth.progress_bar import progress_bar

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

Query = Mapping[str, Any] | None
CONNECT_SECONDS = 10
WAIT_SECONDS = 1
MAX_PAGE = 100_000
MODEL_HEADER = "X-Model-Id"


def segment(name: str | int) -> str:
    """A name or id as one part of a path, whatever it holds."""
    return "%2E" * len(str(name)) if name in (".", "..") else quote(str(name), safe="")


def _query_value(value: Any) -> Any:
    if isinstance(value, Mapping):
        return ",".join(f"{name}:{kind}" for name, kind in value.items())
    return str(value).lower() if isinstance(value, bool) else value


def _with_model(table: Any, reply: urllib3.BaseHTTPResponse) -> Any:
    if model := reply.headers.get(MODEL_HEADER):
        table.attrs[frames.MODEL] = model
    return table


class Transport:
    def __init__(
        self, url: str, api_key: str | None, timeout: float, retries: int, progress: bool, has_frames: bool
    ) -> None:
        self.url = url.rstrip("/")
        self.progress, self.has_frames = progress, has_frames
        self._headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        # Any call may be sent again, because each POST carries an idempotency key.
        retry = urllib3.Retry(
            retries,
            allowed_methods=None,
            status_forcelist=(429, 502, 503, 504),
            backoff_factor=0.1,
            backoff_jitter=0.1,
            raise_on_status=False,
        )
        self.pool = urllib3.PoolManager(
            maxsize=16,
            retries=retry,
            timeout=urllib3.Timeout(connect=min(timeout, CONNECT_SECONDS), read=timeout),
        )

    def send(
        self,
        method: str,
        path: str,
        query: Query = None,
        body: frames.Body | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> urllib3.BaseHTTPResponse:
        given = {name: _query_value(value) for name, value in (query or {}).items() if value is not None}
        if body and body.media_type != frames.FILE:
            # The client has encoded this body itself.
            given.pop("charset", None)
        url = f"{self.url}/v1{path}" + (f"?{urlencode(given)}" if given else "")
        sent = {**self._headers, **(headers or {})}
        if method == "POST":
            sent["Idempotency-Key"] = uuid.uuid4().hex
        if body:
            sent["Content-Type"] = body.media_type
        try:
            reply = self.pool.request(
                method, url, body=body.content if body else None, headers=sent, redirect=False
            )
        except urllib3.exceptions.HTTPError as error:
            detail = f"The service at {self.url} cannot be reached: {getattr(error, 'reason', error)}"
            raise ServiceError({"code": "unreachable", "detail": detail}) from None
        was_repeated = bool(reply.retries and reply.retries.history)
        if reply.status < 300 or (method == "DELETE" and reply.status == 404 and was_repeated):
            return reply
        if reply.headers.get("Content-Type", "").startswith("application/problem+json"):
            raise ServiceError(orjson.loads(reply.data))
        raise self._unexpected(reply.data, reply.status)

    def _unexpected(self, content: bytes, status: int | None = None) -> ServiceError:
        detail = f"{self.url} did not answer as Isopleth does: {status or 'it sent'} {content[:200]!r}"
        return ServiceError({"status": status, "code": "unexpected_reply", "detail": detail})

    def json(
        self,
        method: str,
        path: str,
        query: Query = None,
        body: frames.Body | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Json:
        return self._parsed(self.send(method, path, query, body, headers).data)

    def _parsed(self, content: bytes) -> Json:
        try:
            return orjson.loads(content)
        except orjson.JSONDecodeError:
            raise self._unexpected(content) from None

    def pages(self, path: str, cursor: str | None = None, query: Query = None) -> Iterator[Json]:
        while True:
            yield (page := self.json("GET", path, {**(query or {}), "cursor": cursor}))
            if (cursor := page["next"]) is None:
                return

    def items(self, path: str, query: Query = None, limit: int | None = None) -> list[Json]:
        """All of a list, or its first `limit`."""
        pages = self.pages(path, None, {**(query or {}), "limit": limit and min(limit, MAX_PAGE)})
        return list(islice((item for page in pages for item in page["items"]), limit))

    def arrow(self, path: str, query: Query = None) -> "pa.Table":
        frames.require("pyarrow")
        reply = self.send("GET", path, {**(query or {}), "format": "arrow"})
        return frames.read_stream(reply.data, reply.headers.get(MODEL_HEADER))

    def table(self, path: str, query: Query = None) -> "pa.Table | frames.Rows":
        """A whole table, for `to_frame`."""
        if self.has_frames:
            return self.arrow(path, query)
        reply = self.send("GET", path, {**(query or {}), "format": "ndjson"})
        return _with_model(frames.Rows(map(self._parsed, reply.data.splitlines())), reply)

    def frame(self, rows: list[Json], sent: frames.Records | None = None) -> "pd.DataFrame":
        return frames.results_frame(rows, sent) if self.has_frames else frames.Rows(rows)

    def results(self, path: str, records: frames.Records, query: Query = None) -> "pd.DataFrame":
        """One row for each record that is posted."""
        reply = self.send("POST", path, query, frames.records_body(records, flat_is_one_record=True))
        return _with_model(self.frame(self._parsed(reply.data)["results"], records), reply)

    def wait(self, path: str, job: Json, timeout: float | None) -> Json:
        """The job once it has succeeded. A timeout leaves it running."""
        started = time.monotonic()
        with progress_bar("Fitting", shown=self.progress) as report:
            while job["status"] in ("queued", "running"):
                left = WAIT_SECONDS if timeout is None else started + timeout - time.monotonic()
                if left <= 0:
                    raise TimeoutError(f"The job {job['id']} is still {job['status']} after {timeout:g} s.")
                try:
                    job = self.json("GET", path, headers={"Prefer": f"wait={min(left, WAIT_SECONDS):.3f}"})
                except ServiceError as error:
                    if error.code != "too_many_waits":
                        raise
                    job = self.json("GET", path)
                report(job["progress"] or 0.0)
        if job["status"] != "succeeded":
            raise ServiceError(job["error"] or {"code": "cancelled", "detail": "The job was cancelled."})
        return job
