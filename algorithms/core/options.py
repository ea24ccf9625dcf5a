"""Options are declared once, as dataclass fields, which schemas, estimators and the catalog read."""

import math
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from isopleth.algorithms.core.errors import InputError, unknown

T = TypeVar("T")
KINDS: dict[Any, str] = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    list: "a list",
    tuple[str, ...]: "a list of names",
    NoneType: "null",
}


def option(
    doc: str,
    default: Any = MISSING,
    *,
    minimum: float | None = None,
    above: float | None = None,
    maximum: float | None = None,
) -> Any:
    """A dataclass field typed as one of `KINDS`, a Literal, a dataclass of options, or a union of those."""
    return field(
        default=default, metadata={"doc": doc, "minimum": minimum, "above": above, "maximum": maximum}
    )


@dataclass(frozen=True)
class Option:
    """One declared option: the types that it takes, its default and its limits."""

    name: str
    kinds: tuple[Any, ...]
    default: Any
    doc: str
    minimum: float | None
    above: float | None
    maximum: float | None

    @property
    def required(self) -> bool:
        return self.default is MISSING

    def checked(self, value: Any, path: str) -> Any:
        """The value as the first of the kinds that it fits. Raises InputError if it fits none."""
        if getattr(value, "ndim", None) == 0:  # a numpy scalar
            value = value.item()
        for kind in self.kinds:
            if isinstance(value, Mapping) and is_dataclass(kind):
                return parse(cast(type, kind), value, f"{path}{self.name}.")
            if (converted := _as_kind(value, kind)) is not MISSING:
                if kind not in (int, float) or self._in_range(converted):
                    return converted
                break
        raise InputError(
            f"{self.name} must be {self._expected()}, not {value!r:.80}.", field=path + self.name
        )

    def _in_range(self, number: float) -> bool:
        return (
            (self.minimum is None or number >= self.minimum)
            and (self.above is None or number > self.above)
            and (self.maximum is None or number <= self.maximum)
        )

    def _expected(self) -> str:
        limits = {"at least": self.minimum, "above": self.above, "at most": self.maximum}
        bounds = " and ".join(f"{word} {limit:,}" for word, limit in limits.items() if limit is not None)
        words: list[str] = []
        for kind in self.kinds:
            if get_origin(kind) is Literal:
                words += map(repr, get_args(kind))
            else:
                word = KINDS.get(kind, "an object")
                words.append(f"{word} ({bounds})" if bounds and kind in (int, float) else word)
        return " or ".join(words)


def _as_kind(value: Any, kind: Any) -> Any:
    """The value converted to this type, or MISSING if it is not of it."""
    if kind is int or kind is float:
        if isinstance(value, int):
            return kind(value) if type(value) is not bool and abs(value) < 2**63 else MISSING
        is_number = isinstance(value, float) and math.isfinite(value)
        return kind(value) if is_number and (kind is float or value % 1 == 0) else MISSING
    origin = getattr(kind, "__origin__", kind)
    if origin is Literal:
        return value if isinstance(value, str) and value in kind.__args__ else MISSING
    if isinstance(value, list | tuple):
        is_names = kind == tuple[str, ...] and all(isinstance(item, str) for item in value)
        return tuple(value) if is_names else list(value) if kind is list else MISSING
    # `Request.params` is a type variable. It stays a mapping until the algorithm is known.
    return value if isinstance(value, Mapping if isinstance(kind, TypeVar) else origin) else MISSING


@cache
def declared(cls: type) -> dict[str, Option]:
    """The options of a dataclass, by name."""
    hints = get_type_hints(cls)
    options = {}
    for member in fields(cls):
        hint = hints[member.name]
        kinds = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
        options[member.name] = Option(member.name, kinds, member.default, **member.metadata)
    return options


def parse(cls: type[T], given: Mapping[str, Any], path: str = "") -> T:
    """Build `cls` from a caller's values. `path`, such as `params.`, prefixes the field in errors."""
    options = declared(cast(type, cls))
    for name in given:
        if name not in options:
            raise unknown("parameter", name, options, field=path + name)
    for name, declaration in options.items():
        if declaration.default is MISSING and name not in given:
            raise InputError(f"{name} is required. {declaration.doc}", field=path + name)
    return cls(**{name: options[name].checked(value, path) for name, value in given.items()})
