"""Tells the log lines whose template a fit never saw."""

import numpy as np

from isopleth.algorithms.core.points import Points
from isopleth.algorithms.neighbors.canonical import DistinctRows


class KnownTemplates:
    """The templates of the fitted records, which are one part of their points.

    "Rejected key" is near "Accepted key", yet another event. So nearness is no reason to join the lines of a
    template. It still is among lines that each differ, where a variable was not recognised.
    """

    def __init__(self, points: Points, part: int, weights: np.ndarray | None, min_lines: int) -> None:
        self._part = part
        self._distinct = distinct = DistinctRows(Points((points.parts[part],)))
        _, template_of_row = distinct.number(np.arange(len(distinct.starts) - 1, dtype=np.int32))
        self._is_common = (np.bincount(template_of_row, weights) >= min_lines)[template_of_row]

    def are_new(self, queries: Points, nearest_rows: np.ndarray) -> np.ndarray:
        """Whether each query has an unseen template, while its nearest fitted record has a common one."""
        part = queries.parts[self._part]
        return part.present & (self._distinct.find(Points((part,))) < 0) & self._is_common[nearest_rows]
