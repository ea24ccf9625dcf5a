"""The OpenAPI document and its page. `python -m isopleth.service.api.specification` prints openapi.yaml."""

import sys
from functools import cache
from importlib.metadata import version
from typing import Any

import orjson
import yaml
from flask import Flask, Response
from flask_smorest import Api
from flask_swagger_ui import get_swaggerui_blueprint

from isopleth.algorithms.core.discovery import offered
from isopleth.algorithms.core.state import Json
from isopleth.service.api.resource import Resource, problem_responses
from isopleth.service.schemas.declared import Shaped
from isopleth.service.schemas.request import components

DESCRIPTION = "Clustering, deduplication and outlier checks over HTTP, with any distance."
DOCS_POLICY = "default-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'"


class Specification(Api):
    """Documents the blueprints of this package that are resources."""

    DEFAULT_ERROR_RESPONSE_NAME = None

    def __init__(self) -> None:
        basics = {"title": "Isopleth", "version": version("isopleth"), "openapi_version": "3.1.0"}
        extras = {"info": {"description": DESCRIPTION}, "security": [{"key": []}, {}]}
        super().__init__(Flask("isopleth"), spec_kwargs=basics | extras)
        self.ma_plugin.converter.add_attribute_function(_declared_shape)
        self.spec.components.security_scheme("key", {"type": "http", "scheme": "bearer"})
        for name, shape in components().items():
            self.spec.components.schema(name, shape)
        for name, response in problem_responses().items():
            self.spec.components.response(name, response, lazy=True)
        for blueprint in offered("isopleth.service.api", "blueprint"):
            if isinstance(blueprint, Resource):
                self.register_blueprint(blueprint)

    def _register_responses(self) -> None:
        """Errors are our own problems, not the library's."""


def _declared_shape(_converter: Any, field: Any, ret: Json, **_: Any) -> Json:
    if not isinstance(field, Shaped):
        return {}
    ret.clear()
    return orjson.loads(orjson.dumps(field.shape))


@cache
def document() -> bytes:
    return orjson.dumps(Specification().spec.to_dict())


def register(app: Flask) -> None:
    app.add_url_rule("/openapi.json", "openapi", lambda: Response(document(), mimetype="application/json"))
    page = get_swaggerui_blueprint("/docs", "/openapi.json", {"app_name": "Isopleth", "layout": "BaseLayout"})
    page.add_url_rule("", "page", lambda: app.view_functions["swagger_ui.show"]())

    @page.after_request
    def allow_its_script(reply: Response) -> Response:
        reply.headers["Content-Security-Policy"] = DOCS_POLICY
        return reply

    app.register_blueprint(page)


if __name__ == "__main__":
    yaml.safe_dump(orjson.loads(document()), sys.stdout, sort_keys=False, allow_unicode=True, width=110)
