"""A feed's options and its row in the database, and looking one up."""

import time
from dataclasses import asdict, dataclass, field

from sqlalchemy import Connection

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import declared, option
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.dedup import fields
from isopleth.algorithms.dedup.fields import Field, columns_of
from isopleth.algorithms.dedup.rules import Rules
from isopleth.algorithms.dedup.settings import DedupSettings
from isopleth.service.context import Caller
from isopleth.service.errors import not_found
from isopleth.service.store import feed_rows


@dataclass(frozen=True)
class FeedOptions(DedupSettings):
    id_field: str | None = option("The column that names a record; `id` if omitted.", None)
    version_field: str | None = option(
        "A column of numbers or ISO times. A write with an older version than the stored one is ignored.",
        None,
    )
    model: str | None = option("Start from this fitted `dedup` model and its records.", None)

    def settled(self, inherited: Json) -> Json:
        """As they are stored, with what was left out taken from `inherited`."""
        given = asdict(self)
        settings = {name: inherited.get(name) if given[name] in (None, "") else given[name] for name in given}
        settings["id_field"] = settings["id_field"] or "id"
        roles = [settings[name] for name in ("id_field", "source_field", "version_field") if settings[name]]
        if len(set(roles)) < len(roles):
            raise InputError("id_field, source_field and version_field must be different columns.")
        if settings["fields"] is not None:
            fields.check(compared := fields.parse(settings["fields"]), roles, "fields")
            settings["fields"] = [each.shown() for each in compared]
        (rules := Rules.parse(settings["match_on"], settings["must_agree"])).check(roles)
        return settings | rules.shown()


def agrees_with(asked: list | None, settled: list | None) -> bool:
    """Whether `asked` names the same columns, in any order, and gives no other kinds."""
    some, known = fields.parse(asked or ()), fields.parse(settled or ())
    return set(columns_of(some)) == set(columns_of(known)) and all(f in known for f in some if f.kind)


@dataclass
class Feed:
    """The columns of the `feeds` table, in their order."""

    id: str
    team: str
    name: str
    settings: Json
    columns: list[str] = field(default_factory=list)
    numeric_ids: bool = True
    revision: int = 0  # counts the writes
    learned_at: int = 0  # the revision that last stored estimates
    decided_at: int = 0  # the revision that last changed a decision
    unlearned: int = 0  # records that have changed since it learned
    records: int = 0
    entities: int = 0
    last_entity: int = 0
    last_change: int = 0
    created_at: float = field(default_factory=time.time)
    stamp: int = 0  # random, to tell a revision from one with its number that the database has lost
    learned_from: int = 0  # the revision whose records it learned from
    counted_at: int = 0  # the last revision at which `column_counts` was right
    column_counts: list[int] = field(default_factory=list)
    staging: bool = False

    def __post_init__(self) -> None:
        self.settings = {name: self.settings.get(name) for name in declared(FeedOptions)}

    @property
    def rules(self) -> Rules:
        return Rules.parse(self.settings["match_on"], self.settings["must_agree"])

    @property
    def roles(self) -> list[str]:
        """The stored columns that are not compared."""
        return [name for name in (self.settings["source_field"], self.settings["version_field"]) if name]

    @property
    def fields(self) -> list[Field]:
        return (
            fields.parse(self.settings["fields"])
            if self.settings["fields"]
            else [Field((name,)) for name in self.compared]
        )

    @property
    def compared(self) -> list[str]:
        if self.settings["fields"]:
            return columns_of(self.fields)
        roles = self.roles
        return [name for name in self.columns if name not in roles]

    def shown_id(self, record_id: str) -> str | int:
        """As a number if the feed's ids are numbers.

        The digits are checked too, since a process may know of a text id that is newer than this row.
        """
        return int(record_id) if self.numeric_ids and record_id.removeprefix("-").isdecimal() else record_id


def named(caller: Caller, connection: Connection, name: str) -> Feed | None:
    row = feed_rows.named(connection, caller.team, name)
    return Feed(*row) if row else None


def find(caller: Caller, name: str) -> Feed:
    with caller.database.read() as connection:
        if feed := named(caller, connection, name):
            return feed
    raise not_found("feed", name)


def reloaded(connection: Connection, feed_id: str) -> Feed:
    """The feed as this connection sees it now. It may have been deleted since it was looked up."""
    if row := feed_rows.by_id(connection, feed_id):
        return Feed(*row)
    raise not_found("feed", feed_id)
