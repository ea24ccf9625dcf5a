"""Starts a feed from a fitted model's records, weights and entities."""

import time
from dataclasses import asdict, replace

import orjson
from sqlalchemy import insert

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.methods.dedup import DedupModel
from isopleth.algorithms.tables.values import as_texts
from isopleth.service.context import Caller
from isopleth.service.operations import results
from isopleth.service.operations.feeds.definition import STARTING, Feed, FeedOptions
from isopleth.service.operations.feeds.memory import Ledger
from isopleth.service.operations.feeds.revision import Assignment, Revision, locked
from isopleth.service.operations.feeds.unlisted import ROWS_PER_TRANSACTION
from isopleth.service.store import feed_rows
from isopleth.service.store.relations.feeds import feeds


class Seed:
    def __init__(self, caller: Caller, asked: FeedOptions) -> None:
        fitted = results.load(caller, str(asked.model))
        if not isinstance(model := fitted.model, DedupModel):
            raise InputError("A feed starts from a model whose algorithm is dedup.", field="model")
        params = fitted.row.report["params"]
        self.settings = asked.settled({**params, "id_field": fitted.dataset.row.id_field, "threshold": None})
        same_fields = set(self.settings["fields"]) == set(params["fields"])
        if not same_fields or self.settings["source_field"] != params["source_field"]:
            detail = "A feed compares what its model did. Leave out fields and source_field."
            raise InputError(detail, field="model")
        self._records, self._ids = model.records, fitted.ids.to_pylist()
        if self.settings["id_field"] in self._records.column_names:
            detail = "The model's records have other ids. Upload them with the feed's id_field."
            raise InputError(detail, field="id_field")
        self._assignment = Assignment.of(model.grouping(asked.threshold or params["threshold"]))
        self._weights = replace(model.weights, threshold=params["threshold"])

    def fill(self, caller: Caller, feed: Feed) -> None:
        """Stores `feed`, which is new and empty, and fills it. It stays unlisted."""
        feed = replace(feed, team=STARTING, name=feed.id, columns=self._records.column_names)
        feed.numeric_ids &= isinstance(self._ids[0], int)
        with caller.database.write(durable=False) as connection:
            connection.execute(insert(feeds), asdict(feed))
        ledger = Ledger()
        ledger.enter(list(map(str, self._ids)))
        for assignment in self._assignment.pieces(ROWS_PER_TRANSACTION):
            objects = feed_rows.as_objects(as_texts(self._records.take(assignment.rows)))
            contents = dict(zip(assignment.rows.tolist(), map(orjson.dumps, objects), strict=True))
            with caller.database.write(durable=False) as connection, feed_rows.overwriting(connection):
                revision = Revision(connection, locked(connection, feed.id))
                if not revision.feed.records:
                    revision.keep_weights(self.settings["fields"], self._weights)
                revision.settle(ledger, assignment, contents)
                revision.feed.created_at = time.time()  # shows the sweep that it is not abandoned
                revision.save()
