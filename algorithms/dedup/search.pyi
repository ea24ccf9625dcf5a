import numpy as np

from isopleth.algorithms.dedup.index import InvertedIndex

class CandidateSearch:
    def __init__(self, index: InvertedIndex, budget: int) -> None: ...
    def nearest(self, queries: np.ndarray, others: int, own: int) -> tuple[np.ndarray, np.ndarray]: ...
