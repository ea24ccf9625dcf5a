"""Schemas made from option dataclasses, so that each parameter is declared once."""

from collections.abc import Mapping
from dataclasses import is_dataclass
from functools import cache
from types import NoneType
from typing import Any, ClassVar, Literal, cast, get_args, get_origin

from marshmallow import Schema, fields, missing, pre_load

from isopleth.algorithms.core.errors import InputError, unknown
from isopleth.algorithms.core.options import Option, declared
from isopleth.algorithms.core.state import Json

JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", NoneType: "null"}


class Shaped(fields.Raw):
    """Passes its value on, for others to check, and is documented by a JSON Schema."""

    def __init__(self, shape: Json, **options: Any) -> None:
        super().__init__(**{"allow_none": True, **options})
        self.shape = shape


class Declared(Shaped):
    """An option. `shape` documents it more closely than its type does."""

    def __init__(self, declaration: Option, shape: Json | None = None, *, in_query: bool = False) -> None:
        shape = (
            {**shape, "description": declaration.doc}
            if shape
            else shape_of(declaration, nullable=not in_query)
        )
        super().__init__(shape, required=declaration.required)
        self.declaration = declaration

    def deserialize(self, value: Any, *_: Any, **__: Any) -> Any:
        return super().deserialize(value) if value is missing else self.declaration.checked(value, "")


class Body(Schema):
    """A request's JSON. `example` appears in the specification."""

    example: ClassVar[Any] = None

    @pre_load
    def _refuse_unknown(self, data: Any, **_: Any) -> Any:
        if not isinstance(data, Mapping):
            raise InputError(f"The body must be a JSON object. Its fields are: {', '.join(self.fields)}.")
        for name in data:
            if name not in self.fields:
                raise unknown("field", name, self.fields)
        return data


class Reply(Schema):
    """Documents a reply, which is not passed through it. `example` appears in the specification."""

    example: ClassVar[Any] = None

    class Meta:
        unknown = "include"


def fields_of(options: type, *, in_query: bool = False) -> dict[str, Any]:
    return {name: Declared(declaration, in_query=in_query) for name, declaration in declared(options).items()}


@cache
def body_of(options: type) -> type[Body]:
    """The schema of an option dataclass as a JSON body: subclass it to add fields and an example."""
    return type(f"{options.__name__}Options", (Body,), fields_of(options))


def shape_of(declaration: Option, *, nullable: bool = True) -> Json:
    bounds = {
        "minimum": declaration.minimum,
        "exclusiveMinimum": declaration.above,
        "maximum": declaration.maximum,
    }
    choices: list[Json] = []
    for kind in declaration.kinds:
        if get_origin(kind) is Literal:
            choices.append({"type": "string", "enum": list(get_args(kind))})
        elif get_origin(kind) is tuple:
            choices.append({"type": "array", "items": {"type": "string"}})
        elif kind is list:
            choices.append({"type": "array", "items": {"type": ["string", "object"]}})
        elif is_dataclass(kind):
            choices.append(object_of(cast(type, kind)))
        elif kind in (int, float):
            choices.append(
                {"type": JSON_TYPES[kind], **{word: n for word, n in bounds.items() if n is not None}}
            )
        elif nullable or kind is not NoneType:
            choices.append({"type": JSON_TYPES[kind]})
    shape = choices[0] if len(choices) == 1 else {"anyOf": choices}
    if not declaration.required and declaration.default is not None:
        shape["default"] = list(d) if isinstance(d := declaration.default, tuple) else d
    return {**shape, "description": declaration.doc}


def properties_of(options: type) -> Json:
    return {name: shape_of(declaration) for name, declaration in declared(options).items()}


def object_of(options: type) -> Json:
    required = [name for name, declaration in declared(options).items() if declaration.required]
    shape = {"type": "object", "properties": properties_of(options), "additionalProperties": False}
    return {**shape, "required": required} if required else shape
