"""The client's own wheel: built, installed where the project is not, and used against a real service."""

import os
import shutil
import subprocess
import sys
import tomllib
import venv
import zipfile
from importlib.metadata import distributions
from pathlib import Path

import pytest

from tests.support.service import ROOT

LIGHT = tomllib.loads((ROOT / "light/pyproject.toml").read_text())["project"]
NEEDED = ["orjson", "urllib3"]
FRAMES = ["numpy", "pandas", "pyarrow", "python-dateutil", "six", "pytz", "tzdata"]
CLEAN = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
# As on Windows. The standard library, which has other code for Windows, is loaded first.
WITHOUT_UNIX = """
import os, signal, sys, uuid, urllib3, orjson
sys.modules |= dict.fromkeys("fcntl grp pty pwd resource syslog termios tty".split())
for name in "fork register_at_fork sched_getaffinity sysconf getuid setsid killpg uname".split():
    delattr(os, name)
del signal.SIGKILL, signal.SIGHUP, signal.SIGALRM
"""
PLAIN_USE = """
import isopleth
client = isopleth.Client()
records = [{"x": n // 20 * 9 + n % 5 / 9, "y": n % 4 / 9} for n in range(40)]
model = client.fit(records, "agglomerative", n_clusters=2)
client.put_alias("light", model, cluster_names={0: "west", 1: "east"})
served = client.model("@light")
(one,) = answer = served.predict(records[0])
assert (one["name"], answer.attrs) == (served.labels()[0]["name"], {"model": model.id})
assert [row["name"] for row in served.clusters()] == ["west", "east"]
assert model.upload.records() == records
assert len(model.outliers()) == len(model.memberships()) == len(model.linkage()) + 1 == 40
assert model.tree()[0]["size"] == 40 and model.sweep("k")[1]["clusters"] == 2
assert model.plot().startswith(b"<?xml")
client.alias("light").delete()
model.delete()

feed = client.put_feed("light")
ada = {"name": "Ada Lovelace", "email": "ada@example.org"}
feed.add([{"id": "a", **ada}, {"id": "b", **ada}, {"id": "c", "name": "Tom Okafor", "email": "t@o.example"}])
assert [row["members"] for row in feed.entities(min_size=2)] == [["a", "b"]]
assert feed.match(ada)[0]["entity"] == feed.records()[0]["entity"]
assert feed.evaluate([{"a": "a", "b": "b", "same": True}])["mistakes"] == feed.decisions() == []
assert feed.changes(feed.changes().attrs["cursor"]) == []
feed.delete()

monitor = client.put_monitor("light")
assert len(monitor.check([{"load": 1}, {"load": 2}])) == len(monitor.history()) == 2
tried = client.backtest([{"load": load} for load in [1] * 50 + [9]])
assert ([alert["reasons"][0]["value"] for alert in tried], tried.attrs["records"]) == ([9], 51)
monitor.delete()

for call, advice in ((lambda: client.link([], []), "[frames]"), (lambda: isopleth.KMeans, "package")):
    try:
        call()
    except (ImportError, AttributeError) as error:
        assert advice in str(error)
    else:
        raise AssertionError(advice)
"""
FRAME_USE = """
import importlib, pkgutil, isopleth
for module in pkgutil.walk_packages(isopleth.__path__, "isopleth."):
    importlib.import_module(module.name)
frame = pandas.DataFrame({"name": ["Ana Pérez", "Tom Okafor"], "zip": ["02134", 10001]}, index=[7, 3])
client = isopleth.Client()
assert client.link(frame, frame[::-1])["match"].tolist() == [7, 3, 3, 7]
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """By way of an sdist, which must stand without the links. `CC=false` fails any compiling."""
    folder = tmp_path_factory.mktemp("light")
    shutil.copytree(ROOT / "light", folder / "source", ignore=shutil.ignore_patterns("build", "*.egg-info"))
    uv(
        "build",
        "--no-build-isolation",
        f"--python={sys.executable}",
        f"--out-dir={folder}",
        folder / "source",
    )
    (built,) = folder.glob("*.whl")
    return built


def uv(*arguments):
    command = [Path(sys.executable).with_name("uv"), "--quiet", "--offline", "--no-cache", *arguments]
    subprocess.run(command, check=True, env=CLEAN | {"CC": "false"})


class Environment:
    """It has the wheel, and links to the named packages of this one, so that no test needs a registry."""

    def __init__(self, folder, wheel, packages):
        venv.create(folder, symlinks=True)
        self.python, (self.site,) = folder / "bin/python", folder.glob("lib/*/site-packages")
        for found in (each for package in packages for each in distributions(name=package)):
            for top in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
                # uv takes no link for a record of an install.
                place = shutil.copytree if top.endswith(".dist-info") else os.symlink
                place(found.locate_file(top), self.site / top)
        uv("pip", "install", f"--python={self.python}", wheel)

    def run(self, program, url=""):
        options = {"cwd": self.site.parent, "env": CLEAN | {"ISOPLETH_URL": url}, "text": True}
        return subprocess.check_output([self.python, "-c", program], **options)


def test_it_is_pure_and_keeps_in_step_with_the_project(wheel):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert wheel.name == f"isopleth_client-{project['version']}-py3-none-any.whl"
    assert {*LIGHT["dependencies"], *LIGHT["optional-dependencies"]["frames"]} <= {*project["dependencies"]}
    with zipfile.ZipFile(wheel) as archive:
        files = [name for name in archive.namelist() if name.startswith("isopleth_client/")]
        assert "isopleth_client/client/client.py" in files
        for name in files:
            assert archive.read(name) == (ROOT / "src/isopleth" / name.partition("/")[2]).read_bytes()


def test_it_is_small_and_works_without_frames_or_unix(wheel, live, tmp_path):
    light = Environment(tmp_path, wheel, NEEDED)
    files = [Path(top, name) for top, _, names in os.walk(light.site, followlinks=True) for name in names]
    assert 1e6 < sum(file.stat().st_size for file in files) < 20e6
    light.run(WITHOUT_UNIX + PLAIN_USE, live.url)


def test_with_frames_it_has_every_module_that_it_needs(wheel, live, tmp_path):
    light = Environment(tmp_path, wheel, NEEDED + FRAMES)
    light.run("import pandas, pyarrow.compute" + WITHOUT_UNIX + FRAME_USE, live.url)


def test_a_type_checker_sees_its_hints(wheel, tmp_path):
    light = Environment(tmp_path, wheel, NEEDED)
    program = "import isopleth; reveal_type(isopleth.Client().alias('a').cluster_names)"
    command = [sys.executable, "-m", "mypy", f"--python-executable={light.python}", "-c", program]
    assert '"dict[int, str]"' in subprocess.check_output(command, cwd=tmp_path, env=CLEAN, text=True)


def test_the_full_package_comes_first_and_outlasts_it(wheel, tmp_path):
    both, which = Environment(tmp_path, wheel, NEEDED), "import isopleth.client as c; print(c.__file__)"
    assert "/isopleth_client/" in both.run(which)
    shutil.copytree(ROOT / "src/isopleth", both.site / "isopleth", ignore=shutil.ignore_patterns("*.so"))
    assert "/isopleth/client/" in both.run(which)
    uv("pip", "uninstall", f"--python={both.python}", "isopleth-client")
    assert "/isopleth/client/" in both.run(which)
