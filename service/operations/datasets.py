"""Datasets: tables that are stored once and never change."""

import time
from dataclasses import asdict, dataclass

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection, Row

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.core.state import Json, State
from isopleth.algorithms.tables.ids import split_ids
from isopleth.algorithms.tables.odd_cells import odd_cells
from isopleth.algorithms.tables.profile import profiles
from isopleth.algorithms.tables.reader import Upload, as_sent
from isopleth.service.context import Caller
from isopleth.service.errors import Problem, first_few, not_found
from isopleth.service.json_text import moment
from isopleth.service.operations.idempotency import Once
from isopleth.service.operations.loaded import loaded, unload
from isopleth.service.operations.name_search import MAX_NAME_LENGTH, NameSearch
from isopleth.service.operations.paging import Page
from isopleth.service.store import blobs, dataset_rows, model_rows
from isopleth.service.store.codec import Encoded
from isopleth.service.store.database import Database
from isopleth.service.store.relations import new_id

MIN_THREADED_ROWS = 50_000


def check_name(name: str | None) -> None:
    if name and (len(name) > MAX_NAME_LENGTH or "\0" in name):
        raise InputError(f"A name has at most {MAX_NAME_LENGTH} characters, and no NUL.", field="name")


@dataclass(frozen=True)
class StorageOptions:
    """How a dataset or a model is kept."""

    name: str | None = option("A name, for people to read.", None)
    id_field: str | None = option(
        "The column that holds the records' ids. If omitted, a column called `id` whose values are "
        "unique, or else the row numbers.",
        None,
    )
    expire_after: float | None = option("Seconds after which it is deleted.", None, above=0, maximum=1e10)

    def __post_init__(self) -> None:
        check_name(self.name)

    def expires_at(self, caller: Caller) -> float | None:
        seconds = self.expire_after or caller.service.settings.expire_after
        return time.time() + seconds if seconds else None


@dataclass(frozen=True)
class DatasetFilter(NameSearch):
    name: str | None = option("Only those with exactly this name.", None)
    search: str | None = option(
        "Only those whose name holds this text, in any case, or whose id is this. A model is also "
        "found by the name of an alias.",
        None,
    )


class Draft:
    """A table made ready to store, so that the transaction has only to write it."""

    def __init__(self, caller: Caller, upload: Upload, storage: StorageOptions, *, inline: bool) -> None:
        self._progress, (table, written) = caller.progress, upload
        reserve(profiling_memory(table, caller.service.cores))
        id_field, self.ids, self.records = split_ids(table, storage.id_field)
        self.id_field = id_field
        states: dict[str, State] = {
            "records": {"table": self.records},
            "schema": {"table": self.records.slice(0, 0), "has_written": bool(written.num_columns)},
            **({"written": {"table": written}} if written.num_columns else {}),
            **({} if id_field is None else {"ids": {"values": self.ids}}),
        }
        self._blobs = {name: Encoded(state) for name, state in states.items()}
        self._row = {
            "team": caller.team,
            "name": storage.name,
            "inline": inline,
            "rows": table.num_rows,
            "bytes": sum(blob.size for blob in self._blobs.values()),
            "id_field": id_field,
            "columns": _columns(table, id_field, caller.progress),
            "expires_at": None if inline else storage.expires_at(caller),
        }

    def store(self, connection: Connection) -> str:
        dataset_id = new_id()
        dataset_rows.create(connection, {"id": dataset_id, "created_at": time.time(), **self._row})
        for name, blob in self._blobs.items():
            self._progress.report(1)
            blobs.put(connection, dataset_id, name, blob)
        self._progress.report(1)
        return dataset_id


def profiling_memory(table: pa.Table, threads: int) -> int:
    """The bytes needed to check the ids for repeats, or to profile a column on each thread."""
    texts = sorted(column.nbytes for column in table.columns if column.type == pa.string())
    return 2 * sum(texts[-threads:]) + len(table) * max(
        80 * bool(texts), 24 * min(threads, table.num_columns)
    )


def _columns(table: pa.Table, id_field: str | None, progress: Progress) -> list[Json]:
    unread, odd = profiles(table), odd_cells(table.schema)

    def described(name: str) -> Json:
        # A profile holds arrays as long as the table, so each is dropped after use.
        profile = unread.pop(name)
        kind = "key" if name == id_field else profile.kind
        column = {"name": name, "type": profile.type, "kind": kind, "missing": profile.column.null_count}
        return column | {"odd_cell": asdict(odd[name])} if name in odd else column

    names = table.column_names
    return progress.map(described, names) if len(table) >= MIN_THREADED_ROWS else list(map(described, names))


