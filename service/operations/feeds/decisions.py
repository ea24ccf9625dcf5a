"""A feed's decisions: each holds, and the feed learns from them all."""

from collections.abc import Mapping

import numpy as np

from isopleth.algorithms.core.state import Json
from isopleth.algorithms.dedup.labelled_pairs import LabelledPairs
from isopleth.algorithms.dedup.text_search import Search
from isopleth.service.context import Caller
from isopleth.service.errors import Problem
from isopleth.service.json_text import moment
from isopleth.service.operations.feeds.definition import Feed
from isopleth.service.operations.feeds.edit import Edit, editing
from isopleth.service.operations.feeds.searches import matching_ids
from isopleth.service.operations.idempotency import Once
from isopleth.service.operations.paging import Page
from isopleth.service.store import feed_rows


def decide(caller: Caller, feed: Feed, labelled: LabelledPairs, *, replace: bool = True) -> list[Json]:
    """All or none. A decision replaces an earlier one on its pair or, without `replace`, is refused."""
    with editing(caller, feed) as edit:
        ledger = edit.memory.ledger
        pairs = labelled.rows(ledger.rows_named)
        labelled.distinct(pairs)
        asked = {ledger.pair(*rows): same for rows, same in zip(pairs.listed(), labelled.same, strict=True)}
        for pair in () if replace else asked:
            _expect(edit, pair, None)
        _change(edit, asked)
        entities = ledger.entities.of(np.column_stack([pairs.a, pairs.b])).tolist()
        a, b = ([edit.feed.shown_id(ledger.ids[row]) for row in rows.tolist()] for rows in (pairs.a, pairs.b))
        decided = LabelledPairs(a, b, labelled.same).shown()
        return edit.commit(
            [each | {"entities": now} for each, now in zip(decided, entities, strict=True)], Once()
        )


def take_back(caller: Caller, feed: Feed, a: str, b: str, same: bool | None = None) -> None:
    """With `same`, the opposite decision is spared."""
    with editing(caller, feed) as edit:
        ledger = edit.memory.ledger
        pairs = LabelledPairs([a], [b], [False], path="").rows(ledger.rows_named)
        pair = ledger.pair(*next(iter(pairs.listed())))
        if same is not None:
            _expect(edit, pair, same)
        _change(edit, {pair: None})
        edit.commit(None, Once())


def _expect(edit: Edit, pair: tuple[str, str], same: bool | None) -> None:
    """Refuses a pair that has another decision."""
    if (stored := edit.memory.decisions.get(pair, same)) != same:
        verdict = "the same" if stored else "different"
        detail = f"{pair[0]!r} and {pair[1]!r} have already been decided to be {verdict}."
        raise Problem(409, "already_decided", detail)


def _change(edit: Edit, asked: Mapping[tuple[str, str], bool | None]) -> None:
    """None takes a decision back."""
    memory, ledger = edit.memory, edit.memory.ledger
    if not (changes := {pair: same for pair, same in asked.items() if memory.decisions.get(pair) != same}):
        return
    decisions = {pair: same for pair, same in {**memory.decisions, **changes}.items() if same is not None}
    for rows in ledger.decided(decisions).contradictions():
        a, b = (ledger.ids[row] for row in rows)
        detail = f"{a!r} and {b!r} would be both apart and the same. Take an earlier decision back first."
        raise Problem(409, "contradictory_decision", detail)
    edit.begin(2 * len(changes))
    memory.decisions = decisions
    for pair, same in changes.items():
        edit.revision.decide(pair, same)
    edit.teach(ledger.rows([each for pair in changes for each in pair]))


def listed(caller: Caller, feed: Feed, search: Search, page: Page, *, with_records: bool) -> Json:
    ids = matching_ids(caller, feed, search)
    with caller.database.read() as connection:
        if ids is None:
            rows = feed_rows.newest_decisions(connection, feed.id, page.span)
            total = feed_rows.count_decisions(connection, feed.id)
        else:
            sought, rows = set(ids), feed_rows.newest_decisions(connection, feed.id)
            rows = [row for row in rows if row.a in sought or row.b in sought]
            rows, total = rows[page.span], len(rows)
        named = list({each for row in rows for each in (row.a, row.b)}) if with_records else []
        contents = feed_rows.contents(connection, feed.id, named)
    items = [
        {
            "a": feed.shown_id(row.a),
            "b": feed.shown_id(row.b),
            "same": row.same,
            "decided_at": moment(row.decided_at),
        }
        | ({"records": [contents.get(row.a, {}), contents.get(row.b, {})]} if with_records else {})
        for row in rows
    ]
    return page.counted(items, total)
