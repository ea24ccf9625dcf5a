"""Public data sets, which live outside the project. Tests that need one skip without it."""

import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("ISOPLETH_TEST_DATA") or Path(__file__).parents[3] / "shared" / "data")


def real_file(name):
    if not (DATA / name).exists():
        pytest.skip("the public data sets are absent; set ISOPLETH_TEST_DATA")
    return DATA / name
