"""Rules, decisions, evaluation and merged records over HTTP, for feeds and models."""

import io
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from isopleth.algorithms.tables.writer import stream_table
from isopleth.service.operations.feeds import edit, lifecycle, writes
from tests.support.calls import problem
from tests.support.dedup import fit, with_branches
from tests.support.feeds import PATH, Feed, rebuilding, with_ids
from tests.support.fitting import labels
from tests.support.partitions import partition
from tests.support.people import pair_f1, people

TABLE, TRUTH = people(300)
RECORDS = with_ids(TABLE)
RULES = {"match_on": [["tax"]], "must_agree": ["kind"]}
SHOPS, SHOP_TRUTH = with_branches(400)


def in_order(feed):
    return [entity for _, entity in sorted(feed.check().items())]


def answer(feed, truth):
    asked = feed.call("GET", "/review", params={"limit": 10})["items"]
    answers = [pair | {"same": bool(truth[pair["a"]] == truth[pair["b"]])} for pair in asked]
    return feed.call("POST", "/decisions", json=answers)["results"]


def assert_ruled(feed, records):
    found = feed.check()
    frame = pd.DataFrame(records.values(), columns=["id", "tax", "kind"]).assign(
        entity=lambda f: f["id"].map(found)
    )
    assert frame.groupby("entity")["kind"].nunique().max() <= 1
    kind_of = frame.groupby("entity")["kind"].first()
    for _, holders in frame.groupby("tax"):
        kinds = kind_of[holders["entity"].unique()]
        assert len(kinds) == 1 or kinds.nunique() == len(kinds)


def keyed(random, record):
    tax, kind = random.integers(1, 200), random.integers(8)
    return record | ({"tax": f"T{tax}"} if tax < 100 else {}) | ({"kind": f"k{kind}"} if kind < 3 else {})


def test_rules_hold_through_every_write_in_any_process(make_api, backend, monkeypatch):
    monkeypatch.setattr(writes, "RELEARN_SHARE", 10)  # so that writes regroup only what is near them
    random = np.random.default_rng(0)
    feeds = [Feed(make_api(**backend), fields=TABLE.column_names, **RULES) for _ in range(2)]
    held = {record["id"]: keyed(random, record) for record in RECORDS[:150]}
    feeds[0].add(list(held.values()))
    for step in range(24):
        feed = feeds[step % 2]
        batch = {int(row): keyed(random, RECORDS[row]) for row in random.choice(300, 8, replace=False)}
        feed.add(list(batch.values()))
        held |= batch
        feed.call("DELETE", f"/records/{held.pop(random.choice(list(held)))['id']}")
        assert_ruled(feed, held)
    feeds[0].rebuild()
    assert_ruled(feeds[1], held)
    holder = next(record for record in held.values() if "tax" in record)
    found = feeds[1].match({"surname": "Nobody", "tax": holder["tax"].lower(), "kind": holder.get("kind")})
    assert (found["probability"], held[found["candidates"][0]["id"]].get("surname") is not None) == (1, True)
    assert feeds[0].check()[holder["id"]] in [each["entity"] for each in found["candidates"]]


@pytest.mark.parametrize("large", [edit.LARGE_FEED, 10])
def test_rules_can_be_given_to_a_full_feed_and_taken_away(api, monkeypatch, large):
    monkeypatch.setattr(lifecycle, "LARGE_FEED", large)
    random, feed = np.random.default_rng(1), Feed(api)
    held = {record["id"]: keyed(random, record) for record in RECORDS}
    feed.add(list(held.values()))
    before = in_order(feed)
    refused = problem(api.put(PATH, json={"must_agree": ["knd"]}), 422)
    assert "Did you mean 'kind'" in refused["detail"]
    assert feed.call("PUT", json=RULES | {"must_agree": ["Kind"]})["must_agree"] == ["kind"]
    feed.settle()
    assert_ruled(feed, held)
    feed.call("PUT", json={})
    feed.settle()
    assert partition(in_order(feed)) == partition(before)


def test_a_rebuild_takes_in_rules_and_decisions_that_came_meanwhile(make_api):
    feed = Feed(make_api(worker=False))
    feed.add(with_ids(SHOPS))
    with rebuilding(feed.api):
        answer(feed, SHOP_TRUTH)
        expected = in_order(feed)
    assert in_order(feed) == expected
    with rebuilding(feed.api):
        feed.call("PUT", json={"must_agree": ["phone"]})
        expected = in_order(feed)
    assert in_order(feed) == expected


def test_a_misspelt_rule_is_refused_with_the_first_records(api):
    feed = Feed(api, match_on=[["e_mail"]])
    assert "'e_mail'" in problem(api.post(f"{PATH}/records", json=RECORDS), 422)["detail"]
    assert not feed.check()


