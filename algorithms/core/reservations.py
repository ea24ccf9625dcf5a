"""Work says how much memory it is about to take, so that a service can delay or refuse it first.

Outside a call to the service, and on other threads than the call's, this does nothing.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol


class Account(Protocol):
    reserved: int
    held: int

    def reserve(self, size: int) -> None: ...


account: ContextVar[Account | None] = ContextVar("account", default=None)


def reserve(size: float) -> None:
    """The next step takes up to this many more bytes at its peak. It may wait, or raise a refusal.

    This replaces the last step's reservation: whatever that step kept is measured by now. So 0 gives it back.
    Call it before taking a lock or opening a transaction.
    """
    if current := account.get():
        current.reserve(int(size))


@contextmanager
def holding(size: int) -> Iterator[None]:
    """The call has this much in hand meanwhile. A step that could never fit beside it is refused at once."""
    if current := account.get():
        current.held += size
    try:
        yield
    finally:
        if current:
            current.held -= size


@contextmanager
def reserved(size: float = 0) -> Iterator[None]:
    """For a step within another, which may cover it already. The outer one gets its reservation back."""
    if not (current := account.get()):
        yield
        return
    if size > (outer := current.reserved):
        reserve(size)
    yield
    if current.reserved != outer:
        reserve(outer)
