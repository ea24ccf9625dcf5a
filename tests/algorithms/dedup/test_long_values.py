"""Values with more letters than are compared."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from isopleth.algorithms.core.progress import SERIAL
from isopleth.algorithms.dedup import texts
from isopleth.algorithms.dedup.explanation import explain
from isopleth.algorithms.dedup.fields import Field
from isopleth.algorithms.dedup.graph import Pairs
from isopleth.algorithms.dedup.letters import WHOLE_LETTERS
from isopleth.algorithms.dedup.records import Records
from isopleth.algorithms.dedup.rules import Rules, exact_keys
from tests.support.dedup import fit
from tests.support.fitting import labels
from tests.support.partitions import partition
from tests.support.people import people

LATIN, HAN = "abcdefghijklmnop", "".join(map(chr, range(0x4E00, 0x5600)))


def writer(alphabet=LATIN, space=" ", word_length=6):
    random = np.random.default_rng(0)
    words = np.array(list(map("".join, random.choice(list(alphabet), (3000, word_length)))))
    return lambda count: space.join(random.choice(words, count)) + space


@pytest.mark.parametrize(
    "script", [(LATIN, " "), (LATIN, ""), (HAN, "", 2)], ids=["words", "unspaced", "han"]
)
def test_samples_overlap_as_their_texts_do(script):
    text = writer(*script)
    start, end = text(150), text(850)
    abridged = texts.abridged(pa.array([start + end, start + text(850), text(150) + end]))
    one, *others = (set(each.split()) for each in abridged.to_pylist())
    assert [len(one & other) / len(one) for other in others] == pytest.approx([0.15, 0.85], abs=0.2)


def test_a_passage_counts_by_its_share_wherever_it_stands():
    text = writer()
    opening, body = text(80), text(900)
    bodies = [opening + text(900), opening + text(900), text(80) + body, text(80) + body]
    found = labels(fit(pa.table({"body": [*bodies, *(text(300) for _ in range(100))]})))
    assert partition(found) == partition(np.array([0, 1, 2, 2, *range(3, 103)]))


@pytest.mark.parametrize("others", [0, 100])
@pytest.mark.parametrize(("shared", "own"), [(20, 40), (80, 400), (160, 320)])
def test_texts_with_one_opening_stay_apart_and_their_copies_do_not(shared, own, others):
    text = writer()
    opening = text(shared)
    bodies = [*(opening + text(own) for _ in range(50)), *(text(shared + own) for _ in range(others))]
    found = labels(fit(pa.table({"body": [*bodies, *(body + text(5) for body in bodies[:5])]})))
    assert partition(found) == partition(np.array([*range(len(bodies)), *range(5)]))


@pytest.mark.parametrize("are_copied", [True, False])
def test_swapped_names_are_found_beside_long_notes(are_copied):
    text = writer()

    def noted(record):
        return record | {f"note {number}": text(90) for number in range(6)}

    records = list(map(noted, people(100, sizes=[1] * 100)[0].to_pylist()))
    swapped = [each | {"first_name": each["surname"], "surname": each["first_name"]} for each in records[:20]]
    found = labels(fit([*records, *(swapped if are_copied else map(noted, swapped))]))
    assert len(set(found[:100])) >= 99  # two strangers share a given name and a postcode
    assert np.count_nonzero(found[:20] == found[100:]) >= 18


def test_texts_that_use_up_one_vocabulary_stay_apart():
    text = writer()
    assert len(set(labels(fit(pa.table({"body": [text(30_000) for _ in range(12)]}))))) == 12


def test_same_and_rules_mean_the_whole_value():
    text = writer()
    start, end = text(2000), text(2000)
    middles = ["Zoë 15 ", "ZOE, 15; ", "Zoë 15+ ", "Zoë 1.5 ", "Zoa 15 ", "Zoë 15 д ", "Zoë 15 ж "]
    bodies = [start + middle + end for middle in middles]
    table = pa.table({"body": bodies})
    assert partition(exact_keys(table, "body", [])) == partition(np.array([0, 0, 1, 2, 3, 4, 5]))
    others = np.arange(1, len(bodies), dtype=np.int32)
    sides = [({"body": bodies[0]}, {"body": body}) for body in bodies[1:]]
    explained = explain(fit(table).table, Pairs(others * 0, others), sides, ["body"])
    assert [each.fields[0].agreement for each in explained] == ["same", *["similar"] * 5]


def test_a_value_within_the_limit_is_left_alone():
    within = pa.array(["a, " * WHOLE_LETTERS, "short", None])
    assert texts.abridged(within) == within
    assert len(texts.abridged(pa.array(["a, " * (WHOLE_LETTERS + 1)]))[0].as_py()) < 50


@given(
    st.lists(st.text("aZ019 .-'&+#@;ëд漢ｶﾞ𠀀\x10", max_size=90), min_size=1, max_size=12),
    st.integers(1, 40),
    st.sampled_from(["text", "code", "number", "time"]),
)
def test_a_value_reads_the_same_if_it_was_abridged_before(parts, repeats, kind):
    whole = pa.array(["".join(f"{part}{number}" for number in range(repeats) for part in parts)])
    records = Records([Field(("body",), kind)], None, Rules((("body",),)))
    rows = records.add(pa.table({"body": pa.concat_arrays([whole, texts.abridged(whole)])}), SERIAL)
    for hashes in (records.values.content_hashes, records.keys.matching(rows)):
        assert hashes[0] == hashes[1]
