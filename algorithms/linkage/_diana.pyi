from collections.abc import Callable

import numpy as np

class Diana:
    def __init__(self, distances: np.ndarray, counts: np.ndarray) -> None: ...
    def run(self, report: Callable[[float], None]) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
