"""Typed results as JSON values."""

from dataclasses import fields, is_dataclass
from typing import Any

from isopleth.algorithms.core.state import Json


def plain(value: Any) -> Any:
    """A dataclass becomes a dict, without the fields that are optional and unset."""
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if not is_dataclass(value):
        return value
    given = ((field, getattr(value, field.name)) for field in fields(value))
    return {field.name: plain(item) for field, item in given if item is not None or field.default is not None}


def every_option(options: Any) -> Json:
    """Unlike `plain`, with null for what is unset."""
    return {name: plain(value) for name, value in vars(options).items()}
