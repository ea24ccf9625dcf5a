"""A process that reads a feed from the database answers as the one that wrote it."""

import pytest

from isopleth.algorithms.dedup import records
from isopleth.service.operations.feeds import backlog, definition
from isopleth.service.operations.feeds.memory import held
from isopleth.service.store import feed_scan
from tests.support.feeds import Feed, with_ids
from tests.support.people import noisy

RECORDS = [
    {**record, "id": f'é,"\\{record["id"]}', "source": "abc"[record["id"] % 3]}
    for record in with_ids(noisy(600)[0])
]
for each in RECORDS[::50]:
    each["city"] = '{"Zürich"}\n\\ ' * (1 + len(each["id"]) % 2 * 100)


def answers(feed):
    with held(feed.api.caller, definition.find(feed.api.caller, "people")) as memory:
        ledger, rows = memory.ledger, memory.table.records.rows()
        parts = (
            ledger.entities.of(rows),
            ledger.probabilities[rows],
            memory.table.records.values.content_hashes[rows],
        )
        kept = {ledger.ids[row]: rest for row, *rest in zip(rows, *parts, strict=True)}, dict(ledger.doubts)
    return *kept, feed.call("POST", "/match", json=RECORDS[::7]), feed.api.table("/v1/feeds/people/entities")


@pytest.mark.parametrize("settings", [{}, {"source_field": "source", "must_agree": ["born"]}])
def test_after_writes_deletes_and_a_rebuild(make_api, backend, monkeypatch, settings):
    monkeypatch.setattr(feed_scan, "ROWS_PER_PIECE", 37)
    for module in (records, backlog):
        monkeypatch.setattr(module, "ROWS_PER_CHUNK", 50)
    writer, follower = (
        Feed(make_api(**backend), **settings),
        Feed(make_api(worker=False, **backend), **settings),
    )
    steps = [
        lambda: writer.stream(RECORDS[:500], 50),
        lambda: writer.add([{**RECORDS[row + 400], "id": RECORDS[row]["id"]} for row in range(0, 200, 2)]),
        lambda: writer.call("POST", "/deletions", json=[{"id": each["id"]} for each in RECORDS[::5]]),
        lambda: (writer.add(RECORDS[450:]), writer.rebuild()),
    ]
    for step in steps:
        step()
        expected = answers(writer)
        assert expected[1], "no merge is doubtful"
        assert answers(follower) == expected
        assert answers(Feed(make_api(worker=False, **backend), **settings)) == expected
