"""Work says how much memory it is about to take, so that a service can delay or refuse it first.

Outside a call to the service, and on other threads than the call's, this does nothing.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol


class Account(Protocol):
    """The memory of one call to the service, in bytes."""

    reserved: int
    held: int

    def reserve(self, size: int) -> None: ...


account: ContextVar[Account | None] = ContextVar("account", default=None)


def reserve(size: float) -> None:
    """The next step takes up to this many more bytes at its peak. It may wait, or raise a refusal.

    It replaces the previous reservation, since what that step kept now shows in the memory that is in use.
    So a size of 0 releases the reservation.
    Call it before taking a lock or opening a transaction.
    """
    if current := account.get():
        current.reserve(int(size))


@contextmanager
def holding(size: int) -> Iterator[None]:
    """Says that the call keeps this many bytes. A step that could never fit as well is refused at once."""
    if current := account.get():
        current.held += size
    try:
        yield
    finally:
        if current:
            current.held -= size


@contextmanager
def reserved(size: float = 0) -> Iterator[None]:
    """For a nested step: raises the reservation to `size` if it is lower, and restores it afterwards."""
    if not (current := account.get()):
        yield
        return
    if size > (outer := current.reserved):
        reserve(size)
    yield
    if current.reserved != outer:
        reserve(outer)
