"""JSON as the service writes it: numpy values are accepted, and what is not finite becomes null."""

from datetime import UTC, datetime
from typing import Any

import orjson

OPTIONS = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS | orjson.OPT_UTC_Z


def to_json(value: Any) -> bytes:
    # orjson leaves arrays that are not contiguous to `default`.
    return orjson.dumps(value, default=lambda array: array.tolist(), option=OPTIONS)


def moment(seconds: float | None) -> str | None:
    """A stored time as callers see it."""
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
