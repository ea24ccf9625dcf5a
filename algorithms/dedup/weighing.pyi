import numpy as np

MOST_FIELDS: int
TIERS: int
RARITIES: int
TIER_OF_LEVEL: np.ndarray

class Scale:
    prior: float
    def __init__(
        self, prior: float, evidence: np.ndarray, ceiling: np.ndarray, boost: np.ndarray, implied: np.ndarray
    ) -> None: ...
    def fields(self, outcomes: np.ndarray) -> np.ndarray: ...
    def log_odds(self, outcomes: np.ndarray) -> np.ndarray: ...
