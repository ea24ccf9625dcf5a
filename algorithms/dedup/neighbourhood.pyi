import numpy as np

FEATURES: int

def pair_up(
    rows: np.ndarray,
    neighbours: np.ndarray,
    lists: np.ndarray,
    places: np.ndarray,
    paired: np.ndarray,
    first_pair: int,
) -> tuple[np.ndarray, np.ndarray]: ...

class Neighbourhoods:
    def __init__(
        self,
        rows: np.ndarray,
        neighbours: np.ndarray,
        likeness: np.ndarray,
        lists: np.ndarray,
        others: int,
        log_odds: np.ndarray,
        cosines: np.ndarray,
        sources: np.ndarray,
        copies: np.ndarray,
        source_shares: np.ndarray,
    ) -> None: ...
    def describe(self, pairs: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray: ...
