import numpy as np

from isopleth.algorithms.quality.alignment import Alignment, Changes, counterparts

HALVES = np.array([0.5, 0.5])


def labels(*runs):
    return np.concatenate([np.full(count, label, np.int32) for label, count in runs])


def test_a_few_strays_do_not_hand_a_gone_cluster_s_number_to_a_new_one():
    earlier, now = labels((0, 100), (1, 3), (-1, 97)), labels((0, 100), (1, 100))
    alignment = Alignment(earlier, 2, HALVES)
    assert (numbers := alignment.numbers(now, 2)).tolist() == [0, 2]
    assert alignment.changes(numbers[now]) == Changes([2], [1], {}, {})
    # A stored alignment without shares keeps the numbers that it has always given.
    assert Alignment(earlier, 2).numbers(now, 2).tolist() == [0, 1]


def test_a_cluster_that_shrinks_or_grows_goes_on():
    for earlier in (labels((0, 195), (1, 5)), labels((0, 40), (1, 30), (-1, 130))):
        now = (earlier != 0).astype(np.int32)
        alignment = Alignment(earlier, 2, HALVES)
        assert alignment.numbers(now, 2).tolist() == [0, 1]
        assert alignment.changes(now) == Changes([], [], {}, {})


def test_without_clusters_all_are_gone():
    assert Alignment(labels((0, 9)), 2, HALVES).changes(labels((-1, 9))) == Changes([], [0, 1], {}, {})


def test_counterparts_leave_out_noise_halves_and_unions():
    a = labels((0, 20), (1, 20), (2, 10), (3, 10), (-1, 50))
    b = labels((5, 20), (1, 10), (2, 10), (3, 20), (5, 50))
    assert counterparts(a, b) == {0: 5}
