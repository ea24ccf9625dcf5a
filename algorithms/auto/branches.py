"""The branches of a density tree, each of which may be a cluster or a clump that came by chance.

Where a node splits, its largest child carries it on, and each other child begins a branch. So a branch ends
in one leaf, and any cut is a set of branches: those whose leaves come first in its clusters.
"""

import math

import numpy as np

from isopleth.algorithms.auto._subtrees import add_up, best_beneath
from isopleth.algorithms.auto.cut_model import logistic
from isopleth.algorithms.auto.landscape import Landscape
from isopleth.algorithms.auto.priors import REMOTE_GAP
from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.sampling import evenly
from isopleth.algorithms.hierarchy._nodes import lowest_beneath
from isopleth.algorithms.neighbors.pairs import matrix
from isopleth.algorithms.quality.scores import affordable_sample

# These numbers, and those in the features below, are part of the fitted model.
# The smallest branch has as many records as a core distance counts, within these bounds.
MIN_SIZE_BOUNDS = 3, 8
# Mean distances come from this many points, and count for a branch that has this many of them.
MEASURED_POINTS = 128
MIN_MEASURED = 3


class Branches:
    """`nodes` are where the branches begin, and `rivals` the largest siblings that they split from.

    A node's core is the records that it holds. Its basin also has the noise that is nearest to them.
    """

    def __init__(self, landscape: Landscape) -> None:
        self.landscape, tree = landscape, landscape.tree
        low, high = MIN_SIZE_BOUNDS
        self.min_size = min(max(landscape.neighbours, low), high, max(math.isqrt(tree.records), 2))
        self.condensed = condensed = landscape.hierarchy.condense_tree(self.min_size)
        # Leaves are ranked in the order of their slots, so that each node has one run of them.
        leaves = np.flatnonzero(condensed.leaves())
        self.leaves = leaves[condensed.starts[leaves].argsort()]
        self.leaf_starts = condensed.starts[self.leaves]
        self.first_leaves = self.leaf_starts.searchsorted(condensed.starts)
        self.leaf_stops = self.leaf_starts.searchsorted(condensed.starts + condensed.sizes)
        children = np.arange(condensed.root_count, len(condensed))
        heirs = children[self.first_leaves[children] == self.first_leaves[condensed.parents[children]]]
        # The last entry serves the roots, of which the largest is the trunk.
        heir_of = np.full(
            len(condensed) + 1, condensed.sizes[: condensed.root_count].argmax() if len(condensed) else 0
        )
        heir_of[condensed.parents[heirs]] = heirs
        self.nodes = np.flatnonzero(heir_of[condensed.parents] != np.arange(len(condensed)))
        self.rivals = heir_of[condensed.parents[self.nodes]]
        self.sizes, self.births = condensed.sizes[self.nodes], condensed.births[self.nodes]
        ranks = np.full(len(condensed) + 1, -1, np.int32)
        ranks[self.leaves] = np.arange(len(leaves))
        self.leaf_of_point = tree.flood(ranks.take(condensed.exit_nodes), math.inf)
        self._cores, self._basins = self._moments()
        self.shares = self._basins[0, self.nodes] / tree.records

    def __len__(self) -> int:
        return len(self.nodes)

    def _moments(self) -> np.ndarray:
        """For each node's core and basin: the records, the points, and the sums of levels and squares."""
        condensed, counts, levels = self.condensed, self.landscape.tree.counts, self.landscape.point_levels
        sums, weighted = np.zeros((2, 4, len(condensed))), counts * levels
        exits, basins = (owners.astype(np.intp) + 1 for owners in (condensed.exit_nodes, self.leaf_of_point))
        for row, values in enumerate((counts.astype(float), None, weighted, weighted * levels)):
            sums[0, row] = np.bincount(exits, values, len(condensed) + 1)[1:]
            sums[1, row, self.leaves] = np.bincount(basins, values, len(self.leaves) + 1)[1:]
        add_up(condensed.parents, sums.reshape(8, len(condensed)))
        return sums

    def features(self) -> np.ndarray:
        """A row for each branch, for the first network."""
        landscape = self.landscape
        level = landscape.levels(self.births)
        own, rival = self._sides(level).swapaxes(0, 1)
        size, excess, depth = np.log(self.sizes / self.min_size), own[0], own[1]
        return landscape.table(
            [
                own,
                rival,
                np.log(self.shares),
                *landscape.level_features(level),
                *self._parents(level),
                *_standings(np.array([size, excess, depth + size])),
                *self._spreads(),
            ]
        )

    def _sides(self, level: np.ndarray) -> np.ndarray:
        """Features x (the branch, its rival) x branches: how large each is, and how far it rises."""
        landscape, condensed, nodes = self.landscape, self.condensed, np.array([self.nodes, self.rivals])
        dimension, repeats = landscape.dimension, landscape.resolution.repeats
        records, points, sums, squares = np.stack([self._cores[:, nodes], self._basins[:, nodes]], axis=1)
        means = sums / records
        depths, deviations = level - means, np.sqrt(np.maximum(squares / records - means**2, 0))
        stabilities = condensed.stabilities[None].clip(0)
        add_up(condensed.parents, stabilities)
        offshoots = np.zeros(len(condensed) + 1)
        np.minimum.at(offshoots, condensed.parents[self.nodes], -self.sizes.astype(float))
        offshoots = -lowest_beneath(condensed.parents, offshoots[:-1])[nodes]
        contrasts = [
            dimension * depths[0] * np.sqrt(records[0] / repeats),
            *(dimension * depths),
            *(dimension * deviations),
            4 * depths[0],
            dimension * (level - landscape.levels(condensed.peaks[nodes])),
            4 * dimension * (level - landscape.levels(condensed.deaths[nodes])),
            4 * dimension * np.log1p(np.exp(level + landscape.origin) * stabilities[0, nodes] / records[0]),
        ]
        amounts = [
            *(records / repeats),
            points[0],
            (offshoots + self.min_size) / records[0],
            self.leaf_stops[nodes] - self.first_leaves[nodes],
        ]
        return np.concatenate([np.arcsinh(contrasts), np.log(amounts)])

    def _parents(self, level: np.ndarray) -> list[np.ndarray]:
        """What the node that splits is like. The roots of a forest have none."""
        condensed, landscape = self.condensed, self.landscape
        parents, beneath = condensed.parents[self.nodes], np.zeros(len(condensed))
        best_beneath(condensed.parents, condensed.stabilities, beneath)
        is_root, stability = parents < 0, condensed.stabilities[parents].clip(0)
        return [
            is_root,
            condensed.parents[parents] < 0,
            np.log(np.where(is_root, condensed.root_count, condensed.child_counts[parents])),
            np.arcsinh(4 * landscape.dimension * (landscape.levels(condensed.births[parents]) - level))
            * ~is_root,
            stability / (stability + beneath[parents].clip(0) + 1e-300) * ~is_root,
        ]

    @cached_property
    def _measured(self) -> tuple[np.ndarray, np.ndarray]:
        """A sample of the points, in the order of their leaves, and all of its distances."""
        landscape = self.landscape
        size = min(MEASURED_POINTS, affordable_sample(landscape.points))
        sample = evenly(len(self.leaf_of_point), size)
        sample = sample[self.leaf_of_point[sample].argsort(kind="stable")]
        points = landscape.points.take(landscape.row_of_point[sample])
        distances = matrix(points, points)
        distances[~np.isfinite(distances)] = landscape.top
        return sample, distances

    def are_remote(self) -> np.ndarray:
        """Whether each is a tight group that lies farther from all others than the table is wide."""
        records, _, sums, _ = self._cores[:, self.nodes]
        is_tight = self.landscape.levels(self.births) - sums / records > math.log(REMOTE_GAP)
        is_far = np.minimum(self.births, self.landscape.top) > REMOTE_GAP * self._measured[1].mean()
        return is_tight & is_far & (self.sizes >= MIN_SIZE_BOUNDS[1])

    def _spreads(self) -> list[np.ndarray]:
        """How far apart the two basins lie, against their widths, where a sample has enough of both."""
        sample, distances = self._measured
        sums = np.zeros((len(sample) + 1, len(sample) + 1))
        sums[1:, 1:] = distances.cumsum(axis=0).cumsum(axis=1)
        ranks = self.leaf_of_point[sample]
        # Within the branch, within its rival, and between them.
        sides = np.array([self.nodes, self.rivals, self.nodes, self.rivals])
        starts, stops = (
            ranks.searchsorted(self.first_leaves)[sides],
            ranks.searchsorted(self.leaf_stops)[sides],
        )
        (a, c), (b, d) = (ends[[[0, 1, 2], [0, 1, 3]], :] for ends in (starts, stops))
        pairs, fewest = (b - a) * (d - c - [[1], [1], [0]]), (stops - starts).min(axis=0)
        totals = sums[b, d] - sums[a, d] - sums[b, c] + sums[a, c]
        own, rival, between = np.maximum(totals / np.maximum(pairs, 1) / (distances.mean() or 1), 1e-6)
        ratios = np.log([between / own, between / rival, 2 * between / (own + rival), between])
        return [np.log1p(fewest), np.arcsinh(2 * ratios) * (fewest >= MIN_MEASURED)]

    def context(self, features: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
        """The features, and how each branch compares with those that a first look found likely."""
        probabilities = logistic(log_odds)
        weights = probabilities * np.sqrt(self.shares)
        others = weights.sum() - weights + 1e-3
        traits = np.array([np.log(self.shares), np.log(self.sizes), self.landscape.levels(self.births)])
        traits[2] *= self.landscape.dimension
        unlike = ((traits * weights).sum(axis=1, keepdims=True) - traits * weights.sum()) / others
        ascending = self.sizes.argsort(kind="stable")
        smaller = self.sizes[ascending].searchsorted(self.sizes, "right")
        larger = (probabilities.sum() - probabilities[ascending].cumsum()[smaller - 1]).clip(0)
        by_leaf = np.bincount(self.first_leaves[self.nodes] + 1, probabilities, len(self.leaves) + 1).cumsum()
        sides = np.array([self.nodes, self.rivals])
        within = by_leaf[self.leaf_stops[sides]] - by_leaf[self.first_leaves[sides] + 1]
        expected = np.array([probabilities.sum() - probabilities, others, larger, *within])
        added = [
            log_odds,
            np.full(len(self), log_odds.max()),
            np.arcsinh(unlike),
            np.log(expected.clip(0) + 0.01),
            (larger + 0.5) / (len(self) - smaller + 1),
        ]
        return np.hstack([features, np.vstack(added, dtype=np.float32).T])


def _standings(measures: np.ndarray) -> list[np.ndarray]:
    """Each branch's rank by each measure, and its lead over some others: clusters stand clear of clumps."""
    count, features = measures.shape[1], []
    for values in measures:
        ascending = np.sort(values)
        ranks = count - 1 - ascending.searchsorted(values)
        others = np.minimum([0 * ranks, ranks // 2, ranks + 1, 2 * ranks + 3], count)
        features += [np.log1p(ranks), np.arcsinh(2 * (values - np.append(ascending[::-1], 0)[others]))]
    return features
