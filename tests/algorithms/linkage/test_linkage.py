import numpy as np
import pyarrow as pa
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import isopleth
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.methods.registry import method_named
from tests.support.blobs import blobs
from tests.support.fitting import fit, labels, report, request_of, table_of
from tests.support.partitions import same_partition

LINKAGES = ["single", "complete", "average", "ward"]


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("shape", [(2, 1), (17, 3), (400, 40), (1100, 5), (2300, 2)])
def test_the_export_is_scipys_matrix(linkage, shape):
    matrix = np.random.default_rng(0).normal(size=shape)
    ours = isopleth.Agglomerative(linkage=linkage).fit(matrix).linkage_matrix()
    np.testing.assert_allclose(ours, hierarchy.linkage(matrix, linkage), rtol=1e-9)


@pytest.mark.parametrize("linkage", LINKAGES)
def test_copies_weigh_as_much_as_in_scipy(linkage):
    rng = np.random.default_rng(1)
    matrix = rng.normal(size=(150, 2))[rng.integers(150, size=500)]
    ours = fit("agglomerative", matrix, linkage=linkage).linkage_matrix()
    assert hierarchy.is_valid_linkage(ours)
    assert hierarchy.to_tree(ours).count == 500
    expected = hierarchy.cophenet(hierarchy.linkage(matrix, linkage))
    np.testing.assert_allclose(hierarchy.cophenet(ours), expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("linkage", LINKAGES[:3])
@pytest.mark.parametrize(("ours", "theirs"), [("manhattan", "cityblock"), ("cosine", "cosine")])
def test_other_metrics_match_scipy(linkage, ours, theirs):
    matrix = np.random.default_rng(2).normal(size=(300, 4))
    exported = fit("agglomerative", matrix, ours, linkage=linkage).linkage_matrix()
    np.testing.assert_allclose(exported, hierarchy.linkage(pdist(matrix, theirs), linkage), rtol=1e-7)


@pytest.mark.parametrize("linkage", LINKAGES)
def test_every_count_and_height_is_a_recut(linkage):
    matrix = blobs()[0]
    model, reference = fit("agglomerative", matrix, linkage=linkage), hierarchy.linkage(matrix, linkage)
    for count in (1, 2, 7, 150):
        assert same_partition(
            labels(model, cut="count", k=count), hierarchy.fcluster(reference, count, "maxclust")
        )
    for height in (0.3, 1.5, 6):
        assert same_partition(
            labels(model, cut="radius", eps=height), hierarchy.fcluster(reference, height, "distance")
        )


@pytest.mark.parametrize("linkage", LINKAGES)
def test_a_grid_full_of_ties_gives_a_valid_tree(linkage):
    grid = np.indices((30, 40)).reshape(2, -1).T
    exported = fit("agglomerative", grid, linkage=linkage).linkage_matrix()
    assert hierarchy.is_valid_linkage(exported)
    assert hierarchy.is_monotonic(exported)
    assert exported[0, 2] == 1


def diana(distances):
    """The height at which each pair of points is parted."""
    parted, pending = np.zeros_like(distances), [list(range(len(distances)))]
    for rest in pending:
        if len(rest) < 2:
            continue
        diameter = distances[np.ix_(rest, rest)].max()
        splinter = [rest.pop(distances[np.ix_(rest, rest)].sum(axis=1).argmax())]
        while len(rest) > 1:
            gains = distances[np.ix_(rest, rest)].sum(axis=1) / (len(rest) - 1)
            gains -= distances[np.ix_(rest, splinter)].mean(axis=1)
            if gains.max() <= 0:
                break
            splinter.append(rest.pop(gains.argmax()))
        parted[np.ix_(rest, splinter)] = parted[np.ix_(splinter, rest)] = diameter
        pending += [rest, splinter]
    return parted


@pytest.mark.parametrize("seed", range(4))
def test_divisive_follows_its_definition(seed):
    matrix = np.random.default_rng(seed).normal(size=(120, seed + 2))
    matrix[0] *= 1e7 ** (seed % 2)
    parted = hierarchy.cophenet(fit("divisive", matrix, "euclidean").linkage_matrix())
    np.testing.assert_allclose(squareform(parted), diana(squareform(pdist(matrix))), rtol=1e-9)


@pytest.mark.parametrize(
    ("algorithm", "params", "limit"),
    [("divisive", {}, 10_000), ("agglomerative", {"linkage": "average"}, 20_000)],
)
def test_too_many_rows_are_refused_before_the_job(algorithm, params, limit):
    records, check = table_of(np.arange(limit + 1)[:, None]), method_named(algorithm).check
    check(records.slice(1), request_of(algorithm, params))
    with pytest.raises(InputError, match=f"at most {limit:,} records.*ward or single"):
        check(records, request_of(algorithm, params))


def test_the_default_linkage_suits_the_distance():
    words = pa.table({"word": ["aa", "ab", "xyz", "xyy"]})
    assert report(fit("agglomerative", words))["params"]["linkage"] == "average"
    assert report(fit("agglomerative", blobs()[0] * [1, 1000]))["params"]["linkage"] == "ward"


def test_an_hdbscan_tree_exports_its_mutual_reachability():
    matrix = blobs()[0]
    distances = squareform(pdist(matrix))
    core = np.sort(distances)[:, 4]
    reach = squareform(np.maximum(distances, np.maximum.outer(core, core)), checks=False)
    exported = fit("hdbscan", matrix, min_samples=5).linkage_matrix()
    np.testing.assert_allclose(hierarchy.cophenet(exported), hierarchy.cophenet(hierarchy.linkage(reach)))


def test_a_forest_has_no_linkage_matrix():
    with pytest.raises(InputError, match="do not all join"):
        fit("dbscan", blobs()[0], eps=1).linkage_matrix()


@pytest.mark.parametrize("algorithm", ["agglomerative", "divisive"])
def test_the_name_of_the_groups_is_looked_up_like_any_field(algorithm):
    records = table_of([[group, group // 3 * 50 + step] for group in range(6) for step in range(3)])
    assert labels(fit(algorithm, records, request={"group_by": "X0"}, n_clusters=2)).max() == 1
    with pytest.raises(InputError, match="Did you mean 'x0'"):
        fit(algorithm, records, request={"group_by": "x00"})
