"""Programs and peers that a test needs. Without one it skips, or fails under ISOPLETH_TEST_STRICT=1."""

import os
import shutil
from importlib import import_module

import pytest


def not_installed(name):
    stop = pytest.fail if os.environ.get("ISOPLETH_TEST_STRICT") == "1" else pytest.skip
    stop(f"not installed: {name}")


def program(name):
    """Debian keeps servers off the path of all but root."""
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or not_installed(name)


def imported(module):
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        not_installed(error.name)
