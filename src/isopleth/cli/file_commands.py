"""The commands that work on a file: their options, errors and exit codes."""

import json
import os
import re
import sys
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, Literal

import click

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import Option, declared
from isopleth.algorithms.core.request import Request
from isopleth.cli.arrow import start_without_pandas

INTERRUPTED, PIPE_CLOSED = 130, 141
FORMATS = ("csv", "ndjson", "parquet", "arrow")
_WRITABLE = click.Path(dir_okay=False, writable=True, path_type=Path)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


class JsonValue(click.ParamType):
    name = "json"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            text = Path(value[1:]).read_text("utf-8-sig") if value.startswith("@") else value
            return text if text.isidentifier() else json.loads(text)
        except (OSError, ValueError) as error:
            self.fail(f"Give JSON, or @FILE that holds it. {error}", param, ctx)


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _fields(text: str) -> list:
    return json.loads(text) if text.startswith(("[{", '["')) else _names(text)


def _shared_options() -> list[click.Parameter]:
    return [
        click.Argument(["file"], type=click.File("rb")),
        click.Option(
            ["--fields"], type=_fields, metavar="A,B", help="Use only these columns. For dedup, also JSON."
        ),
        click.Option(["--ignore"], type=_names, metavar="A,B", help="Leave these columns out."),
        click.Option(["--id-field"], metavar="NAME", help="The column of ids. Else `id`, or the row number."),
        click.Option(["--with-records"], is_flag=True, help="Write each record's columns beside its result."),
        click.Option(["--output", "-o"], type=_WRITABLE, help="Write here rather than to standard output."),
        click.Option(["--format"], type=click.Choice(FORMATS), help="Else by the name of --output, or csv."),
        click.Option(["--plot"], type=_WRITABLE, help="Also draw a plot, to this .svg or .png file."),
        click.Option(
            ["--plot-kind"], metavar="KIND", default="scatter", help="Such as tree.  [default: scatter]"
        ),
        click.Option(["--url"], metavar="URL", help="Run on this service, with the key in ISOPLETH_API_KEY."),
        click.Option(["--keep"], is_flag=True, help="With --url: leave the model there, and show its id."),
        click.Option(
            ["--align-with"],
            metavar="MODEL",
            help="With --url: keep the labels and names of this id or @ALIAS.",
        ),
        click.Option(
            ["--help-all"],
            is_flag=True,
            is_eager=True,
            expose_value=False,
            callback=_show_all,
            help="Also list the parameters, cuts and options for reading files.",
        ),
    ]


def _show_all(ctx: click.Context, _: click.Parameter, asked: bool) -> None:
    if asked:
        click.echo(ctx.get_help())
        ctx.exit()


def _request_options(*names: str) -> list[click.Parameter]:
    """The options for these fields of a fit's request."""
    options: list[click.Parameter] = []
    for name in names:
        option = declared(Request)[name]
        is_json = any(kind is list or is_dataclass(kind) for kind in option.kinds)
        flags = [flag(name), "-a"] if name == "algorithm" else [flag(name)]
        doc = option.doc + (f"  [default: {option.default}]" if option.default else "")
        kind, metavar = (JsonValue(), "JSON|@FILE") if is_json else (str, "NAME")
        options.append(click.Option(flags, type=kind, metavar=metavar, help=doc))
    return options


def _click_option(name: str, alike: list[Option]) -> click.Option:
    """One option for all the declarations of this name. The option's owner checks its value."""
    from isopleth.service.settings import typed

    kinds = {kind for option in alike for kind in option.kinds} - {type(None)}
    doc = " Or: ".join(dict.fromkeys([alike[0].doc, alike[-1].doc]))
    if kinds == {bool}:
        return click.Option([f"{flag(name)}/{flag('no_' + name)}"], default=None, help=doc)
    return click.Option([flag(name)], type=lambda text: typed(kinds, text), metavar="VALUE", help=doc)


