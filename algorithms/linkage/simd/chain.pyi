from collections.abc import Callable

import numpy as np

class Chain:
    def __init__(
        self,
        counts: np.ndarray,
        average: bool,
        measure: Callable[[int, np.ndarray], tuple[np.ndarray, np.ndarray]],
        block: int,
    ) -> None: ...
    def run(self, report: Callable[[float], None]) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
