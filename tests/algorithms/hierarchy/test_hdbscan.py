import numpy as np
import pytest
from sklearn.cluster import HDBSCAN

from isopleth.algorithms.hierarchy.cut import Cut
from tests.algorithms.hierarchy import reference
from tests.support.blobs import noisy_blobs, tied
from tests.support.density import fit, predicted
from tests.support.fitting import clusters_of, labels, restored
from tests.support.installed import imported
from tests.support.partitions import groups


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("make", [tied, lambda seed: noisy_blobs(seed, 20, noise=8)], ids=["tied", "smooth"])
def test_selections_equal_the_reference(make, seed):
    data, min_samples, size = make(seed), 1 + seed, 2 + seed % 4
    model = fit(data, min_samples=min_samples)
    roots = reference.condensed(reference.reachability(data, min_samples), size)
    assert groups(labels(model, cut="eom", min_cluster_size=size)) == reference.excess_of_mass(roots)
    assert groups(labels(model, cut="leaf", min_cluster_size=size)) == reference.leaves(roots)
    assert groups(labels(model, min_cluster_size=size, max_cluster_size=15)) == reference.excess_of_mass(
        roots, 15
    )
    nodes = model.tree(size).to_pylist()
    expected = sorted((len(node.members), node.bottom, node.stability) for node in roots[0].walk())
    found = sorted((node["size"], node["end_distance"], node["stability"]) for node in nodes)
    np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_max_distance_leaves_a_forest(seed):
    data = tied(seed)
    weights = reference.reachability(data, 4)
    roots = reference.condensed(np.where(weights <= 2, weights, np.inf), 4)
    model = fit(data, min_samples=4, min_cluster_size=4, max_distance=2)
    assert groups(labels(model)) == reference.excess_of_mass(roots)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("cut", ["eom", "leaf"])
@pytest.mark.parametrize("options", [{}, {"max_cluster_size": 50}, {"allow_single_cluster": True}])
def test_equals_scikit_learn_without_ties(seed, cut, options):
    data = noisy_blobs(seed) if seed else noisy_blobs(seed, 150, [(0, 0)], noise=0)
    # Up to two neighbours, no core distance sets the weight of two edges.
    peer = HDBSCAN(8, 2, cluster_selection_method=cut, copy=True, **options).fit(data)
    found = fit(data, min_samples=2).labels(Cut(cut, 8, **options))
    assert groups(found["label"]) == groups(peer.labels_)
    np.testing.assert_allclose(found["probability"], peer.probabilities_)


@pytest.mark.parametrize("epsilon", [0.3, 0.6, 1.0, 2.5, 50])
@pytest.mark.parametrize("cut", ["eom", "leaf"])
def test_epsilon_undoes_the_splits_below_it(cut, epsilon):
    data = noisy_blobs(3, 30)
    (root,) = reference.condensed(reference.reachability(data, 2), 3)
    plain = reference.excess_of_mass([root]) if cut == "eom" else reference.leaves([root])

    def widened(node):
        if node.members in plain or (node is not root and node.bottom < epsilon):
            return {node.members}
        return set().union(*map(widened, node.children))

    assert groups(labels(fit(data, min_samples=2), cut=cut, min_cluster_size=3, epsilon=epsilon)) == widened(
        root
    )


def test_glosh_equals_the_hdbscan_package():
    hdbscan = imported("hdbscan")
    data = noisy_blobs(1)
    peer = hdbscan.HDBSCAN(min_cluster_size=40, min_samples=1, approx_min_span_tree=False).fit(data)
    model = fit(data, min_samples=2, min_cluster_size=40)
    clustered = labels(model) >= 0
    glosh = model.outliers().sort_by("row")["glosh"].to_numpy()
    np.testing.assert_allclose(glosh[clustered], peer.outlier_scores_[clustered])


@pytest.mark.parametrize("size", [5, 10, 20])
@pytest.mark.parametrize("fitted_size", ["auto", 7])
def test_a_recut_equals_a_refit(size, fitted_size):
    data = noisy_blobs(2)
    stored = restored(fit(data, min_cluster_size=fitted_size))
    assert stored.labels(Cut(min_cluster_size=size)) == fit(data, min_cluster_size=size).labels()


@pytest.mark.parametrize("kind", ["eom", "leaf"])
def test_max_epsilon_makes_noise_of_what_joins_above_it(kind):
    data = noisy_blobs(0)
    model = fit(data, min_cluster_size=10)
    held = labels(model, cut="level", level=1 / 0.6) >= 0
    trimmed = labels(model, cut=kind, max_epsilon=0.6)
    assert groups(trimmed) == groups(np.where(held, labels(model, cut=kind), -1))
    assert 0 < held.mean() < 0.8
    assert (predicted(model, data + 1e-7, cut=kind, max_epsilon=0.6) == trimmed).mean() > 0.98
    assert clusters_of(model, cut=kind, max_epsilon=0)["clusters"] == []


@pytest.mark.parametrize("count", [127, 128, 32_767, 32_769])
def test_any_number_of_clusters_keeps_its_labels_apart(count):
    data = (10.0 * np.arange(count)[:, None] + [0, 1]).reshape(-1, 1)
    found = labels(fit(data, min_samples=2, min_cluster_size=2))
    assert (found[::2] == found[1::2]).all()
    assert (np.sort(found[::2]) == np.arange(count)).all()
