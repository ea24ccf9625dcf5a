"""Records as they reach a feed: with ids, as text, and perhaps older than what is stored."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain, islice
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.errors import InputError, row_number
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.tables import cells, limits, names
from isopleth.algorithms.tables.ids import as_ids
from isopleth.algorithms.tables.values import as_texts
from isopleth.service.operations.feeds.definition import Feed
from isopleth.service.operations.feeds.ledger import Ledger
from isopleth.service.operations.feeds.long_text import abridged
from isopleth.service.operations.feeds.versions import stored_version, version_of
from isopleth.service.store import feed_rows

MAX_RECORDS = 100_000
MAX_ID_LENGTH = 256
MAX_RECORD_BYTES = 32 << 20
# Of the columns that are stored but not compared, only so many are matched whatever their case.
MAX_OTHER_COLUMNS = 200
RECORDS_PER_CHUNK, BYTES_PER_CHUNK = 2000, 8 << 20
Content = dict[str, Any]


def expected(feed: Feed) -> pa.Schema:
    """The columns that a body's names are matched to.

    There are none until the feed knows what it compares, or its first records would be taken for misspelt.
    """
    compared = feed.compared
    known = (
        [*feed.columns[: len(compared) + MAX_OTHER_COLUMNS], *compared, *feed.roles, *feed.rules.columns]
        if compared
        else []
    )
    return pa.schema([(name, pa.string()) for name in dict.fromkeys(known)])


def can_be_stored(record_id: str) -> bool:
    return 0 < len(record_id) <= MAX_ID_LENGTH and "\0" not in record_id


def check_ids(ids: Sequence[str], ledger: Ledger, id_field: str) -> None:
    """An id that an earlier release let in stays in use."""
    for row, record_id in enumerate(ids):
        if not (can_be_stored(record_id) or record_id in ledger.ids):
            detail = f"The id in row {row_number(row)} has a NUL or more than {MAX_ID_LENGTH} characters."
            raise InputError(detail, field=id_field)


@dataclass
class Changes:
    """The records of a call that change the feed."""

    ids: list[str] = field(default_factory=list)
    places: list[int] = field(default_factory=list)
    contents: list[bytes] = field(default_factory=list)
    # By how much the number of records with each column grows.
    column_counts: Counter[str] = field(default_factory=Counter)

    def add(self, record_id: str, place: int, record: Content) -> None:
        if len(content := encoded(record)) > MAX_RECORD_BYTES:
            detail = f"Row {row_number(place)} is past the limit of {MAX_RECORD_BYTES:,} bytes in a record."
            raise InputError(detail, code="too_large")
        self.ids.append(record_id)
        self.places.append(place)
        self.contents.append(content)

    def keep_blank(self, column: str) -> None:
        """Stores it as a null in the first record."""
        self.contents[0] = encoded(orjson.loads(self.contents[0]) | {column: None})


class Arrivals:
    """The records of one call."""

    def __init__(self, feed: Feed, table: pa.Table, id_field: str) -> None:
        limits.check(len(table), MAX_RECORDS, "records in one call")
        self._id_field, self._version_field = id_field, feed.settings["version_field"]
        name = names.find(self._id_field, table.column_names)
        self._written = cells.contiguous(table[name]) if name else pa.nulls(len(table), pa.string())
        ids = as_ids(self._written)
        self.shown_ids, self.are_numbers = ids.to_pylist(), pa.types.is_integer(ids.type)
        others = table.drop_columns([name] if name else [])
        self.whole = others if all(map(pa.types.is_string, others.schema.types)) else as_texts(others)
        if (named := [*feed.roles, *feed.rules.columns]) and others.num_columns:
            roles = {names.find(role, others.column_names): role for role in named}
            self.whole = self.whole.rename_columns([roles.get(each, each) for each in others.column_names])
        self._feed = feed

    @cached_property
    def records(self) -> pa.Table:
        """As the index takes them. `whole` is what is stored."""
        feed, sent = self._feed, self.whole.column_names
        compared = set(feed.compared) if feed.settings["fields"] else set(sent) - set(feed.roles)
        return abridged(self.whole, compared)

    def __len__(self) -> int:
        return len(self.shown_ids)

    def stored_ids(self, ledger: Ledger) -> list[str]:
        """As the feed has them, or will. That of a record with none is empty."""
        ids = ["" if each is None else str(each) for each in self.shown_ids]
        return list(map(ledger.stored_id, ids, self._written.to_pylist())) if ledger.spellings else ids

    def shown(self, stored_ids: list[str]) -> list[str] | list[int]:
        """The ids for the reply: numbers if they came as such."""
        return self.shown_ids if self.are_numbers else stored_ids

    def require_ids(self) -> None:
        if None in self.shown_ids:
            row = row_number(self.shown_ids.index(None))
            detail = f"Row {row} has no {self._id_field!r}, and a feed's records need an id."
            raise InputError(detail, field=self._id_field)

    def versions(self) -> list[str] | None:
        """As they are written. None in a feed with no `version_field`."""
        if not (name := self._version_field):
            return None
        return self.whole[name].to_pylist() if name in self.whole.column_names else [""] * len(self)

    def newest(self, ids: Sequence[str]) -> tuple[dict[str, int], list[Decimal]]:
        """The place of each id's newest record, and all the versions. At equal versions the later wins."""
        if (written := self.versions()) is None:
            return {record_id: place for place, record_id in enumerate(ids)}, []
        name, places = self._version_field, dict[str, int]()
        versions = [version_of(each, name, f"Row {row_number(row)}") for row, each in enumerate(written)]
        for place, record_id in enumerate(ids):
            if versions[place] >= versions[places.setdefault(record_id, place)]:
                places[record_id] = place
        return places, versions

    def changes(
        self, connection: Connection, feed: Feed, ledger: Ledger, ids: Sequence[str], progress: Progress
    ) -> Changes:
        """At equal versions the new record wins. After a delete, the same or an older version is ignored."""
        (places, versions), changes = self.newest(ids), Changes()
        size = BYTES_PER_CHUNK * len(self) // max(self.whole.get_total_buffer_size(), 1)
        remaining = iter(places.items())
        while chunk := dict(islice(remaining, min(size + 1, RECORDS_PER_CHUNK))):
            progress.report(0)
            stored = stored_contents(connection, feed, ledger, list(chunk))
            records = as_objects(take(self.whole, list(chunk.values())))
            gained, lost = [], []
            for (record_id, place), record in zip(chunk.items(), records, strict=True):
                if (held := stored.get(record_id)) is not None:
                    is_alive = record_id in ledger.ids
                    lead = (
                        versions[place].compare(stored_version(held, self._version_field)) if versions else 1
                    )
                    if lead < 0 or (_without_nulls(held) == record if is_alive else lead == 0):
                        continue
                    lost += [held] if is_alive else []
                gained.append(record)
                changes.add(record_id, place, record)
            changes.column_counts.update(chain.from_iterable(gained))
            changes.column_counts.subtract(Counter(chain.from_iterable(lost)))
        return changes


