"""Datasets."""

from typing import ClassVar, get_args

from marshmallow import fields, validate

from isopleth.algorithms.tables.columns import ColumnType
from isopleth.algorithms.tables.profile import ColumnKind
from isopleth.service.operations.datasets import check_name
from isopleth.service.schemas.common import EXAMPLE_ID, EXAMPLE_TIME, about, timestamp
from isopleth.service.schemas.declared import Body, Reply


class OddCell(Reply):
    row = fields.Integer(required=True, **about("Its row, counted from 1 and without the header."))
    value = fields.String(required=True, **about("The cell's text, up to 100 characters."))
    expected = fields.String(
        required=True,
        validate=validate.OneOf(["number", "time"]),
        **about("The type of most of the column's other cells."),
    )


class Column(Reply):
    name = fields.String(required=True)
    type = fields.String(required=True, validate=validate.OneOf(get_args(ColumnType)))
    kind = fields.String(
        validate=validate.OneOf(get_args(ColumnKind)),
        **about(
            "What the column seems to hold, judged by its values and its heading. Absent from datasets "
            "that an earlier release stored."
        ),
    )
    missing = fields.Integer(required=True, **about("How many rows have no value."))
    odd_cell = fields.Nested(
        OddCell, **about("In a text column of mostly numbers or times, the first cell that is not one.")
    )


class Dataset(Reply):
    id = fields.String(required=True)
    name = fields.String(required=True, allow_none=True)
    rows = fields.Integer(required=True)
    id_field = fields.String(
        required=True,
        allow_none=True,
        **about("The column that holds the ids. Null if the ids are row numbers, from 0."),
    )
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
    name = fields.String(
        required=True, allow_none=True, validate=check_name, **about("The new name. Null removes the name.")
    )

    example: ClassVar = {"name": "shops"}


class Record(Reply):
    """One row, with a value for each of the dataset's columns."""

    example: ClassVar = {"x": 1.5, "y": 0.25}
