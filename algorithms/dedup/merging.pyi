import numpy as np

from isopleth.algorithms.dedup.comparing import Comparer
from isopleth.algorithms.dedup.weighing import Scale

class Clusters:
    def __init__(
        self,
        comparer: Comparer,
        scale: Scale,
        by_singles: tuple[float, float, float],
        rows: np.ndarray,
        apart: np.ndarray,
    ) -> None: ...
    def merges(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
    def force(self, together: np.ndarray) -> None: ...
    def founders(self) -> np.ndarray: ...
    def judge(self, a: np.ndarray, b: np.ndarray) -> np.ndarray: ...
    def sweep(
        self,
        order: np.ndarray,
        a: np.ndarray,
        b: np.ndarray,
        rivalry: np.ndarray,
        log_odds: np.ndarray,
        judged_size: np.ndarray,
        bar: float,
    ) -> None: ...