@dataclass
class Dataset:
    """A stored dataset, whose pieces are fetched when first needed."""

    database: Database
    row: Row

    def _state(self, name: str) -> State:
        return blobs.load(self.database, self.row.id, name)

    @cached_property
    def records(self) -> pa.Table:
        """Without the id column."""
        return self._state("records")["table"]

    def records_as_sent(self) -> pa.Table:
        """With dates and formatted numbers in their own spelling, where the upload has kept that."""
        has_written = self._state("schema").get("has_written")
        return as_sent(self.records, self._state("written")["table"]) if has_written else self.records

    @cached_property
    def schema(self) -> pa.Schema:
        return self._state("schema")["table"].schema

    @cached_property
    def ids(self) -> pa.Array:
        return (
            pa.array(np.arange(self.row.rows)) if self.row.id_field is None else self._state("ids")["values"]
        )

    @property
    def id_field(self) -> str | None:
        return self.row.id_field

    @property
    def row_bytes(self) -> int:
        return self.row.bytes // max(self.row.rows, 1) + 1

    @property
    def column_names(self) -> list[str]:
        return [column["name"] for column in self.row.columns]

    def table(self) -> pa.Table:
        """With its id column."""
        if (id_field := self.row.id_field) is None:
            return self.records
        return self.records.add_column(self.column_names.index(id_field), id_field, self.ids)


def create(caller: Caller, upload: Upload, storage: StorageOptions, once: Once) -> str:
    draft = Draft(caller, upload, storage, inline=False)
    with caller.database.write() as connection:
        return once.do(connection, lambda: draft.store(connection))


def find(caller: Caller, dataset_id: str) -> Dataset:
    """Calls and models that use it at the same time share one copy."""
    with caller.database.read() as connection:
        row = row_of(caller, connection, dataset_id)
    return caller.service.datasets_in_use.setdefault(row.id, Dataset(caller.database, row))


def reserve_check(records: pa.Table) -> None:
    """Reserves the memory to choose or check a distance for these records."""
    reserve(2 * records.get_total_buffer_size() + profiling_memory(records, 2))


def table_of(caller: Caller, dataset_id: str) -> pa.Table:
    """Cached, since it is read a page at a time."""
    dataset = find(caller, dataset_id)
    return loaded(caller.service, "datasets", dataset_id, lambda: (dataset, dataset.row.bytes)).table()


def row_of(caller: Caller, connection: Connection, dataset_id: str, *, hold: bool = False) -> Row:
    """With `hold`, the row is locked until the transaction ends."""
    row = dataset_rows.by_id(connection, caller.team, dataset_id, lock=hold)
    if row is None:
        raise not_found("dataset", dataset_id)
    return row


def shown(row: Row) -> Json:
    facts = {name: getattr(row, name) for name in ("id", "name", "rows", "id_field", "columns")}
    return facts | {"created_at": moment(row.created_at), "expires_at": moment(row.expires_at)}


def described(caller: Caller, dataset_id: str) -> Json:
    """From the database: a copy that is in use may have an earlier name."""
    with caller.database.read() as connection:
        return shown(row_of(caller, connection, dataset_id))


def rename(caller: Caller, dataset_id: str, name: str | None) -> None:
    with caller.database.write() as connection:
        row_of(caller, connection, dataset_id, hold=True)
        dataset_rows.rename(connection, dataset_id, name)


def listed(caller: Caller, wanted: DatasetFilter, page: Page) -> Json:
    with caller.database.read() as connection:
        rows = dataset_rows.listed(connection, caller.team, page.keyset, **vars(wanted))
    return page.by_column(rows, "id", shown)


def remove(caller: Caller, dataset_id: str) -> None:
    erase(caller, dataset_id)
    caller.database.reclaim()
    unload(caller.service, "datasets", dataset_id)


def erase(caller: Caller, dataset_id: str) -> None:
    with caller.database.write() as connection:
        row_of(caller, connection, dataset_id, hold=True)
        if users := model_rows.of_dataset(connection, dataset_id):
            detail = f"Delete the models that use this dataset first: {first_few(users)}."
            raise Problem(409, "dataset_in_use", detail)
        dataset_rows.erase(connection, dataset_id)
