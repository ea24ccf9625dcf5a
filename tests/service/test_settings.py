import subprocess
import sys

import pytest

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import declared
from isopleth.service.settings import Settings, variable
from tests.support.service import ROOT

PAGE = (ROOT / "docs" / "operations.md").read_text()


def test_settings_come_from_the_environment():
    given = {"ISOPLETH_API_KEYS": " 123, b ,", "ISOPLETH_LEASE_SECONDS": "2.5", "ISOPLETH_DATABASE_URL": ""}
    settings = Settings.from_environment(given)
    assert settings == Settings(api_keys=("123", "b"), lease_seconds=2.5)
    assert "'123'" not in repr(settings)


def test_a_wrong_setting_is_named():
    with pytest.raises(InputError, match=r"ISOPLETH_MAX_QUEUED.*whole number"):
        Settings.from_environment({"ISOPLETH_MAX_QUEUED": "many"})


@pytest.mark.parametrize("name", declared(Settings))
def test_each_setting_is_documented_with_its_default(name):
    (row,) = (line for line in PAGE.splitlines() if line.startswith(f"| `{variable(name)}`"))
    if isinstance(default := getattr(Settings(), name), int | float):
        assert float(row.split("|")[2]) == default


def test_help_imports_nothing_slow():
    command = [sys.executable, "-X", "importtime", "-m", "isopleth", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert {"serve", "api", "worker", "migrate", "keys", "cluster"} <= set(result.stdout.split())
    assert not {"numpy", "flask", "sqlalchemy", "pyarrow"} & set(result.stderr.split())
