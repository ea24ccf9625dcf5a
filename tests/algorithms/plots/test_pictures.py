"""What the plots show, read back from their figures."""

import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.image import imread
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist
from sklearn.metrics import silhouette_samples
from sklearn.neighbors import NearestNeighbors

import isopleth
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.plots import KINDS, branches, render, sample
from isopleth.algorithms.plots.outline import outline, usual_axis
from isopleth.algorithms.plots.scene import PALETTE, Scene
from isopleth.service.replies.view import view

RANDOM = np.random.default_rng(0)
BLOBS = np.concatenate(
    [RANDOM.normal(centre, 0.4, (size, 2)) for centre, size in (((0, 0), 120), ((4, 0), 80), ((0, 9), 50))]
)
TREES = {"tree", "condensed", "dendrogram"}
DENSITIES = TREES | {"density", "mass", "branch_mass", "k_distance"}


@pytest.fixture(scope="module")
def fitted():
    return isopleth.HDBSCAN(min_samples=5, min_cluster_size=20).fit(BLOBS)


def drawn_kinds(estimator):
    drawn = set()
    for kind in KINDS:
        try:
            estimator.plot(kind)
            drawn.add(kind)
        except InputError as error:
            assert error.code == "not_available"
    return drawn


@pytest.mark.parametrize(
    ("estimator", "kinds"),
    [
        (isopleth.HDBSCAN(), DENSITIES),
        (isopleth.DBSCAN(0.5), DENSITIES),
        (isopleth.LevelSetTree(k=10), DENSITIES),
        (isopleth.Agglomerative(), TREES | {"elbow"}),
        (isopleth.KMeans(max_clusters=4), {"elbow"}),
        (isopleth.KMedoids(3), set()),
    ],
    ids=lambda value: type(value).__name__,
)
def test_each_method_draws_its_kinds_and_refuses_the_rest(estimator, kinds):
    assert drawn_kinds(estimator.fit(BLOBS)) == kinds | {"scatter", "silhouette"}


@pytest.mark.parametrize(
    "points", [np.zeros((1, 2)), np.ones((30, 3)), BLOBS[:3], BLOBS[:, :1], BLOBS * 1e90]
)
@pytest.mark.parametrize(
    "estimator", [isopleth.HDBSCAN(), isopleth.DBSCAN(1e-3), isopleth.Agglomerative(n_clusters=1)], ids=repr
)
@pytest.mark.filterwarnings("error")
def test_degenerate_data_is_drawn(estimator, points):
    assert drawn_kinds(estimator.fit(points)) >= TREES | {"scatter"}
    assert len(view(Scene(estimator.model_, Cut()))["labels"]) == len(points)


def test_densities_past_the_range_of_a_float_are_drawn_as_logarithms():
    figure = isopleth.LevelSetTree(k=5).fit(RANDOM.normal(0, 1e-3, (60, 400))).plot("density")
    assert figure.axes[0].get_ylabel() == "log density"


def test_the_scatter_and_the_tree_give_a_cluster_one_colour(fitted):
    dots = {to_hex(line.get_color()): line.get_xydata() for line in fitted.plot("scatter").axes[0].lines}
    scene = Scene(fitted.model_, Cut())
    shapes = [shape for shape in map(vars, outline(scene, usual_axis(scene))) if shape["label"] is not None]
    assert {shape["label"] for shape in shapes} == {0, 1, 2}
    for shape in shapes:
        np.testing.assert_array_equal(dots[PALETTE[shape["colour"]]], BLOBS[fitted.labels_ == shape["label"]])


def test_a_cluster_keeps_its_colour_when_its_label_changes():
    # The two halves of the left group are each smaller than the right one.
    points = np.concatenate(
        [RANDOM.normal((x, 0), 0.2, (size, 2)) for x, size in ((0, 70), (3, 60), (20, 100))]
    )
    model = isopleth.HDBSCAN(min_cluster_size=20).fit(points).model_
    joined, split = (view(Scene(model, Cut(eps=eps, min_cluster_size=20))) for eps in (4.0, 0.8))
    assert (joined["labels"][-1], split["labels"][-1]) == (1, 0)
    assert joined["colours"][-1] == split["colours"][-1]
    assert len({cluster["colour"] for cluster in split["clusters"][:3]} - {-1}) == 3


def test_branches_are_the_nodes_of_the_tree_and_do_not_overlap(fitted):
    scene, nodes = Scene(fitted.model_, Cut(min_cluster_size=5)), fitted.tree(5)
    shapes = list(map(vars, outline(scene, usual_axis(scene))))
    assert [(shape["node"], shape["size"]) for shape in shapes] == list(
        zip(nodes.id, nodes["size"], strict=True)
    )
    for shape, children in zip(shapes, nodes.children, strict=True):
        assert shape["widths"][0] == shape["size"]
        assert (np.diff(shape["widths"]) <= 0).all()
        assert (np.diff(shape["levels"]) <= 0).all()
        assert not len(children) or shape["widths"][-1] == nodes["size"][children].sum()
    leaves = sorted((shapes[i]["centre"], shapes[i]["size"]) for i in nodes.id if not len(nodes.children[i]))
    centres, sizes = np.transpose(leaves)
    assert (np.diff(centres) > (sizes[1:] + sizes[:-1]) / 2).all()


