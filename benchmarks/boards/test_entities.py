"""The measures and the baseline of the `dedup` and `linkage` boards."""

import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import pair_confusion_matrix

from benchmarks.boards import entities, trigram_cosine
from benchmarks.boards.entities import Score, merge_precision
from tests.support.people import pair_f1, people


def test_pair_f1_agrees_with_scikit_learns_counts():
    truth, labels = np.random.default_rng(0).integers(8, size=(2, 60))
    (_, extra), (missed, found) = pair_confusion_matrix(truth, labels)
    assert pair_f1(truth, labels) == pytest.approx(2 * found / (2 * found + extra + missed))


@pytest.mark.parametrize(
    ("labels", "share"),
    [([0, 0, 0, 1, 1], 1), ([0, 0, 0, 0, 0], 3 / 4), ([0, 1, 2, 2, 3], 0), (range(5), None)],
)
def test_each_further_true_entity_in_a_cluster_is_one_wrong_merge(labels, share):
    assert merge_precision(np.array([7, 7, 7, 9, 9]), np.array(labels)) == share


def test_sets_and_families_each_weigh_the_same():
    scores = [Score("a1", 0.2, 0.5, 1.0), Score("a_2", 0.4, 0.1, None), Score("geo", 0.9, 0.9, 0.5)]
    assert [(row.job, row.ours, row.met) for row in entities.rows(scores, goal=0.55)] == [
        ("a1", "F1 0.200", False),
        ("a_2", "F1 0.400", True),
        ("geo", "F1 0.900", True),
        ("**Mean of 3 sets**", "F1 0.500", False),
        ("Mean of 2 families", "F1 0.600", None),
        ("Mean of the sets that were held out", "F1 0.900", None),
        ("Merges that claim 0.99, mean of 2 sets", "75.0% right; 50.0% in the worst set", False),
    ]


def test_a_board_is_empty_without_the_data(monkeypatch, tmp_path):
    monkeypatch.setattr(entities, "DATA", tmp_path / "absent")
    assert not list(entities.board(by_source=False, goal=0.5))


def test_the_baselines_search_misses_no_pair():
    vectors = trigram_cosine.trigram_vectors(people(700)[0])
    cosines = (vectors @ vectors.T).toarray() * (1 - np.eye(700))
    tenth = np.sort(cosines)[:, [-trigram_cosine.NEIGHBOURS]]
    expected = np.argwhere((cosines >= 0.45) & (cosines >= tenth)).tolist()
    assert len(expected) > 100
    assert sorted(map(list, trigram_cosine.similar_pairs(vectors, np.arange(700), 0.45))) == expected


def test_the_baseline_keeps_one_sources_records_apart():
    records = pa.table({"name": ["Blue Door Cafe", "blue door cafe", "Blue Door Cafes", "Harbour Inn"]})
    assert trigram_cosine.entities(records).tolist() == [0, 0, 0, 3]
    assert trigram_cosine.entities(records, np.array(["a", "b", "b", "b"])).tolist() == [0, 0, 2, 3]
