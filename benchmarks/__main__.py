"""`python -m benchmarks [NAME ...]` runs suites and parts of the timings; `--write` fills the docs."""

import re
from collections.abc import Iterable
from importlib import import_module
from itertools import compress
from pathlib import Path

import click

from benchmarks.clock import SIZES, Clock
from benchmarks.harness import Row

HERE = Path(__file__).parent
DOCS = HERE.parent / "docs"
SUITES = sorted(path.stem for path in (HERE / "suites").glob("[!_]*.py"))
TIMINGS = sorted(f"timings.{path.stem}" for path in (HERE / "timings").glob("[!_]*.py"))
MEMORY = sorted(f"memory.{path.stem}" for path in (HERE / "memory").glob("[!_]*.py"))
GROUPS = {"timings": TIMINGS, "memory": MEMORY}
HEADINGS = ("Job", "Isopleth", "Peer", "Goal", "Met")


def _cells(row: Row) -> list[str]:
    return [row.job, row.ours, row.peer, row.goal, {None: "", True: "yes", False: "**no**"}[row.met]]


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def suite_table(rows: Iterable[Row]) -> list[str]:
    """Prints every row as it comes. The table leaves out details and empty columns."""
    kept = []
    for row in rows:
        click.echo(_line(_cells(row)))
        if not row.is_detail or (row.met is not None and not row.met):
            kept.append(_cells(row))
    is_used = [any(column) for column in zip(*kept, strict=True)]
    return [_line(compress(cells, is_used)) for cells in (HEADINGS, ["---"] * len(HEADINGS), *kept)]


def table_of(name: str, most_rows: int) -> list[str]:
    if name in SUITES:
        return suite_table(import_module(f"benchmarks.suites.{name}").run())
    part = import_module(f"benchmarks.{name}")
    if name in MEMORY:
        lines = list(part.table())
    else:
        part.run(clock := Clock(most_rows))
        lines = list(clock.table())
    click.echo("\n".join(lines))
    return lines


def page_of(name: str) -> Path:
    (page,) = (each for each in DOCS.glob("*.md") if f"<!-- {name} -->" in each.read_text())
    return page


def replace_table(page: Path, name: str, lines: list[str]) -> None:
    before, _, after = re.split(rf"(?s)(?<=<!-- {name} -->)(.*?)(?=<!-- end -->)", page.read_text())
    page.write_text("\n".join([before, "", *lines, "", after]))


@click.command()
@click.argument("names", nargs=-1, type=click.Choice([*SUITES, *GROUPS, *TIMINGS, *MEMORY]))
@click.option("--write", is_flag=True, help="Replace their tables in the docs.")
@click.option(
    "--most-rows", type=click.IntRange(SIZES[0]), default=SIZES[-1], help="The largest size in the timings."
)
def main(names: tuple[str, ...], write: bool, most_rows: int) -> None:
    chosen = [part for name in names for part in GROUPS.get(name, [name])]
    for name in chosen or SUITES + TIMINGS + MEMORY:
        click.echo(f"\n{name}")
        lines = table_of(name, most_rows)
        if write:
            replace_table(page_of(name), name, lines)


if __name__ == "__main__":
    main()
