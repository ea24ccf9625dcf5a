"""From a generated table to rows that the networks learn from."""

from typing import NamedTuple

import numpy as np

from isopleth.algorithms.auto._subtrees import add_up
from isopleth.algorithms.auto.branches import Branches
from isopleth.algorithms.auto.cut_model import Weights, log_odds
from isopleth.algorithms.auto.density_cut import best_candidate, gains_of
from isopleth.algorithms.auto.density_params import default_k, default_min_samples, more_min_samples
from isopleth.algorithms.auto.landscape import Landscape
from isopleth.algorithms.auto.noise_height import Bands
from isopleth.algorithms.auto.priors import SHARE_POWER
from isopleth.algorithms.auto.resolution import Resolution
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.progress import SERIAL
from isopleth.algorithms.core.sampling import MAX_COPIES
from isopleth.algorithms.distances.euclidean import as_points
from isopleth.algorithms.hierarchy.hierarchy import Hierarchy
from isopleth.algorithms.hierarchy.level_graph import level_set_tree
from isopleth.algorithms.neighbors.dimension import local_dimension
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.reduction.diffusion import Diffusion
from training.cuts.generators.tables import generate

# How often a table is fitted with other neighbours, as a level-set tree, and with a max_distance.
OTHER_NEIGHBOURS, LEVEL_SETS, FORESTS = 0.28, 0.1, 0.04
# How often a grid is fitted again with more neighbours, and the copies of how many cells those cover.
RETRIES, RETRY_CELLS = 0.3, 60
# A table of these kinds gets weights if its uniform draw falls in this range.
WEIGHTED = 0.4, 0.48
CONTINUOUS = "mixture", "collage", "one_cloud", "layers", "lattice", "cores"
# A true cluster is found if some node matches it with this F1.
MIN_MATCH = 0.25
# The expected number of branches drawn from a table: by their weight, and among its true clusters.
DRAWN, DRAWN_CLUSTERS = 40, 25
# Tables of one cluster are drawn more often than callers send them, to show their variety.
ONE_CLUSTER_WEIGHT = 0.6
# These have groups that more neighbours would hide.
SMALL_GROUPS = "islands", "words", "templates", "duplicates"


class Example(NamedTuple):
    seed: int
    landscape: Landscape
    truth: np.ndarray  # of one record of each point


class Rows(NamedTuple):
    features: np.ndarray
    targets: np.ndarray
    weights: np.ndarray


