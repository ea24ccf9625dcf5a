"""A fit as it is asked for, and the model that comes of it."""

from typing import Any, ClassVar

from marshmallow import fields, validate, validates_schema

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.tables.options import ReadOptions
from isopleth.service.operations.datasets import StorageOptions
from isopleth.service.schemas.common import EXAMPLE_ID, RECORDS, Progressing, about, timestamp
from isopleth.service.schemas.declared import Reply, Shaped, body_of
from isopleth.service.schemas.request import RequestSchema

ID = validate.Regexp(r"^[^\x00]*$", error="An id holds no NUL.")


class Fit(body_of(StorageOptions), RequestSchema):  # type: ignore[misc]
    dataset = fields.String(validate=ID, **about("The id of a dataset. Give this or `records`."))
    records = Shaped(RECORDS, allow_none=False)
    types = body_of(ReadOptions)().fields["types"]
    align_with = fields.String(
        allow_none=True,
        validate=ID,
        **about(
            "An earlier model's id or `@name`. Clusters that continue that model's keep their labels and "
            "names."
        ),
    )

    example: ClassVar = {
        "records": [{"x": x, "y": y} for x in (0, 0.1, 0.2, 5, 5.1, 5.2) for y in (0, 0.1)],
        "algorithm": "hdbscan",
        "params": {"min_samples": 3, "min_cluster_size": 4},
        "distance": [{"fields": ["x", "y"], "metric": "euclidean"}],
    }

    @validates_schema
    def _check_kinds(self, body: Json, **_: Any) -> None:
        if ("dataset" in body) == ("records" in body):
            raise InputError("Give either `dataset`, the id of an upload, or `records`.", field="dataset")
        for name in ("id_field", "types"):
            if "dataset" in body and body.get(name):
                raise InputError(
                    f"{name} goes with `records`. A dataset is given it at its upload.", field=name
                )
        if not isinstance(body.get("records", []), list):
            raise InputError("records must be an array.", field="records")


class FitSettings(RequestSchema):
    example: ClassVar = {"algorithm": "kmeans"}


class CheckedFit(Reply):
    params = fields.Dict(
        required=True, **about("The parameters, with those defaults filled in that are known before the fit.")
    )
    distance = fields.List(
        fields.Dict(),
        required=True,
        allow_none=True,
        **about("The terms of the distance. Null for `dedup`, which has none."),
    )
    ignored_fields = fields.List(fields.String(), required=True)
    plan = fields.Dict(
        **about("For a large dataset: how the neighbours would be searched for, judged from a sample.")
    )

    example: ClassVar = {
        "params": {"n_clusters": "auto"},
        "distance": [{"fields": ["x", "y"], "metric": "euclidean", "weight": 1.0, "scale": 1.0}],
        "ignored_fields": [],
    }


class Summary(Reply):
    rows = fields.Integer()
    clusters = fields.Integer(allow_none=True)
    noise = fields.Float(allow_none=True)


class NamedCluster(Reply):
    label, name = fields.Integer(required=True), fields.String(required=True, allow_none=True)


def _clusters(**options: Any) -> fields.Field:
    return fields.List(fields.Nested(NamedCluster), **options)


class Split(Reply):
    earlier = fields.Nested(NamedCluster, required=True, data_key="from")
    into = _clusters(required=True)


class Merger(Reply):
    earlier = _clusters(required=True, data_key="from")
    into = fields.Nested(NamedCluster, required=True)


class Alignment(Reply):
    first_new_label = fields.Integer(
        required=True,
        **about(
            "New clusters are numbered from this label on. No earlier model in the chain of `align_with` "
            "has used it or a higher one."
        ),
    )
    cut = fields.Dict(
        **about(
            "The earlier alias's cut, if this model offers it. The names and changes here are those under"
            " this cut."
        )
    )
    resolved_cut = fields.Dict(**about("`cut`, with every default filled in."))
    cluster_names = fields.Dict(values=fields.String(), **about("The names that were carried over."))
    counts = fields.Dict(
        values=fields.Integer(),
        **about("How many clusters are new, gone, split and merged. Each list below holds at most 1,000."),
    )
    new, gone = _clusters(), _clusters()
    split, merged = fields.List(fields.Nested(Split)), fields.List(fields.Nested(Merger))


class Model(Progressing):
    aliases = fields.List(
        fields.String(),
        required=True,
        **about("The aliases that stand for this model. While it has one, it cannot expire or be deleted."),
    )
    alignment = fields.Nested(Alignment, **about("With `align_with`: what has changed since that model."))
    name = fields.String(required=True, allow_none=True)
    dataset = fields.String(required=True)
    algorithm = fields.String(required=True)
    params = fields.Dict(required=True, **about("The algorithm's parameters, with every default filled in."))
    distance = Shaped({"type": ["array", "string", "null"], "items": {"type": "object"}}, required=True)
    ignore = fields.List(fields.String(), allow_none=True)
    weight_field = fields.String(allow_none=True)
    ignored_fields = fields.List(fields.Raw(), **about("The columns that the automatic distance left out."))
    plan = fields.Dict(
        required=True, allow_none=True, **about("How the neighbours were searched for, and why.")
    )
    cut = fields.Dict(required=True, allow_none=True, **about("The cut that applies when none is given."))
    summary = fields.Nested(Summary, required=True, allow_none=True)
    timings = fields.Dict(
        required=True, allow_none=True, **about("The seconds that each step of the fit took.")
    )
    expires_at = timestamp(nullable=True)

    example: ClassVar = {
        **Progressing.example,
        "name": None,
        "aliases": [],
        "dataset": EXAMPLE_ID,
        "algorithm": "hdbscan",
        "params": {"min_samples": 3, "min_cluster_size": 4, "max_distance": None},
        "distance": [{"fields": ["x", "y"], "metric": "euclidean", "weight": 1.0, "scale": 1.0}],
        "ignored_fields": [],
        "plan": {"index": "kd_tree", "reason": "Every term has coordinates."},
        "cut": {"cut": "eom", "min_cluster_size": 4},
        "summary": {"rows": 12, "clusters": 2, "noise": 0},
        "timings": {"total": 0.002},
        "expires_at": None,
    }
