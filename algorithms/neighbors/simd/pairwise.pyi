import numpy as np

from isopleth.algorithms.core.points import Geometry
from isopleth.algorithms.neighbors.simd.evaluator import Pairing

class Surrogate:
    def __init__(self, geometry: Geometry, factor: float) -> None: ...
    def to_distances(self, surrogates: np.ndarray) -> np.ndarray: ...
    def cutoff(self, distance: float) -> float: ...
    def cutoffs(self, distances: float | np.ndarray) -> np.ndarray: ...

def fill_pairs(
    pairing: Pairing,
    surrogate: Surrogate,
    queries: np.ndarray,
    references: np.ndarray,
    limit: float,
    distances: np.ndarray,
    span: tuple[int, int],
) -> None: ...
def fill_rows(
    pairing: Pairing, surrogate: Surrogate, distances: np.ndarray, span: tuple[int, int]
) -> None: ...
