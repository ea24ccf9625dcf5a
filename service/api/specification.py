"""The OpenAPI document. `python -m isopleth.service.api.specification` prints openapi.yaml."""

import sys
from functools import cache
from importlib.metadata import version
from typing import Any

import orjson
import yaml
from flask import Blueprint, Flask, Response, request
from flask_smorest import Api

from isopleth.algorithms.core.discovery import offered
from isopleth.algorithms.core.state import Json
from isopleth.service.api.resource import Resource, problem_responses
from isopleth.service.schemas.declared import Shaped
from isopleth.service.schemas.request import components

DESCRIPTION = "Clustering, deduplication and outlier checks over HTTP, with any distance."

blueprint = Blueprint("specification", __name__)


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
        for found in offered("isopleth.service.api", "blueprint"):
            if isinstance(found, Resource):
                self.register_blueprint(found)

    def _register_responses(self) -> None:
        """Errors are our own problems, not the library's."""

    def _register_pagination_header(self) -> None:
        """Lists have cursors, not the library's page numbers."""


def _declared_shape(_converter: Any, field: Any, ret: Json, **_: Any) -> Json:
    if not isinstance(field, Shaped):
        return {}
    ret.clear()
    return orjson.loads(orjson.dumps(field.shape))


@cache
def document() -> bytes:
    return orjson.dumps(Specification().spec.to_dict())


@blueprint.get("/openapi.json")
def served_document() -> Response:
    content = document()
    if request.script_root:
        content = orjson.dumps(orjson.loads(content) | {"servers": [{"url": request.script_root}]})
    return Response(content, mimetype="application/json")


if __name__ == "__main__":
    yaml.safe_dump(orjson.loads(document()), sys.stdout, sort_keys=False, allow_unicode=True, width=110)
