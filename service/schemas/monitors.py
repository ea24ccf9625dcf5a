"""Monitors and their verdicts."""

from typing import ClassVar

from marshmallow import fields, validate

from isopleth.algorithms.monitoring.reasons import KINDS
from isopleth.algorithms.monitoring.rows import ENDINGS, STATUSES
from isopleth.service.operations.monitors.definition import MonitorOptions
from isopleth.service.operations.monitors.keys import KEY_STATUSES
from isopleth.service.schemas.common import EXAMPLE_TIME, about, timestamp
from isopleth.service.schemas.declared import Reply, Shaped, body_of, fields_of
from isopleth.service.schemas.request import DISTANCE

MEASUREMENT = {"time": "2027-01-02T08:00:00Z", "host": "web-1", "cpu": 0.93}


def status() -> fields.String:
    return fields.String(required=True, validate=validate.OneOf(STATUSES))


def _key() -> fields.String:
    return fields.String(
        required=True, allow_none=True, **about("The key fields' values, joined by slashes.")
    )


def _ending(meaning: str) -> Shaped:
    return Shaped(
        {"type": ["string", "null"], "enum": [*dict.fromkeys(ENDINGS)], "description": meaning}, required=True
    )


def _by_field(meaning: str) -> Shaped:
    numbers = {"type": ["object", "null"], "additionalProperties": {"type": ["number", "null"]}}
    return Shaped(numbers | {"description": f"{meaning}, for each number field."}, required=True)


class MonitorSettings(body_of(MonitorOptions)):  # type: ignore[misc]
    distance = Shaped(DISTANCE)

    example: ClassVar = {"fields": ["cpu"], "time_field": "time", "key_fields": ["host"]}


class Monitor(Reply.from_dict(fields_of(MonitorOptions))):  # type: ignore[misc]
    name = fields.String(required=True)
    distance = Shaped({"type": ["array", "string", "null"], "items": {"type": "object"}}, required=True)
    records = fields.Integer(required=True, **about("How many have been learned."))
    keys = fields.Integer(required=True)
    alerting = fields.Integer(required=True, **about("How many keys are in an episode that is not history."))
    created_at = timestamp()

    example: ClassVar = {
        "name": "hosts",
        **MonitorSettings.example,
        "counters": None,
        "distance": None,
        "text_fields": None,
        "time_zone": None,
        "window": None,
        "false_alarm_rate": None,
        "direction": "both",
        "min_duration": 0,
        "min_deviation": 0,
        "no_data_after": None,
        "records": 9000,
        "keys": 3,
        "alerting": 1,
        "created_at": EXAMPLE_TIME,
    }


class MonitorKey(Reply):
    key = _key()
    records = fields.Integer(required=True)
    status = fields.String(required=True, validate=validate.OneOf(KEY_STATUSES))
    episode = fields.Integer(required=True, allow_none=True, **about("The open episode, if there is one."))
    checked_at = timestamp()

    example: ClassVar = {
        "key": "web-1",
        "records": 3000,
        "status": "outlier",
        "episode": 2,
        "checked_at": EXAMPLE_TIME,
    }


class DeletedKeys(Reply):
    deleted = fields.Integer(required=True)

    example: ClassVar = {"deleted": 2}


class MonitorReason(Reply):
    field = fields.String(required=True)
    kind = fields.String(required=True, validate=validate.OneOf(KINDS))
    value, expected = Shaped({}, required=True), Shaped({}, required=True)
    message = fields.String(required=True, **about("The same in a sentence, for a person."))

    example: ClassVar = {
        "field": "cpu",
        "kind": "value",
        "value": 0.93,
        "expected": 0.21,
        "message": "cpu is 0.93, above the 0.21 expected (0.12 to 0.3 is usual).",
    }


class Verdict(Reply):
    key = _key()
    time = timestamp(nullable=True)
    status = status()
    alert = fields.Boolean(
        required=True, **about("True once for an episode, when it has lasted `min_duration`.")
    )
    episode = fields.Integer(required=True, allow_none=True, **about("Counts a key's episodes from 1."))
    ended = _ending("How an episode ended, if it did with this record.")
    score = fields.Float(required=True, allow_none=True, **about("-log10 of the p-value."))
    p_value = fields.Float(required=True, allow_none=True)
    expected = _by_field("The forecast")
    lower, upper = _by_field("The lower edge of the band"), _by_field("The upper edge of the band")
    reasons = fields.List(fields.Nested(MonitorReason), required=True)

    example: ClassVar = {
        "key": "web-1",
        "time": MEASUREMENT["time"],
        "status": "outlier",
        "alert": True,
        "episode": 2,
        "ended": None,
        "score": 7.0,
        "p_value": 1e-07,
        "expected": {"cpu": 0.21},
        "lower": {"cpu": 0.12},
        "upper": {"cpu": 0.3},
        "reasons": [MonitorReason.example],
    }


class PastVerdict(Verdict):
    values = fields.Dict(required=True, **about("The record's watched fields."))
    episode_start = timestamp(nullable=True)
    episode_end = timestamp(nullable=True)
    episode_ending = _ending("How this record's episode ended.")

    example: ClassVar = {
        **Verdict.example,
        "values": {"cpu": 0.93},
        "episode_start": MEASUREMENT["time"],
        "episode_end": None,
        "episode_ending": None,
    }
