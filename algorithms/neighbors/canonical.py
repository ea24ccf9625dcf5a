"""An order of points by their content, so that nothing depends on the order of rows."""

import numpy as np

from isopleth.algorithms.core.points import Points, Ragged
from isopleth.algorithms.neighbors._contents import Contents


def _contents(points: Points) -> Contents:
    columns: list[tuple[np.ndarray, np.ndarray | None]] = []
    for part in points.parts:
        # Coordinates are NaN where a value is missing, so presence matters only without them.
        columns.append((part.coordinates if part.coordinates.shape[1] else part.present, None))
        columns += [(a.values, a.offsets) if isinstance(a, Ragged) else (a, None) for a in part.payload]
    return Contents(columns, len(points))


class DistinctRows:
    """`rows` in canonical order; the copies of distinct point i are `rows[starts[i]:starts[i + 1]]`."""

    def __init__(self, points: Points, kept: np.ndarray | None = None) -> None:
        self._contents = _contents(points)
        self._row_mask = (1 << len(points).bit_length()) - 1
        keys = self._contents.hashes(self._row_mask)
        self._keys = keys if kept is None else keys[kept]
        self._keys.sort()
        self.rows, self.starts = self._contents.collapse(self._keys, self._row_mask)

    def number(self, order: np.ndarray) -> tuple[np.ndarray, ...]:
        """With the distinct points put in `order`: the count of each, and each row's point, or -1."""
        return self._contents.number(self.rows, self.starts, order)

    def find(self, queries: Points) -> np.ndarray:
        """For each query, a kept row with the same content, or -1."""
        return self._contents.find(_contents(queries), self._keys, self._row_mask)


def canonical_order(points: Points, kept: np.ndarray | None = None) -> np.ndarray:
    """The rows, or those in the mask `kept`, sorted by a hash of their content."""
    return DistinctRows(points, kept).rows


def content_hashes(points: Points) -> np.ndarray:
    return _contents(points).hashes()
