"""The entities of a `dedup` model or a feed: questions, decisions, evaluations and merged records."""

import re
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from flask import Response

from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.dedup import labelled_pairs
from isopleth.algorithms.dedup.entity_view import EntityView
from isopleth.algorithms.dedup.labelled_pairs import LabelledPairs
from isopleth.algorithms.dedup.merged_records import Choice, Freshness
from isopleth.algorithms.dedup.text_search import EntityQuery, Search
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.tables.options import ReadOptions
from isopleth.service.api.feeds import Named
from isopleth.service.api.replies import rows_out
from isopleth.service.api.requests import body_in, caller, json_in, records_in
from isopleth.service.api.resource import Resource, records_body, table_of
from isopleth.service.api.results import Pair
from isopleth.service.api.served_model import served
from isopleth.service.operations import dedup_models
from isopleth.service.operations.feeds import decisions, merged, searches, view
from isopleth.service.operations.feeds.definition import find
from isopleth.service.operations.paging import Page, TablePage, page_reply
from isopleth.service.schemas import entities as schemas
from isopleth.service.schemas.common import counted_page_of, page_of

blueprint = Resource("entities", "Steer the deduplication of a model or a feed, and read its merged records.")
MODEL, FEED = "/v1/models/<model_id>", "/v1/feeds/<name>"
SEARCHED, READING = {"search": Search, "page": Page}, {"reading": ReadOptions}
FOUND, REASON = {200: counted_page_of(schemas.FoundEntity, of_model=True)}, {200: schemas.Reason}
QUESTIONS, EVALUATION = {200: page_of(schemas.ExplainedPair)}, {200: schemas.Evaluation}
WRAPPED = re.compile(rb'\s*{\s*"pairs"')
MERGED = {200: table_of(schemas.MergedRecord)}
PAIRS = records_body([schemas.Decision.example]) | {
    "description": (
        "Labelled pairs with the columns `a`, `b` and `same`, in any format that records may have. "
        'JSON may also be `{"pairs": [...]}`.'
    )
}


@dataclass(frozen=True)
class FeedPair(Pair):
    takes_nul: ClassVar = True


@dataclass(frozen=True)
class Threshold:
    threshold: float | None = option(
        "The probability that a match needs. If omitted, the model's own threshold.", None, maximum=1
    )


@dataclass(frozen=True)
class DecisionOptions:
    replace: bool = option(
        "If false, a pair that already has a decision keeps it, and the reply is 409.", True
    )


@dataclass(frozen=True)
class ExpectedDecision:
    same: bool | None = option(
        "Take the decision back only if it is this one. If it is the opposite, the reply is 409.", None
    )


@dataclass(frozen=True)
class DecisionExtras:
    records: bool = option("Add the values of each decision's two records.", False)


def _review(entities: EntityView, page: Page, about: np.ndarray | None) -> Json:
    items, has_more = entities.review(page.span, caller().progress, about)
    return page_reply(items, page.span.stop if has_more else None)


def _labelled(reading: ReadOptions) -> LabelledPairs:
    if WRAPPED.match(body_in()):
        return LabelledPairs.parse(schemas.WrappedPairs().load(json_in())["pairs"])
    return LabelledPairs.of(records_in(reading, labelled_pairs.SCHEMA))


@blueprint.call("GET", f"{MODEL}/review", QUESTIONS, query=SEARCHED, errors=[409])
def review_model(model_id: str, search: Search, page: Page) -> Json:
    """List a `dedup` model's doubtful pairs, the most useful to decide first"""
    model = served(model_id)
    with dedup_models.viewing(model.fitted, model.cut, "pairs to review") as entities:
        return _review(entities, page, dedup_models.matching_rows(model.fitted, search, caller().progress))


@blueprint.call("GET", f"{FEED}/review", QUESTIONS, query=SEARCHED)
def review_feed(name: str, search: Search, page: Page) -> Json:
    """List a feed's doubtful pairs, the most useful to decide first"""
    ids = searches.matching_ids(caller(), feed := find(caller(), name), search)
    with view.viewing(caller(), feed) as entities:
        about = None if ids is None else entities.ledger.rows(ids)
        return _review(entities, page, about) if entities.table.records.count else page_reply([], None)


@blueprint.call(
    "POST", f"{MODEL}/evaluate", EVALUATION, query=READING, body=PAIRS, errors=[409], read_only=True
)
def evaluate_model(model_id: str, reading: ReadOptions) -> Json:
    """Measure a `dedup` model on labelled pairs"""
    labelled, model = _labelled(reading), served(model_id)
    with dedup_models.viewing(model.fitted, model.cut, "pairs to evaluate") as entities:
        return entities.evaluate(labelled, caller().progress)


@blueprint.call("POST", f"{FEED}/evaluate", EVALUATION, query=READING, body=PAIRS, read_only=True)
def evaluate_feed(name: str, reading: ReadOptions) -> Json:
    """Measure a feed on labelled pairs, storing nothing"""
    feed, labelled = find(caller(), name), _labelled(reading)
    with view.viewing(caller(), feed) as entities:
        return entities.evaluate(labelled, caller().progress)


