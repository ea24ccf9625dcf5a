"""Reads the manual's pages, and runs their examples."""

import os
import re
import subprocess
import sys
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
FENCE = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```(?:\n+```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE)
INTERPRETERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-u", "-c"]}
# An error reply must fail the example, also where its `curl` call does not ask for that.
PRELUDES = {"sh": 'curl() { command curl --fail --show-error "$@"; }\n', "python": ""}
# Blocks share a process for the sake of their variables, so a NUL marks the end of each one's output.
END_OF_OUTPUT = {"sh": "printf '\\0'\n", "python": "print(end='\\0')\n"}
# Spaces at the end of a line, and the `.0` of a whole number, which jq prints only from version 1.7.
IMMATERIAL = re.compile(r"[ \t]+$|(?<=\d)\.0(?=[,\]}\s])", re.MULTILINE)


class Example(NamedTuple):
    language: str
    code: str
    shown: str  # The `text` block that directly follows, if there is one.


def examples(text):
    return [Example(*found) for found in EXAMPLE.findall(text)]


def run(blocks, folder, url):
    """What each block prints. Consecutive blocks of one language run as one script."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"ISOPLETH_URL": url, "PATH": path}
    printed = []
    for language, group in groupby(blocks, key=lambda block: block.language):
        script = PRELUDES[language] + "".join(block.code + END_OF_OUTPUT[language] for block in group)
        command = [*INTERPRETERS[language], script.replace("http://localhost:8000", url)]
        ran = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8")
        assert ran.returncode == 0, ran.stdout[-2000:] + ran.stderr[-2000:]
        printed += ran.stdout.split("\0")[:-1]
    return printed


def agrees(shown, printed):
    """Whether a page shows what was printed. `…` stands for any text."""
    shown, printed = (IMMATERIAL.sub("", text).strip("\n") for text in (shown, printed))
    return bool(re.fullmatch(".*?".join(map(re.escape, shown.split("…"))), printed, re.DOTALL))


def anchors(text):
    """The anchors that GitHub gives a page's headings."""
    found = []
    for heading in re.findall(r"^#+ (.*)", FENCE.sub("", text), re.MULTILINE):
        found.append(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-"))
    return {f"{slug}-{n}" if n else slug for slug in found for n in range(found.count(slug))}


def broken_links(page):
    """The page's links to a file or a heading that does not exist."""
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", FENCE.sub("", page.read_text())):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target.read_text())):
            broken.append(link)
    return broken
