"""`match_on`, `must_agree` and decisions as constraints."""

from datetime import UTC, datetime, timedelta, timezone
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import SERIAL
from isopleth.algorithms.dedup import lookup, rules
from isopleth.algorithms.dedup.constraints import ConstrainedSets, Rank
from isopleth.algorithms.dedup.fields import Field
from isopleth.algorithms.dedup.rules import RuleKeys, Rules
from tests.support.dedup import fit, with_rows
from tests.support.fitting import labels, restored
from tests.support.partitions import partition
from tests.support.people import people

TABLE = people(300)[0]
ANA = {"first_name": "Anabel", "surname": "Quixote", "street": "8 Windmill Row", "city": "Toledo"}
ANA |= {"postcode": "40417", "email": "dulcinea@mancha.test"}
TOM = {"first_name": "Tomas", "surname": "Okafor", "street": "4 Quarry Road", "city": "York"}


def plainly_allowed(one, other, apart, sources, agreeing, rank):
    def values(column, points, blank):
        return set(column[list(points)].tolist()) - {blank}

    is_apart = any({a, b} & one and {a, b} & other for a, b in apart.tolist())
    held = [(values(column, one, 0), values(column, other, 0)) for column in agreeing.T]
    agrees = all(some <= others or others <= some for some, others in held)
    shares_source = values(sources, one, -1) & values(sources, other, -1)
    return rank == Rank.DECIDED or (not is_apart and agrees and (rank == Rank.MATCHED or not shares_source))


@pytest.mark.parametrize("seed", range(20))
def test_constrained_sets_agree_with_plain_ones(seed):
    random = np.random.default_rng(seed)
    pairs = random.permutation(list(combinations(range(24), 2))).astype(np.int32)
    constraints = pairs[:6], random.integers(-8, 5, 24).clip(-1), random.integers(-5, 4, (24, 2)).clip(0)
    sets, plain = ConstrainedSets(*constraints), [{point} for point in range(24)]
    for pair, rank in zip(pairs[6:60], [Rank.DECIDED] * 4 + [Rank.MATCHED, Rank.SCORED] * 25, strict=True):
        one, other = plain[pair[0]], plain[pair[1]]
        expected = one != other and plainly_allowed(one, other, *constraints, rank)
        assert (
            sets.are_open(pair[:1], pair[1:], rank)[0] == sets.join(pair[:1], pair[1:], rank)[0] == expected
        )
        plain = [one | other if expected and each in (one, other) else each for each in plain]
    assert sets.roots().tolist() == list(map(min, plain))


def test_holders_of_keys_are_found_whether_sorted_or_not(monkeypatch):
    monkeypatch.setattr(rules, "MIN_UNSORTED", 10)
    random, keys, held = np.random.default_rng(0), RuleKeys(Rules((("a",), ("b",))), []), []
    for _ in range(20):
        batch = [{"a": f"k{a}", "b": f"k{b}"} for a, b in random.integers(30, size=(7, 2))]
        keys.append(keys.of(pa.Table.from_pylist(batch)))
        held += batch
        keys.clear(np.array([gone := random.integers(len(held) - 1)]))
        held[gone] = {}
        expected = [row for row, record in enumerate(held) if record.items() & held[-1].items()]
        assert keys.holders(keys.matching(np.array([len(held) - 1])), len(held)).tolist() == expected


@pytest.mark.parametrize("seed", range(4))
def test_rules_hold_through_chains_at_every_threshold_and_in_any_order(seed):
    random = np.random.default_rng(seed)
    table = TABLE
    for name, count, filled in (("tax", 150, 0.4), ("phone", 200, 0.3), ("kind", 3, 0.4)):
        values = pa.array(random.integers(1, count + 1, 300), mask=random.random(300) > filled)
        table = table.append_column(name, values)
    params = {"match_on": [["tax"], ["phone", "city"]], "must_agree": ["kind"], "fields": TABLE.column_names}
    model, frame = fit(table, **params), table.to_pandas()
    assert model.ignored_fields == []
    for threshold in (0.05, 0.5, 1):
        found = frame.assign(label=labels(restored(model), threshold=threshold))
        assert found.groupby("label")["kind"].nunique().max() == 1
        kind_of = found.groupby("label")["kind"].first()
        for _, holders in found.groupby("tax"):
            kinds = kind_of[holders["label"].unique()]
            assert len(kinds) == 1 or kinds.nunique() == len(kinds)
    order = random.permutation(300)
    assert partition(labels(fit(table.take(order), **params))[order.argsort()]) == partition(labels(model))


