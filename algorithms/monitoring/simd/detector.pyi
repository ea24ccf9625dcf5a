import numpy as np

QUIET_RECORDS: int

def fit_bytes(width: int) -> int: ...

class Detector:
    def __init__(
        self, width: int, size: int, rate: float, direction: int, timed: bool, compared: bool
    ) -> None: ...
    def judge(
        self, rows: np.ndarray, held: int, first: int, fresh: np.ndarray, learn: bool, fit: np.ndarray
    ) -> None: ...
