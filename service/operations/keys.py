"""API keys: the operators', from the environment, and named ones, stored as digests."""

import re
import secrets
from dataclasses import dataclass, replace
from functools import cache
from hashlib import sha256

from sqlalchemy import Row

from isopleth.algorithms.core.errors import InputError, unknown
from isopleth.service.context import DEFAULT_TEAM, Service
from isopleth.service.store import api_key_rows

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")


@dataclass(frozen=True)
class Grant:
    team: str
    operator: bool
    name: str | None = None  # for the log
    read_only: bool = False


OPERATOR = Grant(DEFAULT_TEAM, operator=True)


def create(service: Service, name: str, team: str, operator: bool, read_only: bool = False) -> str:
    """Gives the key itself. Only its digest is stored."""
    for text in (name, team):
        if not NAME.fullmatch(text):
            raise InputError(f"{text!r} is not a name: use up to 64 letters, digits, '.', '_' and '-'.")
    key = f"isopleth_{secrets.token_hex(24)}"
    values = {"team": team, "operator": operator, "read_only": read_only, "digest": _digest(key)}
    with service.database.write() as connection:
        if not api_key_rows.create(connection, name, **values):
            raise InputError(f"A key named {name!r} exists. Choose another name, or revoke it first.")
    service.recent.outlast()
    return key


def revoke(service: Service, name: str) -> None:
    """The row stays, so that revoking the last key does not open the service to all."""
    if name not in (names := [row.name for row in listed(service)]):
        raise unknown("key", name, names)
    with service.database.write() as connection:
        api_key_rows.revoke(connection, name)
    service.recent.outlast()


def listed(service: Service) -> list[Row]:
    with service.database.read() as connection:
        return api_key_rows.listed(connection)


def required(service: Service) -> bool:
    """Whether callers need a key. A yes is final, so from then on the database is not asked."""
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
