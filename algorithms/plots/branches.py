"""A condensed tree, trimmed to what a picture can show and laid out from left to right."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import cached

from isopleth.algorithms.core.merge_tree import follow_links
from isopleth.algorithms.core.sampling import even_ranks, evenly
from isopleth.algorithms.hierarchy.condensed_tree import CondensedTree
from isopleth.algorithms.hierarchy.hierarchy import Hierarchy, Linkage

MAX_LEAVES = 100
MAX_SAMPLED = 50_000
PROFILE_STEPS = 24
GAP = 0.5  # the share of the records' width that is added to keep the leaves apart


@dataclass(frozen=True)
class DrawnBranches:
    """A branch runs from one drawn split to the next, past any twigs left out. Parents come first."""

    nodes: np.ndarray  # the node that it starts with
    last_nodes: np.ndarray
    parents: np.ndarray  # a branch, or -1
    sizes: np.ndarray
    starts: np.ndarray  # heights; a root's is infinite
    ends: np.ndarray
    # Heights from its start to its end, and how many records it holds at each.
    profiles: list[tuple[np.ndarray, np.ndarray]]
    # For every node of the whole tree, the rank by size of its heavy path. See `_lines`.
    lines: np.ndarray
    hidden_leaves: int

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def is_leaf(self) -> np.ndarray:
        return ~np.isin(np.arange(len(self)), self.parents)

    def centres(self, by_size: bool) -> np.ndarray:
        """Siblings stand side by side, largest first: with room for their records, or evenly by leaves."""
        is_leaf = self.is_leaf
        total = self.sizes[self.parents < 0].sum()
        own = self.sizes + GAP * total / max(is_leaf.sum(), 1) if by_size else np.ones(len(self))
        needs, beneath = np.zeros(len(self)), np.zeros(len(self) + 1)
        for branch in reversed(range(len(self))):
            needs[branch] = max(own[branch], beneath[branch])
            beneath[self.parents[branch]] += needs[branch]
        # The last entry is the roots' parent.
        widths, taken, centres = beneath.copy(), np.zeros(len(self) + 1), np.zeros(len(self))
        for branch in np.argsort(-self.sizes, kind="stable").tolist():
            parent = self.parents[branch]
            widths[branch] = widths[parent] * needs[branch] / beneath[parent]
            taken[branch], centres[branch] = taken[parent], taken[parent] + widths[branch] / 2
            taken[parent] += widths[branch]
        return centres


def _lines(condensed: CondensedTree) -> np.ndarray:
    """The rank of each node's heavy path, largest first.

    A path starts at a root or at a smaller sibling, and follows the largest children down to a leaf.
    """
    parents, sizes, every = condensed.parents, condensed.sizes, np.arange(len(condensed))
    largest_child = np.zeros(len(condensed) + 1, np.int64)
    keys = sizes.astype(np.int64) * len(every) + every[::-1]
    np.maximum.at(largest_child, parents, keys)
    heads = follow_links(np.where((parents >= 0) & (keys == largest_child[parents]), parents, every))
    firsts = np.flatnonzero(heads == every)
    ranks = np.zeros(len(every), np.int32)
    ranks[firsts[np.argsort(-sizes[firsts], kind="stable")]] = np.arange(len(firsts))
    return ranks[heads]


@cached(WeakKeyDictionary(), key=lambda _, condensed: condensed)
def branches_of(hierarchy: Hierarchy, condensed: CondensedTree) -> DrawnBranches:
    """Keeps the MAX_LEAVES largest heavy paths. A subtree that is left out is called a twig."""
    parents, every, lines = condensed.parents, np.arange(len(condensed)), _lines(condensed)
    is_drawn = lines < MAX_LEAVES
    splits = np.bincount(parents[is_drawn] + 1, minlength=len(every) + 1)[1:] > 1
    is_first = is_drawn & ((parents < 0) | splits[parents])
    nodes = np.flatnonzero(is_first)
    numbers = np.full(len(every) + 1, -1)
    numbers[nodes] = np.arange(len(nodes))
    branch_of = np.append(numbers[follow_links(np.where(is_first | (parents < 0), every, parents))], -1)
    last_nodes = np.zeros(len(nodes), np.intp)
    np.maximum.at(last_nodes, branch_of[:-1][is_drawn], every[is_drawn])
    branch_parents, sizes = branch_of[parents[nodes]], condensed.sizes[nodes]
    starts, ends = condensed.births[nodes], hierarchy.ends(condensed)[last_nodes]

    # The profiles: a sample of points shows at which heights each branch loses its records.
    points = evenly(len(condensed.tree.counts), MAX_SAMPLED)
    points = points[branch_of[condensed.exit_nodes[points]] >= 0]
    exit_nodes = condensed.exit_nodes[points]
    # A twig that is left out leaves its branch all at once.
    twigs = follow_links(np.where(is_drawn | is_drawn[parents] | (parents < 0), every, parents))[exit_nodes]
    last_heights = (
        condensed.exit_distances if isinstance(hierarchy, Linkage) else hierarchy.presence(condensed)
    )
    leaving = np.where(is_drawn[exit_nodes], last_heights[points], condensed.births[twigs])
    order = np.lexsort((-leaving, branch_of[exit_nodes]))
    bounds = np.searchsorted(branch_of[exit_nodes][order], np.arange(len(nodes) + 1))
    passed_on = np.bincount(branch_parents + 1, sizes, len(nodes) + 1)[1:]
    profiles = []
    for branch in range(len(nodes)):
        own = order[bounds[branch] : bounds[branch + 1]]
        steps = even_ranks(len(own), PROFILE_STEPS)
        weights = condensed.tree.counts[points[own]]
        gone = (np.cumsum(weights) - weights)[steps] / max(weights.sum(), 1)
        heights = leaving[own[steps]].clip(ends[branch], starts[branch])
        held = sizes[branch] - gone * (sizes[branch] - passed_on[branch])
        last = passed_on[branch] or (held[-1] if len(held) else sizes[branch])
        profiles.append((np.r_[starts[branch], heights, ends[branch]], np.r_[sizes[branch], held, last]))
    hidden = max(int(lines.max(initial=0)) + 1 - MAX_LEAVES, 0)
    return DrawnBranches(nodes, last_nodes, branch_parents, sizes, starts, ends, profiles, lines, hidden)
