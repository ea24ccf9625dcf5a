"""Datasets."""

from typing import ClassVar, get_args

from marshmallow import fields, validate

from isopleth.algorithms.tables.columns import ColumnType
from isopleth.algorithms.tables.profile import ColumnKind
from isopleth.service.operations.datasets import check_name
from isopleth.service.schemas.common import EXAMPLE_ID, EXAMPLE_TIME, about, timestamp
from isopleth.service.schemas.declared import Body, Reply


class OddCell(Reply):
    row = fields.Integer(required=True, **about("From 1, below any header."))
    value = fields.String(required=True, **about("Its first 100 characters."))
    expected = fields.String(
        required=True, validate=validate.OneOf(["number", "time"]), **about("What most other cells are.")
    )


class Column(Reply):
    name = fields.String(required=True)
    type = fields.String(required=True, validate=validate.OneOf(get_args(ColumnType)))
    kind = fields.String(
        validate=validate.OneOf(get_args(ColumnKind)),
        **about("What it seems to hold. Absent from datasets that an earlier release stored."),
    )
    missing = fields.Integer(required=True, **about("How many rows have no value."))
    odd_cell = fields.Nested(OddCell, **about("The first cell that keeps it from being numbers or times."))


class Dataset(Reply):
    id = fields.String(required=True)
    name = fields.String(required=True, allow_none=True)
    rows = fields.Integer(required=True)
    id_field = fields.String(required=True, allow_none=True, **about("Null if the ids are row numbers."))
    columns = fields.List(fields.Nested(Column), required=True)
    created_at = timestamp()
    expires_at = timestamp(nullable=True)

    example: ClassVar = {
        "id": EXAMPLE_ID,
        "name": "shops",
        "rows": 1200,
        "id_field": None,
        "columns": [
            {"name": "x", "type": "number", "kind": "number", "missing": 0},
            {"name": "y", "type": "number", "kind": "number", "missing": 3},
        ],
        "created_at": EXAMPLE_TIME,
        "expires_at": None,
    }


class NewName(Body):
    name = fields.String(required=True, allow_none=True, validate=check_name, **about("Null for none."))

    example: ClassVar = {"name": "shops"}


class Record(Reply):
    """The dataset's own columns."""

    example: ClassVar = {"x": 1.5, "y": 0.25}