@blueprint.call(
    "GET",
    f"{MODEL}/entities",
    MERGED,
    query={"choice": Choice, "cut": Threshold, "page": TablePage},
    errors=[409],
)
def get_model_entities(model_id: str, choice: Choice, cut: Threshold, page: TablePage) -> Response:
    """Read one merged record for each entity of a `dedup` model"""
    model = served(model_id, Cut(threshold=cut.threshold))
    table = dedup_models.merged_records(model.fitted, model.cut, choice)
    return rows_out(len(table), table.part, page)


@blueprint.call("GET", f"{FEED}/entities", MERGED, query={"choice": Choice, "page": TablePage})
def get_feed_entities(name: str, choice: Choice, page: TablePage) -> Json | Response:
    """Read one merged record for each entity of a feed"""
    feed = find(caller(), name)
    if page.format == "json":
        return merged.page_of(caller(), feed, choice, page)
    table = merged.whole(caller(), feed, choice)
    return rows_out(len(table), table.part, page)


@blueprint.call("GET", f"{FEED}/entities/<entity>", {200: schemas.Entity}, query={"freshness": Freshness})
def get_entity(name: str, entity: str, freshness: Freshness) -> Json:
    """Read an entity's members and merged record"""
    return merged.entity(caller(), find(caller(), name), entity, freshness)


@blueprint.call("GET", f"{MODEL}/search", FOUND, query={"query": EntityQuery, **SEARCHED}, errors=[409])
def search_model(model_id: str, query: EntityQuery, search: Search, page: Page) -> Json:
    """Find a `dedup` model's entities, with their records, the largest first"""
    model = served(model_id)
    return dedup_models.entities(model.fitted, model.cut, query, search, page, caller().progress)


@blueprint.call("GET", f"{FEED}/search", FOUND, query={"query": EntityQuery, **SEARCHED})
def search_feed(name: str, query: EntityQuery, search: Search, page: Page) -> Json:
    """Find a feed's entities, with their records, the largest first"""
    return searches.entities(caller(), find(caller(), name), query, search, page)


@blueprint.call("GET", f"{MODEL}/reason", REASON, query={"record": Named}, errors=[409])
def get_model_reason(model_id: str, record: Named) -> Json:
    """Show why a record of a `dedup` model is in its entity"""
    model = served(model_id)
    with dedup_models.viewing(model.fitted, model.cut, "entities") as entities:
        return {"reason": entities.reason(entities.row_named(record.id, "id"), caller().progress)}


@blueprint.call("GET", f"{FEED}/reason", REASON, query={"record": Named})
def get_feed_reason(name: str, record: Named) -> Json:
    """Show why a record of a feed is in its entity"""
    with view.viewing(caller(), find(caller(), name)) as entities:
        return {"reason": entities.reason(entities.row_named(record.id, "id"), caller().progress)}


@blueprint.call("GET", f"{FEED}/explain", {200: schemas.RuledPair}, query={"pair": FeedPair})
def explain_feed_pair(name: str, pair: FeedPair) -> Json:
    """Show the evidence for two records, and any rule that decided"""
    with view.viewing(caller(), find(caller(), name)) as entities:
        return entities.explain(
            entities.row_named(pair.a, "a"), entities.row_named(pair.b, "b"), caller().progress
        )


@blueprint.call(
    "POST",
    f"{FEED}/decisions",
    {200: schemas.DECIDED},
    query={"options": DecisionOptions},
    body=schemas.DECISIONS,
    errors=[409],
)
def decide(name: str, options: DecisionOptions) -> Json:
    """Say that two records are, or are not, the same

    A list of decisions is stored all or none, and its reply has `results`.
    """
    store = partial(decisions.decide, caller(), find(caller(), name), replace=options.replace)
    if isinstance(body := json_in(), list):
        return {"results": store(LabelledPairs.parse(body, "decisions"))}
    one = LabelledPairs.parse([schemas.Decision().load(body)], path="")
    return store(one)[0]


@blueprint.call(
    "GET",
    f"{FEED}/decisions",
    {200: counted_page_of(schemas.StoredDecision)},
    query={"extras": DecisionExtras, **SEARCHED},
)
def list_decisions(name: str, extras: DecisionExtras, search: Search, page: Page) -> Json:
    """List the decisions, newest first"""
    return decisions.listed(caller(), find(caller(), name), search, page, with_records=extras.records)


@blueprint.call(
    "DELETE",
    f"{FEED}/decisions",
    {204: None},
    query={"pair": FeedPair, "expected": ExpectedDecision},
    errors=[409],
)
def take_decision_back(name: str, pair: FeedPair, expected: ExpectedDecision) -> None:
    """Leave a pair undecided again"""
    decisions.take_back(caller(), find(caller(), name), pair.a, pair.b, expected.same)
