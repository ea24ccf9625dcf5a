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
        """Computed once for each object, while other objects go ahead.

        The library's own holds up every object of the class on Python 3.11, and from 3.12 each thread
        that asks would load the same model again. The locks are kept here, so objects can still be copied.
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
                        # It serves later callers too. If each could stop it, it might never be ready.
                        with nullcontext() if self.is_stoppable else covered_by(None), reserved():
                            known[self.attrname] = self.func(instance)
                    return known[self.attrname]
            finally:
                self._locks.pop(id(instance), None)

    class stoppable_property(cached_property):
        """One that may take minutes, and so stops with the caller that asked for it."""

        is_stoppable = True
