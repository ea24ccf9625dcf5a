"""The algorithms on offer: each module of this package that defines `METHOD`."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from isopleth.algorithms import methods
from isopleth.algorithms.core.errors import unknown
from isopleth.algorithms.methods.model import Method


@cache
def all_methods() -> dict[str, Method]:
    modules = (import_module(f"{methods.__name__}.{found.name}") for found in iter_modules(methods.__path__))
    return {module.METHOD.name: module.METHOD for module in modules if hasattr(module, "METHOD")}


def method_named(name: str) -> Method:
    if name not in all_methods():
        raise unknown("algorithm", name, all_methods(), field="algorithm")
    return all_methods()[name]
