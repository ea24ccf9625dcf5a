"""The branches of a density tree, each of which may be a cluster or a clump that came by chance.

Where a node splits, its largest child carries it on, and each other child begins a branch. So a branch ends
in one leaf, and any cut is a set of branches: those whose leaves come first in its clusters.
"""

import math

import numpy as np

from isopleth.algorithms.auto._subtrees import add_up, best_beneath
from isopleth.algorithms.auto.landscape import Landscape
from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.sampling import evenly
from isopleth.algorithms.hierarchy._nodes import lowest_beneath
from isopleth.algorithms.neighbors.pairs import matrix
from isopleth.algorithms.quality.scores import affordable_sample

# A branch has as many records as a core distance counts, within these bounds.
LEAST_SIZES = 3, 8
MEASURED_POINTS = 128
MIN_MEASURED = 3
# A remote group's gap is this many times both its own radii and the mean distance of any two points.
REMOTE = 2


class Branches:
    """A node's core is the records that it holds. Its basin also has the noise that is nearest to them."""

    def __init__(self, landscape: Landscape) -> None:
        self.landscape, tree = landscape, landscape.tree
        low, high = LEAST_SIZES
        self.least_size = min(max(landscape.neighbours, low), high, max(math.isqrt(tree.records), 2))
        self.condensed = fine = landscape.hierarchy.condense_tree(self.least_size)
        # Leaves are ranked in the order of their slots, so that each node has one run of them.
        leaves = np.flatnonzero(fine.leaves())
        self.leaves = leaves[fine.starts[leaves].argsort()]
        self.leaf_starts = fine.starts[self.leaves]
        self.first_leaves = self.leaf_starts.searchsorted(fine.starts)
        self.leaf_stops = self.leaf_starts.searchsorted(fine.starts + fine.sizes)
        children = np.arange(fine.root_count, len(fine))
        heirs = children[self.first_leaves[children] == self.first_leaves[fine.parents[children]]]
        # The last entry serves the roots, of which the largest is the trunk.
        heir_of = np.full(len(fine) + 1, fine.sizes[: fine.root_count].argmax() if len(fine) else 0)
        heir_of[fine.parents[heirs]] = heirs
        self.nodes = np.flatnonzero(heir_of[fine.parents] != np.arange(len(fine)))
        self.rivals = heir_of[fine.parents[self.nodes]]
        self.sizes, self.births = fine.sizes[self.nodes], fine.births[self.nodes]
        ranks = np.full(len(fine) + 1, -1, np.int32)
        ranks[self.leaves] = np.arange(len(leaves))
        self.leaf_of_point = tree.flood(ranks.take(fine.exit_nodes), math.inf)
        self._cores, self._basins = self._moments()
        self.shares = self._basins[0, self.nodes] / tree.records

    def __len__(self) -> int:
        return len(self.nodes)

    def _moments(self) -> np.ndarray:
        """For each node's core and basin: the records, the points, and the sums of levels and squares."""
        fine, counts, levels = self.condensed, self.landscape.tree.counts, self.landscape.point_levels
        sums, weighted = np.zeros((2, 4, len(fine))), counts * levels
        exits, basins = (owners.astype(np.intp) + 1 for owners in (fine.exit_nodes, self.leaf_of_point))
        for row, values in enumerate((counts.astype(float), None, weighted, weighted * levels)):
            sums[0, row] = np.bincount(exits, values, len(fine) + 1)[1:]
            sums[1, row, self.leaves] = np.bincount(basins, values, len(self.leaves) + 1)[1:]
        add_up(fine.parents, sums.reshape(8, len(fine)))
        return sums

    def features(self) -> np.ndarray:
        landscape = self.landscape
        level = landscape.levels(self.births)
        own, rival = self._sides(level).swapaxes(0, 1)
        size, excess, depth = np.log(self.sizes / self.least_size), own[0], own[1]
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
        landscape, fine, nodes = self.landscape, self.condensed, np.array([self.nodes, self.rivals])
        dimension, repeats = landscape.dimension, landscape.resolution.repeats
        records, points, sums, squares = np.stack([self._cores[:, nodes], self._basins[:, nodes]], axis=1)
        means = sums / records
        depths, deviations = level - means, np.sqrt(np.maximum(squares / records - means**2, 0))
        stabilities = fine.stabilities[None].clip(0)
        add_up(fine.parents, stabilities)
        offshoots = np.zeros(len(fine) + 1)
        np.minimum.at(offshoots, fine.parents[self.nodes], -self.sizes.astype(float))
        offshoots = -lowest_beneath(fine.parents, offshoots[:-1])[nodes]
        contrasts = [
            dimension * depths[0] * np.sqrt(records[0] / repeats),
            *(dimension * depths),
            *(dimension * deviations),
            4 * depths[0],
            dimension * (level - landscape.levels(fine.peaks[nodes])),
            4 * dimension * (level - landscape.levels(fine.deaths[nodes])),
            4 * dimension * np.log1p(np.exp(level + landscape.origin) * stabilities[0, nodes] / records[0]),
        ]
        amounts = [
            *(records / repeats),
            points[0],
            (offshoots + self.least_size) / records[0],
            self.leaf_stops[nodes] - self.first_leaves[nodes],
        ]
        return np.concatenate([np.arcsinh(contrasts), np.log(amounts)])

    def _parents(self, level: np.ndarray) -> list[np.ndarray]:
        """What the node that splits is like. The roots of a forest have none."""
        fine, landscape = self.condensed, self.landscape
        parents, beneath = fine.parents[self.nodes], np.zeros(len(fine))
        best_beneath(fine.parents, fine.stabilities, beneath)
        is_root, stability = parents < 0, fine.stabilities[parents].clip(0)
        return [
            is_root,
            fine.parents[parents] < 0,
            np.log(np.where(is_root, fine.root_count, fine.child_counts[parents])),
            np.arcsinh(4 * landscape.dimension * (landscape.levels(fine.births[parents]) - level)) * ~is_root,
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
        is_tight = self.landscape.levels(self.births) - sums / records > math.log(REMOTE)
        is_far = np.minimum(self.births, self.landscape.top) > REMOTE * self._measured[1].mean()
        return is_tight & is_far & (self.sizes >= LEAST_SIZES[1])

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
        chances = 1 / (1 + np.exp(-log_odds.clip(-30, 30), dtype=float))
        weights = chances * np.sqrt(self.shares)
        others = weights.sum() - weights + 1e-3
        traits = np.array([np.log(self.shares), np.log(self.sizes), self.landscape.levels(self.births)])
        traits[2] *= self.landscape.dimension
        unlike = ((traits * weights).sum(axis=1, keepdims=True) - traits * weights.sum()) / others
        ascending = self.sizes.argsort(kind="stable")
        smaller = self.sizes[ascending].searchsorted(self.sizes, "right")
        larger = (chances.sum() - chances[ascending].cumsum()[smaller - 1]).clip(0)
        by_leaf = np.bincount(self.first_leaves[self.nodes] + 1, chances, len(self.leaves) + 1).cumsum()
        sides = np.array([self.nodes, self.rivals])
        within = by_leaf[self.leaf_stops[sides]] - by_leaf[self.first_leaves[sides] + 1]
        expected = np.array([chances.sum() - chances, others, larger, *within])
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
