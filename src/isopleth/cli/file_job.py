"""A job on a file, in this process or on a service."""

import sys
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple

import click
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import declared, parse
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.hierarchy.cut import TAKES, Cut
from isopleth.algorithms.methods.registry import method_named
from isopleth.algorithms.tables import names
from isopleth.algorithms.tables.ids import split_ids, with_ids
from isopleth.algorithms.tables.options import ReadOptions
from isopleth.algorithms.tables.reader import as_sent, read_upload
from isopleth.algorithms.tables.writer import stream_table
from isopleth.cli.connection import connected
from isopleth.cli.file_commands import FORMATS
from isopleth.progress_bar import progress_bar
from isopleth.service.schemas.request import load_request

# These cannot be written, and a CSV file with such a name would not open.
_OTHER_FORMATS = (".xlsx", ".xls", ".json", ".tsv", ".gz", ".zip", ".feather")


@dataclass(frozen=True)
class Input:
    """A file's records: typed for the fit, and `as_sent` with dates and amounts as the file wrote them."""

    id_field: str | None
    ids: pa.Array
    records: pa.Table
    as_sent: pa.Table

    @staticmethod
    def of(file: BinaryIO, reading: ReadOptions, id_field: str | None) -> "Input":
        table, written = read_upload(file.read(), None, reading, id_field)
        id_field, ids, records = split_ids(table, id_field)
        return Input(id_field, ids, records, as_sent(records, written))


class Outcome(NamedTuple):
    result: pa.Table
    picture: bytes
    ignored: list[str]
    params: Json


@dataclass(frozen=True)
class FileJob:
    """Its fields are the command's own options. `run` takes those of the fit, the cut and the reader."""

    answer: Literal["labels", "outliers"]
    file: BinaryIO
    fields: list[str] | None
    ignore: list[str] | None
    id_field: str | None
    with_records: bool
    output: Path | None
    format: str | None
    plot: Path | None
    plot_kind: str
    url: str | None
    keep: bool
    align_with: str | None

    def run(self, given: Json) -> None:
        self.check(given)
        reading = parse(ReadOptions, _take(given, declared(ReadOptions)))
        request, cut = _request_and_cut(given, self.fields)
        request = self.request_for(request, found := self.read(reading))
        used = found.records.select(self._used(found.records.column_names, request, found.id_field))
        if self.url:
            outcome = self._on_service(found.ids, used, reading, request, cut)
        else:
            outcome = self._in_process(found.ids, used, request, cut)
        result = self.presented(outcome, found)
        if self.plot:
            self.plot.write_bytes(outcome.picture)
        with self.output.open("wb") if self.output else click.open_file("-", "wb") as sink:
            sink.writelines(stream_table(result, self._format))
            sink.flush()
        if sys.stderr.isatty():
            click.echo(_summary(outcome.result, outcome.ignored), err=True)

    @property
    def files(self) -> list[BinaryIO]:
        return [self.file]

    def read(self, reading: ReadOptions) -> Input:
        return Input.of(self.file, reading, self.id_field)

    def request_for(self, request: Request, found: Input) -> Request:
        return request

    def presented(self, outcome: Outcome, found: Input) -> pa.Table:
        result = outcome.result
        if not self.with_records:
            return result
        return beside(result, found.as_sent.take(pc.index_in(result["id"], found.ids)))

    def check(self, given: Json) -> None:
        if self.plot and self._plot_format not in ("svg", "png"):
            raise click.BadParameter("The name must end in .svg or .png.", param_hint="--plot")
        if self.output and not self.format and self.output.suffix.lower() in _OTHER_FORMATS:
            raise click.BadParameter(
                f"{self.output.suffix} cannot be written. Use {', '.join(FORMATS)}.", param_hint="--output"
            )
        if self.keep and not self.url:
            raise click.UsageError("--keep needs --url.")
        if self.align_with and not self.url:
            raise click.UsageError("--align-with needs --url.")
        if self.with_records and "group_by" in given:
            raise click.UsageError("--with-records cannot be used with --group-by, whose records are groups.")
        for path in filter(None, (self.output, self.plot)):
            if not path.parent.is_dir():
                raise click.UsageError(f"The folder of {path} does not exist.")
            if path.resolve() in [Path(str(getattr(file, "name", ""))).resolve() for file in self.files]:
                raise click.UsageError(f"{path} is the input. Write to another file.")

    @property
    def _plot_format(self) -> Any:
        return self.plot and self.plot.suffix[1:].lower()

    @property
    def _format(self) -> str:
        suffix = self.output.suffix[1:].lower().replace("jsonl", "ndjson") if self.output else ""
        return self.format or (suffix if suffix in FORMATS else "csv")

    def _used(self, columns: list[str], request: Request, id_field: str | None) -> list[str]:
        known = [*columns, *filter(None, [id_field])]
        dropped = {names.require(name, known, "ignore") for name in self.ignore or ()}
        if self.fields and not hasattr(request.params, "fields"):
            if not all(isinstance(name, str) for name in self.fields):
                raise InputError("Only dedup takes fields with a kind. Give names.", field="fields")
            wanted = filter(None, [*self.fields, request.group_by, request.order_by, request.weight_field])
            dropped |= set(columns) - {names.require(name, known, "fields") for name in wanted}
        return [name for name in columns if name not in dropped]

    def _in_process(self, ids: pa.Array, records: pa.Table, request: Request, cut: Cut) -> Outcome:
        method = method_named(request.algorithm).given(lambda: ids)
        method.check(records, request)
        with progress_bar("Fitting") as report:
            model = method.fit(records, request, Progress(report))
        result = model.labels(cut) if self.answer == "labels" else model.outliers()
        picture = b""
        if self.plot:
            from isopleth.algorithms.plots import render

            picture = render(model, self.plot_kind, cut, self._plot_format)
        keys = model.group_keys
        return Outcome(
            with_ids(result, ids if keys is None else keys), picture, model.ignored_fields, vars(model.params)
        )

    def _on_service(
        self, ids: pa.Array, records: pa.Table, reading: ReadOptions, request: Request, cut: Cut
    ) -> Outcome:
        id_field = names.unused("id", records.column_names)
        types = {
            name: kind
            for name, kind in reading.declared_types().items()
            if names.find(name, records.column_names)
        }
        with connected(self.url, InputError) as client:
            sent = records.add_column(0, id_field, ids)
            asked: Json = asdict(request) | {"align_with": self.align_with}
            model = client.fit(sent, id_field=id_field, types=types or None, wait=False, **asked)
            try:
                result = model.wait().table(self.answer, **cut.settings())
                picture = (
                    model.plot(self.plot_kind, self._plot_format, **cut.settings()) if self.plot else b""
                )
            finally:
                if self.keep:
                    click.echo(f"Model {model.id}", err=True)
                else:
                    model.delete()
        return Outcome(result, picture, model["ignored_fields"], model["params"])


