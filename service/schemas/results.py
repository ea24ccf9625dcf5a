"""What a fitted model answers."""

from typing import ClassVar

from marshmallow import fields

from isopleth.service.schemas.common import OfModel, about, cluster_name, record_id
from isopleth.service.schemas.declared import Reply

LABEL = about(
    "The cluster, numbered from 0 with the largest first. -1 is noise. Null if the record could "
    "not be compared with the others."
)


def _number() -> fields.Field:
    return fields.Float(allow_none=True)


def _reasons() -> fields.Field:
    return fields.List(
        fields.Dict(),
        allow_none=True,
        **about("For an outlier: each unusual `field`, with its `value` and what was `expected`."),
    )


class Node(Reply):
    id = fields.Integer(required=True)
    parent = fields.Integer(required=True, allow_none=True)
    children = fields.List(fields.Integer(), required=True)
    size = fields.Integer(required=True)
    start_level, end_level, start_mass, end_mass = _number(), _number(), _number(), _number()


class Tree(Reply):
    nodes = fields.List(fields.Nested(Node), required=True)

    example: ClassVar = {
        "nodes": [
            {"id": 0, "parent": None, "children": [], "size": 12}
            | {"start_level": 0.0, "end_level": 7.9, "start_mass": 0.0, "end_mass": 1.0}
        ]
    }


class Cluster(Reply):
    label, name = fields.Integer(required=True), cluster_name()
    size = fields.Float(
        required=True, **about("How many records it has or, with `weight_field`, their total weight.")
    )
    node = fields.Integer(allow_none=True, **about("Its node in the tree."))
    exemplars = fields.List(record_id(), required=True, **about("The ids of its most typical records."))
    centre = fields.Dict(allow_none=True)


class Clusters(OfModel):
    cut = fields.Dict(
        allow_none=True,
        **about("The cut, with its defaults filled in. Send these as query parameters to get it again."),
    )
    noise = fields.Float(required=True)
    clusters = fields.List(fields.Nested(Cluster), required=True)
    quality = fields.Dict(**about("With `quality=true`: the scores of the clustering as a whole."))

    example: ClassVar = {
        "cut": {"cut": "eom", "min_cluster_size": 4},
        "noise": 0,
        "clusters": [
            {"label": 0, "size": 6, "node": 1, "exemplars": [2, 3], "centre": {"x": 0.1, "y": 0.05}}
        ],
    }


class Label(Reply):
    id = record_id()
    label = fields.Integer(required=True, allow_none=True, **LABEL)
    name = cluster_name()
    probability, core_distance, log_density = _number(), _number(), _number()
    type = fields.String(allow_none=True, **about("For a radius cut: `core`, `boundary` or `noise`."))

    example: ClassVar = {"id": 0, "label": 0, "probability": 1.0, "core_distance": 0.1}


class Prediction(Reply):
    label = fields.Integer(allow_none=True, **LABEL)
    name = cluster_name()
    probability, outlier_score, p_value = _number(), _number(), _number()
    reasons = _reasons()
    is_outlier = fields.Boolean(allow_none=True)

    example: ClassVar = {"label": 1, "probability": 0.97, "outlier_score": 0.4, "is_outlier": False}


class Outlier(Reply):
    id = record_id()
    score, p_value, glosh, density_rank = _number(), _number(), _number(), _number()
    reasons = _reasons()
    is_outlier = fields.Boolean(allow_none=True)

    example: ClassVar = {"id": 17, "score": 9.3, "p_value": 1.2e-07, "is_outlier": True}


class Explanation(Reply):
    a, b = record_id(), record_id()
    distance = _number()
    terms = fields.List(fields.Dict(), **about("What each term adds to the distance."))

    example: ClassVar = {
        "a": 0,
        "b": 1,
        "distance": 0.1,
        "terms": [{"fields": ["x", "y"], "metric": "euclidean", "contribution": 0.1}],
    }


class Catalog(Reply):
    algorithms = fields.List(
        fields.Dict(),
        required=True,
        **about("The algorithms. Each has a JSON Schema for each of its `params`."),
    )
    metrics = fields.List(
        fields.Dict(),
        required=True,
        **about("The metrics. Each has a JSON Schema for each of its `options`."),
    )
    cuts = fields.List(fields.Dict(), required=True)
    reduce = fields.Dict(required=True, **about("A JSON Schema for each option of a fit's `reduce`."))

    example: ClassVar = {
        "algorithms": [
            {"name": "dbscan", "summary": "Dense regions.", "params": {"eps": {"type": "number"}}}
        ],
        "metrics": [{"name": "cosine", "summary": "Angles.", "accepts": ["number", "vector"], "options": {}}],
        "cuts": [{"name": "radius", "options": {"eps": {"type": "number"}}}],
        "reduce": {"dimensions": {"type": "integer"}},
    }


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
    name, names = cluster_name(), fields.List(cluster_name())
    labels = fields.List(
        fields.Integer(),
        required=True,
        **about("The clusters that the record belongs to, the strongest first."),
    )
    memberships = fields.List(
        fields.Float(), required=True, **about("From 0 to 1, one for each of `labels`.")
    )

    example: ClassVar = {"id": 0, "label": 1, "labels": [1, 0], "memberships": [0.8, 0.1]}


class Merge(Reply):
    a = fields.Integer(
        required=True,
        **about(
            "One of the two things that are merged. With n records, a number below n is a record's row, "
            "and n + i is the result of merge i."
        ),
    )
    b = fields.Integer(required=True)
    height = fields.Float(required=True)
    size = fields.Integer(required=True)

    example: ClassVar = {"a": 0, "b": 3, "height": 0.1, "size": 2}
