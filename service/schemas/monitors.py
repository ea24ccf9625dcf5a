"""Monitors and their verdicts."""

from typing import ClassVar

from marshmallow import fields, validate

from isopleth.algorithms.monitoring.reasons import KINDS
from isopleth.algorithms.monitoring.rows import ENDINGS, STATUSES
from isopleth.service.operations.monitors.definition import MonitorOptions
from isopleth.service.schemas.common import EXAMPLE_TIME, about, page_of, timestamp
from isopleth.service.schemas.declared import Reply, Shaped, body_of, fields_of
from isopleth.service.schemas.request import DISTANCE
from isopleth.service.store.monitor_key_rows import KEY_STATUSES

MEASUREMENT = {"time": "2027-01-02T08:00:00Z", "host": "web-1", "cpu": 0.93}


def status() -> fields.String:
    return fields.String(required=True, validate=validate.OneOf(STATUSES))


def _key() -> fields.String:
    meaning = (
        "Which history this is: the values of the key fields joined by slashes, or a Prometheus "
        "series written as a selector. Null if the monitor has no keys."
    )
    return fields.String(required=True, allow_none=True, **about(meaning))


def _labels() -> fields.Dict:
    return fields.Dict(
        required=True, **about("The labels of the key's Prometheus series, or the values of its key fields.")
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

    example: ClassVar[dict] = {"fields": ["cpu"], "time_field": "time", "key_fields": ["host"]}


class Polling(Reply):
    status = fields.String(required=True, validate=validate.OneOf(["backfilling", "live", "failing"]))
    judged_until = timestamp()
    series = fields.Integer(required=True, **about("How many series were in Prometheus's last reply."))
    error = Shaped(
        {"type": ["object", "null"], "description": "The `code` and `detail` of why the query last failed."},
        required=True,
    )
    warnings = fields.List(
        fields.String(), required=True, **about("The warnings in Prometheus's last reply.")
    )
    skipped_steps = fields.Integer(
        required=True, **about("How many steps were skipped because the query kept failing on their data.")
    )


class Monitor(Reply.from_dict(fields_of(MonitorOptions))):  # type: ignore[misc]
    name = fields.String(required=True)
    distance = Shaped({"type": ["array", "string", "null"], "items": {"type": "object"}}, required=True)
    records = fields.Integer(required=True, **about("How many records it has learned from."))
    keys = fields.Integer(required=True)
    alerting = fields.Integer(
        required=True,
        **about("How many keys are alerting now. An episode in backfilled records does not count."),
    )
    no_data = fields.Integer(required=True, **about("How many keys have stopped reporting."))
    polling = fields.Nested(
        Polling, required=True, allow_none=True, **about("The state of its `query`. Null if it has none.")
    )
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
        **dict.fromkeys(("query", "step", "backfill", "delay", "group_by", "sensitivity", "polling")),
        "against": "history",
        "records": 9000,
        "keys": 3,
        "alerting": 1,
        "no_data": 0,
        "created_at": EXAMPLE_TIME,
    }


class MonitorKey(Reply):
    key = _key()
    labels = _labels()
    records = fields.Integer(required=True)
    status = fields.String(required=True, validate=validate.OneOf(KEY_STATUSES))
    episode = fields.Integer(
        required=True, allow_none=True, **about("The number of its open episode, or null if it has none.")
    )
    alerting = fields.Boolean(
        required=True, **about("Whether it is alerting now. An episode in backfilled records does not count.")
    )
    time = fields.DateTime(required=True, allow_none=True, **about("The time of its newest record."))
    checked_at = timestamp()

    example: ClassVar = {
        "key": "web-1",
        "labels": {"host": "web-1"},
        "records": 3000,
        "status": "outlier",
        "episode": 2,
        "alerting": True,
        "time": MEASUREMENT["time"],
        "checked_at": EXAMPLE_TIME,
    }


class DeletedKeys(Reply):
    deleted = fields.Integer(required=True)

    example: ClassVar = {"deleted": 2}


class MonitorReason(Reply):
    field = fields.String(required=True)
    kind = fields.String(required=True, validate=validate.OneOf(KINDS))
    value, expected = Shaped({}, required=True), Shaped({}, required=True)
    message = fields.String(required=True, **about("The reason as a sentence, for people to read."))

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
        required=True,
        **about(
            "True for one record of each episode: the first outlier once the episode has lasted "
            "`min_duration`."
        ),
    )
    episode = fields.Integer(
        required=True,
        allow_none=True,
        **about(
            "The episode's number, on its outliers and on the records between them that still show the "
            "fault; else null. An episode is a run of outliers, and each key numbers its own from 1."
        ),
    )
    ended = _ending("How an episode ended, if it did with this record.")
    score = fields.Float(
        required=True,
        allow_none=True,
        **about(
            "How unusual the record is, as -log10 of its p-value. Against peers, a score above 1 lies "
            "outside the band."
        ),
    )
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


