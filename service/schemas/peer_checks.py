"""Peer checks."""

from typing import ClassVar

from marshmallow import fields, validate

from isopleth.service.schemas.common import about
from isopleth.service.schemas.declared import Reply
from isopleth.service.schemas.monitors import status


def _object(**properties: dict) -> dict:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _edge() -> fields.List:
    return fields.List(
        fields.Float(allow_none=True),
        required=True,
        **about("An edge of the band, with one value for each of `times`."),
    )


SAMPLE = {
    "type": "array",
    "prefixItems": [{"type": "number"}, {"type": "string"}],
    "minItems": 2,
    "maxItems": 2,
}
SERIES = _object(metric={"type": "object"}, values={"type": "array", "items": SAMPLE})
MATRIX = _object(resultType={"type": "string", "enum": ["matrix"]}, result={"type": "array", "items": SERIES})
FLEET = [
    {"metric": {"instance": name}, "values": [[1798876800 + 60 * step, value] for step in range(3)]}
    for name, value in (("a", "0.21"), ("b", "0.23"), ("c", "0.9"))
]
RANGE_REPLY = {
    "description": "The reply of Prometheus's `/api/v1/query_range`, unchanged.",
    "required": True,
    "content": {
        "application/json": {
            "schema": _object(data=MATRIX),
            "example": {"status": "success", "data": {"resultType": "matrix", "result": FLEET}},
        }
    },
}


class PeerInterval(Reply):
    start = fields.Float(required=True, **about("In epoch seconds, as in Prometheus."))
    end = fields.Float(required=True)
    direction = fields.String(required=True, validate=validate.OneOf(["up", "down"]))


class PeerVerdict(Reply):
    metric = fields.Dict(required=True)
    status = status()
    score = fields.Float(
        required=True,
        allow_none=True,
        **about("How far the series is from its peers. A score above 1 lies outside the band."),
    )
    pack = fields.Integer(
        required=True,
        allow_none=True,
        **about("The index in `band.packs` of the group of peers that it was compared with."),
    )
    intervals = fields.List(fields.Nested(PeerInterval), required=True)


class PackBand(Reply):
    labels = fields.Dict(
        required=True, **about("The values that its series have for the labels in `group_by`.")
    )
    size = fields.Integer(required=True)
    lower, upper = _edge(), _edge()


class Band(Reply):
    times = fields.List(fields.Float(), required=True)
    lower, upper = _edge(), _edge()
    packs = fields.List(
        fields.Nested(PackBand),
        required=True,
        **about("The band of each pack. A pack is a group of series that behave alike."),
    )


class PeerCheck(Reply):
    results = fields.List(fields.Nested(PeerVerdict), required=True)
    band = fields.Nested(Band, required=True)
    warnings = fields.List(
        fields.String(), required=True, **about("Prometheus's warnings, such as that the result is partial.")
    )
    infos = fields.List(fields.String(), required=True, **about("Prometheus's remarks on the query."))

    example: ClassVar = {
        "results": [
            {
                "metric": {"instance": "c"},
                "status": "outlier",
                "score": 3.1,
                "pack": 0,
                "intervals": [{"start": 1798876800, "end": 1798876920, "direction": "up"}],
            }
        ],
        "band": {
            "times": [1798876800],
            "lower": [0.0],
            "upper": [0.45],
            "packs": [{"labels": {}, "size": 3, "lower": [0.0], "upper": [0.45]}],
        },
        "warnings": [],
        "infos": [],
    }
