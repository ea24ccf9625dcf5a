import numpy as np
import pyarrow as pa
import pytest
from sklearn.datasets import make_moons

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.hierarchy import level_graph
from isopleth.algorithms.hierarchy.cut import Cut
from tests.algorithms.hierarchy import reference
from tests.support import fitting
from tests.support.blobs import noisy_blobs, tied
from tests.support.density import fit
from tests.support.fitting import labels
from tests.support.partitions import groups


@pytest.fixture(scope="module")
def moons():
    return fit(make_moons(100, noise=0.1, random_state=19)[0], "level_set_tree", k=10, prune_threshold=10)


def test_two_moons_give_debacls_tree(moons):
    root, *leaves = moons.tree().to_pylist()
    assert (root["start_level"], root["start_mass"], root["children"]) == (0, 0, [1, 2])
    assert (root["end_level"], root["end_mass"]) == pytest.approx((0.196, 0.22), abs=5e-4)
    assert [(leaf["size"], round(leaf["end_level"], 3)) for leaf in leaves] == [(41, 0.488), (37, 0.396)]
    assert np.bincount(labels(moons) + 1).tolist() == [22, 41, 37]


@pytest.mark.parametrize("name", ["level", "log_level"])
def test_at_a_splits_own_level_its_children_are_alive(moons, name):
    level = moons.tree()[f"end_{name}"][0].as_py()
    assert (labels(moons, **{name: level}) == labels(moons)).all()
    assert np.bincount(labels(moons, **{name: np.nextafter(level, -9)}) + 1).tolist() == [21, 79]


@pytest.mark.parametrize("mass", [0, 0.1, 0.22, 0.5, 0.97, 1])
def test_mass_leaves_out_the_least_dense_share(moons, mass):
    found = moons.labels(Cut(mass=mass))
    density = found["log_density"].to_numpy()
    least = np.append(-np.inf, np.sort(density))[round(mass * 100)]
    assert ((found["label"].to_numpy() >= 0) == (density > least)).all()


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("make", [tied, lambda seed: noisy_blobs(seed, 20, noise=8)], ids=["tied", "smooth"])
def test_the_tree_equals_the_reference(make, seed):
    data, k, size = make(seed), 2 + seed, 1 + seed % 4
    weights = reference.level_graph(data, k)
    roots = reference.condensed(weights, size)
    model = fit(data, "level_set_tree", k=k, prune_threshold=size)
    assert groups(labels(model)) == reference.leaves(roots)
    expected = sorted(
        (len(node.members), node.top, len(node.children)) for root in roots for node in root.walk()
    )
    nodes = model.tree().to_pylist()
    assert sorted((n["size"], n["start_distance"] or np.inf, len(n["children"])) for n in nodes) == expected


@pytest.mark.parametrize("seed", range(3))
def test_an_unpruned_upper_level_set_is_the_graphs_components(seed):
    data = noisy_blobs(seed, 20)
    weights, model = reference.level_graph(data, 4), fit(data, "level_set_tree", k=4, prune_threshold=1)
    for radius in (0.5, 1, 2):
        level = 4 / (len(data) * np.pi * radius**2)
        assert groups(labels(model, level=level)) == set(reference.pieces(weights, range(len(data)), radius))


@pytest.mark.parametrize("widest", [4, 256])
def test_wide_ties_are_followed_in_small_batches(monkeypatch, widest):
    monkeypatch.setattr(level_graph, "PAIRS_AT_ONCE", 1)
    monkeypatch.setattr(level_graph, "MAX_LIST_SIZE", widest)
    data = (np.random.default_rng(0).random((200, 14)) < 0.2).astype(float)
    roots = reference.condensed(reference.level_graph(data, 3), 1)
    assert groups(labels(fit(data, "level_set_tree", k=3, prune_threshold=1))) == reference.leaves(roots)


@pytest.mark.parametrize(
    "data",
    [
        np.random.default_rng(0).normal(size=(60, 784)) * 50,
        np.repeat(noisy_blobs(0, 5), 12, axis=0),
        np.ones((20, 3)),
    ],
)
def test_log_levels_are_finite_in_many_dimensions_and_at_coincident_points(data):
    model = fit(data, "level_set_tree", k=5, prune_threshold=3)
    assert np.isfinite(model.tree()["end_log_level"].to_numpy()).all()
    assert np.isfinite(model.labels()["log_density"].to_numpy()).all()
    assert 0 not in model.tree()["end_level"].to_pylist()


def test_k_clusters_three_ways():
    model = fit(
        noisy_blobs(0, noise=0, centres=[(0, 0), (5, 0), (40, 0), (80, 0)]),
        "level_set_tree",
        k=15,
        prune_threshold=25,
    )
    for cut in ("first_k", "k_level", "count"):
        assert [labels(model, cut=cut, k=k).max() + 1 for k in (3, 4)] == [3, 4]
    assert labels(model, cut="first_k", k=1).max() + 1 == 3
    assert labels(model, cut="k_level", k=9).max() + 1 == 4
    with pytest.raises(InputError, match="counts are: 3, 4"):
        labels(model, cut="count", k=2)


def test_a_radius_is_refused_with_the_cuts_on_offer(moons):
    with pytest.raises(InputError, match="It offers: auto, eom, leaf, level, mass"):
        labels(moons, eps=1)


def test_k_counts_the_weights_of_rows():
    records = pa.table({"x": [0.0, 1, 2, 50, 51, 52], "w": [4] * 6})
    weighted = fitting.fit("level_set_tree", records, request={"weight_field": "w"}, k=10)
    assert weighted.hierarchy.tree.core_distances.max() == 2
    with pytest.raises(InputError, match="only 24 samples"):
        fitting.fit("level_set_tree", records, request={"weight_field": "w"}, k=25)
