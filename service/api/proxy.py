"""What a reverse proxy tells of a request."""

import re
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

FORWARDING_HEADER = re.compile(r"HTTP_(?:X_)?(?:FORWARDED.*|VIA|.*(?:REAL|CLIENT|CONNECTING)_IP)")
# Nothing that could name another host, as `//host` would.
PREFIX = re.compile(r"(?:/[\w.~%@+-]+)+", re.ASCII)


def is_forwarded(environ: WSGIEnvironment) -> bool:
    """Unless it is told to, nginx adds no header. But it speaks HTTP/1.0, as today's clients do not."""
    return environ.get("SERVER_PROTOCOL") == "HTTP/1.0" or any(map(FORWARDING_HEADER.fullmatch, environ))


def under_prefix(app: WSGIApplication) -> WSGIApplication:
    """Sets `request.script_root` to the prefix that the proxy took off. Only the reply's links change."""

    def call(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if PREFIX.fullmatch(prefix := environ.get("HTTP_X_FORWARDED_PREFIX", "").rstrip("/")):
            environ["SCRIPT_NAME"] = prefix
        return app(environ, start_response)

    return call
