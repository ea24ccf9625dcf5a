"""`python -m benchmarks [SUITE ...]` runs suites; `--write` puts their tables in docs/benchmarks.md."""

import re
from importlib import import_module
from pathlib import Path

import click

from benchmarks.harness import Row

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "benchmarks.md"
SUITES = sorted(path.stem for path in (HERE / "suites").glob("[!_]*.py"))
HEADER = "| Job | Isopleth | Peer | Goal | Met |\n|---|---|---|---|---|"


def line(row: Row) -> str:
    met = {None: "", True: "yes", False: "**no**"}[row.met]
    return f"| {row.job} | {row.ours} | {row.peer} | {row.goal} | {met} |"


@click.command()
@click.argument("suites", nargs=-1, type=click.Choice(SUITES))
@click.option("--write", is_flag=True, help="Replace the suites' tables in the docs.")
def main(suites: tuple[str, ...], write: bool) -> None:
    for name in suites or SUITES:
        lines = [HEADER]
        click.echo(f"\n{name}\n{HEADER}")
        for row in import_module(f"benchmarks.suites.{name}").run():
            lines.append(line(row))
            click.echo(lines[-1])
        if write:
            before, _, after = re.split(rf"(?s)(?<=<!-- {name} -->)(.*?)(?=<!-- end -->)", PAGE.read_text())
            PAGE.write_text("\n".join([before, "", *lines, "", after]))


if __name__ == "__main__":
    main()
