import numpy as np

from isopleth.algorithms.neighbors.boxes import Boxes

GAUSSIAN_REACH: float

class Climber:
    def __init__(self, boxes: Boxes, weights: np.ndarray, sums: np.ndarray, gaussian: bool) -> None: ...
    def climb(
        self, places: np.ndarray, densities: np.ndarray, steps: int, tolerance: float
    ) -> np.ndarray: ...

class ModeMerger:
    def __init__(self, boxes: Boxes) -> None: ...
    def absorb(self, order: np.ndarray) -> np.ndarray: ...
