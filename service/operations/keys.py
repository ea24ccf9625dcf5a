"""API keys: the operators', from the environment, and named ones, stored as digests."""

import re
import secrets
from dataclasses import dataclass
from hashlib import sha256
from hmac import compare_digest

from sqlalchemy import Row, delete, insert, select, update

from isopleth.algorithms.errors import InputError, unknown
from isopleth.service.context import DEFAULT_TEAM, Service
from isopleth.service.store.database import clock, lock
from isopleth.service.store.relations.core import api_keys

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")


@dataclass(frozen=True)
class Grant:
    team: str
    operator: bool


OPERATOR = Grant(DEFAULT_TEAM, operator=True)


def create(service: Service, name: str, team: str, operator: bool) -> str:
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
        connection.execute(insert(api_keys).values(**values, created_at=clock()))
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
        return list(connection.execute(select(api_keys).order_by(api_keys.c.team, api_keys.c.name)))


def required(service: Service) -> bool:
    """Once they are, they stay so; from then on a health check does not depend on the database."""
    if not service.locked:
        service.locked = bool(_named(service))
    return service.locked


def grant_of(service: Service, key: str) -> Grant | None:
    digest = _digest(key)
    if sum(compare_digest(digest, _digest(known)) for known in service.settings.api_keys):
        return OPERATOR
    matches = [row for row in _named(service) if compare_digest(digest, row.digest) and not row.revoked_at]
    return Grant(matches[0].team, matches[0].operator) if matches else None


def _named(service: Service) -> list[Row]:
    return service.recent.get("keys", lambda: listed(service))


def _digest(key: str) -> str:
    # Named keys are 192 random bits, so a slow hash would add nothing.
    return sha256(key.encode()).hexdigest()
