"""What a page needs in order to draw a model."""

from typing import ClassVar

from marshmallow import fields

from isopleth.service.schemas.common import about, cluster_name, record_id
from isopleth.service.schemas.declared import Reply
from isopleth.service.schemas.models import Summary

COLOUR = about("A place in `palette`, or -1 for its last, which is grey.")


def _numbers(description: str) -> fields.Field:
    return fields.List(fields.Float(), required=True, **about(description))


class SuggestedDistance(Reply):
    distance = fields.List(fields.Dict(), required=True, **about("Terms, as a fit takes them."))
    ignored_fields = fields.List(fields.String(), required=True)

    example: ClassVar = {
        "distance": [{"fields": ["lat", "lon"], "metric": "haversine", "weight": 1.0, "scale": 1.0}],
        "ignored_fields": ["name"],
    }


class Sample(Reply):
    kind = fields.String(required=True, **about("`places`, `fields`, `projection`, `series` or `tracks`."))
    axes = fields.List(fields.String(), required=True, **about("What x and y are."))
    aspect = fields.Float(required=True, allow_none=True, **about("A unit of y, drawn, in units of x."))
    ids = fields.List(record_id(), required=True)
    x, y = _numbers("One for each id, or as many as its length."), _numbers("Likewise.")
    lengths = fields.List(
        fields.Integer(), required=True, allow_none=True, **about("The steps of each line.")
    )

    example: ClassVar = {
        "kind": "fields",
        "axes": ["x", "y"],
        "aspect": 1.0,
        "ids": [0, 1],
        "x": [0.1, 5.2],
        "y": [0.0, 0.1],
        "lengths": None,
    }


class DrawnCluster(Reply):
    name = cluster_name()
    label, size = fields.Integer(required=True), fields.Float(required=True)
    colour = fields.Integer(required=True, **COLOUR)


class Branch(Reply):
    node, size = fields.Integer(required=True), fields.Integer(required=True)
    parent = fields.Integer(required=True, allow_none=True)
    label = fields.Integer(required=True, allow_none=True, **about("The cluster that it ends in."))
    colour = fields.Integer(required=True, **COLOUR)
    centre = fields.Float(required=True, **about("Its place from the left, in records."))
    entry = fields.Float(required=True, **about("The level from which it is in that cluster."))
    levels, widths = _numbers("From its start to its end."), _numbers("The records it holds at each level.")


class DrawnTree(Reply):
    min_cluster_size = fields.Integer(required=True)
    axis = fields.Dict(required=True, **about("`measure` (`distance` or `mass`), `is_log`, `start`, `end`."))
    level = fields.Float(required=True, allow_none=True, **about("Where the cut is, if it is one line."))
    branches = fields.List(fields.Nested(Branch), required=True)
    hidden_leaves = fields.Integer(required=True, **about("The small leaves that are left out."))


class View(Reply):
    cut = fields.Dict(required=True, **about("Sent back as a query, it gives the same cut."))
    cuts = fields.List(fields.String(), required=True, **about("The kinds that this model offers."))
    summary = fields.Nested(Summary, required=True)
    palette = fields.List(fields.String(), required=True)
    clusters = fields.List(fields.Nested(DrawnCluster), required=True, **about("The largest, then noise."))
    labels = fields.List(fields.Integer(allow_none=True), required=True, **about("Of the sample's records."))
    colours = fields.List(fields.Integer(**COLOUR), required=True, **about("Of the sample's records."))
    tree = fields.Nested(DrawnTree, required=True, allow_none=True)

    example: ClassVar = {
        "cut": {},
        "cuts": [],
        "summary": {"rows": 2, "clusters": 1, "noise": 1},
        "palette": ["#2a6fdb", "#c3c9d2"],
        "clusters": [{"label": 0, "size": 1, "colour": 0}, {"label": -1, "size": 1, "colour": -1}],
        "labels": [0, -1],
        "colours": [0, -1],
        "tree": None,
    }


class Member(Reply):
    """Beside the id stand the record's columns, or for a group the number of its `rows`."""

    id = record_id()

    example: ClassVar = {"id": 3, "x": 0.1, "y": 0.1}


class Profile(Reply):
    size = fields.Integer(required=True)
    exemplars = fields.List(record_id(), required=True)
    description = fields.List(fields.Dict(), required=True, **about("What sets them apart, strongest first."))
    sampled = fields.List(fields.Integer(), required=True, **about("Their places in the model's sample."))

    example: ClassVar = {
        "size": 6,
        "exemplars": [2, 3],
        "description": [{"field": "x", "kind": "range", "low": 0.0, "high": 0.2, "strength": 1.0}],
        "sampled": [0, 1, 2, 3, 4, 5],
    }
