from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest
from rapidfuzz.distance import OSA

from isopleth.algorithms.core.progress import SERIAL
from isopleth.algorithms.dedup import fitted_prior
from isopleth.algorithms.dedup.comparison import FIELD_FEATURES, RecordComparer
from isopleth.algorithms.dedup.constraints import ConstrainedSets
from isopleth.algorithms.dedup.entities import Entities, name_groups
from isopleth.algorithms.dedup.estimation import EstimationSample
from isopleth.algorithms.dedup.fields import Field
from isopleth.algorithms.dedup.graph import Graph
from isopleth.algorithms.dedup.letters import PLACEHOLDERS
from isopleth.algorithms.dedup.linkage import AverageLinkage
from isopleth.algorithms.dedup.records import IndexLayout, Records
from tests.support.customers import customers
from tests.support.dedup import fit
from tests.support.people import people
from training.dedup import layers


def indexed(table, ranks=None):
    records = Records([Field((name,), "text") for name in table.column_names], None)
    records.lay_out(IndexLayout(1), SERIAL)
    return records, records.add(table, SERIAL, ranks)


def compare(records, a, b):
    return RecordComparer(records.index, np.zeros(len(records.fields), np.float32)).compare(a, b)


def test_edits_agree_with_rapidfuzz():
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("abcд"), random.integers(1, 65))) for _ in range(4000)]
    records, rows = indexed(pa.table({"word": words}))
    found = compare(records, rows[:2000], rows[2000:])[1][:, 0, FIELD_FEATURES.index("edit_similarity")]
    expected = list(map(OSA.normalized_similarity, words[:2000], words[2000:]))
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_a_comparison_is_finite_and_the_same_either_way_round():
    records = fit(customers(300)[0]).table.records
    pairs = Graph(records).extend(records.index.rows(), SERIAL)
    for one, other in zip(
        compare(records, pairs.a, pairs.b), compare(records, pairs.b, pairs.a), strict=True
    ):
        assert np.isfinite(one).all()
        assert np.array_equal(one, other)


@pytest.mark.parametrize(
    ("a", "b", "agreement"),
    [
        *(
            ("1964-06-14", written, "same")
            for written in (
                "14/06/1964",
                "6/14/1964",
                "14.6.1964",
                "14/6/64",
                "14 Jun 1964",
                "June 14th, 1964",
                "19640614",
            )
        ),
        ("2022-05-07T08:00:07Z", "07/05/2022 08:00:07", "same"),
        ("2022-05-07T00:00:00", "7/5/22", "same"),
        ("1971-03-04", "03/04/1971", "different"),
        ("14/06/1964", "14/06/164", "one_edit"),
        ("123-45-6780", "123456780", "same"),
        ("404-659-0400", "(404) 6590400", "same"),
        ("+353 85 123 4567", "085 123 4567", "prefix"),
        ("William Hall", "Bill Hall", "prefix"),
        ("12 Mill Lane", "12 Mill Ln", "prefix"),
        ("Hall, William", "William Hall", "one_edit"),
        ("Whitlock", "Witlock", "one_edit"),
        ("Marina 3 14", "Martin 3 14", "two_edits"),
        ("12 Mill Lane", "13 Mill Lane", "different"),
        ("M", "F", "different"),
        ("2001", "2002", "different"),
    ],
)
def test_how_values_agree(a, b, agreement):
    assert fit(pa.table({"value": [a, b]})).explain(0, 1)["fields"][0]["agreement"] == agreement


def test_removing_rows_leaves_the_index_as_if_they_never_came():
    table, _ = people(1200)
    whole, rows = indexed(table)
    whole.remove(rows[1000:])
    part, _ = indexed(table.slice(0, 1000))
    pairs, after = (Graph(each).extend(each.index.rows(), SERIAL) for each in (part, whole))
    assert np.array_equal([pairs.a, pairs.b], [after.a, after.b])
    assert np.array_equal(*(compare(each, pairs.a, pairs.b)[1] for each in (whole, part)))