@pytest.mark.parametrize("large", [edit.LARGE_FEED, 10])
def test_a_feed_learns_from_its_decisions_as_a_model_does(make_api, monkeypatch, large):
    monkeypatch.setattr(edit, "LARGE_FEED", large)
    feed, other = Feed(make_api()), Feed(make_api(worker=False))
    feed.add(with_ids(SHOPS))
    assert pair_f1(SHOP_TRUTH, in_order(feed)) < 0.7
    decisions = [each for asker in (feed, other, feed) for each in answer(asker, SHOP_TRUTH)]
    feed.settle()
    assert pair_f1(SHOP_TRUTH, in_order(feed)) > 0.93
    assert partition(in_order(feed)) == partition(labels(fit(SHOPS, decisions=decisions)))
    assert other.call("GET", "/review") == feed.call("GET", "/review")


def test_decisions_are_listed_and_taken_back(each_api):
    feed = Feed(each_api)
    feed.add(with_ids(SHOPS))
    before = in_order(feed)
    earlier = answer(feed, SHOP_TRUTH)
    assert feed.decide(3, 200, True)["same"]
    listed = list(feed.items("/decisions", limit=4))
    assert {listed[0]["a"], listed[0]["b"]} == {3, 200}
    assert len(listed) == len(earlier) + 1
    assert listed[0]["decided_at"] > listed[1]["decided_at"]
    assert feed.call("GET", "/explain", params={"a": 200, "b": 3})["rule"]["name"] == "decision"
    for pair in [*listed, listed[0]]:
        feed.call("DELETE", "/decisions", params={"a": pair["b"], "b": pair["a"]})
    assert not list(feed.items("/decisions"))
    assert partition(in_order(feed)) == partition(before)


def same(a, b, answer=True):
    return {"a": a, "b": b, "same": answer}


@pytest.mark.parametrize(
    ("method", "tail", "body", "status", "words"),
    [
        ("POST", "/decisions", [same(5, 6), same(7, "x")], 422, "'x'"),
        ("POST", "/decisions", [same(5, 6), same(6, 5, False)], 422, "6 and 5"),
        ("POST", "/decisions", [same(1, 5), same(5, 2)], 409, "'1' and '2'"),
        ("POST", "/decisions", [{"a": 1, "b": 5}], 422, "true or false"),
        ("DELETE", "/decisions?a=1&b=x", None, 422, "'x'"),
        ("GET", "/explain?a=x&b=1", None, 422, "'x'"),
        ("GET", "/records/x", None, 404, "'x'"),
        ("POST", "/evaluate", [same(1, "x")], 422, "'x'"),
        ("POST", "/evaluate", [same(1, 2), same(2, 1, False)], 422, "both"),
        ("POST", "/evaluate", [{"a": 1, "b": 2, "label": True}], 422, "'same'"),
        ("POST", "/evaluate", [], 422, "at least one"),
        ("GET", "/entities?newest=seen", None, 422, "'seen'"),
        ("GET", "/entities?newest=city&format=csv", None, 422, "numbers or times"),
        ("PUT", "", {"match_on": [["id"]]}, 422, "another role"),
        ("PUT", "", {"match_on": [["city"]], "fields": ["city"]}, 409, "would change fields."),
    ],
)
def test_bad_input_is_named_and_changes_nothing(api, method, tail, body, status, words):
    feed = Feed(api)
    feed.add(RECORDS[:40])
    feed.decide(1, 2, False)
    before = feed.call("GET"), list(feed.items("/decisions"))
    assert words in problem(api.request(method, PATH + tail, json=body), status)["detail"]
    assert (feed.call("GET"), list(feed.items("/decisions"))) == before


def test_an_empty_feed_answers(api):
    feed = Feed(api, **RULES)
    for tail in ("/review", "/decisions", "/entities", "/entities?newest=seen"):
        assert feed.call("GET", tail) == {"items": [], "next": None} | (
            {"total": 0} if "decisions" in tail else {}
        )
    assert api.ok("GET", f"{PATH}/entities?format=csv").text == "entity,size,members\n"


def test_a_record_tells_why_it_is_where_it_is(api):
    feed = Feed(api, match_on=[["email"]])
    feed.add(
        [*RECORDS, {"id": "/a", "surname": "Else", "email": RECORDS[0]["email"]}, {"id": "b", "city": "Ys"}]
    )
    found = feed.call("GET", "/records/%2Fa")
    assert (found["entity"], found["record"]["surname"]) == (feed.check()["0"], "Else")
    assert (found["reason"]["same"], found["reason"]["rule"]["name"]) == (True, "match_on")
    alone = feed.call("GET", "/records/b")
    assert (alone["size"], alone["reason"]) == (1, None)


