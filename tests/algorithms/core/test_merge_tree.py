import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from isopleth.algorithms.core.merge_tree import Edges, MergeTree
from tests.support.partitions import groups

WEIGHTS = {
    "spread": lambda rng, count: rng.random(count),
    "tied": lambda rng, count: rng.integers(0, 5, count).astype(float),
    "a few near ties": lambda rng, count: (
        rng.integers(1, count, count) * (1 + rng.integers(0, 3, count) * 2.0**-50)
    ),
    "all near ties": lambda rng, count: 1 + rng.integers(0, 500, count) * 2.0**-52,
}


@pytest.mark.parametrize("kind", WEIGHTS)
@pytest.mark.parametrize("count", [40, 3000])
def test_components_are_those_of_the_graph_at_each_height(kind, count):
    rng = np.random.default_rng(count)
    (a, b), weights = rng.integers(0, count, (2, count)), WEIGHTS[kind](rng, count)
    tree = MergeTree.from_edges(Edges(a, b, weights), np.ones(count), np.zeros(count))
    assert (np.diff(tree.heights) >= 0).all()
    for height in [*rng.choice(weights, 4), np.inf]:
        low = weights <= height
        _, expected = connected_components(coo_array((low[low], (a[low], b[low])), shape=(count, count)))
        assert groups(MergeTree.restore(tree.state()).components(height)) == groups(expected)
    assert sorted(tree.root_sizes) == sorted(np.bincount(expected))


def test_equal_weights_make_one_node_under_the_largest_component():
    edges = Edges(np.array([0, 1, 2, 3]), np.array([1, 2, 3, 4]), np.array([2.0, 2, 2, 1]))
    tree = MergeTree.from_edges(edges, np.ones(5), np.zeros(5))
    assert tree.into.tolist() == [3] * 4
    assert tree.kept.tolist() == [1, 2, 2, 2]


def test_a_label_floods_up_to_the_highest_edge_between_clusters():
    edges = Edges(np.arange(4), np.arange(1, 5), np.array([1.0, 3, 2, 1]))
    tree = MergeTree.from_edges(edges, np.ones(6), np.zeros(6))
    labels = np.array([0, -1, -1, -1, 1, -1], np.int32)
    assert tree.flood(labels, np.inf).tolist() == [0, 0, 1, 1, 1, -1]
    assert tree.flood(labels, 1).tolist() == [0, 0, -1, 1, 1, -1]
