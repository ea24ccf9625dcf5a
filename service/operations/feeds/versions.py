"""A record's version: a number or an ISO time, compared with all its digits."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal, InvalidOperation

from isopleth.algorithms.core.errors import InputError

OLDEST = Decimal("-Infinity")
EPOCH, MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
PAST_MICROSECONDS = re.compile(r"[.,]\d{6}(\d+)", re.ASCII)


def version_of(written: str | None, field: str, whose: str) -> Decimal:
    if (version := _parse(written or "")) is None:
        detail = f"{whose} needs a number or an ISO time in {field!r}, not {written or ''!r:.60}."
        raise InputError(detail, field=field)
    return version


def stored_version(content: Mapping[str, str | None], field: str) -> Decimal:
    """A record that came with the feed's model may have none, and is then older than any."""
    version = _parse(content.get(field) or "")
    return OLDEST if version is None else version


def _parse(written: str) -> Decimal | None:
    with suppress(InvalidOperation):
        if (number := Decimal(written)).is_finite():
            return number
    with suppress(ValueError):
        moment = datetime.fromisoformat(written)
        microseconds = Decimal((moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH) // MICROSECOND)
        if rest := PAST_MICROSECONDS.search(written):
            microseconds += Decimal(f"0.{rest[1]}")
        return microseconds.scaleb(-6)
    return None
