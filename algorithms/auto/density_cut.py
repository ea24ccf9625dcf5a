"""Chooses the cut of a density tree, in one way for all data.

A fitted model gives each branch of the tree its chance of being a cluster. A candidate cut gains by the
likely branches that it keeps, and loses by the unlikely ones, so one cluster scores 0. The best candidate
then gets a height above which records are noise.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from isopleth.algorithms.auto.branches import Branches
from isopleth.algorithms.auto.cut_model import Weights, chances, log_odds, shipped
from isopleth.algorithms.auto.landscape import Landscape
from isopleth.algorithms.auto.noise_height import Bands
from isopleth.algorithms.hierarchy._nodes import outermost
from isopleth.algorithms.hierarchy.condensed_tree import CondensedTree
from isopleth.algorithms.hierarchy.cut import Cut

# A branch is worth keeping from this chance on: to miss a cluster is a little worse than to split one.
CLUSTER_CHANCE = 0.4
# A branch matters as its share of the records to this power, so that small clusters are not outvoted.
SHARE_POWER = 0.75
SIZE_STEP = 1.3


class Candidate(NamedTuple):
    score: float
    cut: Cut
    condensed: CondensedTree
    clusters: np.ndarray  # its nodes


def best_density_cut(landscape: Landscape, weights: Weights | None = None) -> Cut:
    weights = weights or shipped()
    branches = Branches(landscape)
    _, cut, condensed, clusters = best_candidate(branches, gains_of(branches, weights))
    if not len(clusters):
        return Cut("eom", cut.min_cluster_size)
    height = Bands(landscape, condensed, clusters).height(weights)
    epsilon = max(height, cut.epsilon or 0) if cut.allow_single_cluster else cut.epsilon
    return replace(cut, epsilon=epsilon, max_epsilon=height, noise="nearest", noise_distance=height)


def gains_of(branches: Branches, weights: Weights) -> np.ndarray:
    if not len(branches):
        return np.zeros(0)
    features = branches.features()
    features = branches.context(features, log_odds(weights, "first", features))
    return (chances(weights, "second", features) - CLUSTER_CHANCE) * branches.shares**SHARE_POWER


def best_candidate(branches: Branches, gains: np.ndarray) -> Candidate:
    """Of equals, the first that is listed."""
    hierarchy = branches.landscape.hierarchy
    by_leaf = np.bincount(branches.first_leaves[branches.nodes], gains, len(branches.leaves) + 1)
    sizes, wanted = branches.sizes[gains > 0], gains[gains > 0]
    best = None
    for cut in _candidates(branches, gains):
        size = cut.min_cluster_size or 1
        # No cut can gain more than by all the likely branches that are large enough.
        if best and len(best.clusters) and wanted[sizes >= size].sum() <= best.score + 1e-12:
            continue
        condensed = hierarchy.condense_tree(size)
        clusters = outermost(condensed, hierarchy.selected(condensed, cut))[0]
        score = float(by_leaf[branches.leaf_starts.searchsorted(condensed.starts[clusters])].sum())
        if not best or score > best.score + 1e-12:
            best = Candidate(score, cut, condensed, clusters)
    assert best
    return best


def _candidates(branches: Branches, gains: np.ndarray) -> Iterator[Cut]:
    """One cluster, and then `eom` and `leaf` at sizes ever farther from the root of the records."""
    landscape, least, likely = branches.landscape, branches.least_size, gains > 0
    usual = max(round(math.sqrt(landscape.tree.root_sizes.max())), least)
    yield Cut("eom", usual, landscape.top, allow_single_cluster=True)
    if not likely.any():
        return
    smallest = min(max(branches.sizes[likely].min() / 2, least), usual)
    steps = np.arange(
        *np.ceil(np.log(np.array([smallest, branches.sizes[likely].max()]) / usual) / math.log(SIZE_STEP))
    )
    sizes = {round(size) for size in usual * SIZE_STEP**steps}
    sizes |= {usual, math.ceil(smallest), math.ceil(_best_bound(branches.sizes, gains, least))}
    births = np.minimum(branches.births, landscape.top)
    # An epsilon undoes the splits that rounding, copies or gaps in a thin cluster make below the real ones.
    epsilons = {_best_bound(births, each, 0) for each in (gains, gains.clip(0))} - {0}
    for size in sorted(sizes, key=lambda size: (abs(math.log(size / usual)), size)):
        for epsilon in (None, *sorted(epsilons)):
            yield Cut("eom", size, epsilon)
            yield Cut("leaf", size, epsilon)


def _best_bound(values: np.ndarray, gains: np.ndarray, least: float) -> float:
    """The bound, midway between two values, above which the branches gain most; `least` to keep them all."""
    distinct, places = np.unique(values, return_inverse=True)
    first = len(distinct) - 1 - int(np.bincount(places, gains)[::-1].cumsum().argmax())
    return math.sqrt(distinct[first - 1]) * math.sqrt(distinct[first]) if first else least
