from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from threading import Event
from unittest.mock import patch

from sqlalchemy import func, select

from isopleth.algorithms.core.progress import Progress
from isopleth.service.operations.feeds import definition, rebuild_job
from isopleth.service.store.relations import metadata
from tests.support.servers import eventually
from tests.support.service import body_of

PATH = "/v1/feeds/people"


class Feed:
    def __init__(self, api, **settings):
        self.api = api
        self.call("PUT", json=settings)

    def call(self, method, tail="", **options):
        reply = self.api.ok(method, PATH + tail, **options)
        return reply.json() if reply.content else None

    def add(self, records, **options):
        return self.call("POST", "/records", **body_of(records), **options)["results"]

    def stream(self, records, size):
        for start in range(0, len(records), size):
            self.add(records[start : start + size])

    def match(self, record):
        return self.call("POST", "/match", json=[record])["results"][0]

    def decide(self, a, b, same):
        return self.call("POST", "/decisions", json={"a": a, "b": b, "same": same})

    def rebuild(self):
        assert self.call("POST", "/rebuild", headers={"Prefer": "wait=120"})["status"] == "succeeded"

    def settle(self):
        eventually(lambda: not self.call("GET")["rebuild"], 300, "the rebuild to end")

    def entities(self):
        table = self.api.table(PATH + "/records")
        return dict(zip(table["id"].to_pylist(), table["entity"].to_pylist(), strict=True))

    def items(self, tail, **query):
        while True:
            page = self.call("GET", tail, params=query)
            yield from page["items"]
            if page["next"] is None:
                return
            query["cursor"] = page["next"]

    def check(self):
        """The log and the counters agree with the table, which is returned."""
        replayed, table = {}, self.entities()
        for change in self.items("/changes", limit=700):
            assert replayed.pop(change["id"], None) == change["previous"]
            if change["type"] != "deleted":
                replayed[change["id"]] = change["entity"]
        assert replayed == table
        shown = self.call("GET")
        assert (shown["records"], shown["entities"]) == (len(table), len(set(table.values())))
        return table


@contextmanager
def paused(owner, name, work, call=1):
    """Runs `work` on a thread, and holds it after that call of `owner.name`. Gives its future."""
    calls = count(1)
    reached, resumed, original = Event(), Event(), getattr(owner, name)

    def pausing(*arguments, **options):
        result = original(*arguments, **options)
        if next(calls) == call:
            reached.set()
            assert resumed.wait(120)
        return result

    with patch.object(owner, name, pausing), ThreadPoolExecutor(1) as pool:
        future = pool.submit(work)
        try:
            eventually(lambda: reached.is_set() or future.done(), 120, name)
            assert reached.is_set(), future.result()
            yield future
        finally:
            resumed.set()
        future.result()


def rebuilding(api):
    """Within this, a rebuild has learned and not yet stored."""
    feed_id = definition.find(api.caller, "people").id
    return paused(
        rebuild_job, "Rebuilt", lambda: rebuild_job.rebuild(api.caller, feed_id, Progress(threads=1))
    )


def stored_rows(api):
    tables = [table for name, table in metadata.tables.items() if name.startswith("feed")]
    with api.caller.database.read() as connection:
        return sum(connection.scalar(select(func.count()).select_from(table)) for table in tables)


def with_ids(table):
    return [{"id": row, **record} for row, record in enumerate(table.to_pylist())]