def test_a_large_tree_keeps_its_largest_leaves(monkeypatch):
    monkeypatch.setattr(branches, "MAX_LEAVES", 3)
    tree = view(Scene(isopleth.Agglomerative(n_clusters=3).fit(BLOBS).model_, Cut()))["tree"]
    assert tree["hidden_leaves"] == len(BLOBS) - 3
    assert sorted(branch["size"] for branch in tree["branches"]) == [50, 80, 120, 200, 250]
    assert {branch["label"] for branch in tree["branches"]} == {None, 0, 1, 2}


def test_branch_masses_add_up_to_all_of_the_records():
    sticks = isopleth.LevelSetTree(k=10).fit(BLOBS).plot("branch_mass").axes[0].collections[1].get_segments()
    assert sum(top - bottom for (_, bottom), (_, top) in sticks) == pytest.approx(1)


@pytest.mark.parametrize("estimator", [isopleth.HDBSCAN(min_samples=6), isopleth.DBSCAN(0.2, min_samples=6)])
def test_the_k_distance_curve_is_whole_even_past_eps(estimator):
    distances = NearestNeighbors(n_neighbors=6).fit(BLOBS).kneighbors(BLOBS)[0][:, -1]
    shares, curve = estimator.fit(BLOBS).plot("k_distance").axes[0].lines[0].get_data()
    np.testing.assert_allclose(curve, np.quantile(distances, shares))


def test_silhouettes_match_scikit_learn(fitted):
    kept = fitted.labels_ >= 0
    widths, axes = silhouette_samples(BLOBS[kept], fitted.labels_[kept]), fitted.plot("silhouette").axes[0]
    assert axes.lines[0].get_xdata()[0] == pytest.approx(widths.mean())
    for label, shape in enumerate(axes.collections[0].get_paths()):
        own = np.sort(widths[fitted.labels_[kept] == label])
        np.testing.assert_allclose(shape.vertices[1:-2:2, 0], own[::-1], atol=1e-6)


def test_the_legend_lists_the_sizes_beside_the_plot(fitted):
    figure = fitted.plot("scatter", eps=0.25)
    sizes = np.bincount(fitted.cut(eps=0.25) + 1)
    wanted = [f"{label}:  {size}" for label, size in enumerate(sizes[1:])] + [f"noise:  {sizes[0]}"]
    assert [text.get_text() for text in figure.texts[1:]] == wanted
    for box in (text.get_window_extent() for text in figure.texts):
        assert figure.axes[0].bbox.x1 < box.x0 < box.x1 < figure.bbox.x1


def test_the_elbow_of_a_linkage_shows_its_last_merges():
    counts, heights = isopleth.Agglomerative("ward").fit(BLOBS).plot("elbow").axes[0].lines[1].get_data()
    assert list(counts) == list(range(1, 21))
    np.testing.assert_allclose(heights, linkage(BLOBS, "ward")[:-21:-1, 2])


def test_a_flat_cloud_is_projected_without_distortion():
    plane = np.linalg.qr(RANDOM.normal(size=(6, 2)))[0].T
    drawn = sample.sample_of(isopleth.HDBSCAN().fit(BLOBS @ plane).model_)
    assert drawn.kind == "projection"
    np.testing.assert_allclose(pdist(drawn.positions), pdist(BLOBS), atol=1e-6)


def test_a_sample_is_bounded_and_keeps_the_outliers(monkeypatch):
    monkeypatch.setattr(sample, "MAX_DOTS", 30)
    points = np.concatenate([RANDOM.normal(size=(2000, 2)), [[60, 60]]])
    estimator = isopleth.Outliers().fit(points)
    drawn = sample.sample_of(estimator.model_)
    healthy, flagged = estimator.plot().axes[0].lines
    assert healthy.get_color() == PALETTE[-1] != flagged.get_color()
    assert len(drawn.rows) <= 33
    assert 2000 in drawn.rows
    np.testing.assert_array_equal(drawn.positions, points[drawn.rows])


def test_series_are_lines_of_bounded_length():
    series = RANDOM.normal(size=(12, 300))
    drawn = sample.sample_of(isopleth.KMedoids(2, distance="dtw").fit(series).model_)
    assert (drawn.kind, set(drawn.lengths)) == ("series", {sample.MAX_STEPS})
    for line, values in zip(drawn.lines(), series, strict=True):
        np.testing.assert_array_equal(line[:, 1], values[line[:, 0].astype(int)])
        assert line[[0, -1], 0].tolist() == [0, 299]


def test_column_names_stay_text():
    names = [r"$\frac{$ --><script>alert(1)</script>", "a\x07b $x^2$"]
    estimator = isopleth.HDBSCAN().fit(pd.DataFrame(BLOBS, columns=names))
    picture = ElementTree.fromstring(render(estimator.model_, "scatter", Cut(), "svg"))
    assert not [element for element in picture.iter() if element.tag.endswith("script")]
    assert estimator.plot().axes[0].get_xlabel() == names[0]


def test_threads_draw_the_same_pictures(fitted):
    kinds = ["tree", "scatter"] * 2
    with ThreadPoolExecutor(4) as pool:
        pictures = list(pool.map(lambda kind: render(fitted.model_, kind, Cut(), "png"), kinds))
    assert pictures[:2] == pictures[2:]
    assert imread(io.BytesIO(pictures[0])).shape[:2] == (650, 1040)


def test_the_service_starts_without_the_plotting_libraries():
    code = "import sys, isopleth.service.api.pictures, isopleth.service.api.explorer; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "bokeh"} & set(modules)
