"""API keys: the operators', from the environment, and named ones, stored as digests."""

import re
import secrets
from dataclasses import dataclass, replace
from functools import cache
from hashlib import sha256

from sqlalchemy import Row, delete, insert, select, update

from isopleth.algorithms.core.errors import InputError, unknown
from isopleth.service.context import DEFAULT_TEAM, Service
from isopleth.service.store.database import clock, lock
from isopleth.service.store.relations.core import api_keys

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
ALL = select(api_keys).order_by(api_keys.c.team, api_keys.c.name)


@dataclass(frozen=True)
class Grant:
    team: str
    operator: bool
    name: str | None = None  # for the log
    read_only: bool = False


OPERATOR = Grant(DEFAULT_TEAM, operator=True)


def create(service: Service, name: str, team: str, operator: bool, read_only: bool = False) -> str:
    """The key itself, which is not kept."""
    for text in (name, team):
        if not NAME.fullmatch(text):
            raise InputError(f"{text!r} is not a name: use up to 64 letters, digits, '.', '_' and '-'.")
    key = f"isopleth_{secrets.token_hex(24)}"
    with service.database.write() as connection:
        lock(connection, "keys")
        connection.execute(
            delete(api_keys).where(api_keys.c.name == name, api_keys.c.revoked_at.is_not(None))
        )
        if connection.scalar(select(api_keys.c.name).where(api_keys.c.name == name)):
            raise InputError(f"A key named {name!r} exists. Choose another name, or revoke it first.")
        values = {"name": name, "team": team, "operator": operator, "digest": _digest(key)}
        connection.execute(insert(api_keys).values(**values, read_only=read_only, created_at=clock()))
    service.recent.outlast()
    return key


def revoke(service: Service, name: str) -> None:
    """The row stays, so that revoking the last key does not open the service to all."""
    if name not in (names := [row.name for row in listed(service)]):
        raise unknown("key", name, names)
    with service.database.write() as connection:
        connection.execute(update(api_keys).where(api_keys.c.name == name).values(revoked_at=clock()))
    service.recent.outlast()


def listed(service: Service) -> list[Row]:
    with service.database.read() as connection:
        return list(connection.execute(ALL))


def required(service: Service) -> bool:
    """Once they are, they stay so; from then on a health check does not depend on the database."""
    if not service.locked:
        service.locked = bool(_named(service))
    return service.locked


def grant_of(service: Service, key: str) -> Grant | None:
    """Digests are compared, so the time that it takes tells nothing of a key."""
    if not key:
        return None
    digest = _digest(key)
    return _operators(service.settings.api_keys).get(digest) or _named(service).get(digest)


def _named(service: Service) -> dict[str, Grant | None]:
    def read() -> dict[str, Grant | None]:
        return {
            row.digest: None if row.revoked_at else Grant(row.team, row.operator, row.name, row.read_only)
            for row in listed(service)
        }

    return service.recent.get("keys", read)


@cache
def _operators(keys: tuple[str, ...]) -> dict[str, Grant]:
    """They are named by their place in the list. Even part of a digest would help to guess a weak one."""
    return {_digest(key): replace(OPERATOR, name=f"env:{place}") for place, key in enumerate(keys, 1)}


def _digest(key: str) -> str:
    # Named keys are 192 random bits, so a slow hash would add nothing.
    return sha256(key.encode()).hexdigest()
