"""Runs each page's `sh` and `python` blocks, in order, in an empty folder, and checks the output shown."""

import pytest

from tests.docs.pages import ROOT, agrees, broken_links, examples, run
from tests.support.installed import program

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page.read_text())], ids=name)
def test_the_examples_print_what_the_page_shows(page, live, tmp_path):
    for tool in ("curl", "jq"):
        program(tool)
    blocks = examples(page.read_text())
    wrong = [
        f"{block.code}--- the page shows\n{block.shown}--- but it printed\n{printed}"
        for block, printed in zip(blocks, run(blocks, tmp_path, live.url), strict=True)
        if block.shown and not agrees(block.shown, printed)
    ]
    if wrong:
        pytest.fail("\n\n".join(wrong), pytrace=False)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=name)
def test_links_lead_somewhere(page):
    assert broken_links(page) == []


def test_each_block_is_held_to_its_own_output(tmp_path):
    page = "```sh\nx=1; echo a\n```\n\n```sh\necho $x\n```\n\n```text\n2\n```\n\n"
    page += "```python\nprint(3)\n```\nOr:\n```text\n4\n```"
    blocks = examples(page)
    assert [block.shown for block in blocks] == ["", "2\n", ""]
    assert run(blocks, tmp_path, "") == ["a\n", "1\n", "3\n"]


def test_only_an_ellipsis_matches_other_text():
    assert agrees("id …\n0.5…\n", "id 7f\nmore\n0.512  \n")
    assert agrees("[1,2]\n", "[1.0,2.0]\n")
    assert not agrees("[1]\n", "[1.05]\n")
    assert not any(agrees("0.5\n", printed) for printed in ("0.51\n", "015\n", "0.5\n1\n", ""))


def test_a_link_needs_its_file_and_its_heading(tmp_path):
    page = tmp_path / "a.md"
    links = ["#with-no-distance", "a.md#with-no-distance-1", "a.md#comment", "#gone", "b.md"]
    headings = "# With no `distance`\n## With no distance?\n```sh\n# comment\n```\n"
    page.write_text(headings + " ".join(f"[x]({link})" for link in links))
    assert broken_links(page) == links[2:]
