"""Each hierarchy as the edges of a spanning tree: single linkage over those gives the hierarchy back."""

import numpy as np

from isopleth.algorithms.core.merge_tree import Edges
from isopleth.algorithms.core.points import LANES, Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.distances.euclidean import coordinates_of
from isopleth.algorithms.linkage._diana import Diana
from isopleth.algorithms.linkage._packing import packed_order
from isopleth.algorithms.linkage.simd.centroids import Centroids
from isopleth.algorithms.linkage.simd.chain import Chain
from isopleth.algorithms.neighbors.boxes import Boxes
from isopleth.algorithms.neighbors.pairs import References, matrix
from isopleth.algorithms.neighbors.space import Space

CELLS_AT_ONCE = 1 << 17
MIN_TILES = 4


def single(space: Space, progress: Progress) -> Edges:
    return space.spanning_forest(space.nearest(1, progress.between(0, 0.1)), progress.between(0.1, 1))


def ward(space: Space, progress: Progress) -> Edges:
    """Each sweep merges about half of the centroids away. The tree of boxes is then built again."""
    coordinates = coordinates_of(space.points)
    centroids, members = coordinates - coordinates[space.size // 2], space.counts.astype(float)
    points = np.arange(space.size, dtype=np.int32)
    merged = [(points[:0], points[:0], members[:0])]
    while (count := len(points)) > 1:
        order = packed_order(np.ascontiguousarray(centroids))
        members, points = members[order], points[order]
        boxes = Boxes.of(centroids.take(order, axis=0), 1 / members)
        step = progress.between(1 - count / space.size, 1 - count / 2 / space.size)
        a, b, heights = Centroids(boxes, members).sweep(step.report)
        merged.append((points[a], points[b], heights))
        left = np.flatnonzero(members)
        centroids = boxes.leaves[left // LANES, :-1, left % LANES]
        members, points = members[left], points[left]
    return Edges.concatenate(merged)


class _BlockDistances:
    """Measures the distances from one block of points to the blocks that have not been measured yet."""

    def __init__(self, points: Points, threads: int) -> None:
        self._points, self._threads = points, Progress(threads=threads)
        self.size = LANES * max(CELLS_AT_ONCE // (LANES * len(points)), MIN_TILES)
        self._cells = np.empty(self.size * len(points))
        self._prepare(np.arange(-(-len(points) // self.size)))

    def _prepare(self, blocks: np.ndarray) -> None:
        references = self._members(blocks)
        self._blocks, self._width, self._rows = blocks, len(references), References(references)

    def _members(self, blocks: np.ndarray) -> Points:
        members = (blocks[:, None] * self.size + np.arange(self.size)).ravel()
        return self._points.take(members[members < len(self._points)])

    def measure(self, block: int, waiting: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # Preparing references takes time, so finished blocks are dropped only once there are enough of them.
        if np.count_nonzero(waiting) < 0.85 * len(self._blocks):
            self._prepare(np.flatnonzero(waiting))
        queries = self._members(np.array([block]))
        distances = self._cells[: len(queries) * self._width].reshape(len(queries), -1)
        return self._blocks, self._rows.matrix(queries, self._threads, distances)


def nearest_neighbour_chain(space: Space, average: bool, progress: Progress) -> Edges:
    """Average linkage, or else complete."""
    blocks = _BlockDistances(space.points, progress.threads)
    return Edges(*Chain(space.counts, average, blocks.measure, blocks.size).run(progress.report))


def divisive(space: Space, progress: Progress) -> Edges:
    distances = matrix(space.points, space.points, progress.between(0, 0.6))
    return Edges(*Diana(distances, space.counts).run(progress.between(0.6, 1).report))
