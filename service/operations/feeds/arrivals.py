"""Records as they reach a feed: with ids, as text, and perhaps older than what is stored."""

from collections.abc import Container, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal, InvalidOperation

import pyarrow as pa

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.errors import InputError, row_number
from isopleth.algorithms.tables import cells, limits, names
from isopleth.algorithms.tables.ids import as_ids
from isopleth.algorithms.tables.values import as_texts
from isopleth.service.operations.feeds.definition import Feed
from isopleth.service.store import feed_rows

MAX_RECORDS = 100_000
LONGEST_ID = 256


def expected(feed: Feed) -> pa.Schema:
    """Empty before the feed knows what it compares, or its first records would be taken for misspelt."""
    known = [*feed.columns, *feed.compared, *feed.roles] if feed.compared else []
    return pa.schema([(name, pa.string()) for name in dict.fromkeys(known)])


class Arrivals:
    def __init__(self, feed: Feed, table: pa.Table) -> None:
        limits.check(len(table), MAX_RECORDS, "records in one call")
        self._id_field, self._version_field = feed.settings["id_field"], feed.settings["version_field"]
        name = names.find(self._id_field, table.column_names)
        ids = as_ids(cells.contiguous(table[name])) if name else pa.nulls(len(table), pa.string())
        self.as_sent, self.are_numbers = ids.to_pylist(), pa.types.is_integer(ids.type)
        records = as_texts(table.drop_columns([name] if name else []))
        roles = {names.find(role, records.column_names): role for role in feed.roles}
        self.records = records.rename_columns([roles.get(each, each) for each in records.column_names])

    @cached_property
    def ids(self) -> list[str]:
        for row, record_id in enumerate(self.as_sent):
            if record_id in (None, ""):
                detail = f"Row {row_number(row)} has no {self._id_field!r}, and a feed's records need an id."
                raise InputError(detail, field=self._id_field)
            if not self.are_numbers and (len(record_id) > LONGEST_ID or "\0" in record_id):
                detail = f"The id in row {row_number(row)} has a NUL or more than {LONGEST_ID} characters."
                raise InputError(detail, field=self._id_field)
        return list(map(str, self.as_sent))

    @cached_property
    def objects(self) -> list[dict[str, str]]:
        return feed_rows.as_objects(self.records) if self.records.num_columns else [{} for _ in self.as_sent]

    def changes(self, stored: Mapping[str, dict[str, str]], alive: Container[str]) -> dict[str, int]:
        """The place of each record that changes the feed, by id.

        At equal versions the later record wins. After a delete, the same or an older version is ignored.
        """
        latest, places = dict(stored), {}
        for place, (record_id, record) in enumerate(zip(self.ids, self.objects, strict=True)):
            if self._version_field:
                version = version_of(
                    record.get(self._version_field, ""), self._version_field, f"Row {row_number(place)}"
                )
                held = stored_version(latest.get(record_id, {}).get(self._version_field))
                is_deleted = record_id not in alive and record_id not in places
                if version < held or (version == held and is_deleted):
                    continue
            latest[record_id], places[record_id] = record, place
        return {each: place for each, place in places.items() if latest[each] != stored.get(each)}


def version_of(written: str, field: str, whose: str) -> Decimal:
    if (version := _version(written)) is None:
        raise InputError(
            f"{whose} needs a number or an ISO time in {field!r}, not {written!r:.60}.", field=field
        )
    return version


def stored_version(written: str | None) -> Decimal:
    """A record that came with the feed's model may have none, and is then older than any."""
    version = _version(written or "")
    return Decimal("-Infinity") if version is None else version


def _version(written: str) -> Decimal | None:
    with suppress(InvalidOperation):
        if (number := Decimal(written)).is_finite():
            return number
    with suppress(ValueError):
        moment = datetime.fromisoformat(written)
        return Decimal(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    return None