def test_of_equal_records_the_lowest_ranked_is_indexed_through_any_changes():
    random, (records, _) = np.random.default_rng(0), indexed(pa.table({"word": pa.array([], pa.string())}))
    live = {}
    for _ in range(200):
        words, ranks = random.choice(list("abcde"), random.integers(1, 4)), random.integers(2**32, size=3)
        rows = records.add(pa.table({"word": words}), SERIAL, ranks[: len(words)])
        live |= dict(zip(rows.tolist(), zip(words, ranks, strict=False), strict=True))
        gone = random.choice(list(live), min(random.integers(5), len(live)), replace=False).astype(np.int32)
        records.remove(gone)
        live = {row: each for row, each in live.items() if row not in gone}
        firsts = {live[row][0]: row for row in sorted(live, key=live.get, reverse=True)}
        assert records.rows().tolist() == list(live)
        assert records.originals(records.rows()).tolist() == [firsts[word] for word, _ in live.values()]
        assert records.count == len(live) == (records.copy_counts[records.index.rows()] + 1).sum()


def test_the_networks_kernel_agrees_with_its_plain_layers():
    records, weights = fit(customers(100)[0]).table.records, fitted_prior.weights()
    sample = EstimationSample(records, records.index.rows(), SERIAL)
    estimates = sample.maximise(None)
    seen, network = sample.seen[0], estimates.scorer(weights).network
    around = np.random.default_rng(0).random((len(seen.whole), len(weights["neighbourhood_1"])), np.float32)
    alone, evidence, summaries = network.weigh_pairs(*seen)
    found = (
        network.prior + evidence.sum(axis=1),
        alone,
        alone + network.weigh_neighbourhoods(summaries, around),
    )
    context = fitted_prior.context(
        weights, estimates.table[None], estimates.by_field[None], estimates.by_level[None]
    )
    expected = layers.weigh(weights, context, *(each[None] for each in (*seen, around)))
    np.testing.assert_allclose(found, np.concatenate(expected), atol=1e-3)


def plain_linkage(chances, sources, floor):
    """The strength of each merge, trying every two clusters at every step."""
    clusters, strengths = {frozenset([point]): 1 for point in range(len(sources))}, []

    def mean(one, other):
        between = [chance for (a, b), chance in chances.items() if {a, b} & one and {a, b} & other]
        clash = {sources[point] for point in one} & {sources[point] for point in other} - {-1}
        due = min(4 * min(len(one), len(other)) - 3, len(one) * len(other))
        return 0 if clash else sum(between) / max(len(between), due)

    while len(clusters) > 1:
        one, other = max(combinations(clusters, 2), key=lambda two: mean(*two))
        if mean(one, other) < floor:
            break
        clusters[one | other] = min(mean(one, other), clusters.pop(one), clusters.pop(other))
        strengths.append(clusters[one | other])
    return strengths


@pytest.mark.parametrize("seed", range(20))
def test_average_linkage_agrees_with_a_plain_one(seed):
    random = np.random.default_rng(seed)
    pairs = random.permutation(list(combinations(range(18), 2)))[: random.integers(1, 90)].astype(np.int32)
    chances = -np.sort(-random.random(len(pairs), np.float32))
    chances[len(pairs) - seed % 3 :] = -np.inf
    sources = random.integers(-1, 5 * (seed % 2), 18, np.int32)
    apart = np.isinf(chances)
    sets = ConstrainedSets(pairs[apart], sources, np.zeros((18, 0)))
    _, strengths = AverageLinkage(
        *pairs[~apart].T.copy(), chances[~apart], np.ones(18, np.int32), sets, 0.05
    ).merge()
    expected = plain_linkage(dict(zip(map(tuple, pairs), chances.tolist(), strict=True)), sources, 0.05)
    np.testing.assert_allclose(strengths, expected, atol=1e-6)


def test_entities_list_their_members_through_any_changes():
    random, entities, plain = np.random.default_rng(0), Entities(), np.zeros(60, int)
    for _ in range(200):
        rows = random.choice(60, random.integers(5), replace=False).astype(np.int32)
        plain[rows] = random.integers(9, size=len(rows))
        entities.assign(rows, plain[rows])
        asked = random.integers(1, 12, 2)
        assert entities.members(asked).tolist() == np.flatnonzero(np.isin(plain, asked)).tolist()


def test_an_id_follows_most_of_its_rows():
    naming = name_groups(np.array([0, 0, 0, 1, 1, 2, 3, 3]), np.array([5, 7, 7, 2, 2, 2, 9, 8]), 9)
    assert naming.entities.tolist() == [7, 7, 7, 2, 2, 10, 8, 8]
    assert (naming.successors, naming.last_id) == ({5: 7, 9: 8}, 10)


def test_every_listed_placeholder_is_blank():
    records, rows = indexed(pa.table({"word": [*PLACEHOLDERS.upper().split(), "999-9999", "0", "Nancy"]}))
    assert np.flatnonzero(records.values.value_hashes).tolist() == rows[-2:].tolist()