class FileCommand(click.Command):
    """Takes the declared options of its algorithms too. They load numpy, so plain `--help` omits them."""

    def __init__(self, *args: Any, algorithm: str | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.algorithm = algorithm
        file, *shared = _shared_options()
        self.params = self._fixed = [file, *self.params, *shared]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_help = {"-h", "--help"} & set(args)
        self.params = self._fixed if is_help else [*self._fixed, *self._declared()]
        return super().parse_args(ctx, args)

    def _declared(self) -> list[click.Parameter]:
        start_without_pandas()
        from isopleth.algorithms.hierarchy.cut import Cut
        from isopleth.algorithms.methods.registry import all_methods
        from isopleth.algorithms.tables.options import ReadOptions

        methods = [method for name, method in all_methods().items() if self.algorithm in (None, name)]
        sources = [method.params for method in methods] + ([] if self.algorithm else [Cut]) + [ReadOptions]
        taken = {param.name for param in self._fixed}
        options = [option for source in sources for option in declared(source).values()]
        return [
            _click_option(name, [option for option in options if option.name == name])
            for name in dict.fromkeys(option.name for option in options if option.name not in taken)
        ]

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(self._in_flags(error.detail)) from None
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            # Python would otherwise complain when it flushes standard output on the way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(PIPE_CLOSED)
        except OSError as error:
            raise click.ClickException(str(error)) from None
        except MemoryError:
            raise click.ClickException("There is not enough memory for this job.") from None

    def _in_flags(self, detail: str) -> str:
        """Advice for the API, such as `pass header=false`, in the words of the command line."""
        names = "|".join(param.name or "" for param in self.params)
        return re.sub(rf"(?<= )({names})=(\w?)", lambda found: f"{flag(found[1])} {found[2]}".strip(), detail)


def _run(answer: Literal["labels", "outliers"], options: dict[str, Any], job: Any = None) -> None:
    from isopleth.cli.file_job import FileJob

    job = job or FileJob
    own = {field.name: options.pop(field.name) for field in fields(job) if field.name != "answer"}
    job(answer, **own).run({name: value for name, value in options.items() if value is not None})


# Every command has `--ignore`, which drops the columns before they are sent.
@click.command(
    cls=FileCommand, params=_request_options(*(n for n in declared(Request) if n not in ("params", "ignore")))
)
def cluster(**options: Any) -> None:
    """Cluster the records of a file.

    Writes each record's id and label as CSV. FILE is CSV, xlsx, JSON, NDJSON, Parquet or Arrow, plain or
    gzipped, or - for standard input. Every parameter of the algorithm and of a cut is an option:

    \b
      isopleth cluster points.csv --min-cluster-size 25
      isopleth cluster points.csv --algorithm dbscan --eps 0.3
      isopleth cluster points.csv --cut count --k 4 --plot clusters.png
    """
    _run("labels", options)


@click.command(cls=FileCommand, algorithm="dedup")
@click.argument("others", metavar="[FILE]...", type=click.File("rb"), nargs=-1)
@click.option("--merged", is_flag=True, help="Write one merged record for each entity.")
@click.option(
    "--newest", metavar="NAME", help="With --merged: take values from the record that is greatest here."
)
@click.option("--within", is_flag=True, help="With several files: each may hold duplicates of its own.")
@click.option(
    "--match-on",
    type=_names,
    metavar="A,B",
    multiple=True,
    help="Equal values here make one entity. Repeatable.",
)
@click.option("--must-agree", type=_names, metavar="A,B", help="No entity holds two values of these columns.")
@click.option(
    "--decisions", type=click.File("rb"), help="A file of a, b and same, to hold and to learn from."
)
def dedup(**options: Any) -> None:
    """Find the records of a file, or of several, that are the same thing.

    Writes each record's id and label as CSV; duplicates share a label. FILE is CSV, xlsx, JSON, NDJSON,
    Parquet or Arrow, plain or gzipped, or - for standard input.

    \b
      isopleth dedup customers.csv --fields name,address,phone --threshold 0.9
      isopleth dedup customers.csv --match-on email --merged
      isopleth dedup shop.csv newsletter.xlsx --id-field customer_no,subscriber
    """
    from isopleth.cli.dedup_job import DedupJob

    _run("labels", {**options, "algorithm": "dedup", "match_on": options["match_on"] or None}, DedupJob)


@click.command(
    cls=FileCommand, algorithm="outliers", params=_request_options("distance", "group_by", "order_by")
)
def outliers(**options: Any) -> None:
    """Rank the records of a file, most outlying first.

    Writes each record's id, score and verdict as CSV. FILE is CSV, xlsx, JSON, NDJSON, Parquet or Arrow,
    plain or gzipped, or - for standard input.

    \b
      isopleth outliers readings.csv --false-alarm-rate 0.01 --with-records
    """
    _run("outliers", {**options, "algorithm": "outliers"})
