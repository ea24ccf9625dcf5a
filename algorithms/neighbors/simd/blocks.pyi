import numpy as np

class Blocks:
    size: int
    width: int
    def __init__(
        self, matrices: list[np.ndarray], rows: np.ndarray | None = None, present: np.ndarray | None = None
    ) -> None: ...
