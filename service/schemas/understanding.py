"""What helps a caller to understand a fitted model."""

from typing import ClassVar

from marshmallow import fields

from isopleth.service.schemas.common import about, record_id
from isopleth.service.schemas.declared import Reply
from isopleth.service.schemas.results import LABEL


class SweepStep(Reply):
    value = fields.Float(required=True)
    clusters = fields.Integer(required=True, allow_none=True)
    noise = fields.Integer(required=True, allow_none=True)
    largest = fields.Integer(required=True, allow_none=True, **about("The size of the largest cluster."))
    error = fields.String(**about("Why the tree has no cut at this value."))


class SweepResults(Reply):
    over = fields.String(required=True)
    results = fields.List(fields.Nested(SweepStep), required=True)

    example: ClassVar = {"over": "eps", "results": [{"value": 0.5, "clusters": 2, "noise": 1, "largest": 6}]}


class Membership(Reply):
    id = record_id()
    label = fields.Integer(required=True, allow_none=True, **LABEL)
    labels = fields.List(fields.Integer(), required=True, **about("Its clusters, strongest first."))
    memberships = fields.List(
        fields.Float(), required=True, **about("From 0 to 1, one for each of `labels`.")
    )

    example: ClassVar = {"id": 0, "label": 1, "labels": [1, 0], "memberships": [0.8, 0.1]}


class Merge(Reply):
    a = fields.Integer(required=True, **about("A record's row, or the number of records plus a merge's row."))
    b = fields.Integer(required=True)
    height = fields.Float(required=True)
    size = fields.Integer(required=True)

    example: ClassVar = {"a": 0, "b": 3, "height": 0.1, "size": 2}
