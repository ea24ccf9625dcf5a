import numpy as np
import pyarrow as pa
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics import pairwise_distances

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.distances.metrics.sets import Jaccard, TfidfCosine, WeightedJaccard
from isopleth.algorithms.neighbors.pairs import matrix, paired
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.tables.columns import DICT, LIST
from tests.algorithms.distances.comparing import all_pairs, encoded, found_within
from tests.support.metrics.text_references import families

METRICS = [Jaccard(), WeightedJaccard(), TfidfCosine()]
# A few words are common and most are rare, as in prose.
WORDS = ["the", "And", "of"] * 60 + [f"w{rank}" for rank in range(900) for _ in range(1 + 80 // (rank + 1))]


def documents(rows, longest=40):
    return [
        " ".join(["news", *words]) for words in families(np.random.default_rng(0), rows, WORDS, longest, 9)
    ]


@pytest.mark.parametrize(
    ("options", "peer_options"),
    [
        ({}, {}),
        ({"fold_case": False}, {"lowercase": False}),
        ({"stop_words": "english"}, {"stop_words": "english"}),
        ({"stop_words": ("AND", "w1")}, {"stop_words": ["and", "w1"]}),
        ({"tokens": "chars:3"}, {"analyzer": "char", "ngram_range": (3, 3)}),
    ],
)
def test_equals_scikit_learn(options, peer_options):
    texts = documents(150)
    counts = CountVectorizer(**peer_options).fit_transform(texts).toarray()
    gaps = pairwise_distances(counts, metric="braycurtis")
    expected = {
        Jaccard: pairwise_distances(counts > 0, metric="jaccard"),
        WeightedJaccard: 2 * gaps / (1 + gaps),
        TfidfCosine: pairwise_distances(
            TfidfVectorizer(**peer_options).fit_transform(texts), metric="cosine"
        ),
    }
    for metric, distances in expected.items():
        np.testing.assert_allclose(all_pairs(metric(**options), texts), distances, atol=1e-14)


@pytest.mark.parametrize("metric", METRICS, ids=repr)
def test_every_route_gives_the_same_bits(metric):
    space = Space(encoded(metric, documents(900)), Progress())
    whole = matrix(space.points, space.points, Progress())
    assert (whole == whole.T).all()
    assert not whole.diagonal().any()
    a, b = np.random.default_rng(1).integers(space.size, size=(2, 500), dtype=np.int32)
    np.testing.assert_array_equal(paired(space.points.take(a), space.points.take(b)), whole[a, b])
    for radius in (0, 0.1, 0.3, 0.5, 0.6, 0.8, 0.95, 1):
        np.testing.assert_array_equal(found_within(space, radius), np.where(whole <= radius, whole, np.inf))


@pytest.mark.parametrize("metric", METRICS, ids=repr)
def test_unseen_tokens_make_a_new_record_more_distant(metric):
    fitted = ["oil price", "wheat crop"]
    new = encoded(metric, ["oil price", "oil price zebra", "zebra"], fitted)
    same, longer, unrelated = matrix(new, encoded(metric, fitted), Progress())[:, 0]
    assert 0 == same < longer < unrelated == 1


@pytest.mark.parametrize("metric", METRICS, ids=repr)
@pytest.mark.parametrize(
    ("values", "arrow_type"),
    [
        (["", " ?! ", None], pa.string()),
        ([[], [None], None], LIST),
        ([{}, {"a": 0, "b": None, "c": np.nan}, None], DICT),
    ],
)
def test_a_record_without_tokens_is_missing(metric, values, arrow_type):
    assert encoded(metric, values, arrow_type=arrow_type).parts[0].present.tolist() == [False] * 3


def test_a_share_at_the_radius_is_not_rounded_past_it():
    assert all_pairs(Jaccard(), ["a b c d e f g h i j", "a b c d e f g"])[0, 1] == 0.3


def test_items_keep_their_case_unless_it_is_folded():
    tags = [["New York", "a"], ["new york", "a"]]
    assert all_pairs(Jaccard(), tags)[0, 1] == 2 / 3
    assert all_pairs(Jaccard(fold_case=True), tags)[0, 1] == 0


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        (Jaccard(tokens="chars"), "chars:N"),
        (Jaccard(tokens="chars:0"), "chars:N"),
        (Jaccard(tokens="chars:3", stop_words="english"), "stop_words needs"),
        (WeightedJaccard(), "Row 3.*'x' holds -1"),
        (TfidfCosine(), "Row 3.*'x' holds -1"),
    ],
)
def test_bad_input_names_its_cause(metric, message):
    with pytest.raises(InputError, match=message):
        encoded(metric, [{"a": 1, "b": 2}, None, {"a": -1}], arrow_type=DICT)
