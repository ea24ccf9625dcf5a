"""The merge tree: how weighted points join into components as the height rises."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from isopleth.algorithms.core import _merging
from isopleth.algorithms.core.cached import cached_property


class Edges(NamedTuple):
    """A weighted graph: edge i joins the points `a[i]` and `b[i]` (int32) at `weights[i]` (float64)."""

    a: np.ndarray
    b: np.ndarray
    weights: np.ndarray

    def take(self, chosen: np.ndarray) -> "Edges":
        return Edges(self.a[chosen], self.b[chosen], self.weights[chosen])

    @classmethod
    def concatenate(cls, batches: Iterable[Sequence[np.ndarray]]) -> "Edges":
        return cls(*map(np.concatenate, zip(*batches, strict=True)))


@dataclass(frozen=True)
class MergeTree:
    """Point p stands for `counts[p]` records and appears at the height `core_distances[p]`.

    A component is named by one of its points, its founder (the representative, in union-find's terms).
    Merge i happens at `heights[i]`, and the heights ascend. It joins the component `absorbed[i]`, which has
    `sizes[i]` records, to `into[i]`, the largest of the components that meet at that height. Just below the
    height, `into[i]` had `kept[i]` records. Merges with the same height and `into` are one multi-way node.
    """

    edges: Edges  # edge i made merge i
    counts: np.ndarray
    core_distances: np.ndarray
    absorbed: np.ndarray
    into: np.ndarray
    sizes: np.ndarray
    kept: np.ndarray
    roots: np.ndarray  # the founders that nothing absorbs
    root_sizes: np.ndarray

    @classmethod
    def from_edges(cls, edges: Edges, counts: np.ndarray, core_distances: np.ndarray) -> "MergeTree":
        """Single linkage over any graph. An edge is finite, and at least the core distance of each end."""
        return cls._from_sorted(_by_weight(edges), counts, core_distances)

    @classmethod
    def _from_sorted(cls, edges: Edges, counts: np.ndarray, core_distances: np.ndarray) -> "MergeTree":
        counts, core_distances = np.ascontiguousarray(counts, np.int32), np.ascontiguousarray(core_distances)
        columns, cycles, roots, root_sizes = _merging.merge(edges, counts, core_distances)
        if cycles:
            needed = columns[0] >= 0
            edges, columns = edges.take(needed), columns.compress(needed, axis=1)
        absorbed, into, sizes, kept = columns
        return cls(edges, counts, core_distances, absorbed, into, sizes, kept, roots, root_sizes)

    def state(self) -> dict[str, np.ndarray]:
        a, b, heights = self.edges
        return {"a": a, "b": b, "heights": heights, "counts": self.counts, "births": self.core_distances}

    @classmethod
    def restore(cls, state: dict[str, np.ndarray]) -> "MergeTree":
        edges = Edges(state["a"], state["b"], state["heights"])
        return cls._from_sorted(edges, state["counts"], state["births"])

    @property
    def heights(self) -> np.ndarray:
        return self.edges.weights

    @cached_property
    def records(self) -> int:
        return int(self.root_sizes.sum())

    @cached_property
    def resolution(self) -> float:
        """Half of the smallest positive height. It replaces a height of 0, whose density is infinite."""
        cores, first = self.core_distances, self.heights.searchsorted(0, "right")
        least = float(min([cores[cores > 0].min(initial=np.inf), *self.heights[first : first + 1]]))
        return max(least / 2, 1e-290) if least < np.inf else 1.0

    def components(self, height: float) -> np.ndarray:
        """The founder of each point's component once every merge up to `height`, inclusive, is made."""
        made = self.heights.searchsorted(height, "right")
        return _merging.founders(self.absorbed[:made], self.into[:made], len(self.counts))

    def flood(self, labels: np.ndarray, height: float) -> np.ndarray:
        """Each point labelled -1 takes the label that reaches it over the lowest edges, up to `height`."""
        made = self.heights.searchsorted(height, "right")
        return _merging.flood(self.edges.a[:made], self.edges.b[:made], labels)


def _by_weight(edges: Edges) -> Edges:
    a, b = np.ascontiguousarray(edges.a, np.int32), np.ascontiguousarray(edges.b, np.int32)
    weights = np.ascontiguousarray(edges.weights, np.float64)
    # numpy sorts integers far faster than it argsorts, so each key packs a weight's top bits with its index.
    index_bits = len(weights).bit_length()
    keys = _merging.sort_keys(weights, index_bits)
    keys.sort()
    edges = Edges(a, b, weights)
    result = _merging.gather(keys, index_bits, *edges)
    return Edges(*result) if result else edges.take(weights.argsort(kind="stable"))


def follow_links(links: np.ndarray) -> np.ndarray:
    """Where each chain of links ends, at a node that links to itself."""
    while not np.array_equal(farther := links[links], links):
        links = farther
    return links
