"""The error for input that a caller can put right."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches

_rows_before = ContextVar("rows_before", default=0)


class InputError(ValueError):
    """Names the cause and the way out. `field` is a dotted path such as `distance.0.metric`."""

    def __init__(self, detail: str, *, field: str | None = None, code: str = "invalid_input") -> None:
        super().__init__(detail)
        self.detail = detail
        self.field = field
        self.code = code


def row_number(index: int) -> int:
    """The number by which messages name the row at `index`. They count from 1, below any header."""
    return _rows_before.get() + int(index) + 1


@contextmanager
def after_rows(count: int) -> Iterator[None]:
    """For work on a slice of a table: messages name its rows as the whole table has them."""
    token = _rows_before.set(count)
    try:
        yield
    finally:
        _rows_before.reset(token)


def unknown(kind: str, name: str, known: Iterable[str], *, field: str | None = None) -> InputError:
    """The error for a name that is not in `known`, suggesting the nearest that is."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    if close := get_close_matches(name.casefold(), by_folded, n=1):
        advice = f"Did you mean {by_folded[close[0]]!r}?"
    elif by_folded:
        advice = f"Choose from: {', '.join(list(by_folded.values())[:40])}."
    else:
        advice = "None is accepted here."
    return InputError(f"Unknown {kind} {name!r}. {advice}", field=field or name, code=f"unknown_{kind}")
