"""Slow, plain versions of the trees, written from their definitions over a full distance matrix."""

from dataclasses import dataclass, field

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist


@dataclass
class Node:
    top: float
    members: frozenset
    children: list = field(default_factory=list)
    bottom: float = 0.0
    stability: float = 0.0

    def walk(self):
        yield self
        for child in self.children:
            yield from child.walk()


def reachability(data, k):
    distances = cdist(data, data)
    cores = np.sort(distances, axis=1)[:, k - 1]
    return np.maximum(distances, np.maximum.outer(cores, cores))


def level_graph(data, k):
    """Edges weigh their sparser end's radius. The diagonal holds the radii."""
    distances = cdist(data, data)
    radii = np.sort(distances, axis=1)[:, k - 1]
    lists = distances <= radii[:, None]
    return np.where(lists | lists.T, np.maximum.outer(radii, radii), np.inf)


def pieces(weights, members, height):
    """The components just below a height."""
    present = np.array([point for point in sorted(members) if weights[point, point] < height], int)
    joined, waiting, found = weights[present][:, present] < height, np.ones(len(present), bool), []
    while waiting.any():
        piece = joined[waiting.argmax()]
        while ((wider := joined[piece].any(axis=0)) != piece).any():
            piece = wider
        found.append(frozenset(present[piece].tolist()))
        waiting &= ~piece
    return found


def condensed(weights, min_size):
    """The roots."""
    # Only the weights of a spanning forest, and the births, can change a component. SciPy reads 0 as no edge.
    rows, columns = minimum_spanning_tree(np.where(np.isinf(weights), 0, weights + 1)).nonzero()
    heights = np.unique([*weights[rows, columns], *weights.diagonal()])[::-1]

    def grow(members, top):
        node, left = Node(top, members), members
        for height in heights[heights < top]:
            large = [piece for piece in pieces(weights, left, height) if len(piece) >= min_size]
            staying = large[0] if len(large) == 1 else frozenset()
            level = 1 / (height or heights[heights > 0].min(initial=2) / 2)
            node.stability += (len(left) - len(staying)) * (level - 1 / top)
            if not staying:
                node.bottom, node.children = height, [grow(piece, height) for piece in large]
                return node
            left = staying
        raise AssertionError("every node ends")

    roots = pieces(weights, range(len(weights)), np.inf)
    return [grow(root, np.inf) for root in roots if len(root) >= min_size]


def excess_of_mass(roots, max_size=np.inf):
    def best(node):
        below = [chosen for child in node.children for chosen in best(child)]
        keep = node.stability >= sum(chosen.stability for chosen in below) and len(node.members) <= max_size
        return [node] if keep else below

    candidates = roots[0].children if len(roots) == 1 else roots
    return {chosen.members for node in candidates for chosen in best(node)}


def leaves(roots):
    return {node.members for root in roots for node in root.walk() if not node.children}
