"""Checks what a fit is asked to do, for the API, the workers, the estimators and the command line."""

from inspect import getdoc
from typing import Any

from marshmallow import post_load, pre_load

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import declared, parse
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.registry import all_metrics
from isopleth.algorithms.distances.terms import TermOptions
from isopleth.algorithms.methods.registry import Method, all_methods, method_named
from isopleth.service.schemas.declared import Body, Declared, object_of


def _refuse_params_of_others(method: Method, params: Json) -> None:
    """Such a name is no slip of the pen, so the nearest spelling would mislead."""
    for name in (name for name in params if name not in declared(method.params)):
        if others := [each.name for each in all_methods().values() if name in declared(each.params)]:
            own = ", ".join(declared(method.params))
            raise InputError(
                f"{method.name} takes {own}. For {name}, choose an algorithm from: {', '.join(others)}.",
                field=f"params.{name}",
                code="unknown_parameter",
            )


def _component(name: str, suffix: str) -> str:
    return name.title().replace("_", "") + suffix


def _reference(name: str, suffix: str) -> Json:
    return {"$ref": f"#/components/schemas/{_component(name, suffix)}"}


def _term(metric: Any) -> Json:
    shape, own = object_of(TermOptions), object_of(metric)
    properties = {
        **shape["properties"],
        "metric": {"type": "string", "enum": [metric.name]},
        **own["properties"],
    }
    required = [*shape["required"], *own.get("required", [])]
    return {**shape, "description": getdoc(metric), "properties": properties, "required": required}


def components() -> dict[str, Json]:
    """A schema for each algorithm's parameters and each metric's term."""
    params = {
        _component(name, "Params"): {**object_of(method.params), "description": method.summary}
        for name, method in sorted(all_methods().items())
    }
    return params | {
        _component(name, "Term"): _term(metric) for name, metric in sorted(all_metrics().items())
    }


PARAMS = {
    "anyOf": [*(_reference(name, "Params") for name in sorted(all_methods())), {"type": "null"}],
}
DISTANCE = {
    "anyOf": [
        {"type": "array", "items": {"oneOf": [_reference(name, "Term") for name in sorted(all_metrics())]}},
        {"type": "string", "enum": sorted(all_metrics())},
        {"type": "null"},
    ],
}
ALGORITHM = {"type": "string", "enum": sorted(all_methods()), "default": Request.algorithm}
SHAPES: dict[str, Json] = {"algorithm": ALGORITHM, "params": PARAMS, "distance": DISTANCE}
FIELDS = {name: Declared(option, SHAPES.get(name)) for name, option in declared(Request).items()}


class RequestSchema(Body.from_dict(dict(FIELDS))):  # type: ignore[misc]
    """Loads the fields of `Request` as one, under `request`."""

    @pre_load
    def _without_nulls(self, body: Any, **_: Any) -> Any:
        """Many clients send null for what is not set."""
        if not isinstance(body, dict):
            return body
        return {name: value for name, value in body.items() if value is not None or name not in self.fields}

    @post_load
    def _typed(self, body: Json, **_: Any) -> Json:
        asked = {name: body.pop(name) for name in FIELDS if name in body}
        method = method_named(asked.get("algorithm", Request.algorithm))
        _refuse_params_of_others(method, asked.get("params", {}))
        asked["params"] = parse(method.params, asked.get("params", {}), "params.")
        return body | {"request": Request(**asked)}


_SCHEMA = RequestSchema()


def load_request(given: Json) -> Request:
    return _SCHEMA.load(given)["request"]
