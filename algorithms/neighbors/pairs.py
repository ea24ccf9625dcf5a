"""Distances without an index: of all pairs, or row by row."""

import math
from functools import partial

import numpy as np

from isopleth.algorithms.core.points import LANES, Part, Points
from isopleth.algorithms.core.progress import SERIAL, Progress, spans
from isopleth.algorithms.neighbors.prepared import PreparedParts, exact_first, surrogate_parts
from isopleth.algorithms.neighbors.simd.pairwise import fill_pairs, fill_rows
from isopleth.algorithms.neighbors.wide import is_wide, with_kernel

CHUNK_NANOSECONDS = 2e6


def _parts(points: Points) -> list[Part]:
    return exact_first([with_kernel(part) if is_wide(part) else part for part in surrogate_parts(points)[0]])


class References:
    """References, prepared once, to measure from many queries."""

    def __init__(self, references: Points) -> None:
        self.prepared, self.surrogate = PreparedParts(_parts(references)), surrogate_parts(references)[1]
        self.pair_nanoseconds = 1 + self.prepared.blocks.width / 10 + self.prepared.kernel_nanoseconds

    def matrix(
        self, queries: Points, progress: Progress = SERIAL, out: np.ndarray | None = None
    ) -> np.ndarray:
        """Queries x references, in `out` if it is given."""
        shape = len(queries), self.prepared.blocks.size
        out = np.empty(shape) if out is None else out
        assert (out.shape, out.dtype) == (shape, np.float64)
        work = partial(fill_rows, self.prepared.pair(_parts(queries)), self.surrogate, out)
        row_nanoseconds = self.pair_nanoseconds * max(shape[1], 1)
        progress.map(
            work, spans(len(queries), LANES * math.ceil(CHUNK_NANOSECONDS / row_nanoseconds / LANES))
        )
        return out


def matrix(queries: Points, references: Points, progress: Progress = SERIAL) -> np.ndarray:
    return References(references).matrix(queries, progress)


def paired(queries: Points, references: Points, cutoff: float = math.inf) -> np.ndarray:
    """From each query to the reference in the same row; infinite above the cutoff."""
    assert len(queries) == len(references)
    side, rows, out = References(references), np.arange(len(queries), dtype=np.int32), np.empty(len(queries))
    pairing, limit = side.prepared.pair(_parts(queries)), side.surrogate.cutoff(cutoff)
    for start, stop in spans(
        len(rows), LANES * math.ceil(CHUNK_NANOSECONDS / side.pair_nanoseconds / LANES**2)
    ):
        SERIAL.report(start / len(rows))
        fill_pairs(pairing, side.surrogate, rows[start:stop], rows[start:stop], limit, out[start:stop])
    return out
