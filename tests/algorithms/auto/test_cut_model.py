"""What the cut's model reads, against plain versions, and the script that trains it."""

import numpy as np
import pytest

from isopleth.algorithms.auto import cut_model
from isopleth.algorithms.auto._subtrees import add_up, best_beneath
from isopleth.algorithms.auto.branches import Branches
from isopleth.algorithms.auto.density_cut import best_candidate
from isopleth.algorithms.auto.landscape import Landscape
from tests.support.blobs import blobs, noisy_blobs
from tests.support.density import fit
from training.cuts import descent
from training.cuts.__main__ import main
from training.cuts.examples import true_branches


def branches_of(data, **params):
    model = fit(data, min_cluster_size=5, **params)
    rows = model.placement.first_rows
    landscape = Landscape(model.hierarchy, 6, model.local_dimension, model.data.points, rows, False)
    return Branches(landscape), rows[:-1]


def test_values_are_gathered_as_by_recursion():
    rng = np.random.default_rng(0)
    parents = np.array([rng.integers(-1, node) for node in range(60)], np.int32)
    values = rng.random(60) * np.linspace(4, 1, 60)
    sums, beneath = values[None].copy(), np.zeros(60)
    add_up(parents, sums)
    best_beneath(parents, values, beneath)

    def total(node):
        return values[node] + sum(map(total, np.flatnonzero(parents == node)))

    def best(node):
        return sum(max(values[child], best(child)) for child in np.flatnonzero(parents == node))

    assert sums[0] == pytest.approx([*map(total, range(60))])
    assert beneath == pytest.approx([*map(best, range(60))])


@pytest.mark.parametrize("params", [{}, {"max_distance": 1.5}])
@pytest.mark.parametrize("step", [1e-9, 0.5])
def test_each_leaf_but_one_ends_a_branch_whose_features_are_finite(params, step):
    branches, _ = branches_of(np.round(noisy_blobs(0) / step) * step, **params)
    assert len(set(branches.first_leaves[branches.nodes])) == len(branches) == len(branches.leaves) - 1
    assert np.isfinite(branches.features()).all()


def test_told_the_true_branches_the_search_finds_the_true_clusters():
    data, truth = blobs((400, 150, 20), [(0, 0), (7, 0), (0, 9)])
    branches, rows = branches_of(data)
    is_true = true_branches(branches, truth[rows] + 1)
    assert is_true.sum() == 2
    assert len(best_candidate(branches, np.where(is_true, 1.0, -1.0)).clusters) == 3
    assert len(best_candidate(branches, -np.ones(len(branches))).clusters) == 1


def test_the_gradients_are_those_of_the_loss():
    rng = np.random.default_rng(0)
    parameters = [rng.normal(size=shape) for shape in [(4, 5), 5, (5, 3), 3, (3, 1), 1]]
    inputs, targets, weights = rng.normal(size=(9, 4)), rng.random(9), rng.random(9)
    named = {f"n_{i // 2}{'_bias' * (i % 2)}": each for i, each in enumerate(parameters)}
    named["n_inputs"] = np.array([[-9], [9], [0], [1]])

    def loss():
        odds = cut_model.log_odds(named, "n", inputs)
        return np.mean(weights * (np.logaddexp(0, odds) - targets * odds))

    found = descent.gradients(parameters, inputs, targets, weights)
    for parameter, gradient in zip(parameters, found, strict=True):
        before, direction = loss(), rng.normal(0, 1e-7, parameter.shape)
        parameter += direction
        assert loss() - before == pytest.approx((gradient * direction).sum(), rel=1e-3)


def test_training_makes_arrays_like_those_that_are_shipped(tmp_path):
    main(["--tables=8", f"--output={tmp_path / 'model.npz'}"])
    trained = dict(np.load(tmp_path / "model.npz"))
    assert {name: each.shape for name, each in trained.items()} == {
        name: each.shape for name, each in cut_model.shipped().items()
    }
    assert all(np.isfinite(each).all() for each in trained.values())
