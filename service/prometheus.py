"""Range queries against the operator's Prometheus.

A caller's text is only ever a value in the form that is posted, and no redirect is followed. So no other host
is called. Callers read the errors, which therefore name neither the address nor the credentials.
"""

import time
from base64 import b64encode
from functools import cache
from typing import Any, Literal
from urllib.parse import unquote_to_bytes, urlencode

import orjson
import urllib3
from urllib3 import exceptions

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.reservations import reserve
from isopleth.service.errors import Problem
from isopleth.service.settings import Settings

CONNECT_SECONDS, QUERY_SECONDS = 5, 60
MAX_REPLY_BYTES, PIECE_BYTES = 128 << 20, 1 << 20
# The memory of parsed JSON, for each byte of it.
PARSED_BYTES = 10
# Why a query failed. `syntax`: it can never run. `data`: it will always fail on these steps, or they hold too
# much. `time`: fewer steps or another try may work. `server`: Prometheus is unavailable.
Cause = Literal["syntax", "data", "time", "server"]


class QueryError(Problem):
    def __init__(self, cause: Cause, detail: str) -> None:
        if cause == "server":
            super().__init__(503, "prometheus_unavailable", detail)
        else:
            super().__init__(422, "query_failed", detail, {"query": [detail]})
        self.cause = cause


def require_access(settings: Settings, team: str) -> None:
    if not settings.prometheus_url:
        detail = "This service has no Prometheus to query. Its operator sets ISOPLETH_PROMETHEUS_URL."
        raise InputError(detail, field="query", code="not_available")
    if not {team, "*"} & set(settings.prometheus_teams):
        detail = f"The team {team!r} may not query. The operator allows it in ISOPLETH_PROMETHEUS_TEAMS."
        raise Problem(403, "forbidden", detail)


@cache
def _endpoint(url: str, headers: tuple[str, ...]) -> tuple[urllib3.HTTPConnectionPool, str, dict[str, str]]:
    """The pool is bound to the one host. No gzip is asked for: it takes Prometheus longer than the query."""
    parts = urllib3.util.parse_url(url)
    sent = {"Content-Type": "application/x-www-form-urlencoded"}
    if parts.auth:
        sent["Authorization"] = f"Basic {b64encode(unquote_to_bytes(parts.auth)).decode()}"
    sent |= {name: value.strip() for name, _, value in (header.partition(":") for header in headers)}
    path = f"{(parts.path or '').rstrip('/')}/api/v1/query_range"
    return urllib3.connection_from_url(url, maxsize=4), path, sent


def query_range(
    settings: Settings, form: dict[str, str], progress: Progress, seconds: float = QUERY_SECONDS
) -> Any:
    """The JSON of a successful reply."""
    pool, path, headers = _endpoint(settings.prometheus_url, settings.prometheus_headers)
    deadline = time.monotonic() + seconds + CONNECT_SECONDS
    try:
        with pool.urlopen(
            "POST",
            path,
            urlencode({**form, "timeout": f"{seconds:g}"}),
            headers,
            redirect=False,
            # Once more, since the server may have closed an idle connection.
            retries=urllib3.Retry(
                1, connect=0, other=0, allowed_methods=None, respect_retry_after_header=False
            ),
            timeout=urllib3.Timeout(connect=CONNECT_SECONDS, read=seconds + 1),
            preload_content=False,
        ) as reply:
            return _parsed(reply.status, _body(reply, deadline, progress))
    except exceptions.HTTPError as error:
        raise _unanswered(getattr(error, "reason", None) or error) from None


def _body(reply: urllib3.BaseHTTPResponse, deadline: float, progress: Progress) -> bytearray:
    body = bytearray()
    while piece := reply.read1(PIECE_BYTES, decode_content=True):
        progress.report(0)
        body += piece
        if len(body) > MAX_REPLY_BYTES:
            raise QueryError("data", f"The reply is over {MAX_REPLY_BYTES >> 20} MB. Query fewer series.")
        if time.monotonic() > deadline:
            raise QueryError("time", "Prometheus took too long to send its reply.")
    reserve(PARSED_BYTES * len(body))
    return body


def _unanswered(error: BaseException) -> QueryError:
    if isinstance(error, exceptions.ReadTimeoutError):
        return QueryError("time", "Prometheus took too long to answer.")
    if isinstance(error, exceptions.SSLError):
        return QueryError("server", "The TLS connection to Prometheus failed. Is its certificate trusted?")
    return QueryError("server", "Prometheus cannot be reached, or broke off its reply.")


def _parsed(status: int, body: bytearray) -> Any:
    try:
        reply = orjson.loads(body)
    except orjson.JSONDecodeError:
        reply = None
    outcome = reply.get("status") if isinstance(reply, dict) else None
    if outcome == "success" and 200 <= status < 300:
        return reply
    if outcome == "error" and status in (200, 400, 422, 500, 503):
        message = str(reply.get("error"))
        causes: dict[str, Cause] = {"bad_data": "syntax", "execution": "data", "timeout": "time"}
        cause = "data" if "too many samples" in message else causes.get(str(reply.get("errorType")), "server")
        raise QueryError(cause, f"The query failed in Prometheus: {message:.500}")
    if 300 <= status < 400:
        raise QueryError("server", "Prometheus's address answered with a redirect, which is not followed.")
    if status in (401, 403):
        raise QueryError("server", f"Prometheus refused the service's credentials, with status {status}.")
    raise QueryError("server", f"Prometheus's address answered {status}, and not with a query's result.")