def _take(given: Json, wanted: Iterable[str]) -> Json:
    return {name: given.pop(name) for name in wanted if name in given}


def _request_and_cut(given: Json, chosen_fields: list[str] | None) -> tuple[Request, Cut]:
    """An option belongs to the fit if the algorithm has it, and else to the cut."""
    request = _take(given, declared(Request))
    parameters = declared(method_named(request.get("algorithm", Request.algorithm)).params)
    cut_takes = TAKES.get(str(given.get("cut")), ())
    cut = {
        name: given[name]
        for name in declared(Cut)
        if name in given and (name not in parameters or name in cut_takes)
    }
    # A level-set tree's k counts neighbours; a cut's k counts clusters.
    params = {
        name: value
        for name, value in given.items()
        if name not in cut or (name in parameters and name != "k")
    }
    if chosen_fields and "fields" in parameters:
        params["fields"] = chosen_fields
    return load_request({**request, "params": params}), parse(Cut, cut)


def beside(result: pa.Table, records: pa.Table) -> pa.Table:
    for name, column in zip(records.column_names, records.columns, strict=True):
        result = result.append_column(names.unused(name, result.column_names), column)
    return result


def _summary(result: pa.Table, ignored: list[str]) -> str:
    facts = [f"{len(result):,} records"]
    if "label" in result.column_names[:2]:
        labels = result["label"].drop_null().to_numpy()
        facts.append(f"{labels.max(initial=-1) + 1:,} groups")
        if noise := (labels < 0).sum():
            facts.append(f"{noise:,} noise")
    elif "is_outlier" in result.column_names:
        facts.append(f"{pc.sum(result['is_outlier']).as_py() or 0:,} outliers")
    return ", ".join(facts) + "." + (f" Not used: {', '.join(map(str, ignored))}." if ignored else "")
