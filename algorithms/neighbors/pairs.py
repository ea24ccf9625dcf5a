"""Distances without an index: of chosen pairs, or of all pairs."""

import math
from functools import partial

import numpy as np

from isopleth.algorithms.core.points import Part, Points
from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.neighbors.prepared import PreparedParts, exact_first, surrogate_parts
from isopleth.algorithms.neighbors.simd.pairwise import fill_pairs, fill_rows
from isopleth.algorithms.neighbors.wide import is_wide, with_kernel

CHUNK_NANOSECONDS = 2e6


def _parts(points: Points) -> list[Part]:
    return exact_first([with_kernel(part) if is_wide(part) else part for part in surrogate_parts(points)[0]])


class References:
    """References, prepared once, to measure from many queries."""

    def __init__(self, references: Points) -> None:
        self._references = references
        self._prepared, self._surrogate = PreparedParts(_parts(references)), surrogate_parts(references)[1]
        self._pair_nanoseconds = 1 + self._prepared.blocks.width / 10 + self._prepared.kernel_nanoseconds

    def fill(self, queries: Points, out: np.ndarray, progress: Progress | None = None) -> np.ndarray:
        """`out[i, j]` becomes the distance of query i and reference j."""
        assert out.shape == (len(queries), len(self._references))
        assert out.dtype == np.float64
        work = partial(fill_rows, self._prepared.pair(_parts(queries)), self._surrogate, out)
        row_nanoseconds = self._pair_nanoseconds * max(out.shape[1], 1)
        chunks = spans(len(queries), 16 * math.ceil(CHUNK_NANOSECONDS / row_nanoseconds / 16))
        (progress or Progress(threads=1)).map(work, chunks)
        return out

    def paired(
        self, queries: Points, a: np.ndarray, b: np.ndarray, progress: Progress, cutoff: float = math.inf
    ) -> np.ndarray:
        """From query `a[i]` to reference `b[i]`; infinite above the cutoff. Fastest sorted by `a`."""
        a, b = np.ascontiguousarray(a, np.int32), np.ascontiguousarray(b, np.int32)
        assert a.shape == b.shape
        out = np.empty(len(a))
        pairing = self._prepared.pair(None if queries is self._references else _parts(queries))
        work = partial(fill_pairs, pairing, self._surrogate, a, b, self._surrogate.cutoff(cutoff), out)
        progress.map(work, spans(len(a), 16 * math.ceil(CHUNK_NANOSECONDS / self._pair_nanoseconds / 256)))
        return out


def paired(
    queries: Points,
    a: np.ndarray,
    references: Points,
    b: np.ndarray,
    progress: Progress,
    cutoff: float = math.inf,
) -> np.ndarray:
    return References(references).paired(queries, a, b, progress, cutoff)


def matrix(queries: Points, references: Points, progress: Progress) -> np.ndarray:
    return References(references).fill(queries, np.empty((len(queries), len(references))), progress)
