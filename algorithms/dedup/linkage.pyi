import numpy as np

from isopleth.algorithms.dedup.constraints import ConstrainedSets

class AverageLinkage:
    def __init__(
        self,
        a: np.ndarray,
        b: np.ndarray,
        probabilities: np.ndarray,
        sizes: np.ndarray,
        sets: ConstrainedSets,
        floor: float,
    ) -> None: ...
    def merge(self) -> tuple[np.ndarray, np.ndarray]: ...
