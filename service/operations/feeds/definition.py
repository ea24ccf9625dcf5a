"""A feed's options and its row in the database, and looking one up."""

from dataclasses import asdict, dataclass

from sqlalchemy import Connection, bindparam, select

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.methods.dedup import Params, check_fields
from isopleth.service.context import Caller
from isopleth.service.errors import not_found
from isopleth.service.store.relations.feeds import feeds

# No team can have these names. See `unlisted`.
STARTING, DELETED = "(starting)", "(deleted)"
BY_NAME = select(feeds).where(feeds.c.team == bindparam("team"), feeds.c.name == bindparam("name"))
BY_ID = select(feeds).where(feeds.c.id == bindparam("id"), feeds.c.team != DELETED)


@dataclass(frozen=True)
class FeedOptions(Params):
    id_field: str | None = option("The column that names a record; `id` if omitted.", None)
    version_field: str | None = option("A column of numbers or ISO times. An older record is ignored.", None)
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
            settings["fields"] = list(dict.fromkeys(settings["fields"]))
            check_fields(settings["fields"], roles, "fields")
        return settings


@dataclass
class Feed:
    """See the `feeds` table."""

    id: str
    team: str
    name: str
    settings: Json
    created_at: float
    columns: list[str]
    numeric_ids: bool = True
    revision: int = 0
    learned_at: int = 0
    decided_at: int = 0
    unlearned: int = 0
    records: int = 0
    entities: int = 0
    last_entity: int = 0
    last_change: int = 0

    @property
    def roles(self) -> list[str]:
        """The stored columns that are not compared."""
        return [name for name in (self.settings["source_field"], self.settings["version_field"]) if name]

    @property
    def compared(self) -> list[str]:
        return self.settings["fields"] or [name for name in self.columns if name not in self.roles]

    def shown_id(self, record_id: str) -> str | int:
        """A process may already know of a text id that was written after this row was read."""
        return int(record_id) if self.numeric_ids and record_id.removeprefix("-").isdecimal() else record_id


def named(caller: Caller, connection: Connection, name: str) -> Feed | None:
    row = connection.execute(BY_NAME, {"team": caller.team, "name": name}).first()
    return Feed(**row._mapping) if row else None


def find(caller: Caller, name: str) -> Feed:
    with caller.database.read() as connection:
        if feed := named(caller, connection, name):
            return feed
    raise not_found("feed", name)


def afresh(connection: Connection, feed_id: str) -> Feed:
    if row := connection.execute(BY_ID, {"id": feed_id}).first():
        return Feed(**row._mapping)
    raise not_found("feed", feed_id)
