"""Feeds, their records and their log."""

from typing import Any, ClassVar

from marshmallow import fields, validate

from isopleth.algorithms.dedup.settings import DedupSettings
from isopleth.service.operations.feeds.definition import FeedOptions
from isopleth.service.schemas.common import EXAMPLE_TIME, about, page_of, record_id, timestamp
from isopleth.service.schemas.declared import Reply, Shaped, body_of
from isopleth.service.schemas.entities import PERSON, RuledPair, reason_field

ENTITY = about("The id of the record's entity. New records, repeats and rebuilds do not renumber entities.")
CONFIDENCE = about("The probability that the record belongs in this entity or, if it is alone, in no other.")


def _name() -> fields.Field:
    return fields.String(required=True, allow_none=True)


def _field() -> fields.Field:
    return Shaped({"type": ["string", "object"]}, allow_none=False)


class FeedSettings(body_of(FeedOptions)):  # type: ignore[misc]
    example: ClassVar[Any] = {"id_field": "id"}


class FeedChanges(body_of(DedupSettings)):  # type: ignore[misc]
    example: ClassVar[Any] = {"threshold": 0.8}


class Feed(Reply):
    name = fields.String(required=True)
    id_field = fields.String(required=True)
    given = fields.List(_field(), data_key="fields", required=True, allow_none=True)
    compared = fields.List(
        _field(),
        required=True,
        **about("The fields that are compared, each with the kind that was given or inferred."),
    )
    source_field, version_field, model = _name(), _name(), _name()
    threshold = fields.Float(
        required=True, allow_none=True, **about("The probability that a match needs. Null for the default.")
    )
    match_on = fields.List(fields.List(fields.String()), required=True, allow_none=True)
    must_agree = fields.List(fields.String(), required=True, allow_none=True)
    columns = fields.List(
        fields.String(), required=True, **about("The columns of the feed's records, without the id.")
    )
    records = fields.Integer(required=True)
    entities = fields.Integer(required=True)
    cursor = fields.String(
        required=True, **about("Send this as the `cursor` of `changes` to get all the changes from now on.")
    )
    rebuild = fields.String(required=True, allow_none=True, **about("The id of a rebuild that is under way."))
    created_at = timestamp()

    example: ClassVar = {
        "name": "customers",
        "id_field": "id",
        **dict.fromkeys(("fields", "source_field", "version_field", "model", "threshold", "rebuild")),
        "match_on": [["email"]],
        "must_agree": None,
        "cursor": "9-2f61c0a4d97be853",
        "compared": [{"field": "name", "as": "name"}],
        "columns": ["name", "email"],
        "records": 3,
        "entities": 2,
        "created_at": EXAMPLE_TIME,
    }


class Placement(Reply):
    id = record_id()
    entity = fields.Integer(required=True, **ENTITY)
    probability = fields.Float(required=True, **CONFIDENCE)

    example: ClassVar = {"id": "c17", "entity": 4, "probability": 0.998}


class PlacedRecord(Placement):
    size = fields.Integer(required=True, **about("How many records its entity has."))
    record = fields.Dict(required=True)
    reason = reason_field()

    example: ClassVar = Placement.example | {"size": 2, "record": PERSON, "reason": RuledPair.example}


class Stored(Placement):
    entity = fields.Integer(
        required=True,
        allow_none=True,
        **about(
            "The id of the record's entity. Null if the record was ignored, because this version or a "
            "later one has been deleted."
        ),
    )
    probability = fields.Float(required=True, allow_none=True, **CONFIDENCE)


class Deleted(Reply):
    id = record_id()
    deleted = fields.Boolean(
        required=True,
        **about("False if there was no such record, or if the stored version is newer than the delete's."),
    )

    example: ClassVar = {"id": "c17", "deleted": True}


class Match(Reply):
    entity = fields.Integer(
        required=True,
        allow_none=True,
        **about("The entity that the record would join. Null if it would start a new one."),
    )
    probability = fields.Float(required=True, **CONFIDENCE)
    candidates = fields.List(
        fields.Nested(Placement),
        required=True,
        **about("The likeliest entities, each with its nearest member."),
    )

    example: ClassVar = {"id": None, "entity": 4, "probability": 0.998, "candidates": [Placement.example]}


class Change(Reply):
    sequence = fields.Integer(required=True)
    type = fields.String(
        required=True, validate=validate.OneOf(["created", "joined", "merged", "split", "updated", "deleted"])
    )
    id = record_id()
    entity = fields.Integer(
        required=True,
        allow_none=True,
        **about("The record's entity after the change. Null if it was deleted."),
    )
    previous = fields.Integer(
        required=True, allow_none=True, **about("The record's entity before the change. Null if it is new.")
    )

    example: ClassVar = {"sequence": 9, "type": "merged", "id": "c17", "entity": 4, "previous": 7}


class Changes(page_of(Change)):  # type: ignore[misc]
    cursor = fields.String(
        required=True, **about("Send this as `cursor` to get later changes. Unlike `next`, it is never null.")
    )

    example: ClassVar = {"items": [Change.example], "next": None, "cursor": "9-2f61c0a4d97be853"}
