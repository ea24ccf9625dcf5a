"""Answers from a fitted model, in the API process, with row numbers turned into the records' ids."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa
from sqlalchemy import Row

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.errors import InputError, unknown
from isopleth.algorithms.core.state import Json, State
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.models.model import Model
from isopleth.algorithms.tables.ids import row_of, with_ids
from isopleth.service.context import Caller
from isopleth.service.errors import Problem
from isopleth.service.operations import datasets, models
from isopleth.service.operations.loaded import loaded
from isopleth.service.replies.plain import plain
from isopleth.service.replies.report import restore_model
from isopleth.service.store import blobs
from isopleth.service.store.database import Database
from isopleth.service.store.relations import core

# A model in use also holds an index and its last cuts, which are not stored.
MEMORY_PER_STORED_BYTE = 3


def _part(database: Database, model_id: str, name: str) -> State:
    with database.read() as connection:
        return blobs.get(connection, model_id, name)


class Fitted:
    """A stored model and its dataset, whose pieces are fetched when first needed."""

    def __init__(self, row: Row, dataset: datasets.Dataset) -> None:
        self.row, self.dataset = row, dataset

    @cached_property
    def model(self) -> Model:
        # It does not refer to this object, so that no cycle keeps a dropped model in memory.
        row, dataset = self.row, self.dataset
        part = partial(_part, dataset.database, row.id)
        return restore_model(row.request["algorithm"], row.report, part, lambda: dataset.records)

    @cached_property
    def ids(self) -> pa.Array:
        keys = self.model.group_keys
        return self.dataset.ids if keys is None else keys

    @cached_property
    def expected(self) -> pa.Schema:
        """The columns that `predict` reads, with their types."""
        return pa.schema([self.dataset.schema.field(name) for name in self.model.fields])

    def with_ids(self, table: pa.Table) -> pa.Table:
        return with_ids(table, self.ids)

    def ids_of(self, rows: Sequence[int]) -> list[str | int]:
        return self.ids.take(pa.array(rows, pa.int64())).to_pylist()

    def predict(self, records: pa.Table, cut: Cut) -> pa.Table:
        """`records` were read with `expected`. Other columns are ignored, unless one may be a field's."""
        wanted = len(self.expected)
        if records.num_columns > wanted and any(c.null_count == len(c) for c in records.columns[:wanted]):
            known = {name.casefold() for name in ("id", *self.dataset.column_names)}
            for name in records.column_names:
                if name.casefold() not in known:
                    raise unknown("column", name, self.expected.names)
        return self.model.predict(records, cut)

    def explain(self, a: str, b: str) -> Json:
        rows = [self._row_named(a, "a"), self._row_named(b, "b")]
        return {**plain(self.model.explain(*rows)), **dict(zip("ab", self.ids_of(rows), strict=True))}

    def _row_named(self, record_id: str, field: str) -> int:
        try:
            return row_of(self.ids, record_id)
        except InputError as error:
            raise InputError(error.detail, field=field, code=error.code) from None


def load(caller: Caller, model_id: str) -> Fitted:
    """A model that has succeeded, from this process's cache if it is there."""
    row = caller.service.recent.get(("model", caller.team, model_id), lambda: _succeeded(caller, model_id))

    def fetch() -> tuple[Fitted, int]:
        dataset = datasets.find(caller, row.dataset)
        return Fitted(row, dataset), MEMORY_PER_STORED_BYTE * (row.bytes + dataset.row.bytes)

    return loaded(caller.service, core.models, model_id, fetch)


def _succeeded(caller: Caller, model_id: str) -> Row:
    row = models.row_of(caller, model_id)
    if row.status == "succeeded":
        return row
    if row.status == "failed":
        raise Problem(409, "model_failed", f"This model's fit failed. {row.error['detail']}")
    if row.status == "cancelled":
        raise Problem(409, "model_cancelled", "This model's fit was cancelled. Fit it again.")
    detail = f"This model is {row.status}. Wait for it: GET /v1/models/{model_id} with `Prefer: wait=60`."
    raise Problem(409, "model_not_ready", detail)