def example(seed: int) -> Example:
    """The tree of a generated table. Most have the default settings, and some have a caller's own."""
    (kind, points, truth), rng = generate(seed), np.random.default_rng([seed, 1])
    if is_layout := kind in ("topics", "texts") and rng.random() < 0.85:
        points = as_points(Diffusion.learn(Space(points, SERIAL), SERIAL).places)
    draw, weights = rng.random(), None
    if WEIGHTED[0] < draw < WEIGHTED[1] and kind in CONTINUOUS and len(points) > 150:
        weights = _populations(np.random.default_rng([seed, 3]), len(points))
    space = Space(points, SERIAL, weights)
    count = default_min_samples(lambda count: space.nearest(count, SERIAL), space.records)
    if draw < OTHER_NEIGHBOURS and kind not in SMALL_GROUPS:
        count = max(min(int(rng.choice([2, 3, 4, 5, 10, 10, 12, 16, 24, 40])), len(points) // 6), 2)
    if is_level_set := draw < LEVEL_SETS and not is_layout:
        count = default_k(lambda count: space.nearest(count, SERIAL), space, points)
    tree, dimension = _tree(space, count, is_level_set)
    is_retried = draw > 1 - RETRIES and kind not in SMALL_GROUPS
    is_grid = is_retried and len(Resolution.of(tree.counts, points, space.row_of_point).steps)
    if is_grid and (more := more_min_samples(tree, RETRY_CELLS)):
        (tree, dimension), count = _tree(space, more, False), more
    if rng.random() < FORESTS and not is_layout and len(tree.heights):
        tree = _truncated(tree, rng.uniform(np.quantile(tree.heights, 0.98), tree.heights[-1]))
    landscape = Landscape(Hierarchy(tree), count, dimension, points, space.row_of_point, is_layout)
    return Example(seed, landscape, truth[space.row_of_point])


def _populations(rng: np.random.Generator, size: int) -> np.ndarray:
    """The weights of an aggregated table, such as one of towns."""
    weights = rng.lognormal(rng.uniform(1.5, 9), rng.choice([0, 0.5, 1, 1.5]), size)
    return np.ceil(weights * min(MAX_COPIES / 2 / weights.sum(), 1)).astype(np.int64)


def _tree(space: Space, count: int, is_level_set: bool) -> tuple[MergeTree, float]:
    neighbours = space.nearest(count + is_level_set, SERIAL)
    if is_level_set:
        tree = level_set_tree(space, neighbours, count, True, SERIAL)
    else:
        tree = space.density_tree(neighbours, SERIAL)
    return tree, local_dimension(neighbours.sampled_distances)


def _truncated(tree: MergeTree, max_distance: float) -> MergeTree:
    cores = np.where(tree.core_distances <= max_distance, tree.core_distances, np.inf)
    return MergeTree.from_edges(tree.edges.take(tree.heights <= max_distance), tree.counts, cores)


def true_branches(branches: Branches, truth: np.ndarray) -> np.ndarray:
    """Whether each branch is a cluster.

    Each true cluster marks one leaf of the node that matches it best. A true branch parts two marks.
    """
    condensed, counts = branches.condensed, branches.landscape.tree.counts
    held, reached = np.zeros((truth.max() + 1, len(condensed))), branches.leaf_of_point >= 0
    np.add.at(held, (truth[reached], branches.leaves[branches.leaf_of_point[reached]]), counts[reached])
    add_up(condensed.parents, held)
    # Noise in a basin counts for little against it.
    matches = 2 * held / (held.sum(axis=0) - 0.7 * held[0] + np.bincount(truth, counts)[:, None] + 1e-9)
    order = condensed.parents.argsort(kind="stable")
    bounds, marks = (
        condensed.parents[order].searchsorted(np.arange(len(condensed) + 1)),
        np.zeros(len(condensed) + 1),
    )
    for own, match in zip(held[1:], matches[1:], strict=True):
        if match[node := match.argmax()] >= MIN_MATCH:
            while len(children := order[bounds[node] : bounds[node + 1]]):
                node = children[own[children].argmax()]
            marks[branches.first_leaves[node] + 1] = 1
    marked, nodes = marks.cumsum(), branches.nodes
    before, parents = marked[branches.first_leaves[nodes]], condensed.parents[nodes]
    is_second = np.where(parents < 0, marked[-1] > 1, before > marked[branches.first_leaves[parents]])
    return (marked[branches.leaf_stops[nodes]] > before) & is_second


def branch_rows(each: Example, weights: Weights) -> Rows | None:
    """Rows for the first network while `weights` is empty, and then for the second."""
    if not len(branches := Branches(each.landscape)):
        return None
    features, is_true = branches.features(), true_branches(branches, each.truth)
    if weights:
        features = branches.context(features, log_odds(weights, "first", features))
    worth = branches.shares**SHARE_POWER
    worth *= (ONE_CLUSTER_WEIGHT if each.truth.max() == 1 else 1) / max(worth[is_true].sum(), 1)
    inclusion = np.maximum(DRAWN * worth / worth.sum(), DRAWN_CLUSTERS * is_true / max(is_true.sum(), 1))
    inclusion = inclusion.clip(max=1)
    drawn = np.random.default_rng([each.seed, 2]).random(len(inclusion)) < inclusion
    return Rows(features[drawn], is_true[drawn], (worth / inclusion)[drawn])


def noise_rows(each: Example, weights: Weights) -> Rows | None:
    """The share of noise in each band of the chosen cut. Clusters that the cut misses say nothing."""
    landscape, truth, counts = each.landscape, each.truth, each.landscape.tree.counts
    branches = Branches(landscape)
    _, _, condensed, clusters = best_candidate(branches, gains_of(branches, weights))
    if not len(clusters) or not len((bands := Bands(landscape, condensed, clusters)).lows):
        return None
    labels = condensed.labels_at(condensed.layout.slots, clusters, np.arange(len(clusters), dtype=np.int32))
    shared = np.zeros((len(clusters) + 1, truth.max() + 1))
    np.add.at(shared, (labels, truth), counts)
    is_told = np.isin(truth, [0, *shared[:-1].argmax(axis=1)]) & np.isfinite(condensed.exit_distances)
    band = len(bands.lows) - bands.lows[::-1].searchsorted(condensed.exit_distances, "right")
    told, noise = (
        np.bincount(band, counts * own, len(bands.lows) + 1)[:-1] for own in (is_told, is_told & (truth == 0))
    )
    return Rows(bands.features(), noise / np.maximum(told, 1), told / np.maximum(bands.sizes, 1))