@pytest.mark.parametrize(
    ("one", "other", "are_equal"),
    [
        ("GB 123-456-780", "gb123456780", True),
        ("02134", "2134", True),
        ("14/06/1964", "1964-06-14", True),
        ("Zoë@Example.com", "zoe@example.com ", True),
        ("a.b@example.com", "ab@example.com", False),
        ("王", chr(ord("王") + 89 * 89), False),
        ("x" * 450 + "a", "x" * 450 + "b", False),
        ("N/A", "n/a", False),
        ("000-000-0000", "000-000-0000", False),
        (None, None, False),
    ],
)
def test_what_match_on_takes_for_equal(one, other, are_equal):
    table = with_rows(TABLE, ANA, TOM).append_column("key", pa.array([one, other, "k", *[None] * 299]))
    found = labels(fit(table, match_on=[["key"]], fields=TABLE.column_names))
    assert (found[0] == found[1]) == are_equal


def rule_of(model, a, b):
    reply = model.explain(a, b)
    return reply["same"], reply["rule"] and (*reply["rule"].values(),)


def test_a_decision_outranks_must_agree_which_outranks_match_on():
    born = [{"born": day} for day in ("1971-05-09", "1990-01-02", "unknown")]
    table = with_rows(TABLE, ANA | born[0], ANA | born[1], TOM | born[2] | {"email": ANA["email"]}, TOM)
    settings = {"match_on": [["Email"]], "must_agree": ["born"]}
    assert rule_of(fit(table), 0, 1) == (True, None)
    model = fit(table, match_on=[["email"]])
    assert rule_of(model, 0, 2) == (True, ("match_on", ["email"], [0, 2]))
    assert rule_of(model, 0, 3)[1][0] == "match_on"
    model = fit(table, **settings)
    assert rule_of(model, 0, 1) == (False, ("must_agree", ["born"], [0, 1]))
    left_out = int(labels(model)[0] == labels(model)[2])
    assert rule_of(model, 3, left_out) == (False, ("must_agree", ["born"], [1 - left_out, left_out]))
    model = fit(
        table, **settings, decisions=[{"a": 0, "b": 1, "same": True}, {"a": 2, "b": 0, "same": False}]
    )
    assert rule_of(restored(model), 1, 0) == (True, ("decision", [], [1, 0]))
    assert rule_of(model, 1, 2) == (False, ("decision", [], [0, 2]))


def test_a_decision_joins_two_whole_entities():
    table = with_rows(TABLE, ANA, ANA | {"surname": "Quijote"}, TOM, TOM | {"street": "4 Quarry Rd"})
    assert len(set(labels(fit(table, decisions=[{"a": 0, "b": 2, "same": True}]))[:4])) == 1


def test_a_record_that_two_rivals_match_goes_with_the_one_it_is_like():
    key = {"postcode": "99881"}
    for blank, home in ((ANA, 0), (TOM, 1)):
        table = with_rows(
            TABLE, ANA | key | {"born": "1971-05-09"}, TOM | key | {"born": "1980-02-03"}, blank | key
        )
        found = labels(fit(table, match_on=[["postcode"]], must_agree=["born"]))
        assert found[2] == found[home] != found[1 - home]


def test_predictions_follow_the_rules():
    model = fit(with_rows(TABLE, ANA | {"born": "1971-05-09"}), match_on=[["email"]], must_agree=["born"])
    new = [TOM | {"email": ANA["email"]}, ANA | {"born": "1971-05-08"}, ANA]
    found = restored(model).predict(pa.Table.from_pylist(new, TABLE.schema))
    assert found["label"].fill_null(-1).to_pylist() == [labels(model)[0], -1, labels(model)[0]]
    assert found["probability"][0].as_py() == 1


def test_a_prediction_finds_its_entity_among_many_that_share_a_key(monkeypatch):
    monkeypatch.setattr(lookup, "MAX_RULED", 2)
    keyed = TABLE.append_column("key", pa.array(["k"] * 300))
    keyed = keyed.append_column("serial", pa.array([f"s{row}" for row in range(300)]))
    keyed = with_rows(keyed, ANA | {"key": "k", "serial": "own"})
    model = fit(keyed, match_on=[["key"]], must_agree=["serial"], fields=TABLE.column_names)
    new = [TOM | {"key": "k", "serial": "s77"}, ANA | {"key": "k", "city": None}, TOM | {"key": "k"}]
    new = pa.Table.from_pylist([*new, TOM | {"key": "k", "serial": "new"}], keyed.schema)
    found = model.predict(new)["label"].fill_null(-1).to_pylist()
    assert (found[:2], found[2] >= 0, found[3]) == (labels(model)[[78, 0]].tolist(), True, -1)
    assert len(lookup.match(model.table, model.labelling().entities, new).rows) < 50


def test_a_whole_number_is_equal_to_itself_with_a_point():
    keys = rules.exact_keys(pa.table({"tax": ["4711", "4711.0", "47110", "4711.01"]}), "tax", [])
    assert (keys == keys[0]).tolist() == [True, True, False, False]


