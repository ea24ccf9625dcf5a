"""Bounding boxes over points that are already in a spatial order, sixteen children to a node.

For Ward's linkage, whose centroids move, and mean shift, which sums whole boxes. The k-d tree allows neither.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.core.points import LANES


def in_lanes(rows: np.ndarray, filler: float | np.ndarray) -> np.ndarray:
    """Rows x columns as groups x columns x 16."""
    whole, rest = divmod(len(rows), LANES)
    groups = np.empty((whole + bool(rest), rows.shape[1], LANES))
    by_row = groups.transpose(0, 2, 1)
    by_row[:whole] = rows[: whole * LANES].reshape(whole, LANES, rows.shape[1])
    by_row[whole:, :rest], by_row[whole:, rest:] = rows[whole * LANES :], filler
    return groups


def levels(leaves: np.ndarray, gather: Callable[..., np.ndarray], filler: float) -> list[np.ndarray]:
    """The nodes of each level, up to the root. Lane i of a node is its child i, reduced by `gather`."""
    found = [in_lanes(gather(leaves, axis=2), filler)]
    while len(found[-1]) > 1:
        found.append(in_lanes(gather(found[-1], axis=2), filler))
    return found


@dataclass(frozen=True)
class Boxes:
    """The last column is a value that each point carries, bounded like a coordinate; NaN marks no point.

    Node i of level l is `starts[l] + i`. Its children are 16 i + lane of the level below, or those leaves.
    """

    leaves: np.ndarray
    low: np.ndarray
    high: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, coordinates: np.ndarray, values: np.ndarray) -> "Boxes":
        leaves = in_lanes(np.column_stack([coordinates, values]), np.append(coordinates[-1], np.nan))
        low, high = levels(leaves, np.fmin.reduce, np.inf), levels(leaves, np.fmax.reduce, -np.inf)
        starts = np.cumsum([0, *map(len, low[:-1])], dtype=np.intp)
        return cls(leaves, np.concatenate(low), np.concatenate(high), starts)
