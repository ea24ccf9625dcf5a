"""Work says how much memory it is about to take, so that a service can delay or refuse it first.

Outside a call to the service, and on other threads than the call's, this does nothing.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol


class Account(Protocol):
    reserved: int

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
def reserved(size: float) -> Iterator[None]:
    """For a step within another, such as loading something when it is first needed."""
    outer = current.reserved if (current := account.get()) else 0
    reserve(size)
    yield
    reserve(outer)
