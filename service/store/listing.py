"""What the lists of datasets, models, aliases, feeds and monitors share: pages, and searches by name."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, Select, Table, bindparam, select, true


class Keyset(NamedTuple):
    """Up to `limit` rows that follow the key `after`. Unlike an offset, a key is not moved by writes."""

    after: str | None
    limit: int
    descending: bool


def rows_in(connection: Connection, query: Select, key: ColumnElement[str], keyset: Keyset) -> Sequence[Row]:
    """In the order of `key`, which must be unique."""
    if keyset.after is not None:
        query = query.where(key < keyset.after if keyset.descending else key > keyset.after)
    return connection.execute(
        query.order_by(key.desc() if keyset.descending else key).limit(keyset.limit)
    ).all()


def existing_ids(connection: Connection, table: Table, ids: Collection[str]) -> set[str]:
    # As literals, since a statement takes only so many parameters.
    is_wanted = table.c.id.in_(bindparam("ids", list(ids), literal_execute=True))
    return set(connection.scalars(select(table.c.id).where(is_wanted)))


def contains(column: ColumnElement[str], text: str | None) -> ColumnElement[bool]:
    """Whether the column holds this text, in any case. Without a text, every row does."""
    return column.regexp_match(in_any_case(text)) if text else true()


def in_any_case(text: str) -> str:
    """A regular expression for this text that spells out the cases of each letter.

    The databases cannot be left to ignore case: SQLite knows only that of ASCII, and so does PostgreSQL
    under the C locale. Alternatives, unlike brackets, also work in a database that has no encoding.
    """
    return "".join(map(_cases_of, text))


def _cases_of(letter: str) -> str:
    upper = letter.upper()
    # Greek has a second small sigma, for the end of a word.
    at_word_end = f"a{upper}".lower()[1:]
    cases = sorted({letter, letter.lower(), upper, upper.lower(), at_word_end})
    return f"(?:{'|'.join(cases)})" if len(cases) > 1 else re.escape(letter)
