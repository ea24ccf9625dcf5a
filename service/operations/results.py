"""Answers from a fitted model, in the API process, with row numbers turned into the records' ids."""

from collections.abc import Iterable, Sequence
from functools import partial

import pyarrow as pa
from sqlalchemy import Row

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.errors import InputError, after_rows, unknown
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.models.dedup_model import DedupModel
from isopleth.algorithms.methods.models.distance_model import DistanceModel
from isopleth.algorithms.methods.models.labelling import PASS_BYTES
from isopleth.algorithms.methods.models.model import Model
from isopleth.algorithms.methods.models.tree_model import TreeModel
from isopleth.algorithms.quality import scores, traits
from isopleth.algorithms.tables.ids import row_of, with_ids
from isopleth.algorithms.tables.slices import size_of, slices
from isopleth.service.compressed_tables import compress, decompress
from isopleth.service.context import Caller
from isopleth.service.errors import Problem
from isopleth.service.operations import datasets, models
from isopleth.service.operations.loaded import loaded
from isopleth.service.operations.naming import Naming, in_report
from isopleth.service.replies.plain import plain
from isopleth.service.replies.report import restore_model
from isopleth.service.store import blobs

# A model in use also holds an index and its last cuts, which are not stored.
MEMORY_PER_STORED_BYTE = 3
# The memory of one slice of predictions, and what a record takes of it: by itself, for each of its bytes and
# for each of its neighbours.
SLICE_BYTES = 96 << 20
PREDICTION_BYTES, PER_BYTE, PER_NEIGHBOUR = 2400, 48, 24


class Fitted:
    """A stored model and its dataset, whose pieces are fetched when first needed."""

    def __init__(self, row: Row, dataset: datasets.Dataset) -> None:
        self.row, self.dataset = row, dataset

    @cached_property
    def model(self) -> Model:
        reserve(self.row.bytes + PASS_BYTES * self.dataset.row.rows)
        # It does not refer to this object, so that no cycle keeps a dropped model in memory.
        row, dataset = self.row, self.dataset
        part = partial(blobs.load, dataset.database, row.id)
        return restore_model(row.request["algorithm"], row.report, part, lambda: dataset.records)

    @cached_property
    def ids(self) -> pa.Array:
        keys = self.model.group_keys
        return self.dataset.ids if keys is None else keys

    @cached_property
    def expected(self) -> pa.Schema:
        """The columns that `predict` reads, with their types."""
        return pa.schema([self.dataset.schema.field(name) for name in self.model.fields])

    @cached_property
    def carried(self) -> Naming | None:
        """The cut and names that `align_with` brought."""
        return in_report(self.row)

    def reserve_passes(self, count: int = 1) -> None:
        """Reserves the memory for this many passes over the model's arrays."""
        reserve(count * PASS_BYTES * self.dataset.row.rows)

    def reserve_study(self, more: int = 0) -> None:
        """Reserves the memory for work that goes over the records too, and then compares a sample of them."""
        rows, size = self.dataset.row.rows, self.dataset.row.bytes
        sampled = 8 * size * min(traits.MAX_SAMPLED / rows, 1) + 16 * min(rows, scores.MAX_SAMPLED) ** 2
        reserve(2 * PASS_BYTES * rows + 2 * size + sampled + more)

    def reserve_clusters(self, cut: Cut, *, studied: bool) -> None:
        """Reserves the memory to list the clusters, with their centres and, if `studied`, their traits."""
        count = len(self.model.labelling(cut).sizes)
        listed = count * (1000 + 12 * self.dataset.row_bytes)
        if studied:
            self.reserve_study(listed + count * 1000 * len(self.dataset.column_names))
        else:
            reserve(listed)

    def with_ids(self, table: pa.Table) -> pa.Table:
        return with_ids(table, self.ids)

    def ids_of(self, rows: Sequence[int]) -> list[str | int]:
        return self.ids.take(pa.array(rows, pa.int64())).to_pylist()

    def predict(self, records: pa.Table, cut: Cut) -> Iterable[pa.Table]:
        """The results, in slices. All are worked out now, so that no error can follow the first of them."""
        self._refuse_unknown(records)
        neighbours = self.model.neighbour_count if isinstance(self.model, TreeModel) else 0
        per_record = PREDICTION_BYTES + PER_NEIGHBOUR * neighbours
        # The rows of a group may be anywhere.
        if isinstance(self.model, DistanceModel) and (distance := self.model.data.distance).group_by:
            reserve(encoding := distance.encoding_memory(records))
            reserve(encoding + per_record * len(records[distance.group_by].unique()))
            return [self.model.predict(records, cut)]
        packed, done = [], 0
        for piece in slices(records, SLICE_BYTES // PER_BYTE, per_record // PER_BYTE):
            reserve(per_record * len(piece) + PER_BYTE * size_of(piece))
            with after_rows(done):
                results = self.model.predict(piece, cut)
            if piece is records:
                return [results]
            packed.append(compress(results, use_threads=False))
            done += len(piece)
        return map(decompress, packed)

    def _refuse_unknown(self, records: pa.Table) -> None:
        """Refuses an unknown column when one of the model's fields is empty: it is likely misspelt.

        `records` were read with `expected`, so the model's fields come first.
        """
        wanted = len(self.expected)
        if records.num_columns > wanted and any(c.null_count == len(c) for c in records.columns[:wanted]):
            known = {name.casefold() for name in ("id", *self.dataset.column_names)}
            for name in records.column_names:
                if name.casefold() not in known:
                    raise unknown("column", name, self.expected.names)

    def explain(self, a: str, b: str, cut: Cut) -> Json:
        rows = [self._row_named(a, "a"), self._row_named(b, "b")]
        if isinstance(self.model, DedupModel):
            with self.model.view(self.ids, cut) as view:
                return view.explain(rows[0], rows[1], Progress())
        return {**plain(self.model.explain(*rows)), **dict(zip("ab", self.ids_of(rows), strict=True))}

    def _row_named(self, record_id: str, field: str) -> int:
        try:
            return row_of(self.ids, record_id)
        except InputError as error:
            raise InputError(error.detail, field=field, code=error.code) from None


def load(caller: Caller, model_id: str, *, exists: bool = False) -> Fitted:
    """A model that has succeeded, from this process's cache if it is there.

    `exists` says that one of the caller's aliases has just named it, which saves asking the database.
    """
    key, ask = ("model", caller.team, model_id), partial(_succeeded, caller, model_id)
    known = None if exists else caller.service.recent.get(key, ask)

    def fetch() -> tuple[Fitted, int]:
        row = known or ask()
        dataset = datasets.find(caller, row.dataset)
        return Fitted(row, dataset), MEMORY_PER_STORED_BYTE * (row.bytes + dataset.row.bytes)

    return loaded(caller.service, "models", model_id, fetch)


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
