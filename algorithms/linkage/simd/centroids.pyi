from collections.abc import Callable

import numpy as np

from isopleth.algorithms.neighbors.boxes import Boxes

class Centroids:
    def __init__(self, boxes: Boxes, members: np.ndarray) -> None: ...
    def sweep(self, report: Callable[[float], None]) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