class Episode(Reply):
    episode = fields.Integer(required=True)
    alerted = fields.Boolean(required=True, **about("False if it has not lasted `min_duration`."))
    start, end = timestamp(), timestamp(nullable=True)
    ending = _ending("How it ended, or null while it is open.")
    time = fields.DateTime(
        required=True,
        **about(
            "The time of the outlier that raised the alert or, if none did, of the first. The fields that"
            " follow are that record's verdict."
        ),
    )
    score, p_value = (fields.Float(required=True, allow_none=True) for _ in range(2))
    expected = _by_field("The forecast")
    lower, upper = _by_field("The lower edge of the band"), _by_field("The upper edge of the band")
    reasons = fields.List(fields.Nested(MonitorReason), required=True)

    example: ClassVar = {
        "alerted": True,
        "start": MEASUREMENT["time"],
        "end": None,
        "ending": None,
        **{
            name: value
            for name, value in Verdict.example.items()
            if name not in ("key", "status", "alert", "ended")
        },
    }


def _numbers(meaning: str, kind: str | list[str] = "number") -> Shaped:
    return Shaped({"type": "array", "items": {"type": kind}, "description": meaning}, required=True)


class FieldChart(Reply):
    field = fields.String(required=True)
    is_rate = fields.Boolean(required=True, **about("True for a counter, whose rate is given."))
    time = _numbers("The time of each point in milliseconds since 1970, in order.")
    value = _numbers("The value of each point. Records without a value are left out.")
    expected = _numbers("The forecast.", ["number", "null"])
    lower, upper = (_numbers("An edge of the band.", ["number", "null"]) for _ in range(2))
    outliers = _numbers("The indices of the points that are outliers.", "integer")
    gaps = _numbers("The indices of the points that follow a gap in the records.", "integer")

    example: ClassVar = {
        "field": "cpu",
        "is_rate": False,
        "time": [1798876740000, 1798876800000],
        "value": [0.2, 0.93],
        "expected": [0.21, 0.21],
        "lower": [0.12, 0.12],
        "upper": [0.3, 0.3],
        "outliers": [1],
        "gaps": [],
    }


class MonitorCharts(page_of(FieldChart)):  # type: ignore[misc]
    start, end = (fields.Float(required=True, **about("In milliseconds since the epoch.")) for _ in range(2))
    records = fields.Integer(required=True, **about("How many records the period has."))
    episodes = fields.List(_numbers("An episode's start and end."), required=True)

    example: ClassVar = {
        "items": [FieldChart.example],
        "next": None,
        "start": 1798876740000,
        "end": 1798876800000,
        "records": 2,
        "episodes": [[1798876800000, 1798876800000]],
    }


class BacktestRequest(MonitorSettings):
    records = Shaped(
        {
            "type": ["array", "object"],
            "items": {"type": "object"},
            "description": "In place of a `query`: past records, or the reply of a range query.",
        }
    )

    example: ClassVar[dict] = {"key_fields": ["host"], "records": [MEASUREMENT]}


class PastAlert(Reply):
    key, labels = _key(), _labels()
    time = timestamp(nullable=True)
    end = timestamp(nullable=True)
    ended = _ending("How its episode ended, or null if it was still open.")
    score = fields.Float(required=True, allow_none=True)
    reasons = fields.List(fields.Nested(MonitorReason), required=True)


class Backtest(Reply):
    results = fields.List(
        fields.Nested(PastAlert),
        required=True,
        **about("The alerts, oldest first. Only the newest 10,000 are listed."),
    )
    alerts = fields.Integer(required=True, **about("How many alerts there were in all."))
    keys, records = fields.Integer(required=True), fields.Integer(required=True)
    warnings = fields.List(
        fields.String(), required=True, **about("Prometheus's warnings, such as that the result is partial.")
    )

    example: ClassVar = {
        "results": [
            {
                "key": "web-1",
                "labels": {"host": "web-1"},
                "time": MEASUREMENT["time"],
                "end": "2027-01-02T08:20:00Z",
                "ended": "recovered",
                "score": 7.0,
                "reasons": [MonitorReason.example],
            }
        ],
        "alerts": 1,
        "keys": 3,
        "records": 9000,
        "warnings": [],
    }
