"""Who may call. With keys, whoever has one; without, only programs and our own pages on this machine."""

import re
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import unquote_to_bytes
from wsgiref.types import WSGIEnvironment

from flask import Response, current_app, g, request

from isopleth.algorithms.core.errors import InputError
from isopleth.service.api.proxy import is_forwarded
from isopleth.service.api.requests import service
from isopleth.service.context import Caller
from isopleth.service.errors import STORE_ERRORS, Problem
from isopleth.service.logs import note
from isopleth.service.operations import keys

HOST = re.compile(r"\[?(.*?)\]?(:\d+)?")
HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
    ),
}


@lru_cache(maxsize=64)
def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def admit() -> None:
    """Sets `g.caller` for /v1 and /metrics. If keys cannot be looked up, /metrics goes on without one."""
    if (path := request.path) == "/healthz":
        return
    try:
        _check(path, request.environ)
    except STORE_ERRORS:
        if path.startswith("/v1"):
            raise


def _check(path: str, environ: WSGIEnvironment) -> None:
    process, private = service(), path.startswith("/v1") or path == "/metrics"
    if not process.locked and (refusal := _foreign(environ, private)) and not keys.required(process):
        raise refusal
    if "\0" in path:
        raise Problem(404, "not_found", "A path holds no NUL character.")
    if not private:
        return
    grant = keys.grant_of(process, _bearer(environ)) if keys.required(process) else keys.OPERATOR
    if grant is None:
        raise Problem(401, "unauthorized", "Send a valid key as `Authorization: Bearer KEY`.")
    if grant.name:
        note(key=grant.name)
    if path == "/metrics":
        g.is_operator = grant.operator
    g.caller = Caller(process, grant.team, environ["isopleth.call"].progress)
    _require_utf8(environ)
    if grant.read_only:
        g.read_only = True
        _require_storing_nothing()


def _require_storing_nothing() -> None:
    """A route is closed to a read-only key unless it says otherwise, by `read_only` in `Resource.call`."""
    if request.endpoint is None or request.method == "OPTIONS":
        return  # no view will run
    view = current_app.view_functions[request.endpoint]
    if not (access := getattr(view, "read_only", None)) or not access.allows():
        advice = access.advice if access else ""
        raise Problem(403, "read_only_key", f"This key is read-only: it stores and deletes nothing.{advice}")


def _require_utf8(environ: WSGIEnvironment) -> None:
    """Werkzeug would replace what it cannot read, and the call would then name something else."""
    try:
        environ["PATH_INFO"].encode("latin-1").decode()
        unquote_to_bytes(environ.get("QUERY_STRING", "").encode("latin-1")).decode()
    except UnicodeError:
        raise InputError("The URL is not UTF-8. Percent-encode `é` as `%C3%A9`.") from None


def protect(reply: Response) -> Response:
    """A page that needs more sets its own policy."""
    own = set(reply.headers.keys())
    for name, value in HEADERS.items():
        if name not in own:
            reply.headers.add(name, value)
    return reply


def _bearer(environ: dict[str, str]) -> str:
    scheme, _, key = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    return key.strip() if scheme.lower() == "bearer" else ""


def _foreign(environ: dict[str, str], private: bool) -> Problem | None:
    """Any web page can make a browser call this machine, by its address or by a name that resolves to it."""
    host = environ.get("HTTP_HOST", "localhost")
    named = HOST.fullmatch(host)
    if not (named and is_loopback(named[1]) and is_loopback(environ.get("REMOTE_ADDR", ""))):
        detail = "Without API keys the service answers only on localhost. Set ISOPLETH_API_KEYS to open it."
        return Problem(403, "foreign_host", detail)
    if private and is_forwarded(environ):
        detail = (
            "Without API keys the service refuses what may have come through a proxy: forwarding headers, "
            "or HTTP/1.0. Make a key with `isopleth keys create`, or set ISOPLETH_API_KEYS."
        )
        return Problem(403, "foreign_host", detail)
    other_origin = environ.get("HTTP_ORIGIN") not in (None, f"http://{host}", f"https://{host}")
    other_site = environ.get("HTTP_SEC_FETCH_SITE") in ("cross-site", "same-site")
    if other_origin or (other_site and private):
        return Problem(403, "cross_site", "Without API keys the service refuses requests from other sites.")
    return None
