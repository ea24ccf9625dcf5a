"""A k-d tree over whatever coordinates the parts have. With none, a search of it is a blocked scan."""

import math
from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.core.points import LANES, Norm, Part, Points
from isopleth.algorithms.core.progress import SERIAL, Progress, spans
from isopleth.algorithms.neighbors.prepared import PreparedParts, exact_first, payloads_at, surrogate_parts
from isopleth.algorithms.neighbors.simd.evaluator import Pairing
from isopleth.algorithms.neighbors.simd.kd_tree import KdTree
from isopleth.algorithms.neighbors.wide import PrincipalAxes, WideComparer, is_wide

# A chunk is long enough to be worth a thread, and short enough for a cancel to be noticed.
MIN_CHUNK_NANOSECONDS = 3e5
MAX_CHUNK_NANOSECONDS = 2e8
CHUNKS = 64
# A cautious guess: if another part has coordinates to prune by, a kernel measures one pair in this many.
PRUNED_BY = 16
# Weights of columns in choosing a split, where a number's is 1. A split between categories separates its
# sides fully, and a column that only bounds a kernel's distance prunes less.
CATEGORY_WORTH = 2
BOUND_WORTH = 0.5
# Cache blocking: the size of a block of leaves, and the number of columns from which it helps.
BLOCK_BYTES = 2**18
BLOCKED_WIDTH = 8


@dataclass(frozen=True)
class Queries:
    """Points to search from. `home_leaves` are the leaves that they fall in, and `order` sorts them by leaf.

    The index's own points are in that order already, and have neither.
    """

    pairing: Pairing
    order: np.ndarray | None = None
    home_leaves: np.ndarray | None = None


class Index:
    """Over some `rows` (int32) of the points. Point i of the index is `rows[order[i]]`."""

    def __init__(self, points: Points, rows: np.ndarray, progress: Progress) -> None:
        parts, self.surrogate = surrogate_parts(points)
        self._axes = {i: PrincipalAxes(part, rows) for i, part in enumerate(parts) if is_wide(part)}
        parts = self._bounded(parts, progress)
        self.tree = _tree(parts, rows, progress)
        self.order = self.tree.order
        self.rows = rows.take(self.order)
        parts = self._filtered(parts, self.rows, progress)
        self._prepared = PreparedParts(parts, self.rows)
        self.tree.enclose(self._prepared.blocks, _margins(parts))
        self.own = Queries(self._prepared.pair())
        self.has_kernels = any(part.comparer for part in parts)
        # With nothing to prune by, a search measures most pairs, so it should keep more of what it finds.
        self.costly = all(part.comparer for part in parts)
        # How many leaves apart the queries of a group may be. That matters less where little is pruned.
        self.spread = 2**30 if self.costly else 2 ** min(self.tree.width, 30)
        self.block_leaves = self._block_leaves(parts)

    def _block_leaves(self, parts: list[Part]) -> int:
        """For cache blocking: how many leaves fit in the cache together, or 0 if blocking would not help."""
        leaf_bytes = LANES * (8 * self.tree.width + sum(2 * len(axes.centre) for axes in self._axes.values()))
        # Other kernels keep much for each group of queries, and are not held up by memory.
        dense = sum(part.comparer is not None for part in parts) == len(self._axes)
        if (
            dense
            and self.tree.width >= BLOCKED_WIDTH
            and self.tree.size * leaf_bytes > 4 * LANES * BLOCK_BYTES
        ):
            return max(BLOCK_BYTES // leaf_bytes, 1)
        return 0

    def _bounded(self, parts: list[Part], progress: Progress) -> list[Part]:
        """Each wide part gets its principal axes as coordinates."""
        axes = self._axes
        return [axes[i].bounded(part, progress) if i in axes else part for i, part in enumerate(parts)]

    def _filtered(self, parts: list[Part], rows: np.ndarray | None, progress: Progress) -> list[Part]:
        """Keeps the payloads of these rows (of all, if None). Each wide part gets its 16-bit filter."""
        filtered = []
        for i, part in enumerate(parts):
            if i in self._axes:
                chosen = np.arange(len(part.present), dtype=np.int32) if rows is None else rows
                filtered.append(self._axes[i].filtered(part, chosen, progress))
            else:
                filtered += [part] if rows is None else payloads_at([part], rows)
        return exact_first(filtered)

    def queries(self, points: Points | None) -> Queries:
        if points is None:
            return self.own
        parts = self._bounded(surrogate_parts(points)[0], SERIAL)
        pairing = self._prepared.pair(self._filtered(parts, None, SERIAL))
        home_leaves = self.tree.home_leaves(pairing.queries)
        # A stable argsort, but far faster: each key holds a leaf above its query.
        keys = home_leaves.astype(np.int64) << 32 | np.arange(len(home_leaves))
        keys.sort()
        return Queries(pairing, keys.astype(np.int32), home_leaves)

    def chunks(self, count: int, neighbours: int) -> list[tuple[int, int]]:
        """Spans of `count` queries, by a rough estimate of a query's time. Threads play no part in it."""
        width = self.tree.width
        visited: float = self.tree.size
        if not self.has_kernels:
            visited = min(visited, (50 + neighbours) * 1.6 ** min(width, 50))
        elif not self.costly:
            visited /= PRUNED_BY
        query_nanoseconds = 100 + visited * (0.1 + width / 20 + self._prepared.kernel_nanoseconds)
        step = max(count / CHUNKS, MIN_CHUNK_NANOSECONDS / query_nanoseconds, 256 * bool(self.block_leaves))
        step = min(step, MAX_CHUNK_NANOSECONDS / query_nanoseconds)
        return spans(count, LANES * math.ceil(step / LANES))


def _tree(parts: list[Part], rows: np.ndarray, progress: Progress) -> KdTree:
    coordinates, slopes, caps = [], [], []
    for part in exact_first(parts):
        width, slope = part.coordinates.shape[1], part.factor * part.geometry.stretch
        coordinates.append(part.coordinates if part.is_complete else _missing_apart(part))
        is_category = part.geometry.norm == Norm.MISMATCHES
        if is_category:
            slope *= CATEGORY_WORTH
        elif part.comparer and part.comparer.screened:
            slope *= BOUND_WORTH
        slopes += [slope] * width
        caps += [slope if is_category else math.inf] * width
    return KdTree(coordinates, rows, np.array(slopes), np.array(caps), progress)


def _missing_apart(part: Part) -> np.ndarray:
    """Puts missing values at one far place, so the first splits set them apart and other boxes stay tight."""
    known = part.coordinates[part.present]
    low, high = (known.min(axis=0), known.max(axis=0)) if len(known) else (0.0, 0.0)
    return np.where(part.present[:, None], part.coordinates, high + 2 * (high - low) + np.abs(high) * 1e-9)


def _margins(parts: list[Part]) -> np.ndarray:
    """Boxes around projected vectors allow for the projection's rounding."""
    margins: list[float] = []
    for part in parts:
        rounding = 0.0
        if isinstance(part.comparer, WideComparer):
            rounding = 1e-12 * np.abs(part.coordinates[part.present]).max(initial=0)
        margins += [rounding] * part.coordinates.shape[1]
    return np.array(margins)
