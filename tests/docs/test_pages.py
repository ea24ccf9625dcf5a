"""Runs each page's `sh` and `python` blocks, in order, in an empty folder beside a fresh service."""

import os
import re
import subprocess
import sys
from itertools import groupby
from pathlib import Path

import pytest

from tests.support.installed import program

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
INTERPRETERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}
# An error reply must fail the example, also where its `curl` call does not ask for that.
STRICT_CURL = 'curl() { command curl --fail --show-error "$@"; }\n'


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=name)
def test_the_examples_run(page, live, tmp_path):
    for tool in ("curl", "jq"):
        program(tool)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"ISOPLETH_URL": live.url, "PATH": path}
    for language, blocks in groupby(BLOCK.findall(page.read_text()), key=lambda block: block[0]):
        script = "".join(code for _, code in blocks).replace("http://localhost:8000", live.url)
        script = STRICT_CURL * (language == "sh") + script
        ran = subprocess.run(
            [*INTERPRETERS[language], script], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert ran.returncode == 0, ran.stdout[-2000:] + ran.stderr[-2000:]


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
