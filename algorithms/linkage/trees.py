"""Each hierarchy as the edges of a spanning tree: single linkage over those gives the hierarchy back."""

import numpy as np

from isopleth.algorithms.centres.boxes import LANES, Boxes
from isopleth.algorithms.centres.euclidean import coordinates_of
from isopleth.algorithms.indexes.pairs import Rows, matrix
from isopleth.algorithms.indexes.results import Edges
from isopleth.algorithms.indexes.space import Space
from isopleth.algorithms.linkage._splitting import Splitter
from isopleth.algorithms.linkage.simd.centroids import Centroids
from isopleth.algorithms.linkage.simd.chain import Chain
from isopleth.algorithms.progress import Progress, spans

FEW_CENTROIDS = 256
CELLS_AT_ONCE = 1 << 16


def single(space: Space, progress: Progress) -> Edges:
    return space.spanning_forest(space.nearest(1, progress.between(0, 0.1)), progress.between(0.1, 1))


def ward(space: Space, progress: Progress) -> Edges:
    """The boxes are packed again each time that half of the centroids are gone."""
    coordinates = coordinates_of(space.points)
    centroids, members = coordinates - coordinates[space.size // 2], space.counts.astype(float)
    points, merged = np.arange(space.size, dtype=np.int32), []
    while True:
        boxes, count = Boxes.of(centroids, 1 / members), len(points)
        merges = count - 1 if count <= FEW_CENTROIDS else count // 2
        step = progress.between(1 - count / space.size, 1 - (count - merges) / space.size)
        a, b, heights = Centroids(boxes, members).run(merges, step.report)
        merged.append((points[a], points[b], heights))
        if merges == count - 1:
            return Edges(*map(np.concatenate, zip(*merged, strict=True)))
        left = np.flatnonzero(members)
        centroids, members, points = (
            boxes.leaves[left // LANES, :-1, left % LANES],
            members[left],
            points[left],
        )


def by_chain(space: Space, average: bool, progress: Progress) -> Edges:
    """Average linkage, or else complete."""
    rows, threads = Rows(space.points), Progress(threads=progress.threads)
    share = LANES * max(CELLS_AT_ONCE // (LANES * space.size), 1)
    block = np.empty((share * progress.threads, space.size))

    def measure(first: int, last: int) -> np.ndarray:
        def fill(span: tuple[int, int]) -> None:
            rows.fill(space.points.take(first + np.arange(*span)), block[slice(*span)])

        threads.map(fill, spans(last - first, share))
        return block[: last - first]

    return Edges(*Chain(space.counts, average, measure, len(block)).run(progress.report))


def divisive(space: Space, progress: Progress) -> Edges:
    distances = matrix(space.points, space.points, progress.between(0, 0.6))
    return Edges(*Splitter(distances, space.counts).run(progress.between(0.6, 1).report))
