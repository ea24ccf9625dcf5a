"""The shapes that many calls share."""

from functools import cache
from typing import Any, ClassVar

from marshmallow import fields, validate

from isopleth.service.schemas.declared import Reply, Shaped

RECORD = {"anyOf": [{"type": "object"}, {"type": "array", "items": {"type": ["number", "null"]}}]}
RECORDS = {
    "type": "array",
    "items": RECORD,
    "description": "Each record is an object or an array of numbers.",
}
EXAMPLE_ID = "0665f3a1b2c3d47e5f6a7b8c"
EXAMPLE_TIME = "2027-01-02T08:00:00.000Z"


def about(description: str) -> dict[str, Any]:
    """A field's description, as its keyword arguments."""
    return {"metadata": {"description": description}}


def record_id() -> Shaped:
    return Shaped({"type": ["string", "number", "boolean"], "description": "A record's id."}, required=True)


def cluster_name() -> fields.Field:
    return fields.String(
        allow_none=True,
        **about("The cluster's name, or null if it has none. Given when the call names an alias."),
    )


def timestamp(*, nullable: bool = False) -> fields.Field:
    return fields.DateTime(required=True, allow_none=nullable)


class OfModel(Reply):
    model = fields.String(**about("In a call through an alias, the id of the model that answered."))


class Error(Reply):
    code = fields.String(
        required=True,
        **about("The kind of error, for programs to test. It does not change between releases."),
    )
    detail = fields.String(
        required=True, **about("What went wrong and what to do about it, for people to read.")
    )
    errors = fields.Dict(
        values=fields.List(fields.String()),
        required=True,
        **about("The messages for each field of the request that is at fault."),
    )


class Problem(Error):
    """An error, in the format of RFC 9457."""

    title = fields.String(required=True)
    status = fields.Integer(required=True)
    request_id = fields.String(required=True, **about("Finds the request in the service's log."))

    example: ClassVar = {
        "title": "Unprocessable Entity",
        "status": 422,
        "code": "unknown_parameter",
        "detail": "Unknown parameter 'min_sample'. Did you mean 'min_samples'?",
        "errors": {"params.min_sample": ["Unknown parameter 'min_sample'. Did you mean 'min_samples'?"]},
        "request_id": "5d1f0c9e7a3b2468",
    }


class Progressing(Reply):
    id = fields.String(required=True)
    status = fields.String(
        required=True, validate=validate.OneOf(["queued", "running", "succeeded", "failed", "cancelled"])
    )
    progress = fields.Float(required=True, **about("The share of the work that is done, from 0 to 1."))
    error = fields.Nested(Error, required=True, allow_none=True)
    created_at = timestamp()
    started_at = timestamp(nullable=True)
    finished_at = timestamp(nullable=True)

    example: ClassVar = {
        "id": EXAMPLE_ID,
        "status": "succeeded",
        "progress": 1.0,
        "error": None,
    } | dict.fromkeys(("created_at", "started_at", "finished_at"), EXAMPLE_TIME)


class Job(Progressing):
    kind = fields.String(required=True)

    example: ClassVar = {**Progressing.example, "kind": "fit"}


@cache
def page_of(item: type[Reply], of_model: bool = False) -> type[Reply]:
    """`{items, next}`."""
    members = {
        "items": fields.List(fields.Nested(item), required=True),
        "next": fields.String(
            required=True,
            allow_none=True,
            **about("Send this as `cursor` to get the next page. Null on the last page."),
        ),
        "example": {"items": [item.example], "next": None},
    }
    return type(f"{item.__name__}Page", (OfModel if of_model else Reply,), members)


@cache
def counted_page_of(item: type[Reply], of_model: bool = False) -> type[Reply]:
    """`{items, next, total}`."""
    page = page_of(item, of_model)
    total = fields.Integer(required=True, **about("The number of items on all pages."))
    return type(f"{item.__name__}Page", (page,), {"total": total, "example": page.example | {"total": 1}})


@cache
def results_of(item: type[Reply], of_model: bool = False) -> type[Reply]:
    """`{results}`, one for each record sent."""
    members = {
        "results": fields.List(fields.Nested(item), required=True),
        "example": {"results": [item.example]},
    }
    return type(f"{item.__name__}Results", (OfModel if of_model else Reply,), members)
