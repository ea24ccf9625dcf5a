import numpy as np

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.neighbors.simd.blocks import Blocks

class KdTree:
    size: int
    width: int
    order: np.ndarray
    def __init__(
        self,
        matrices: list[np.ndarray],
        rows: np.ndarray,
        slopes: np.ndarray,
        caps: np.ndarray,
        progress: Progress,
    ) -> None: ...
    def enclose(self, points: Blocks, margins: np.ndarray) -> None: ...
    def home_leaves(self, queries: Blocks) -> np.ndarray: ...
