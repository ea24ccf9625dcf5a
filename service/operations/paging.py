"""Lists come a page at a time."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, TypeVar

from sqlalchemy import ColumnElement, Connection, Row, Select

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.state import Json

T = TypeVar("T")
# Begins a cursor that goes backwards. In the other order it would give the same items again.
NEWEST = "n"


@dataclass(frozen=True)
class Page:
    limit: int = option("The most items on a page.", 1000, minimum=1, maximum=100_000)
    cursor: str | None = option("The `next` of the page before.", None)

    @property
    def position(self) -> int:
        """The cursor, where it is a number."""
        if not self.cursor:
            return 0
        if not (self.cursor.isascii() and self.cursor.isdigit() and len(self.cursor) < 19):
            raise _no_cursor()
        return int(self.cursor)

    @property
    def key(self) -> str:
        """The cursor, where it is a text in hexadecimal, which needs no escaping in a URL."""
        with suppress(ValueError):
            if "\0" not in (key := bytes.fromhex(self.cursor or "").decode()):
                return key
        raise _no_cursor()

    @property
    def span(self) -> slice:
        """This page's part of a list whose cursors are positions."""
        return slice(self.position, self.position + self.limit)

    def by_position(self, items: list[Json], total: int) -> Json:
        """The reply, from the items in `span` and the length of the whole list."""
        return page_reply(items, self.span.stop if self.span.stop < total else None)

    def by_key(self, rows: Sequence[T], cursor: Callable[[T], object], show: Callable[[T], Json]) -> Json:
        """The reply, from up to `limit + 1` rows. The extra row shows that another page follows."""
        shown = rows[: self.limit]
        return page_reply(list(map(show, shown)), cursor(shown[-1]) if len(rows) > self.limit else None)


def page_reply(items: list[Json], cursor: object | None) -> Json:
    return {"items": items, "next": None if cursor is None else str(cursor)}


def _no_cursor() -> InputError:
    return InputError("This is not a cursor. Send the `next` of the page before.", field="cursor")


@dataclass(frozen=True)
class TablePage(Page):
    format: Literal["json", "csv", "ndjson", "arrow", "parquet"] = option(
        "JSON comes in pages; the others stream the whole table.", "json"
    )


@dataclass(frozen=True)
class OrderedPage(Page):
    order: Literal["oldest", "newest"] = option("Which come first.", "oldest")


def page_of(
    connection: Connection, query: Select, key: ColumnElement[str], page: Page, show: Callable[[Row], Json]
) -> Json:
    """The rows of `query` in the order of a unique text column, which it selects."""
    mark = NEWEST if isinstance(page, OrderedPage) and page.order == "newest" else ""
    if page.cursor and page.cursor.startswith(NEWEST) != bool(mark):
        detail = "This is not a cursor of this order. Send the `next` of the page before, with its `order`."
        raise InputError(detail, field="cursor")
    if page.cursor:
        last = Page(cursor=page.cursor.removeprefix(mark)).key
        query = query.where(key < last if mark else key > last)
    rows = connection.execute(query.order_by(key.desc() if mark else key).limit(page.limit + 1)).all()
    return page.by_key(rows, lambda row: mark + row._mapping[key].encode().hex(), show)
