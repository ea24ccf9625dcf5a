from collections.abc import Mapping

import numpy as np

from isopleth.algorithms.dedup.fitted_prior import Context

WIDTH: int
WIDE: int

class Network:
    prior: float
    def __init__(self, weights: Mapping[str, np.ndarray], context: Context) -> None: ...
    def weigh_pairs(
        self, whole: np.ndarray, fields: np.ndarray, levels: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
    def weigh_neighbourhoods(self, summaries: np.ndarray, neighbourhoods: np.ndarray) -> np.ndarray: ...
