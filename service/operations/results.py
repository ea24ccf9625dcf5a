"""Answers from a fitted model, in the API process, with row numbers turned into the records' ids."""

from collections.abc import Sequence
from functools import cached_property

import pyarrow as pa
from sqlalchemy import Row

from isopleth.algorithms.errors import InputError, unknown
from isopleth.algorithms.methods.model import Json, Model, State
from isopleth.algorithms.methods.registry import method_named
from isopleth.service.context import Caller
from isopleth.service.errors import Problem
from isopleth.service.operations import datasets, models
from isopleth.service.store import blobs
from isopleth.service.tables.ids import row_of

# A model in use also holds an index and its last cuts, which are not stored.
MEMORY_PER_STORED_BYTE = 3
MEMORY_PER_MODEL = 1 << 20


class Fitted:
    """A stored model and its dataset. It is the model's `Saved`: each piece is fetched when first needed."""

    def __init__(self, caller: Caller, row: Row) -> None:
        self._caller = caller
        self.row = row

    def part(self, name: str) -> State:
        with self._caller.database.read() as connection:
            return blobs.get(connection, self.row.id, name)

    def records(self) -> pa.Table:
        return self.dataset.records

    @cached_property
    def dataset(self) -> datasets.Dataset:
        return datasets.find(self._caller, self.row.dataset)

    @cached_property
    def model(self) -> Model:
        size = MEMORY_PER_MODEL + MEMORY_PER_STORED_BYTE * (self.row.bytes + self.dataset.row.bytes)
        self._caller.service.cache.resize(("model", self.row.id), size)
        return method_named(self.row.request["algorithm"]).model.restore(self.row.report, self)

    @cached_property
    def ids(self) -> pa.Array:
        keys = self.model.group_keys()
        return self.dataset.ids if keys is None else keys

    @cached_property
    def expected(self) -> pa.Schema:
        """The columns that `predict` reads, with their types."""
        return pa.schema([self.dataset.schema.field(name) for name in self.model.fields])

    def with_ids(self, table: pa.Table) -> pa.Table:
        """One of the model's tables, led by `id` in place of any `row`."""
        if "row" in table.column_names:
            return table.drop_columns("row").add_column(0, "id", self.ids.take(table["row"]))
        return table.add_column(0, "id", self.ids)

    def ids_of(self, rows: Sequence[int]) -> list[str | int]:
        return self.ids.take(pa.array(rows, pa.int64())).to_pylist()

    def clusters(self, cut: Json, *, describe: bool, quality: bool) -> Json:
        reply = self.model.clusters(cut, describe=describe, quality=quality)
        ids = iter(
            self.ids_of([row for cluster in reply["clusters"] for row in cluster.get("exemplars", ())])
        )
        clusters = [
            {**cluster, "exemplars": [next(ids) for _ in cluster.get("exemplars", ())]}
            for cluster in reply["clusters"]
        ]
        return {**reply, "clusters": clusters}

    def predict(self, records: pa.Table, cut: Json) -> pa.Table:
        """`records` were read with `expected`. A misspelt column must not pass for a missing value."""
        if records.num_columns > len(self.expected):
            known = {name.casefold() for name in ("id", *self.dataset.column_names)}
            for name in records.column_names:
                if name.casefold() not in known:
                    raise unknown("column", name, self.dataset.column_names)
        return self.model.predict(records, cut)

    def explain(self, a: str, b: str) -> Json:
        rows = [self._row_named(a, "a"), self._row_named(b, "b")]
        return {**self.model.explain(*rows), **dict(zip("ab", self.ids_of(rows), strict=True))}

    def _row_named(self, record_id: str, field: str) -> int:
        try:
            return row_of(self.ids, record_id)
        except InputError as error:
            raise InputError(error.detail, field=field, code=error.code) from None


def load(caller: Caller, model_id: str) -> Fitted:
    """A model that has succeeded, from this process's cache if it is there."""
    row = caller.service.recent.get(("model", caller.team, model_id), lambda: _succeeded(caller, model_id))
    return caller.service.cache.get(("model", model_id), lambda: Fitted(caller, row), MEMORY_PER_MODEL)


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
