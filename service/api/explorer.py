"""The pages at `/` and `/docs`: their own files, and BokehJS and Swagger UI from the installed packages.

Their links are all relative, so that they work under a proxy's prefix.
"""

from importlib.util import find_spec
from pathlib import Path

from flask import Blueprint, Response, send_from_directory

# BokehJS styles its shadow trees with style elements. No script is inline, and none is evaluated.
POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' data:; style-src 'self'; "
    "style-src-elem 'self' 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
DOCS_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'"
)

blueprint = Blueprint("explorer", __name__)


def _folder(package: str) -> Path:
    """Without importing it."""
    spec = find_spec(package)
    assert spec and spec.origin
    return Path(spec.origin).parent


@blueprint.get("/")
def page() -> Response:
    reply = own_file("index", "html")
    reply.headers["Content-Security-Policy"] = POLICY
    return reply


@blueprint.get("/docs")
def docs_page() -> Response:
    reply = own_file("docs", "html")
    reply.headers["Content-Security-Policy"] = DOCS_POLICY
    return reply


@blueprint.get("/docs/")
def to_docs_page() -> Response:
    return Response(status=308, headers={"Location": "../docs"})


@blueprint.get("/docs/<any('swagger-ui.css', 'swagger-ui-bundle.js'):name>")
def docs_file(name: str) -> Response:
    return send_from_directory(_folder("flask_swagger_ui") / "dist", name)


@blueprint.get("/explorer/<path:name>.<any(js, css, svg):suffix>")
def own_file(name: str, suffix: str) -> Response:
    return send_from_directory(_folder("isopleth.service.explorer"), f"{name}.{suffix}")


@blueprint.get("/explorer/library/<any('bokeh.min.js', 'bokeh-api.min.js'):name>")
def library_file(name: str) -> Response:
    return send_from_directory(_folder("bokeh") / "server" / "static" / "js", name)
