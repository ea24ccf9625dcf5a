"""`python -m benchmarks [NAME ...]` runs suites and parts of the timings; `--write` fills the docs."""

import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import click

from benchmarks.clock import SIZES, Clock

HERE = Path(__file__).parent
DOCS = HERE.parent / "docs"
SUITES = sorted(path.stem for path in (HERE / "suites").glob("[!_]*.py"))
TIMINGS = sorted(f"timings.{path.stem}" for path in (HERE / "timings").glob("[!_]*.py"))
MEMORY = sorted(f"memory.{path.stem}" for path in (HERE / "memory").glob("[!_]*.py"))
GROUPS = {"timings": TIMINGS, "memory": MEMORY}


def suite_table(name: str) -> Iterator[str]:
    yield "| Job | Isopleth | Peer | Goal | Met |\n|---|---|---|---|---|"
    for row in import_module(f"benchmarks.suites.{name}").run():
        met = {None: "", True: "yes", False: "**no**"}[row.met]
        yield f"| {row.job} | {row.ours} | {row.peer} | {row.goal} | {met} |"


def timings_table(name: str, most_rows: int) -> Iterator[str]:
    if name in MEMORY:
        return import_module(f"benchmarks.{name}").table()
    import_module(f"benchmarks.{name}").run(clock := Clock(most_rows))
    return clock.table()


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
        lines = []
        for line in suite_table(name) if name in SUITES else timings_table(name, most_rows):
            lines.append(line)
            click.echo(line)
        if write:
            replace_table(page_of(name), name, lines)


if __name__ == "__main__":
    main()
