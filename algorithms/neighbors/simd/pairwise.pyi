import numpy as np

from isopleth.algorithms.core.points import Geometry
from isopleth.algorithms.neighbors.simd.probe import Pairing

class Finish:
    def __init__(self, geometry: Geometry, factor: float) -> None: ...
    def distances(self, keys: np.ndarray) -> np.ndarray: ...
    def limit(self, distance: float) -> float: ...
    def limits(self, distances: float | np.ndarray) -> np.ndarray: ...

def fill_pairs(
    pairing: Pairing,
    finish: Finish,
    queries: np.ndarray,
    references: np.ndarray,
    limit: float,
    distances: np.ndarray,
    span: tuple[int, int],
) -> None: ...
def fill_rows(pairing: Pairing, finish: Finish, distances: np.ndarray, span: tuple[int, int]) -> None: ...
