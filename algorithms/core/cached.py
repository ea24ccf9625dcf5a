"""Attributes that are computed when first needed."""

import functools
from contextlib import nullcontext
from threading import RLock
from typing import TYPE_CHECKING, Any

from isopleth.algorithms.core.progress import covered_by
from isopleth.algorithms.core.reservations import reserved

if TYPE_CHECKING:
    from functools import cached_property as cached_property

    stoppable_property = cached_property
else:

    class cached_property(functools.cached_property):
        """A `cached_property` with one lock for each object.

        On Python 3.11, functools has one lock for all objects of a class. From 3.12 it has none, so several
        threads would compute the same value. The locks live in the descriptor, so objects can be copied.
        """

        is_stoppable = False

        def __set_name__(self, owner: type, name: str) -> None:
            super().__set_name__(owner, name)
            self._locks: dict[int, Any] = {}

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            known = instance.__dict__
            try:
                with self._locks.setdefault(id(instance), RLock()):
                    if self.attrname not in known:
                        # Later callers need the value too, so this caller's cancellation is ignored.
                        with nullcontext() if self.is_stoppable else covered_by(None), reserved():
                            known[self.attrname] = self.func(instance)
                    return known[self.attrname]
            finally:
                self._locks.pop(id(instance), None)

    class stoppable_property(cached_property):
        """For a value that may take minutes: it is abandoned if its caller is cancelled."""

        is_stoppable = True
