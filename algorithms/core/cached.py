"""Attributes that are computed when first needed."""

import functools
from threading import RLock
from typing import TYPE_CHECKING, Any

from isopleth.algorithms.core.progress import covered_by

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        """Computed once for each object, while other objects go ahead.

        The library's own holds up every object of the class on Python 3.11, and from 3.12 each thread
        that asks would load the same model again. The locks are kept here, so objects can still be copied.
        """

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
                        with covered_by(None):
                            known[self.attrname] = self.func(instance)
                    return known[self.attrname]
            finally:
                self._locks.pop(id(instance), None)
