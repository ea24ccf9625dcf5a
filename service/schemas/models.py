"""A fit as it is asked for, and the model that comes of it."""

from inspect import getdoc
from typing import Any, ClassVar

from marshmallow import fields, pre_load, validate, validates_schema

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.registry import all_metrics
from isopleth.algorithms.distances.terms import TermOptions
from isopleth.algorithms.methods.registry import all_methods
from isopleth.algorithms.reduction.options import Reduce
from isopleth.algorithms.tables.options import ReadOptions
from isopleth.service.operations.datasets import Keeping
from isopleth.service.schemas.common import EXAMPLE_ID, RECORDS, Progressing, about, timestamp
from isopleth.service.schemas.declared import Reply, Shaped, body_of, object_of

ID = validate.Regexp(r"^[^\x00]*$", error="An id holds no NUL.")


def _component(name: str, suffix: str) -> str:
    return name.title().replace("_", "") + suffix


def _reference(name: str, suffix: str) -> Json:
    return {"$ref": f"#/components/schemas/{_component(name, suffix)}"}


def _term(metric: Any) -> Json:
    shape, own = object_of(TermOptions), object_of(metric)
    properties = {
        **shape["properties"],
        "metric": {"type": "string", "enum": [metric.name]},
        **own["properties"],
    }
    required = [*shape["required"], *own.get("required", [])]
    return {**shape, "description": getdoc(metric), "properties": properties, "required": required}


def components() -> dict[str, Json]:
    """A schema for each algorithm's parameters and each metric's term."""
    params = {
        _component(name, "Params"): {**object_of(method.params), "description": method.summary}
        for name, method in sorted(all_methods().items())
    }
    return params | {
        _component(name, "Term"): _term(metric) for name, metric in sorted(all_metrics().items())
    }


PARAMS = {
    "description": "The parameters of the algorithm.",
    "anyOf": [*(_reference(name, "Params") for name in sorted(all_methods())), {"type": "null"}],
}
DISTANCE = {
    "description": "Terms to add up, or one metric over all numeric fields. Automatic if left out.",
    "anyOf": [
        {"type": "array", "items": {"oneOf": [_reference(name, "Term") for name in sorted(all_metrics())]}},
        {"type": "string", "enum": sorted(all_metrics())},
        {"type": "null"},
    ],
}


class Fit(body_of(Keeping)):  # type: ignore[misc]
    dataset = fields.String(validate=ID, **about("The id of a dataset. Give this or `records`."))
    records = Shaped(RECORDS, allow_none=False)
    types = body_of(ReadOptions)().fields["types"]
    algorithm = Shaped(
        {"type": "string", "enum": sorted(all_methods()), "default": "hdbscan"}, allow_none=False
    )
    params = Shaped(PARAMS)
    distance = Shaped(DISTANCE)
    group_by = fields.String(allow_none=True, **about("Makes each group of rows one record."))
    order_by = fields.String(allow_none=True, **about("Orders the rows within a group."))
    neighbors = fields.String(validate=validate.OneOf(["exact", "approximate"]))
    reduce = Shaped(
        {"description": "Fewer dimensions first.", "anyOf": [object_of(Reduce), {"type": "null"}]}
    )
    align_with = fields.String(
        allow_none=True, validate=ID, **about("The id of an earlier model, whose cluster numbers to keep.")
    )

    example: ClassVar = {
        "records": [{"x": x, "y": y} for x in (0, 0.1, 0.2, 5, 5.1, 5.2) for y in (0, 0.1)],
        "algorithm": "hdbscan",
        "params": {"min_samples": 3, "min_cluster_size": 4},
        "distance": [{"fields": ["x", "y"], "metric": "euclidean"}],
    }

    @pre_load
    def _without_nulls(self, body: Any, **_: Any) -> Any:
        """Many clients send null for what is not set."""
        if not isinstance(body, dict):
            return body
        return {name: value for name, value in body.items() if value is not None or name not in self.fields}

    @validates_schema
    def _check_kinds(self, body: Json, **_: Any) -> None:
        if ("dataset" in body) == ("records" in body):
            raise InputError("Give either `dataset`, the id of an upload, or `records`.", field="dataset")
        for name in ("id_field", "types"):
            if "dataset" in body and body.get(name):
                raise InputError(
                    f"{name} goes with `records`. A dataset is given it at its upload.", field=name
                )
        for name, kind, words in (
            ("records", list, "an array"),
            ("algorithm", str, "text"),
            ("params", dict, "an object"),
            ("distance", str | list, "a list of terms or a metric's name"),
            ("reduce", dict, 'an object, such as {"method": "pca", "dimensions": 10}'),
        ):
            if name in body and not isinstance(body[name], kind):
                raise InputError(f"{name} must be {words}.", field=name)


class Summary(Reply):
    rows = fields.Integer()
    clusters = fields.Integer(allow_none=True)
    noise = fields.Integer(allow_none=True)


class Model(Progressing):
    name = fields.String(required=True, allow_none=True)
    dataset = fields.String(required=True)
    algorithm = fields.String(required=True)
    params = fields.Dict(required=True, **about("With every default filled in."))
    distance = Shaped({"type": ["array", "string", "null"], "items": {"type": "object"}}, required=True)
    ignored_fields = fields.List(fields.Raw(), **about("What the automatic distance left out."))
    plan = fields.Dict(required=True, allow_none=True, **about("The index that was chosen, and why."))
    cut = fields.Dict(required=True, allow_none=True, **about("The cut that applies when none is given."))
    summary = fields.Nested(Summary, required=True, allow_none=True)
    timings = fields.Dict(required=True, allow_none=True, **about("Seconds for each step."))
    expires_at = timestamp(nullable=True)

    example: ClassVar = {
        **Progressing.example,
        "name": None,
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
