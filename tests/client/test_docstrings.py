"""`help` explains every public method of the client and the estimators, and names its parameters."""

import inspect
import re

import pytest

import isopleth
from isopleth import client

CLASSES = {getattr(package, name) for package in (isopleth, client) for name in package.__all__}


@pytest.mark.parametrize("cls", sorted(CLASSES, key=lambda cls: cls.__name__))
def test_public_methods_name_their_parameters(cls):
    for name, method in inspect.getmembers(cls, inspect.isroutine):
        # scikit-learn adds methods of its own, such as `set_fit_request`.
        if not name.startswith("_") and (getattr(method, "__module__", None) or "").startswith("isopleth"):
            words = set(re.findall(r"\w+", method.__doc__ or ""))
            assert words, name
            assert set(inspect.signature(method).parameters) - {"self"} <= words, name
