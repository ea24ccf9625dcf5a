import numpy as np

from isopleth.algorithms.neighbors.index import Index, Queries

class NearestSearch:
    indices: np.ndarray
    surrogates: np.ndarray
    cores: np.ndarray
    last_listed: np.ndarray
    def __init__(
        self, index: Index, queries: Queries, counts: np.ndarray | None, k: int, list_size: int, limit: float
    ) -> None: ...
    def run(self, span: tuple[int, int]) -> None: ...
