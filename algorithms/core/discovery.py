"""Finds what the modules of a package offer, so that adding a module is all it takes."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType
from typing import Any


def module_names(package: str) -> list[str]:
    """The package's public modules, in order, without importing them."""
    return sorted(
        found.name for found in iter_modules(import_module(package).__path__) if found.name[0] != "_"
    )


@cache
def modules_of(package: str) -> list[ModuleType]:
    return [import_module(f"{package}.{name}") for name in module_names(package)]


def offered(package: str, name: str) -> list[Any]:
    """The attribute `name` of each module that has one."""
    return [getattr(module, name) for module in modules_of(package) if hasattr(module, name)]
