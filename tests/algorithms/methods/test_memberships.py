import numpy as np
import pytest

from isopleth.algorithms.hierarchy.cut import Cut
from tests.support.blobs import blobs
from tests.support.fitting import fit, memberships
from tests.support.installed import imported


@pytest.mark.parametrize(
    "cut", [{}, {"cut": "leaf", "min_cluster_size": 4}, {"eps": 0.5}, {"mass": 0.5}, {"eps": 1e-6}]
)
def test_a_density_trees_memberships_favour_the_label_and_fade_with_distance(cut):
    matrix = np.vstack([blobs()[0], [[60, 60]]])
    rows = memberships(fit("hdbscan", matrix), Cut(**cut), range(151), 100).to_pylist()
    totals = [sum(row["memberships"]) for row in rows]
    assert max(totals) <= 1 + 1e-12
    assert totals[-1] < 0.05
    agree = [row["labels"][0] == row["label"] for row in rows if row["label"] >= 0]
    assert sum(agree) >= 0.95 * len(agree)


def test_soft_membership_is_near_hdbscans():
    hdbscan = imported("hdbscan")
    matrix = blobs()[0]
    peer = hdbscan.HDBSCAN(10, 5, prediction_data=True, approx_min_span_tree=False).fit(matrix)
    rows = memberships(fit("hdbscan", matrix, min_samples=6, min_cluster_size=10), Cut(), range(150), 1)
    strongest = rows["memberships"].combine_chunks().flatten().to_numpy()
    assert np.median(np.abs(strongest - hdbscan.all_points_membership_vectors(peer).max(axis=1))) < 0.02