@pytest.mark.parametrize("kind", [None, "text", "number", "time"])
@pytest.mark.parametrize(
    "groups",
    [
        [["ガス", "ｶﾞｽ", "カ゛ス", "カ\u3099ス"], ["カス", "ｶｽ"], ["パス", "ﾊﾟｽ", "ハ゜ス"], ["ハス"]],
        [["100-", "-100", "\u2212100", "100- "], ["100"], ["1,200.50-"], ["1,200.50"]],
        [["A-"], ["A+"], ["A"], ["Jean", "Jean-"]],
    ],
    ids=["kana", "amounts", "grades"],
)
def test_marks_that_change_the_meaning_count(groups, kind):
    assert_equal_within(groups, kind)


@pytest.mark.parametrize("kind", [None, "time"])
def test_times_are_equal_if_they_are_one_instant(kind):
    instant = ["2020-03-01T01:00+02:00", "2020-02-29 23:00Z", "2020-02-29T18:00:00-05:00"]
    assert_equal_within([instant, ["2020-03-01T01:00"], ["2020-03-01 1 23"], ["2020-03-01 1 24"]], kind)


def assert_equal_within(groups, kind):
    table = pa.table({"key": [value for group in groups for value in group]})
    keys = rules.exact_keys(table, "key", [Field(("key",), kind)])
    assert partition(keys) == partition(np.repeat(np.arange(len(groups)), list(map(len, groups))))


@given(st.datetimes(datetime(1600, 1, 2), datetime(2200, 1, 1)), st.integers(-1439, 1439))
@example(datetime(1999, 12, 31, 23), 120)
@example(datetime(2000, 1, 1, 1), -120)
@example(datetime(1900, 3, 1), -1)
def test_a_time_equals_itself_in_any_zone(time, minutes):
    elsewhere = time.replace(tzinfo=UTC).astimezone(timezone(timedelta(minutes=minutes)))
    assert_equal_within([[time.isoformat(), elsewhere.isoformat()]], "time")


def test_the_dates_of_a_column_that_only_a_rule_reads_show_their_own_order():
    days = pa.array(["03/04/2020", "2020-03-04", "03/25/2020", *[None] * 299])
    table = with_rows(TABLE, ANA, TOM).append_column("day", days)
    model = fit(table, match_on=[["day"]], fields=TABLE.column_names)
    assert rule_of(restored(model), 0, 1) == (True, ("match_on", ["day"], [0, 1]))


def same(a, b, answer=True):
    return {"a": a, "b": b, "same": answer}


@pytest.mark.parametrize(
    ("params", "field", "words"),
    [
        ({"match_on": ["email"]}, "params.match_on[0]", "list of columns"),
        ({"match_on": [["emial"]]}, "params.match_on", "Did you mean 'email'"),
        ({"must_agree": [["born"]]}, "params.must_agree", "list of columns"),
        ({"must_agree": ["city"], "source_field": "city"}, "params.must_agree", "another role"),
        ({"decisions": [same(1, 2), same(3, "x")]}, "params.decisions[1].b", "No record has the id 'x'"),
        ({"decisions": [same(1, "1")]}, "params.decisions[0].b", "two different"),
        ({"decisions": [same(1, 2, "no")]}, "params.decisions[0].same", "true or false"),
        ({"decisions": [[1, 2, True]]}, "params.decisions[0].a", "{a, b, same}"),
        ({"decisions": [same(1, 2), same(2, 1, False)]}, "params.decisions[1]", "2 and 1 would be both"),
        ({"decisions": [same(1, 3, False), same(1, 2), same(2, 3)]}, "params.decisions[0]", "1 and 3"),
    ],
)
def test_bad_settings_are_named(params, field, words):
    with pytest.raises(InputError) as refusal:
        fit(TABLE, **params)
    assert refusal.value.field == field
    assert words in refusal.value.detail


def test_words_for_a_missing_value_trigger_no_rule_but_other_words_do():
    values = ["TBC", "t.b.c.", "To be confirmed", "not stated", "Don't know", "ACME", "XL", "pending"]
    keys = rules.exact_keys(pa.table({"tax": values}), "tax", [])
    assert (keys != 0).tolist() == [False] * 5 + [True] * 3


def test_a_write_beside_a_crowded_key_scores_few_of_its_holders_and_groups_them_alike(monkeypatch):
    records, _ = people(1530)
    keys = pa.array([None if row % 10 == 0 or row >= 1515 else "crowd" for row in range(1530)])
    records = records.append_column("key", keys)
    model = fit(records[:1500], fields=records.column_names[:-1], match_on=[["key"]])
    table, entities, scored = model.table, model.labelling(model.cut).entities, []
    grouped = table._grouped
    monkeypatch.setattr(
        table,
        "_grouped",
        lambda judged, *rest: scored.append(len(judged.graph.rows)) or grouped(judged, *rest),
    )
    changed = table.records.add(records[1500:], SERIAL)
    quick = table.regroup(changed, entities, SERIAL)
    monkeypatch.setattr("isopleth.algorithms.dedup.table.MIN_CROWD", 10**9)
    full = table.regroup(changed, entities, SERIAL)
    assert scored[0] < scored[1] / 4
    assert partition(quick.groups) == partition(full.groups[full.rows.searchsorted(quick.rows)])
