"""Errors as callers see them, from a request or from a job."""

from collections.abc import Iterator, Sequence
from typing import Any

from marshmallow import ValidationError
from sqlalchemy import exc

from isopleth.algorithms.core.errors import InputError

STATUS_OF_CODE = {"too_large": 413, "unsupported_media_type": 415, "model_unavailable": 503}
DISK_FULL, UNDEFINED_TABLE = ("53100", "SQLITE_FULL"), "42P01"
STORE_ERRORS = (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError)


class Problem(Exception):
    """A refusal other than bad input. `code` is stable, and `detail` names the cause and the way out."""

    def __init__(
        self, status: int, code: str, detail: str, errors: dict[str, list[str]] | None = None
    ) -> None:
        super().__init__(detail)
        self.status = status
        self.code = code
        self.detail = detail
        self.errors = errors or {}

    def shown(self) -> dict[str, Any]:
        return {"code": self.code, "detail": self.detail, "errors": self.errors}


def not_found(kind: str, name: str) -> Problem:
    return Problem(404, "not_found", f"There is no {kind} {name!r:.80}. It may have been deleted.")


def first_few(items: Sequence[object], limit: int = 20) -> str:
    """A list of any length, short enough for an error's detail."""
    more = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(map(str, items[:limit])) + more


def not_migrated() -> Problem:
    return Problem(503, "not_migrated", "The database's schema is out of date. Run `isopleth migrate`.")


def as_problem(error: BaseException) -> Problem:
    if isinstance(error, Problem):
        return error
    if isinstance(error, InputError):
        by_field = {error.field: [error.detail]} if error.field else {}
        return Problem(STATUS_OF_CODE.get(error.code, 422), error.code, error.detail, by_field)
    if isinstance(error, ValidationError):
        by_field = dict(_flattened(error.messages, ()))
        detail = " ".join(f"{field}: {' '.join(messages)}" for field, messages in by_field.items())
        return Problem(422, "invalid_input", detail, by_field)
    cause = getattr(error, "orig", None)
    state = getattr(cause, "sqlstate", None) or getattr(cause, "sqlite_errorname", None)
    if state in DISK_FULL:
        return Problem(503, "storage_full", "The database's disk is full. Delete models or datasets.")
    if state == UNDEFINED_TABLE or str(cause).startswith("no such table"):
        return not_migrated()
    if isinstance(error, STORE_ERRORS):
        return Problem(503, "database_unavailable", "The database cannot be reached or written. Try again.")
    if isinstance(error, MemoryError):
        return Problem(503, "out_of_memory", "There is not enough memory for this. Send less at a time.")
    return Problem(
        500, "internal_error", "The service failed, through no fault of the request. Its log has more."
    )


def _flattened(messages: Any, path: tuple[str, ...]) -> Iterator[tuple[str, list[str]]]:
    if isinstance(messages, dict):
        for name, inner in messages.items():
            yield from _flattened(inner, path if name == "_schema" else (*path, str(name)))
    else:
        yield ".".join(path) or "body", list(map(str, messages))
