"""The evidence for a pair of records, decisions, evaluations and merged records."""

from typing import ClassVar, get_args

from marshmallow import fields, validate

from isopleth.algorithms.dedup.explanation import Agreement
from isopleth.algorithms.dedup.rulings import RuleName
from isopleth.service.schemas.common import EXAMPLE_TIME, OfModel, about, record_id, results_of
from isopleth.service.schemas.declared import Body, Reply, Shaped

PERSON = {"id": "c17", "name": "Ana Pérez", "email": "ana@example.com", "city": "Leeds"}


class Entity(Reply):
    entity = fields.Integer(
        required=True,
        **about(
            "The entity's id. If the one that you asked for was merged into another, this is the other's."
        ),
    )
    members = fields.List(record_id(), required=True)
    record = fields.Dict(required=True, **about("The merged record, with one value for each column."))
    records = fields.List(fields.Dict(), required=True)

    example: ClassVar = {
        "entity": 4,
        "members": ["c17"],
        "record": {"name": PERSON["name"]},
        "records": [PERSON],
    }


class MergedRecord(Reply):
    """One entity, with a merged value for each column of its records.

    A column that is called `entity`, `size` or `members` gets an underscore after its name.
    """

    entity = fields.Integer(required=True, **about("The entity: its label in a model, or its id in a feed."))
    size = fields.Integer(required=True)
    members = fields.List(record_id(), required=True)

    example: ClassVar = {"entity": 4, "size": 2, "members": ["c17", "c52"], "name": PERSON["name"]}


class FoundRecord(Reply):
    id = record_id()
    matches = fields.Boolean(required=True, **about("Whether it holds the words of `search`."))
    record = fields.Dict(required=True)


class FoundEntity(Reply):
    entity = fields.Integer(required=True, **about("The entity: its label in a model, or its id in a feed."))
    size = fields.Integer(required=True)
    record = fields.Dict(required=True, **about("The merged record. All values are text."))
    members = fields.List(
        fields.Nested(FoundRecord),
        required=True,
        **about("Its records. Those that match the search come first."),
    )

    example: ClassVar = {"entity": 4, "size": 1, "record": {"name": PERSON["name"]}} | {
        "members": [{"id": "c17", "matches": True, "record": {"name": PERSON["name"]}}]
    }


class FieldEvidence(Reply):
    field = fields.String(required=True)
    a, b = (fields.String(required=True, allow_none=True) for _ in "ab")
    agreement = fields.String(required=True, validate=validate.OneOf(get_args(Agreement)))
    swapped = fields.Boolean(
        required=True, **about("True if the value agrees with another field of the other record.")
    )
    evidence = fields.Float(
        required=True,
        **about(
            "This field's weight of evidence in bits. Above 0 it speaks for a match, and below 0 against."
        ),
    )


class ExplainedPair(Reply):
    a, b = record_id(), record_id()
    probability = fields.Float(
        required=True, **about("The probability that the two records match, judged by this pair's evidence.")
    )
    same = fields.Boolean(required=True, **about("Whether they are in one entity now."))
    prior = fields.Float(
        required=True,
        **about(
            "The log2 odds that no single field accounts for. Add the `evidence` of all the fields to get"
            " the pair's log2 odds."
        ),
    )
    neighbourhood = fields.Float(
        required=True,
        **about("The part of `prior` that comes from the two records' other candidate matches."),
    )
    learned = fields.Float(required=True, **about("The part of `prior` that was learned from decisions."))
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
    records = fields.List(
        record_id(),
        required=True,
        **about(
            "The two records that the rule applies to. They may be other members of the pair's entities."
        ),
    )


class RuledPair(ExplainedPair):
    rule = fields.Nested(
        Rule,
        required=True,
        allow_none=True,
        **about("The rule or decision that settled this pair. Null if the evidence did."),
    )

    example: ClassVar = ExplainedPair.example | {
        "rule": {"name": "match_on", "fields": ["email"], "records": ["c17", "c52"]}
    }


def reason_field() -> fields.Field:
    return fields.Nested(
        RuledPair,
        required=True,
        allow_none=True,
        **about(
            "The record's strongest match within its entity or, if it is alone, the match that it came "
            "closest to."
        ),
    )


class Reason(OfModel):
    reason = reason_field()

    example: ClassVar = {"reason": RuledPair.example}


class Decision(Body):
    a = Shaped(
        {"type": ["string", "integer"], "description": "A record's id."}, required=True, allow_none=False
    )
    b = Shaped(
        {"type": ["string", "integer"], "description": "The other record's id."},
        required=True,
        allow_none=False,
    )
    same = fields.Boolean(required=True, truthy={True}, falsy={False})

    example: ClassVar = {"a": "c17", "b": "c52", "same": True}


class WrappedPairs(Body):
    pairs = fields.List(fields.Raw(), required=True)


class Decided(Reply):
    a, b = record_id(), record_id()
    same = fields.Boolean(required=True)
    entities = fields.List(
        fields.Integer(), required=True, **about("The entities of `a` and of `b` after the decision.")
    )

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
    same = fields.Boolean(required=True, **about("What your label said."))
    probability = fields.Float(required=True, **about("The highest threshold that puts them in one entity."))


class Evaluation(PairScores):
    pairs = fields.Integer(required=True, **about("The number of distinct labelled pairs."))
    decided = fields.Integer(
        required=True,
        **about(
            "How many of the pairs are also stored as decisions. Those are no fair test, since decisions "
            "are always obeyed."
        ),
    )
    thresholds = fields.List(fields.Nested(PairScores), required=True)
    mistakes = fields.List(
        fields.Nested(Mistake),
        required=True,
        **about("Pairs whose result differs from your label, the most confident mistake first."),
    )

    example: ClassVar = PairScores.example | {
        "pairs": 5,
        "decided": 0,
        "thresholds": [PairScores.example],
        "mistakes": [{**Decision.example, "probability": 0.31}],
    }
