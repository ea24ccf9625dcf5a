import numpy as np

MAX_FIELDS: int
TIERS: int
RARITIES: int
DIFFERS: np.ndarray
TIER_OF_LEVEL: np.ndarray

class Scale:
    prior: float
    def __init__(self, prior: float, kin_fields: np.ndarray, *tables: np.ndarray) -> None: ...
    def fields(self, outcomes: np.ndarray) -> np.ndarray: ...
    def log_odds(self, outcomes: np.ndarray) -> np.ndarray: ...
