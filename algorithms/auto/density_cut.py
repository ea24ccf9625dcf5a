"""Chooses the cut of a density tree, in one way for all data.

A fitted model gives each branch of the tree its chance of being a cluster. A candidate cut gains by the
likely branches that it keeps, and loses by the unlikely ones, so one cluster scores 0. The best candidate
then gets a height above which records are noise.
"""

import math
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from isopleth.algorithms.auto.branches import Branches
from isopleth.algorithms.auto.cut_model import Weights, log_odds, probabilities, shipped
from isopleth.algorithms.auto.landscape import Landscape
from isopleth.algorithms.auto.noise_height import Bands
from isopleth.algorithms.auto.priors import MIN_SIZE_SHARE, SHARE_POWER, SIZE_STEP
from isopleth.algorithms.hierarchy._nodes import outermost
from isopleth.algorithms.hierarchy.condensed_tree import CondensedTree
from isopleth.algorithms.hierarchy.cut import Cut, Kind

# A branch is worth keeping if it is more likely a cluster than not.
EVEN_ODDS = 0.5
KINDS: tuple[Kind, ...] = "eom", "leaf"
# Scores that differ by less differ by rounding.
TIE = 1e-12


class Candidate(NamedTuple):
    score: float
    cut: Cut
    condensed: CondensedTree
    clusters: np.ndarray  # its nodes


def best_density_cut(landscape: Landscape) -> Cut:
    weights, branches = shipped(), Branches(landscape)
    _, cut, condensed, clusters = best_candidate(branches, gains_of(branches, weights))
    if not len(clusters):
        return Cut("eom", cut.min_cluster_size)
    height = Bands(landscape, condensed, clusters).height(weights)
    epsilon = max(height, cut.epsilon or 0) if cut.allow_single_cluster else cut.epsilon
    return replace(cut, epsilon=epsilon, max_epsilon=height, noise="nearest", noise_distance=height)


def gains_of(branches: Branches, weights: Weights) -> np.ndarray:
    """What a cut gains by keeping each branch. It is negative for an unlikely one."""
    if not len(branches):
        return np.zeros(0)
    features = branches.features()
    features = branches.context(features, log_odds(weights, "first", features))
    # The model doubts a group of a hundredth of the records however far off it is, and would let it join.
    found = np.where(branches.are_remote(), 1, probabilities(weights, "second", features))
    return (found - EVEN_ODDS) * branches.shares**SHARE_POWER


def best_candidate(branches: Branches, gains: np.ndarray) -> Candidate:
    """Tries one cluster, and then `eom` and `leaf` at many sizes and epsilons. A tie goes to the first."""
    landscape, hierarchy, likely = branches.landscape, branches.landscape.hierarchy, gains > 0
    by_leaf = np.bincount(branches.first_leaves[branches.nodes], gains, len(branches.leaves) + 1)

    def scored(cut: Cut) -> Candidate:
        condensed = hierarchy.condense_tree(cut.min_cluster_size or 1)
        clusters = outermost(condensed, hierarchy.selected(condensed, cut))[0]
        score = by_leaf[branches.leaf_starts.searchsorted(condensed.starts[clusters])].sum()
        return Candidate(float(score), cut, condensed, clusters)

    usual = max(round(math.sqrt(landscape.tree.root_sizes.max())), branches.min_size)
    best = scored(Cut("eom", usual, landscape.top, allow_single_cluster=True))
    if not likely.any():
        return best
    epsilons, sizes, wanted = _epsilons(branches, gains), branches.sizes[likely], gains[likely]
    for size in _sizes(branches, gains, usual):
        # No cut can gain more than by all the likely branches that are large enough.
        most = wanted[sizes >= size].sum()
        for epsilon, kind in product(epsilons, KINDS):
            if most <= best.score + TIE:
                break
            if (found := scored(Cut(kind, size, epsilon))).score > best.score + TIE:
                best = found
    return best


def _sizes(branches: Branches, gains: np.ndarray, usual: int) -> list[int]:
    """The minimum cluster sizes to try: those that the likely branches span."""
    likely, lowest = branches.sizes[gains > 0], branches.min_size
    smallest = min(max(MIN_SIZE_SHARE * likely.min(), lowest), usual)
    return sizes_between(smallest, likely.max(), usual, _best_bound(branches.sizes, gains, lowest))


def sizes_between(low: float, high: float, usual: int, *others: float) -> list[int]:
    """Sizes at equal ratios, and any `others`, nearest to `usual` first."""
    first, stop = (math.ceil(math.log(size / usual, SIZE_STEP)) for size in (low, high))
    sizes = {round(usual * SIZE_STEP**step) for step in range(first, stop)}
    sizes |= {usual, *map(math.ceil, (low, *others))}
    return sorted(sizes, key=lambda size: (abs(math.log(size / usual)), size))


def _epsilons(branches: Branches, gains: np.ndarray) -> list[float | None]:
    """The epsilons to try. They undo low splits, which come of rounding, duplicates or a thin cluster."""
    births = np.minimum(branches.births, branches.landscape.top)
    return [None, *sorted({_best_bound(births, each, 0) for each in (gains, gains.clip(0))} - {0})]


def _best_bound(values: np.ndarray, gains: np.ndarray, lowest: float) -> float:
    """The bound, midway between two values, above which the branches gain most, or `lowest` for all."""
    distinct, places = np.unique(values, return_inverse=True)
    first = len(distinct) - 1 - int(np.bincount(places, gains)[::-1].cumsum().argmax())
    return math.sqrt(distinct[first - 1]) * math.sqrt(distinct[first]) if first else lowest
