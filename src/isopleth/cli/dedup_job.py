"""Deduplication of one file, or the linking of several."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import click
import pyarrow as pa

from isopleth.algorithms.core.request import Request
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.dedup import fields, labelled_pairs
from isopleth.algorithms.dedup.labelled_pairs import LabelledPairs
from isopleth.algorithms.dedup.merged_records import Members, MergedRecords, recency
from isopleth.algorithms.tables import names
from isopleth.algorithms.tables.linked import Linked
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
        return [self.file, *self.others]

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
        for file in self.files:
            source = Path(str(getattr(file, "name", "-"))).name.partition(".")[0].strip("<> ")
            inputs[names.unused(source, inputs)] = Input.of(file, reading, self.id_field)
        linked = Linked({source: (each.ids, each.records) for source, each in inputs.items()})
        as_sent = Linked({source: (each.ids, each.as_sent) for source, each in inputs.items()}).records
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
        return (
            beside(result, found.records.drop_columns(found.linked.source_field))
            if self.with_records
            else result
        )
