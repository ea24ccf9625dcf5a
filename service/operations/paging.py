"""Lists come a page at a time."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import ColumnElement, Connection, Row, Select

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.state import Json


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


def _no_cursor() -> InputError:
    return InputError("This is not a cursor. Send the `next` of the page before.", field="cursor")


@dataclass(frozen=True)
class TablePage(Page):
    format: Literal["json", "csv", "ndjson", "arrow", "parquet"] = option(
        "JSON comes in pages; the others stream the whole table.", "json"
    )


def page_of(
    connection: Connection, query: Select, key: ColumnElement[str], page: Page, show: Callable[[Row], Json]
) -> Json:
    """The rows of `query` in the order of a unique text column, which it selects."""
    query = query.where(key > page.key).order_by(key).limit(page.limit + 1)
    rows = connection.execute(query).all()
    last = rows[page.limit - 1]._mapping[key].encode().hex() if len(rows) > page.limit else None
    return {"items": [show(row) for row in rows[: page.limit]], "next": last}
