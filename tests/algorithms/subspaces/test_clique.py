from itertools import combinations

import numpy as np
import pytest
from scipy import ndimage

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.hierarchy.cut import Cut
from tests.support.blobs import blobs
from tests.support.fitting import clusters_of, fit, labels, memberships, report, restored, table_of


def planted():
    """Rows 0 to 599 gather in x0 and x1; rows 400 to 999 in x2 and x3."""
    rng = np.random.default_rng(0)
    matrix = rng.uniform(0, 100, (2000, 5))
    matrix[:600, :2] = rng.uniform([21, 61], [39, 69], (600, 2))
    matrix[400:1000, 2:4] = rng.uniform([71, 11], [79, 29], (600, 2))
    return matrix


def holders(model, size):
    listed = memberships(model, Cut(), range(size), 10_000)["labels"].to_pylist()
    count = report(model)["summary"]["clusters"]
    return [frozenset(row for row, own in enumerate(listed) if label in own) for label in range(count)]


def test_planted_clusters_have_their_fields_and_ranges_and_share_records():
    model = fit("clique", planted())
    clusters, members = clusters_of(model)["clusters"], holders(model, 2000)
    (first,) = (cluster for cluster in clusters if cluster["fields"] == ["x0", "x1"])
    (second,) = (cluster for cluster in clusters if cluster["fields"] == ["x2", "x3"])
    np.testing.assert_allclose(list(first["ranges"].values()), [[20, 40], [60, 70]], atol=0.5)
    np.testing.assert_allclose(list(second["ranges"].values()), [[70, 80], [10, 30]], atol=0.5)
    assert members[first["label"]] & members[second["label"]] >= set(range(400, 600))
    assert first["members"] == len(members[first["label"]])
    assert np.mean(labels(model)[:400] == first["label"]) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_it_matches_a_search_of_every_subspace(seed):
    matrix = blobs((120, 100, 80), np.random.default_rng(seed).uniform(0, 12, (3, 4)), seed)[0]
    cells = np.minimum((matrix - matrix.min(axis=0)) / np.ptp(matrix, axis=0) * 6, 5).astype(int)
    expected = []
    for axes in (axes for size in range(1, 5) for axes in combinations(range(4), size)):
        counts, places = np.zeros((6,) * len(axes)), tuple(cells[:, axes].T)
        np.add.at(counts, places, 1)
        pieces, count = ndimage.label(counts / 300 > 0.05)
        if not pieces.all():
            expected += [
                ([f"x{a}" for a in axes], np.flatnonzero(pieces[places] == i + 1).tolist())
                for i in range(count)
            ]
    model = fit("clique", matrix, intervals=6, density=0.05, all_clusters=True)
    fields = [cluster["fields"] for cluster in clusters_of(model)["clusters"]]
    assert sorted(zip(fields, map(sorted, holders(model, 300)), strict=True)) == sorted(expected)


def test_every_listed_cluster_labels_some_records():
    matrix = blobs((120, 100, 80), np.random.default_rng(0).uniform(0, 12, (3, 4)), 0)[0]
    model, textbook = fit("clique", matrix), fit("clique", matrix, all_clusters=True)
    found = labels(model)
    sizes = [cluster["size"] for cluster in clusters_of(model)["clusters"]]
    assert sizes == np.bincount(found[found >= 0]).tolist()
    assert report(model)["summary"]["clusters"] == len(sizes) < report(textbook)["summary"]["clusters"]
    assert (found == labels(textbook)).all()
    assert (restored(model).predict(table_of(matrix))["label"].to_numpy() == found).all()


def test_uniform_data_has_no_clusters():
    model = fit("clique", np.random.default_rng(0).random((1000, 4)))
    assert report(model)["summary"] == {"rows": 1000, "clusters": 0, "noise": 1000}
    assert clusters_of(model, describe=True, quality=True)["clusters"] == []


def test_a_record_or_two_are_no_cluster():
    assert report(fit("clique", [[0, 0], [1, 1]]))["summary"]["clusters"] == 0


def test_a_record_outside_the_grid_is_noise():
    assert fit("clique", planted()).predict(table_of([[1e9] * 5]))["label"].to_pylist() == [-1]


def test_wide_data_stops_at_a_depth_that_it_reports():
    matrix = blobs((60, 60), [(0,) * 14, (30,) * 14])[0]
    assert report(fit("clique", matrix))["params"]["max_dimensions"] == 3


def test_reduced_fields_are_refused():
    with pytest.raises(InputError, match="no reduce"):
        fit("clique", planted(), request={"reduce": {"dimensions": 2}})
