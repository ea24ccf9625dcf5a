"""The rows of aliases, and the cut and names that each last had with each of its models."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, insert, select, update

from isopleth.service.store.listing import Keyset, rows_in
from isopleth.service.store.relations.core import alias_history, aliases

IS_NAMED = (aliases.c.team == bindparam("team")) & (aliases.c.name == bindparam("name"))
BY_NAME = select(aliases).where(IS_NAMED)
UPDATED_AT = select(aliases.c.updated_at).where(IS_NAMED)


def by_name(connection: Connection, team: str, name: str) -> Row | None:
    return connection.execute(BY_NAME, {"team": team, "name": name}).first()


def updated_at(connection: Connection, team: str, name: str) -> float | None:
    return connection.scalar(UPDATED_AT, {"team": team, "name": name})


def last_with(connection: Connection, team: str, name: str, model_id: str) -> Row | None:
    """The alias as it was when it last stood for this model."""
    return connection.execute(select(alias_history).filter_by(team=team, name=name, model=model_id)).first()


def listed(connection: Connection, team: str, keyset: Keyset, model_id: str | None) -> Sequence[Row]:
    """By name."""
    query = select(aliases).filter_by(team=team)
    return rows_in(connection, query.filter_by(model=model_id) if model_id else query, aliases.c.name, keyset)


def names_by_model(connection: Connection, team: str, model_id: str | None = None) -> dict[str, list[str]]:
    """The names of the aliases of this model, or of each of the team's."""
    query = select(*aliases.c["model", "name"]).filter_by(team=team).order_by(aliases.c.name)
    found: dict[str, list[str]] = {}
    for model, name in connection.execute(query.filter_by(model=model_id) if model_id else query):
        found.setdefault(model, []).append(name)
    return found


def save(connection: Connection, team: str, name: str, values: Mapping[str, Any]) -> Row:
    """Creates or replaces it, and gives the new row. The caller holds the alias's lock."""
    key, now = {"team": team, "name": name}, time.time()
    connection.execute(delete(alias_history).filter_by(**key, model=values["model"]))
    connection.execute(insert(alias_history).values(**key, **values))
    if not connection.execute(update(aliases).filter_by(**key).values(**values, updated_at=now)).rowcount:
        connection.execute(insert(aliases).values(**key, **values, created_at=now, updated_at=now))
    return connection.execute(BY_NAME, key).one()


def erase(connection: Connection, team: str, name: str) -> bool:
    """Tells whether there was such an alias."""
    connection.execute(delete(alias_history).filter_by(team=team, name=name))
    return connection.execute(delete(aliases).filter_by(team=team, name=name)).rowcount > 0