def take(records: pa.Table, places: list[int]) -> pa.Table:
    if len(places) == len(records):  # so no id repeats, and they are in order
        return records
    # Arrow loses the length of a table with no columns.
    return records.take(places) if records.num_columns else records[: len(places)]


def stored_contents(
    connection: Connection, feed: Feed, ledger: Ledger, ids: Sequence[str]
) -> dict[str, Content]:
    """The contents of those records that are stored. A deleted record's content is its last version."""
    if not (name := feed.settings["version_field"]):
        return feed_rows.contents(connection, feed.id, [each for each in ids if each in ledger.ids])
    others = {
        each: ledger.spellings[each] for each in ledger.spellings.keys() & ids if each not in ledger.ids
    }
    wanted = [each for each in ids if "\0" not in each or each in ledger.ids]
    found = feed_rows.contents(connection, feed.id, [*wanted, *chain.from_iterable(others.values())])
    for record_id, spellings in others.items():
        if tombstones := [found[each] for each in (record_id, *spellings) if each in found]:
            found[record_id] = max(tombstones, key=lambda content: stored_version(content, name))
    return found


def as_objects(records: pa.Table) -> list[Content]:
    """A dict for each record, without its nulls."""
    objects: list[Content] = [{} for _ in range(len(records))]
    for name, column in zip(records.column_names, records.columns, strict=True):
        owners = objects
        if column.null_count:
            owners = [objects[row] for row in pc.indices_nonzero(column.is_valid()).to_pylist()]
            column = column.drop_null()
        for owner, value in zip(owners, column.to_pylist(), strict=True):
            owner[name] = value
    return objects


def encoded(record: Content) -> bytes:
    # A copy, because orjson's own holds on to kilobytes of spare room.
    return memoryview(orjson.dumps(record)).tobytes()


def _without_nulls(content: Content) -> Content:
    return (
        {name: value for name, value in content.items() if value is not None}
        if None in content.values()
        else content
    )
