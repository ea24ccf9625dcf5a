import numpy as np

from isopleth.algorithms.dedup.comparison import RecordComparer
from isopleth.algorithms.dedup.evidence import Scale

class ClusterMerger:
    def __init__(
        self,
        comparer: RecordComparer,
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
        one_to_one_penalty: np.ndarray,
        log_odds: np.ndarray,
        judged_size: np.ndarray,
        bar: float,
    ) -> None: ...
