"""A weighted graph, as a list of edges."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Edges:
    """Edge i joins the points `a[i]` and `b[i]` (int32) at `weights[i]` (float64)."""

    a: np.ndarray
    b: np.ndarray
    weights: np.ndarray
