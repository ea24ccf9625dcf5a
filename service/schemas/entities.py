"""The evidence for a pair of records, decisions, evaluations and merged records."""

from typing import ClassVar, get_args

from marshmallow import fields, validate

from isopleth.algorithms.dedup.explanation import Agreement
from isopleth.algorithms.dedup.rulings import RuleName
from isopleth.service.schemas.common import EXAMPLE_TIME, OfModel, about, record_id, results_of
from isopleth.service.schemas.declared import Body, Reply, Shaped

PERSON = {"id": "c17", "name": "Ana Pérez", "email": "ana@example.com", "city": "Leeds"}


class Entity(Reply):
    entity = fields.Integer(required=True, **about("The successor, if the id that was asked for is retired."))
    members = fields.List(record_id(), required=True)
    record = fields.Dict(required=True, **about("As in the table of merged records."))
    records = fields.List(fields.Dict(), required=True)

    example: ClassVar = {
        "entity": 4,
        "members": ["c17"],
        "record": {"name": PERSON["name"]},
        "records": [PERSON],
    }


class MergedRecord(Reply):
    """And a value for each column. One that is named as these are gets an underscore after it."""

    entity = fields.Integer(required=True, **about("A model's label, or a feed's id."))
    size = fields.Integer(required=True)
    members = fields.List(record_id(), required=True)

    example: ClassVar = {"entity": 4, "size": 2, "members": ["c17", "c52"], "name": PERSON["name"]}


class FoundRecord(Reply):
    id = record_id()
    matches = fields.Boolean(required=True, **about("Whether it holds the words of `search`."))
    record = fields.Dict(required=True)


class FoundEntity(Reply):
    entity = fields.Integer(required=True, **about("A model's label, or a feed's id."))
    size = fields.Integer(required=True)
    record = fields.Dict(required=True, **about("The merged record. All values are text."))
    members = fields.List(fields.Nested(FoundRecord), required=True, **about("Those that were sought first."))

    example: ClassVar = {"entity": 4, "size": 1, "record": {"name": PERSON["name"]}} | {
        "members": [{"id": "c17", "matches": True, "record": {"name": PERSON["name"]}}]
    }


class FieldEvidence(Reply):
    field = fields.String(required=True)
    a, b = (fields.String(required=True, allow_none=True) for _ in "ab")
    agreement = fields.String(required=True, validate=validate.OneOf(get_args(Agreement)))
    swapped = fields.Boolean(required=True, **about("The value was found in another field."))
    evidence = fields.Float(required=True, **about("In bits: above 0 for a match, below against."))


class ExplainedPair(Reply):
    a, b = record_id(), record_id()
    probability = fields.Float(required=True, **about("Of this pair, by its evidence."))
    same = fields.Boolean(required=True, **about("Whether they are in one entity now."))
    prior = fields.Float(required=True, **about("The odds before any field is read, in bits."))
    neighbourhood = fields.Float(required=True, **about("The part of `prior` due to the records around."))
    learned = fields.Float(required=True, **about("The part of `prior` that decisions have taught."))
    evidence = fields.List(fields.Nested(FieldEvidence), data_key="fields", required=True)

    example: ClassVar = {"a": "c17", "b": "c52", "probability": 0.61, "same": True, "prior": -5.2} | {
        "neighbourhood": 0.8,
        "learned": 0.0,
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


class Rule(Reply):
    name = fields.String(required=True, validate=validate.OneOf(get_args(RuleName)))
    columns = fields.List(fields.String(), data_key="fields", required=True)
    records = fields.List(record_id(), required=True, **about("The two that it holds for: these, or others."))


class RuledPair(ExplainedPair):
    rule = fields.Nested(Rule, required=True, allow_none=True, **about("Null if the evidence decided."))

    example: ClassVar = ExplainedPair.example | {
        "rule": {"name": "match_on", "fields": ["email"], "records": ["c17", "c52"]}
    }


def reason_field() -> fields.Field:
    return fields.Nested(
        RuledPair,
        required=True,
        allow_none=True,
        **about("Its likeliest merge within its entity or, if it is alone, the nearest that it missed."),
    )


class Reason(OfModel):
    reason = reason_field()

    example: ClassVar = {"reason": RuledPair.example}


class Decision(Body):
    a = Shaped(
        {"type": ["string", "integer"], "description": "A record's id."}, required=True, allow_none=False
    )
    b = Shaped(
        {"type": ["string", "integer"], "description": "The other's."}, required=True, allow_none=False
    )
    same = fields.Boolean(required=True, truthy={True}, falsy={False})

    example: ClassVar = {"a": "c17", "b": "c52", "same": True}


class WrappedPairs(Body):
    pairs = fields.List(fields.Raw(), required=True)


class Decided(Reply):
    a, b = record_id(), record_id()
    same = fields.Boolean(required=True)
    entities = fields.List(fields.Integer(), required=True, **about("Of `a` and of `b`, afterwards."))

    example: ClassVar = {**Decision.example, "entities": [4, 4]}


DECISIONS = {
    "required": True,
    "content": {
        "application/json": {
            "schema": {"anyOf": [Decision, {"type": "array", "items": Decision}]},
            "example": Decision.example,
        }
    },
}
DECIDED = {
    "content": {
        "application/json": {"schema": {"anyOf": [Decided, results_of(Decided)]}, "example": Decided.example}
    }
}


class StoredDecision(Reply):
    a, b = record_id(), record_id()
    same = fields.Boolean(required=True)
    decided_at = fields.DateTime(required=True, allow_none=True)
    records = fields.List(fields.Dict(), **about("With `records=true`: the values of `a` and of `b`."))

    example: ClassVar = {**Decision.example, "decided_at": EXAMPLE_TIME}


class PairScores(Reply):
    threshold = fields.Float(required=True)
    precision = fields.Float(required=True, allow_none=True, **about("Null if no pair is merged."))
    recall = fields.Float(required=True, allow_none=True, **about("Null if no pair is labelled the same."))
    f1 = fields.Float(required=True, allow_none=True)
    true_positives, false_positives, false_negatives, true_negatives = (
        fields.Integer(required=True) for _ in range(4)
    )

    example: ClassVar = {"threshold": 0.5, "precision": 1.0, "recall": 0.5, "f1": 0.667} | {
        "true_positives": 1,
        "false_positives": 0,
        "false_negatives": 1,
        "true_negatives": 3,
    }


class Mistake(Reply):
    a, b = record_id(), record_id()
    same = fields.Boolean(required=True, **about("The label."))
    probability = fields.Float(required=True, **about("The highest threshold that puts them in one entity."))


class Evaluation(PairScores):
    pairs = fields.Integer(required=True, **about("Without repeats."))
    decided = fields.Integer(required=True, **about("How many are also decisions, and so prove nothing."))
    thresholds = fields.List(fields.Nested(PairScores), required=True)
    mistakes = fields.List(fields.Nested(Mistake), required=True, **about("The surest first."))

    example: ClassVar = PairScores.example | {
        "pairs": 5,
        "decided": 0,
        "thresholds": [PairScores.example],
        "mistakes": [{**Decision.example, "probability": 0.31}],
    }
