"""The entities of a `dedup` model or a feed: questions, decisions, evaluations and merged records."""

import re
from dataclasses import dataclass
from typing import ClassVar

from flask import Response

from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.dedup import labelled_pairs
from isopleth.algorithms.dedup.entity_view import EntityView
from isopleth.algorithms.dedup.labelled_pairs import LabelledPairs
from isopleth.algorithms.dedup.merged_records import Choice, Freshness
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.tables.options import ReadOptions
from isopleth.service.api.aliasing import served
from isopleth.service.api.replies import rows_out
from isopleth.service.api.requests import body_in, caller, json_in, records_in
from isopleth.service.api.resource import Resource, records_body, table_of
from isopleth.service.operations import dedup_models
from isopleth.service.operations.feeds import decisions, merged, view
from isopleth.service.operations.feeds.definition import find
from isopleth.service.operations.paging import Page, TablePage, page_reply
from isopleth.service.schemas import entities as schemas
from isopleth.service.schemas.common import page_of

blueprint = Resource("entities", "Steer the deduplication of a model or a feed, and read its merged records.")
MODEL, FEED = "/v1/models/<model_id>", "/v1/feeds/<name>"
PAGE, READING = {"page": Page}, {"reading": ReadOptions}
QUESTIONS, EVALUATION = {200: page_of(schemas.ExplainedPair)}, {200: schemas.Evaluation}
WRAPPED = re.compile(rb'\s*{\s*"pairs"')
MERGED = {200: table_of(schemas.MergedRecord)}
PAIRS = records_body([schemas.Decision.example]) | {
    "description": "Labelled pairs `{a, b, same}`, in any format, or under `pairs`."
}


@dataclass(frozen=True)
class Pair:
    takes_nul: ClassVar = True
    a: str = option("The id of one record.")
    b: str = option("The id of the other.")


@dataclass(frozen=True)
class Threshold:
    threshold: float | None = option(
        "The least probability of a merge; the model's if omitted.", None, maximum=1
    )


def _review(entities: EntityView, page: Page) -> Json:
    items, has_more = entities.review(page.span, caller().progress)
    return page_reply(items, page.span.stop if has_more else None)


def _labelled(reading: ReadOptions) -> LabelledPairs:
    if WRAPPED.match(body_in()):
        return LabelledPairs.parse(schemas.WrappedPairs().load(json_in())["pairs"])
    return LabelledPairs.of(records_in(reading, labelled_pairs.SCHEMA))


@blueprint.call("GET", f"{MODEL}/review", QUESTIONS, query=PAGE, errors=[409])
def review_model(model_id: str, page: Page) -> Json:
    """List a `dedup` model's undecided pairs, those that would teach most first"""
    model = served(model_id)
    with dedup_models.viewing(model.fitted, model.cut, "pairs to review") as entities:
        return _review(entities, page)


@blueprint.call("GET", f"{FEED}/review", QUESTIONS, query=PAGE)
def review_feed(name: str, page: Page) -> Json:
    """List a feed's undecided pairs, those that would teach most first"""
    with view.viewing(caller(), find(caller(), name)) as entities:
        return _review(entities, page) if entities.table.records.count else page_reply([], None)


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


@blueprint.call("GET", f"{FEED}/explain", {200: schemas.RuledPair}, query={"pair": Pair})
def explain_feed_pair(name: str, pair: Pair) -> Json:
    """Show the evidence for two records, and any rule that decided"""
    with view.viewing(caller(), find(caller(), name)) as entities:
        return entities.explain(
            entities.row_named(pair.a, "a"), entities.row_named(pair.b, "b"), caller().progress
        )


@blueprint.call("POST", f"{FEED}/decisions", {200: schemas.DECIDED}, body=schemas.DECISIONS, errors=[409])
def decide(name: str) -> Json:
    """Say that two records are, or are not, the same

    A list of decisions is stored all or none, and its reply has `results`.
    """
    feed = find(caller(), name)
    if isinstance(body := json_in(), list):
        return {"results": decisions.decide(caller(), feed, LabelledPairs.parse(body, "decisions"))}
    one = LabelledPairs.parse([schemas.Decision().load(body)], path="")
    return decisions.decide(caller(), feed, one)[0]


@blueprint.call("GET", f"{FEED}/decisions", {200: page_of(schemas.StoredDecision)}, query=PAGE)
def list_decisions(name: str, page: Page) -> Json:
    """List the decisions, newest first"""
    return decisions.listed(caller(), find(caller(), name), page)


@blueprint.call("DELETE", f"{FEED}/decisions", {204: None}, query={"pair": Pair})
def take_decision_back(name: str, pair: Pair) -> None:
    """Leave a pair undecided again"""
    decisions.take_back(caller(), find(caller(), name), pair.a, pair.b)
