"""Feeds, and the evidence for a pair of records."""

from typing import Any, ClassVar, get_args

from marshmallow import fields, validate

from isopleth.algorithms.dedup.explanation import Agreement
from isopleth.service.operations.feeds.definition import FeedOptions
from isopleth.service.schemas.common import EXAMPLE_TIME, about, page_of, record_id, timestamp
from isopleth.service.schemas.declared import Body, Reply, Shaped, body_of

PERSON = {"id": "c17", "name": "Ana Pérez", "email": "ana@example.com", "city": "Leeds"}
ENTITY = about("Lasts through new records, replays and rebuilds.")
CONFIDENCE = about("That the record belongs in this entity or, if it is alone, in no other.")


def _name() -> fields.Field:
    return fields.String(required=True, allow_none=True)


def _field() -> fields.Field:
    return Shaped({"type": ["string", "object"]}, allow_none=False)


class FeedSettings(body_of(FeedOptions)):  # type: ignore[misc]
    example: ClassVar[Any] = {"id_field": "id"}


class Feed(Reply):
    name = fields.String(required=True)
    id_field = fields.String(required=True)
    given = fields.List(_field(), data_key="fields", required=True, allow_none=True)
    compared = fields.List(_field(), required=True, **about("The fields with their kinds, as last learned."))
    source_field, version_field, model = _name(), _name(), _name()
    threshold = fields.Float(required=True, allow_none=True, **about("Null for the default."))
    records = fields.Integer(required=True)
    entities = fields.Integer(required=True)
    rebuild = fields.String(required=True, allow_none=True, **about("The id of a rebuild that is under way."))
    created_at = timestamp()

    example: ClassVar = {
        "name": "customers",
        "id_field": "id",
        **dict.fromkeys(("fields", "source_field", "version_field", "model", "threshold", "rebuild")),
        "compared": [{"field": "name", "as": "name"}],
        "records": 3,
        "entities": 2,
        "created_at": EXAMPLE_TIME,
    }


class Placement(Reply):
    id = record_id()
    entity = fields.Integer(required=True, **ENTITY)
    probability = fields.Float(required=True, **CONFIDENCE)

    example: ClassVar = {"id": "c17", "entity": 4, "probability": 0.998}


class Stored(Placement):
    entity = fields.Integer(
        required=True, allow_none=True, **about("Null if this version was already deleted.")
    )
    probability = fields.Float(required=True, allow_none=True, **CONFIDENCE)


class Deleted(Reply):
    id = record_id()
    deleted = fields.Boolean(required=True, **about("False if there was no such record, or it is newer."))

    example: ClassVar = {"id": "c17", "deleted": True}


class Match(Reply):
    entity = fields.Integer(required=True, allow_none=True, **about("Null if it would start a new one."))
    probability = fields.Float(required=True, **CONFIDENCE)
    candidates = fields.List(
        fields.Nested(Placement),
        required=True,
        **about("The likeliest entities, each with its nearest member."),
    )

    example: ClassVar = {"id": None, "entity": 4, "probability": 0.998, "candidates": [Placement.example]}


class Entity(Reply):
    entity = fields.Integer(required=True, **about("The successor, if the id that was asked for is retired."))
    members = fields.List(record_id(), required=True)
    record = fields.Dict(required=True, **about("Each column's commonest value."))
    records = fields.List(fields.Dict(), required=True)

    example: ClassVar = {
        "entity": 4,
        "members": ["c17"],
        "record": {"name": PERSON["name"]},
        "records": [PERSON],
    }


class Change(Reply):
    sequence = fields.Integer(required=True)
    type = fields.String(
        required=True, validate=validate.OneOf(["created", "joined", "merged", "split", "deleted"])
    )
    id = record_id()
    entity = fields.Integer(required=True, allow_none=True, **about("Where the record is now."))
    previous = fields.Integer(required=True, allow_none=True, **about("Where it was."))

    example: ClassVar = {"sequence": 9, "type": "merged", "id": "c17", "entity": 4, "previous": 7}


class Changes(page_of(Change)):  # type: ignore[misc]
    cursor = fields.String(required=True, **about("Where to go on from, also when `next` is null."))

    example: ClassVar = {"items": [Change.example], "next": None, "cursor": "9-2f61c0a4d97be853"}


class FieldEvidence(Reply):
    field = fields.String(required=True)
    a, b = _name(), _name()
    agreement = fields.String(required=True, validate=validate.OneOf(get_args(Agreement)))
    swapped = fields.Boolean(required=True, **about("The value was found in another field."))
    evidence = fields.Float(required=True, **about("In bits: above 0 for a match, below against."))


class DoubtfulPair(Reply):
    a, b = record_id(), record_id()
    probability = fields.Float(required=True, **about("Of the merge, judged between whole entities."))
    same = fields.Boolean(required=True, **about("Whether they are in one entity now."))
    prior = fields.Float(required=True, **about("The odds before any field is read, in bits."))
    neighbourhood = fields.Float(required=True, **about("The part of `prior` due to the records around."))
    evidence = fields.List(fields.Nested(FieldEvidence), data_key="fields", required=True)

    example: ClassVar = {"a": "c17", "b": "c52", "probability": 0.61, "same": True, "prior": -5.2} | {
        "neighbourhood": 0.8,
        "fields": [
            {
                "field": "name",
                "a": "Ana",
                "b": "Anna",
                "agreement": "one_edit",
                "swapped": False,
                "evidence": 6.1,
            }
        ],
    }


class Decision(Body):
    a = Shaped(
        {"type": ["string", "integer"], "description": "A record's id."}, required=True, allow_none=False
    )
    b = Shaped(
        {"type": ["string", "integer"], "description": "The other's."}, required=True, allow_none=False
    )
    same = fields.Boolean(required=True, truthy={True}, falsy={False})

    example: ClassVar = {"a": "c17", "b": "c52", "same": True}


class Decided(Reply):
    a, b = record_id(), record_id()
    same = fields.Boolean(required=True)
    entities = fields.List(fields.Integer(), required=True, **about("Of `a` and of `b`, afterwards."))

    example: ClassVar = {**Decision.example, "entities": [4, 4]}
