import numpy as np
import pyarrow as pa
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.hierarchy.cut import Cut
from tests.support.blobs import noisy_blobs, tied
from tests.support.density import fit, predicted
from tests.support.fitting import labels, report, restored
from tests.support.partitions import groups


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("make", [noisy_blobs, tied])
@pytest.mark.parametrize("algorithm", ["hdbscan", "dbscan"])
def test_a_radius_cut_is_dbscan(algorithm, make, seed):
    data, min_samples = make(seed), 1 + 2 * seed
    model = fit(data, algorithm, min_samples=min_samples, **({"eps": 3} if algorithm == "dbscan" else {}))
    stored, distances = restored(model), cdist(data, data)
    for eps in (0.2, 0.5, 1, 2, 3):
        peer = DBSCAN(eps, min_samples=min_samples, metric="precomputed").fit(distances)
        found = stored.labels(Cut(cut="radius", eps=eps))
        assert found == model.labels(Cut(eps=eps))
        ours, kinds = found["label"].to_numpy(), np.array(found["type"])
        core = np.isin(np.arange(len(data)), peer.core_sample_indices_)
        assert (kinds == np.where(core, "core", np.where(peer.labels_ < 0, "noise", "boundary"))).all()
        assert groups(np.where(core, ours, -1)) == groups(np.where(core, peer.labels_, -1))
        for row in np.flatnonzero(kinds == "boundary"):
            assert ours[row] in ours[core & (distances[row] == distances[row, core].min())]


@pytest.mark.parametrize("seed", range(4))
def test_a_new_record_takes_the_nearest_core_point_within_eps(seed):
    data, new = noisy_blobs(seed, noise=150), np.random.default_rng(9).uniform(-6, 14, (3000, 2))
    model = fit(data, "dbscan", eps=1.2, min_samples=5)
    core = np.array(model.labels()["type"]) == "core"
    distances = cdist(new, data[core])
    expected = np.where(distances.min(axis=1) <= 1.2, labels(model)[core][distances.argmin(axis=1)], -1)
    assert (predicted(restored(model), new) == expected).all()


def test_a_core_point_is_found_behind_nearer_points_that_are_not_core():
    lone = [(0.9, 0), (0, 0.9), (-0.9, 0)]
    model = fit(np.array([*lone, (0, -0.95), (0, -1.5), (0.1, -1.5)]), "dbscan", eps=1, min_samples=3)
    assert predicted(model, np.zeros((1, 2))).tolist() == [0]


def test_without_eps_one_is_chosen_and_reported():
    model = fit(noisy_blobs(0), "dbscan")
    assert report(model)["summary"]["clusters"] == 3
    assert fit(noisy_blobs(0), "dbscan", **report(model)["params"]).labels() == model.labels()


def test_a_radius_stops_at_max_distance():
    with pytest.raises(InputError, match="max_distance"):
        labels(fit(noisy_blobs(0), "dbscan", eps=1), eps=1.1)
    with pytest.raises(InputError, match="at least eps"):
        fit(noisy_blobs(0), "dbscan", eps=1, max_distance=0.5)
    wide = fit(noisy_blobs(0), "dbscan", eps=1, max_distance=2)
    assert (labels(wide, eps=2) == labels(fit(noisy_blobs(0), "dbscan", eps=2))).all()


def test_eps_with_an_automatic_scale_is_refused():
    records = pa.table({"x": np.sqrt(np.arange(30)), "kind": ["a", "b"] * 15})
    with pytest.raises(InputError, match='"scale"'):
        fit(records, "dbscan", None, eps=1)
