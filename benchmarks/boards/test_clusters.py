"""The means of the `shapes`, `topics` and `words` boards."""

from benchmarks.boards.clusters import Score, rows


def test_sets_and_families_each_weigh_the_same_and_those_held_out_are_shown_apart():
    scores = [Score("a1", 0.2, 3, 4), Score("a2", 0.4, 5, 5), Score("ring_noisy", 0.9, 2, 2)]
    assert [(row.ours, row.met) for row in rows(scores, goal=0.55)][2:] == [
        ("ARI 0.900; 2 clusters for 2", None),
        ("ARI 0.500", False),
        ("ARI 0.600", None),
        ("ARI 0.900", None),
    ]
