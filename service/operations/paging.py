"""Lists come a page at a time."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, TypeVar

from sqlalchemy import Row

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.state import Json
from isopleth.service.store.listing import Keyset

T = TypeVar("T")
# Marks the cursors of a descending list. Sent with the other order, one would give the same items again.
DESCENDING_MARK = "n"
# Follows the position in a cursor that came through an alias, before a stamp of its model and cut.
STAMP_MARK = "."


@dataclass(frozen=True)
class Page:
    limit: int = option("The most items on a page.", 1000, minimum=1, maximum=100_000)
    cursor: str | None = option("The `next` of the previous page. Leave it out for the first page.", None)

    @property
    def position(self) -> int:
        """The cursor, where it is a number."""
        if not self.cursor:
            return 0
        digits = re.sub(rf"\{STAMP_MARK}[0-9a-f]{{8}}\Z", "", self.cursor)
        if not (digits.isascii() and digits.isdigit() and len(digits) < 19):
            raise _no_cursor()
        return int(digits)

    @property
    def key(self) -> str:
        """The cursor, where it is a text in hexadecimal, which needs no escaping in a URL."""
        with suppress(ValueError):
            if "\0" not in (key := bytes.fromhex(self.cursor or "").decode()):
                return key
        raise _no_cursor()

    @property
    def descending(self) -> bool:
        return False

    @property
    def keyset(self) -> Keyset:
        """The rows to read for `by_column`."""
        if not self.cursor:
            return Keyset(None, self.limit + 1, self.descending)
        if self.cursor.startswith(DESCENDING_MARK) != self.descending:
            detail = (
                "This is not a cursor of this order. Send the `next` of the page before, with its `order`."
            )
            raise InputError(detail, field="cursor")
        after = Page(cursor=self.cursor.removeprefix(DESCENDING_MARK)).key
        return Keyset(after, self.limit + 1, self.descending)

    @property
    def span(self) -> slice:
        """This page's part of a list whose cursors are positions."""
        return slice(self.position, self.position + self.limit)

    def by_position(self, items: list[Json], total: int) -> Json:
        """The reply, from the items in `span` and the length of the whole list."""
        return page_reply(items, self.span.stop if self.span.stop < total else None)

    def counted(self, items: list[Json], total: int) -> Json:
        """As `by_position`, with the `total` in the reply too."""
        return self.by_position(items, total) | {"total": total}

    def by_key(self, rows: Sequence[T], cursor: Callable[[T], object], show: Callable[[T], Json]) -> Json:
        """The reply, from up to `limit + 1` rows. The extra row shows that another page follows."""
        shown = rows[: self.limit]
        return page_reply(list(map(show, shown)), cursor(shown[-1]) if len(rows) > self.limit else None)

    def by_column(self, rows: Sequence[Row], column: str, show: Callable[[Row], Json]) -> Json:
        """The reply, from the rows of `keyset`, which are in the order of this unique text column."""
        mark = DESCENDING_MARK if self.descending else ""
        return self.by_key(rows, lambda row: mark + getattr(row, column).encode().hex(), show)


def page_reply(items: list[Json], cursor: object | None) -> Json:
    return {"items": items, "next": None if cursor is None else str(cursor)}


def _no_cursor() -> InputError:
    return InputError("This is not a cursor. Send the `next` of the page before.", field="cursor")


@dataclass(frozen=True)
class TablePage(Page):
    format: Literal["json", "csv", "ndjson", "arrow", "parquet"] = option(
        "The format of the reply. JSON comes in pages, and the others give the whole table at once.", "json"
    )


@dataclass(frozen=True)
class OrderedPage(Page):
    order: Literal["oldest", "newest"] = option("Whether the oldest or the newest come first.", "oldest")

    @property
    def descending(self) -> bool:
        return self.order == "newest"
