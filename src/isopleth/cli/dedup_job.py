"""Deduplication of one file, or the linking of several."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import click
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.dedup import fields, labelled_pairs
from isopleth.algorithms.dedup.labelled_pairs import LabelledPairs
from isopleth.algorithms.dedup.merged_records import Members, MergedRecords, recency
from isopleth.algorithms.tables import names
from isopleth.algorithms.tables.linked import Linked, stacked
from isopleth.algorithms.tables.options import ReadOptions
from isopleth.algorithms.tables.reader import read_table
from isopleth.cli.file_job import FileJob, Input, Outcome, beside


@dataclass(frozen=True)
class LinkedInput(Input):
    linked: Linked


@dataclass(frozen=True)
class DedupJob(FileJob):
    others: tuple[BinaryIO, ...]
    within: bool
    merged: bool
    newest: str | None
    decisions: BinaryIO | None

    @property
    def files(self) -> list[BinaryIO]:
        return [self.file, *self.others, *filter(None, [self.decisions])]

    def check(self, given: Json) -> None:
        super().check(given)
        for is_wrong, message in (
            (self.newest and not self.merged, "--newest needs --merged."),
            (
                self.merged and self.with_records,
                "--merged writes the columns itself. Leave out --with-records.",
            ),
            (self.within and not self.others, "--within needs two files."),
            (self.others and "source_field" in given, "Each file is a source. Leave out --source-field."),
        ):
            if is_wrong:
                raise click.UsageError(message)

    def read(self, reading: ReadOptions) -> Input:
        found = super().read(reading) if not self.others else self._linked(reading)
        if self.newest:
            recency(found.records, self.newest)  # before the fit, which may take long
        return found

    def _linked(self, reading: ReadOptions) -> LinkedInput:
        inputs: dict[str, Input] = {}
        files, id_fields = [self.file, *self.others], (self.id_field or "").split(",")
        if len(id_fields) != len(files):
            id_fields = [self.id_field or ""] * len(files)
        for file, id_field in zip(files, id_fields, strict=True):
            name = Path(str(getattr(file, "name", "-"))).name
            source = names.unused(Path(name.removesuffix(".gz")).stem.strip("<> "), inputs)
            try:
                inputs[source] = Input.of(file, reading, id_field.strip() or None)
            except InputError as error:
                raise InputError(f"{name}: {error.detail}") from None
        linked = Linked({source: (each.ids, each.records) for source, each in inputs.items()})
        as_sent = stacked([each.as_sent for each in inputs.values()])
        return LinkedInput(self.id_field, linked.ids, linked.records, as_sent, linked)

    def request_for(self, request: Request, found: Input) -> Request:
        settings = found.linked.params(self.within) if isinstance(found, LinkedInput) else {}
        if self.decisions:
            pairs = read_table(self.decisions.read(), expected=labelled_pairs.SCHEMA)
            settings["decisions"] = LabelledPairs.of(pairs, "decisions").shown()
        ignore = settings.pop("ignore", None)
        return replace(request, ignore=ignore, params=replace(request.params, **settings))

    def presented(self, outcome: Outcome, found: Input) -> pa.Table:
        if self.merged:
            members = Members.of(outcome.result["label"].to_numpy())
            ranks = recency(found.records, self.newest) if self.newest else None
            compared = fields.parse(outcome.params["fields"])
            return MergedRecords(found.as_sent, found.ids, members, compared, ranks).whole()
        if not isinstance(found, LinkedInput):
            return super().presented(outcome, found)
        result = found.linked.labels(outcome.result)
        return beside(result, found.as_sent) if self.with_records else result
