"""The means of the `shapes`, `topics` and `words` boards."""

from benchmarks.boards.clusters import Score, rows


def test_sets_and_families_each_weigh_the_same_and_those_held_out_are_shown_apart():
    scores = [Score("a1", 0.4, 0.1, 3, 4), Score("a2", 0.2, 0.3, 5, 5), Score("ring_noisy", 0.9, 0.8, 2, 2)]
    assert [(row.ours, row.peer, row.met) for row in rows(scores, "peer", goal=0.55)][:4] == [
        ("ARI 0.500", "peer 0.400", False),
        ("ARI 0.600", "peer 0.500", None),
        ("ARI 0.900", "peer 0.800", None),
        ("ARI 0.200; 5 clusters for 5", "peer 0.300", None),
    ]
