import numpy as np

from isopleth.algorithms.dedup.index import Index

class Search:
    def __init__(self, index: Index, budget: int) -> None: ...
    def nearest(self, queries: np.ndarray, k: int, least: float) -> np.ndarray: ...
