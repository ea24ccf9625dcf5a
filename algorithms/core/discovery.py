"""Finds what the modules of a package offer, so that adding a module is all it takes."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType
from typing import Any


@cache
def modules_of(package: str) -> list[ModuleType]:
    """The package's public modules, by name."""
    names = sorted(found.name for found in iter_modules(import_module(package).__path__))
    return [import_module(f"{package}.{name}") for name in names if name[0] != "_"]


def offered(package: str, name: str) -> list[Any]:
    """The attribute `name` of each module that has one."""
    return [getattr(module, name) for module in modules_of(package) if hasattr(module, name)]