def test_a_model_and_its_feed_answer_alike(each_api):
    table = pa.table({"id": [f"c{row}" for row in range(300)], **TABLE.to_pydict()})
    file = table.to_pandas().assign(
        born=lambda f: pd.to_datetime(f["born"], errors="coerce").dt.strftime("%d %b %Y")
    )
    params = {"must_agree": ["postcode"], "decisions": [same("c1", "c2"), same("c3", "c4", False)]}
    dataset = each_api.upload(file.to_csv(index=False).encode())
    model = each_api.fit(dataset=dataset, algorithm="dedup", params=params)
    feed, path = Feed(each_api, model=model["id"]), f"/v1/models/{model['id']}"
    assert feed.call("GET")["must_agree"] == ["postcode"]
    assert len(list(feed.items("/decisions"))) == 2
    order = np.argsort(TRUTH)
    truth = [same(f"c{a}", f"c{b}", bool(TRUTH[a] == TRUTH[b])) for a, b in pairwise(order)]
    as_csv = pd.DataFrame(truth).astype({"same": float}).to_csv(index=False)
    evaluation = each_api.ok("POST", f"{path}/evaluate", json={"pairs": truth}).json()
    assert feed.call("POST", "/evaluate", data=as_csv) == evaluation
    assert 0.5 < evaluation["f1"] < 1
    for tail in ("/review?limit=10", "/explain?a=c1&b=c2"):
        assert feed.call("GET", tail) == each_api.ok("GET", path + tail).json()

    def merged(path, format):
        content = io.BytesIO(each_api.ok("GET", f"{path}/entities?min_size=2&format={format}").content)
        frame = pd.read_csv(content, dtype=str) if format == "csv" else pd.read_parquet(content)
        return frame.drop(columns="entity").astype(str).sort_values("members", ignore_index=True)

    pd.testing.assert_frame_equal(merged(PATH, "csv"), merged(path, "csv"))
    assert set(merged(path, "parquet")["born"].dropna()) - {"None"} <= set(file["born"])
    whole = each_api.table(f"{PATH}/entities").to_pylist()
    assert list(feed.items("/entities", limit=50)) == whole
    strict = each_api.table(f"{path}/entities", threshold=0.999)
    assert strict["size"].to_pylist() == np.bincount(each_api.labels(model["id"], threshold=0.999)).tolist()


def test_a_change_of_content_is_logged(api):
    feed = Feed(api)
    entity = feed.add(RECORDS)[0]["entity"]
    cursor = feed.call("GET")["cursor"]
    feed.add([RECORDS[0] | {"email": RECORDS[0]["email"].upper()}, RECORDS[1]])
    (change,) = feed.items("/changes", cursor=cursor)
    assert [change[name] for name in ("type", "id", "entity", "previous")] == ["updated", 0, entity, entity]


def test_one_entity_reads_its_dates_as_the_whole_feed_does(each_api):
    feed = Feed(each_api, match_on=[["key"]], fields=["name"])
    rows = [("a", "Old", "03/04/2020"), ("a", "New", "04/03/2020"), ("b", "Else", "12/25/2020")]
    entity = feed.add([{"id": n, "key": k, "name": n, "seen": at} for k, n, at in rows])[0]["entity"]
    assert feed.call("GET", f"/entities/{entity}?newest=seen")["record"]["name"] == "New"
    paged = list(feed.items("/entities", limit=1, newest="seen"))
    assert paged == each_api.table(f"{PATH}/entities", newest="seen").to_pylist()


def test_a_feed_reads_dates_in_the_order_of_the_file_that_it_started_from(api):
    file = b"id,name,born\n1,Ana Perez,03/04/1971\n2,Tom Okafor,12/25/1950\n"
    model = api.fit(dataset=api.upload(file), algorithm="dedup", params={"match_on": [["born"]]})
    feed = Feed(api, model=model["id"])
    assert feed.match({"name": "Else", "born": "1971-03-04"})["entity"] == feed.check()[1]


@pytest.mark.parametrize("start", ["write", "rebuild", "model"])
def test_the_dates_of_a_column_that_only_a_rule_reads_show_their_own_order(api, start):
    settings = {"fields": TABLE.column_names, "match_on": [["day"]]}
    table = TABLE.append_column("day", pa.array(["03/04/2020", "03/25/2020", *[None] * 298]))
    if start == "model":
        dataset = api.upload(b"".join(stream_table(table, "csv")))
        feed = Feed(api, model=api.fit(dataset=dataset, algorithm="dedup", params=settings)["id"])
    else:
        feed = Feed(api, **settings)
        feed.add(with_ids(table))
    if start == "rebuild":
        feed.rebuild()
    assert feed.match({"surname": "Okafor", "day": "2020-03-04"})["entity"] == feed.entities()[0]
    assert feed.match({"surname": "Okafor", "day": "2020-04-03"})["entity"] is None
