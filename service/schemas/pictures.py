"""What a page needs in order to draw a model."""

from typing import ClassVar

from marshmallow import fields

from isopleth.service.schemas.common import about, cluster_name, record_id
from isopleth.service.schemas.declared import Reply
from isopleth.service.schemas.models import Summary

COLOUR = about("An index into `palette`. -1 means its last colour, which is grey.")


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
    axes = fields.List(fields.String(), required=True, **about("The titles of the x and y axes."))
    aspect = fields.Float(
        required=True,
        allow_none=True,
        **about("How long to draw a unit of y, in units of x. Null if any ratio will do."),
    )
    ids = fields.List(record_id(), required=True)
    x, y = (
        _numbers("One x for each id. For lines, the points of each line in turn."),
        _numbers("One y for each x."),
    )
    lengths = fields.List(
        fields.Integer(),
        required=True,
        allow_none=True,
        **about("How many points each line has. Null if the records are dots."),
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


class LegendEntry(DrawnCluster):
    words = fields.List(
        fields.String(), required=True, **about("The words and categories that set the cluster apart.")
    )

    example: ClassVar = {"label": 0, "size": 125, "colour": 0, "words": ["transfer", "money"]}


class Branch(Reply):
    node, size = fields.Integer(required=True), fields.Integer(required=True)
    parent = fields.Integer(required=True, allow_none=True)
    label = fields.Integer(
        required=True,
        allow_none=True,
        **about("The label of the cluster that holds the branch's end, or null."),
    )
    colour = fields.Integer(required=True, **COLOUR)
    centre = fields.Float(
        required=True, **about("Its horizontal position, measured in records from the left.")
    )
    entry = fields.Float(required=True, **about("The level at which the branch enters that cluster."))
    levels, widths = (
        _numbers("The levels at which its width is given, from its start to its end."),
        _numbers("The records it holds at each level."),
    )


class DrawnTree(Reply):
    min_cluster_size = fields.Integer(required=True)
    axis = fields.Dict(required=True, **about("`measure` (`distance` or `mass`), `is_log`, `start`, `end`."))
    level = fields.Float(
        required=True,
        allow_none=True,
        **about("The level of the cut. Null if the cut is not at a single level."),
    )
    branches = fields.List(fields.Nested(Branch), required=True)
    hidden_leaves = fields.Integer(required=True, **about("How many small leaves are left out."))


class View(Reply):
    cut = fields.Dict(
        required=True,
        **about("The cut, with its defaults filled in. Send these as query parameters to get it again."),
    )
    cuts = fields.List(fields.String(), required=True, **about("The kinds of cut that this model offers."))
    summary = fields.Nested(Summary, required=True)
    total_size = fields.Float(
        required=True,
        **about(
            "The size of all the clusters and the noise together. With `weight_field`, a size is a sum of"
            " weights."
        ),
    )
    palette = fields.List(fields.String(), required=True)
    clusters = fields.List(
        fields.Nested(DrawnCluster), required=True, **about("The largest clusters, and then the noise.")
    )
    labels = fields.List(
        fields.Integer(allow_none=True), required=True, **about("The label of each record in `/sample`.")
    )
    colours = fields.List(
        fields.Integer(**COLOUR), required=True, **about("The colour of each record in `/sample`.")
    )
    tree = fields.Nested(DrawnTree, required=True, allow_none=True)

    example: ClassVar = {
        "cut": {},
        "cuts": [],
        "summary": {"rows": 2, "clusters": 1, "noise": 1},
        "total_size": 2,
        "palette": ["#2a6fdb", "#c3c9d2"],
        "clusters": [{"label": 0, "size": 1, "colour": 0}, {"label": -1, "size": 1, "colour": -1}],
        "labels": [0, -1],
        "colours": [0, -1],
        "tree": None,
    }


class Member(Reply):
    """A record's id and columns. A group of rows has the number of its `rows` in place of columns."""

    id = record_id()

    example: ClassVar = {"id": 3, "x": 0.1, "y": 0.1}


class Profile(Reply):
    name = cluster_name()
    size = fields.Integer(required=True)
    exemplars = fields.List(record_id(), required=True)
    description = fields.List(
        fields.Dict(),
        required=True,
        **about("What sets these records apart from the others, the strongest trait first."),
    )
    sampled = fields.List(
        fields.Integer(),
        required=True,
        **about("The indices of those of these records that are in the reply of `/sample`."),
    )

    example: ClassVar = {
        "size": 6,
        "exemplars": [2, 3],
        "description": [{"field": "x", "kind": "range", "low": 0.0, "high": 0.2, "strength": 1.0}],
        "sampled": [0, 1, 2, 3, 4, 5],
    }
