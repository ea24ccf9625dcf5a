"""Starts a feed from a fitted model's records, estimates and entities."""

import time
from collections import Counter
from dataclasses import asdict, replace
from itertools import chain

import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.dedup import fields
from isopleth.algorithms.dedup.rules import Rules
from isopleth.algorithms.methods.models.dedup_model import DedupModel
from isopleth.algorithms.tables.columns import column_type
from isopleth.algorithms.tables.ids import as_ids
from isopleth.algorithms.tables.reader import ROUNDED
from isopleth.algorithms.tables.values import as_texts
from isopleth.service.context import Caller
from isopleth.service.operations import results
from isopleth.service.operations.feeds.arrivals import Changes, as_objects, check_ids
from isopleth.service.operations.feeds.definition import Feed, FeedOptions, agrees_with
from isopleth.service.operations.feeds.ledger import Ledger
from isopleth.service.operations.feeds.revision import Assignment, Revision, revising
from isopleth.service.store import feed_writes
from isopleth.service.store.exclusive import exclusive
from isopleth.service.store.relations import STARTING

ROWS_PER_REVISION = 10_000
BYTES_PER_ID = 300
FLOAT_DIGITS = 15  # that a float is sure to keep


class ModelSeed:
    def __init__(self, caller: Caller, asked: FeedOptions) -> None:
        fitted = results.load(caller, str(asked.model))
        if not isinstance(model := fitted.model, DedupModel):
            raise InputError("A feed starts from a model whose algorithm is dedup.", field="model")
        params = fitted.row.report["params"]
        self.settings = asked.settled({**params, "id_field": fitted.dataset.row.id_field})
        same_fields = agrees_with(self.settings["fields"], params["fields"])
        inherited = ("source_field", "match_on", "must_agree")
        if not same_fields or any(self.settings[name] != params.get(name) for name in inherited):
            detail = "A feed compares what its model did. Leave out fields, source_field and the rules."
            raise InputError(detail, field="model")
        self.settings["fields"] = params["fields"]
        self._records, ids = fitted.dataset.records_as_sent(), as_ids(fitted.ids)
        reserve(BYTES_PER_ID * len(ids))
        self._ledger, self._are_numbers = _ledger_of(ids.cast("string").to_pylist()), ids.type == "int64"
        if self.settings["id_field"] in self._records.column_names:
            detail = "The model's records have other ids. Upload them with the feed's id_field."
            raise InputError(detail, field="id_field")
        if (name := self.settings["version_field"]) and _may_be_rounded(model.records, name):
            detail = f"The versions may have been rounded. Upload with types={name}:text, and fit again."
            raise InputError(detail, field="version_field")
        self._assignment = Assignment.of(model.grouping(self.settings["threshold"]))
        self._estimates, self._decisions = model.estimates, model.decisions
        if model.estimates and "time" in map(column_type, model.records.schema.types):
            # The model read its dates parsed. The feed reads their text, and so must know their order.
            compared = fields.inferred(model.estimates.fields, self._records)
            ruled = Rules.parse(self.settings["match_on"], self.settings["must_agree"]).columns
            month_first = fields.month_first_columns(ruled, compared, self._records)
            self._estimates = replace(model.estimates, fields=compared, month_first=month_first)

    def fill(self, caller: Caller, feed: Feed, earlier: Feed | None) -> None:
        """Stores `feed`, which is new, with the log of the `earlier` one, and fills it. It stays unlisted."""
        feed = replace(feed, team=STARTING, name=feed.id, created_at=time.time())
        feed.numeric_ids &= self._are_numbers
        with exclusive(caller.database, "feed", feed.id) as hold:
            with hold.step() as connection:
                feed_writes.create(connection, asdict(feed))
            if earlier:
                feed_writes.copy_log(hold, earlier.id, feed.id, earlier.last_change)
        for assignment in self._assignment.pieces(ROWS_PER_REVISION):
            with revising(caller, feed.id) as revision:
                self._add(revision, assignment)
                if revision.feed.records == len(self._ledger.ids):
                    self._decide(revision)
                revision.feed.created_at = time.time()  # shows the sweep that it is not abandoned
                with revision.committing(caller.progress):
                    pass

    def _decide(self, revision: Revision) -> None:
        pairs, are_same = self._decisions.labelled()
        for rows, same in zip(pairs.listed(), are_same.tolist(), strict=True):
            revision.decide(self._ledger.pair(*rows), same)

    def _add(self, revision: Revision, assignment: Assignment) -> None:
        objects = as_objects(as_texts(self._records.take(assignment.rows)))
        changes = Changes(column_counts=Counter(chain.from_iterable(objects)))
        for row, record in zip(assignment.rows.tolist(), objects, strict=True):
            changes.add(self._ledger.ids[row], row, record)
        names = self._records.column_names
        if not revision.feed.records:
            revision.keep_estimates(self._estimates)
        revision.count_columns(changes.column_counts, names)
        revision.settle(self._ledger, assignment, dict(zip(changes.places, changes.contents, strict=True)))


def _may_be_rounded(records: pa.Table, name: str) -> bool:
    if name not in records.column_names:
        return False
    if pa.types.is_floating(records[name].type):
        versions = records[name].drop_null().to_numpy()
        return any(abs(each) >= 2**53 or float(f"{each:.{FLOAT_DIGITS}g}") != each for each in versions)
    return ROUNDED in (records.field(name).metadata or {})


def _ledger_of(ids: list[str]) -> Ledger:
    ledger = Ledger()
    try:
        check_ids(ids, ledger, "model")
    except InputError as error:
        raise InputError(f"{error.detail} Fit the model on records with other ids.", field="model") from None
    if len(repeated := ledger.enter(ids)):
        twice = ids[repeated.min()]
        raise InputError(f"Two of the model's records have the id {twice!r:.80}.", field="model")
    return ledger
