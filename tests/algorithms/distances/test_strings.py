import numpy as np
import pytest
from rapidfuzz import distance

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.distances.metrics.strings import Damerau, JaroWinkler, Levenshtein
from isopleth.algorithms.neighbors.pairs import matrix, paired
from isopleth.algorithms.neighbors.space import Space
from tests.algorithms.distances.comparing import all_pairs, encoded, found_within
from tests.support.metrics.text_references import families

PEERS = {
    Levenshtein(): distance.Levenshtein.distance,
    Levenshtein(normalize=True): distance.Levenshtein.normalized_distance,
    Damerau(): distance.OSA.distance,
    Damerau(normalize=True): distance.OSA.normalized_distance,
    JaroWinkler(): distance.JaroWinkler.distance,
}
ALPHABETS = {
    "two": "ab\0",
    "latin": "abcdefghijklmnopé ",
    "wide": [*map(chr, range(0x4E00, 0x5A00, 2)), "😀"],
}


def sample(alphabet, longest, rows=120, most_edits=4):
    made = families(np.random.default_rng(longest), rows, ALPHABETS[alphabet], longest, most_edits)
    return ["".join(characters) for characters in made]


def by_peer(metric, a, b):
    return np.array([[PEERS[metric](x, y) for y in b] for x in a])


@pytest.mark.parametrize("longest", [5, 16, 33, 66, 300])
@pytest.mark.parametrize("alphabet", ALPHABETS)
@pytest.mark.parametrize("metric", PEERS, ids=repr)
def test_equals_rapidfuzz_at_every_lane_width(metric, alphabet, longest):
    strings = sorted(sample(alphabet, longest), key=len)
    ours = all_pairs(metric, strings)
    np.testing.assert_allclose(ours, by_peer(metric, strings, strings), atol=1e-14)
    assert (ours == ours.T).all()
    assert not ours.diagonal().any()


@pytest.mark.parametrize("alphabet", ["two", "latin"])
@pytest.mark.parametrize("metric", PEERS, ids=repr)
def test_long_strings_are_exact_up_to_the_cutoff(metric, alphabet):
    strings = sample(alphabet, 900, rows=40, most_edits=120)
    points, (a, b) = encoded(metric, strings), np.indices((40, 40), np.int32).reshape(2, -1)
    whole = paired(points.take(a), points.take(b))
    np.testing.assert_allclose(whole, by_peer(metric, strings, strings).ravel(), atol=1e-14)
    for cutoff in np.quantile(whole[whole > 0], [0, 0.02, 0.1, 0.5], method="lower"):
        limited = paired(points.take(a), points.take(b), cutoff)
        np.testing.assert_array_equal(limited, np.where(whole <= cutoff, whole, np.inf))


def test_a_swap_across_two_strips_is_one_edit():
    strings = ["x" * 63 + pair + "y" * 70 for pair in ("ab", "ba")]
    assert all_pairs(Damerau(), strings)[0, 1] == 1


def test_damerau_edits_no_stretch_twice():
    assert all_pairs(Damerau(), ["ca", "abc"])[0, 1] == 3


@pytest.mark.parametrize("longest", [8, 40, 150])
@pytest.mark.parametrize("alphabet", ["latin", "wide"])
@pytest.mark.parametrize("metric", PEERS, ids=repr)
def test_the_index_loses_no_pair(metric, alphabet, longest):
    space = Space(encoded(metric, sample(alphabet, longest, rows=700)), Progress())
    whole = matrix(space.points, space.points, Progress())
    for radius in (0, 1, 2.5, 5) if whole.max() > 1 else (0.05, 0.2, 1 / 3):
        np.testing.assert_array_equal(found_within(space, radius), np.where(whole <= radius, whole, np.inf))


@pytest.mark.parametrize("metric", PEERS, ids=repr)
def test_new_records_may_be_longer_and_hold_unseen_characters(metric):
    fitted, new = sample("latin", 10), ["", "жé😀", "abc" * 50]
    ours = matrix(encoded(metric, new, fitted), encoded(metric, fitted), Progress())
    np.testing.assert_allclose(ours, by_peer(metric, new, fitted), atol=1e-14)


@pytest.mark.parametrize(
    ("options", "a", "b", "edits"),
    [
        ({}, "caf\u00e9", "cafe\u0301", 0),
        ({}, "café", "cafe", 1),
        ({}, "東京", "京都", 2),
        ({}, "Ada", "ada", 1),
        ({"fold_case": True}, "STRASSE ΟΔΟΣ", "Straße οδος", 0),
        ({"fold_case": True}, "É", "e", 1),
        ({"fold_accents": True}, "Łódź Søren ﬁn Ｗ", "Lodz Soren fin W", 0),
        ({"fold_accents": True}, "É", "e", 1),
        ({"fold_accents": True}, "한국", "한글", 1),
        ({"fold_accents": True}, "कल", "काल", 1),
        ({"fold_accents": True, "fold_case": True}, "İSTANBUL", "ıstanbul", 0),
    ],
)
def test_characters_are_compared_after_normalising_and_folding(options, a, b, edits):
    assert all_pairs(Levenshtein(**options), [a, "plain", None, b])[0, 3] == edits
