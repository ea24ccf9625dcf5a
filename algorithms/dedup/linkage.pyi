import numpy as np

class AverageLinkage:
    def __init__(
        self,
        a: np.ndarray,
        b: np.ndarray,
        chances: np.ndarray,
        sizes: np.ndarray,
        sources: np.ndarray,
        floor: float,
    ) -> None: ...
    def merge(self) -> tuple[np.ndarray, np.ndarray]: ...
