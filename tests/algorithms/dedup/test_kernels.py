import numpy as np
import pyarrow as pa
import pytest
from rapidfuzz.distance import OSA

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.dedup import comparison, sampling
from isopleth.algorithms.dedup.entities import Entities, name_groups
from isopleth.algorithms.dedup.lookup import AGREEMENTS
from isopleth.algorithms.dedup.pairs import Pairs, candidates, one_to_one_penalty, outcomes, probability
from isopleth.algorithms.dedup.table import Table
from isopleth.algorithms.dedup.values import PLACEHOLDERS
from tests.support.people import people

ONE = Progress(threads=1)
NO_PLACEHOLDERS = np.empty(0, np.uint64)


def indexed(records, source=None):
    table = Table([name for name in records.column_names if name != source], source)
    return table, table.add(records, ONE)


def test_edits_agree_with_rapidfuzz():
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("abcд"), random.integers(4, 6))) for _ in range(6000)]
    table, rows = indexed(pa.table({"word": words}))
    levels = outcomes(table.index, Pairs(rows[:3000], rows[3000:]), NO_PLACEHOLDERS, ONE)["level"][:, 0]
    distances = [min(OSA.distance(a, b), 3) for a, b in zip(words[:3000], words[3000:], strict=True)]
    assert np.minimum(levels - comparison.SAME, 3).tolist() == distances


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
        ("1971-03-04", "03/04/1971", "one_edit"),
        ("14/06/1964", "14/06/164", "one_edit"),
        ("123-45-6780", "123456780", "same"),
        ("404-659-0400", "(404) 6590400", "same"),
        ("+353 85 123 4567", "085 123 4567", "one_edit"),
        ("William Hall", "Bill Hall", "prefix"),
        ("12 Mill Lane", "12 Mill Ln", "prefix"),
        ("5 Sept. 2001", "December 5, 2001", "two_edits"),
        ("Marina 3 14", "Martin 3 14", "two_edits"),
        ("2001", "2002", "different"),
    ],
)
def test_how_values_agree(a, b, agreement):
    table, rows = indexed(pa.table({"value": [a, b]}))
    (level,) = outcomes(table.index, Pairs(rows[:1], rows[1:]), NO_PLACEHOLDERS, ONE)["level"][0]
    assert AGREEMENTS[level] == agreement


def test_removing_rows_leaves_the_index_as_if_they_never_came():
    records, _ = people(1200)
    whole, rows = indexed(records)
    whole.index.remove(rows[1000:])
    part, kept = indexed(records.slice(0, 1000))
    pairs = candidates(part.index, kept, ONE)
    assert np.array_equal(*(outcomes(each.index, pairs, NO_PLACEHOLDERS, ONE) for each in (whole, part)))
    after = candidates(whole.index, kept, ONE)
    assert after.b.max() < 1000
    assert np.isin(pairs.keys(), after.keys()).mean() > 0.95


def test_the_sample_stands_for_all_pairs():
    records, _ = people(3000)
    table, rows = indexed(records)
    sample = sampling.draw(table.values, rows, candidates(table.index, rows, ONE).distinct())
    assert sample.stands_for.sum() == pytest.approx(3000 * 2999 / 2, rel=0.02)
    for column in table.values.value_hashes.T:
        counts = np.unique(column[column > 0], return_counts=True)[1]
        equal = (column[sample.pairs.a] == column[sample.pairs.b]) & (column[sample.pairs.a] > 0)
        assert sample.stands_for[equal].sum() == pytest.approx((counts * (counts - 1) / 2).sum(), rel=0.1)


def test_rivals_share_a_match_by_their_odds():
    table, rows = indexed(pa.table({"name": list("wxyz"), "from": list("abbc")}), "from")
    odds = np.array([30.0, 10.0, 4.0])
    pairs = Pairs(rows[[0, 0, 0]], rows[1:])
    shares = probability(np.log(odds) - one_to_one_penalty(table.values, pairs, np.log(odds)))
    np.testing.assert_allclose(shares, [30 / 41, 10 / 41, 4 / 5], rtol=1e-3)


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
    table, _ = indexed(pa.table({"word": [*PLACEHOLDERS.upper().split(), "0", "Nancy"]}))
    assert np.flatnonzero(table.values.value_hashes).tolist() == [
        table.values.size - 2,
        table.values.size - 1,
    ]
