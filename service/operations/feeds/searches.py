"""Searches a feed's records by what they say."""

import orjson
import pyarrow as pa

from isopleth.algorithms.core.reservations import reserved
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.dedup.text_search import (
    BYTES_PER_SEARCHED_BYTE,
    EntityQuery,
    Search,
    largest_first,
    with_members,
)
from isopleth.service.context import Caller
from isopleth.service.operations.feeds import merged
from isopleth.service.operations.feeds.definition import Feed
from isopleth.service.operations.feeds.memory import held
from isopleth.service.operations.feeds.view import FeedView
from isopleth.service.operations.paging import Page
from isopleth.service.store import feed_rows


def matching_ids(caller: Caller, feed: Feed, search: Search) -> list[str] | None:
    """None if nothing is sought. It reads the database a piece at a time, and so holds up no write."""
    if not search.words:
        return None
    found: list[str] = []
    with caller.database.read() as connection:
        for ids, stored in feed_rows.content_pieces(connection, feed.id):
            caller.progress.report(0)
            with reserved(BYTES_PER_SEARCHED_BYTE * sum(map(len, stored))):
                said = [" ".join(filter(None, orjson.loads(content).values())) for content in stored]
                names = pa.array(ids, pa.string())
                found += names.filter(search.matches([names, pa.array(said, pa.string())])).to_pylist()
    return found


def entities(caller: Caller, feed: Feed, query: EntityQuery, search: Search, page: Page) -> Json:
    ids = matching_ids(caller, feed, search)
    with held(caller, feed) as memory:
        view = FeedView(caller, feed, memory)
        matching = None if ids is None else view.ledger.rows(ids)
        found = largest_first(view.entities.of_row, query.min_size, matching, view.rows_named(query.id))
        some = merged.some(caller, feed, memory, found[page.span], query)
    return page.counted(with_members(some, found[page.span], query, search), len(found))
