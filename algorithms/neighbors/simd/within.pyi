import numpy as np

from isopleth.algorithms.neighbors.index import Index, Queries

PAIR: np.dtype

def pairs_under(
    index: Index, queries: Queries, query_limits: np.ndarray, span: tuple[int, int]
) -> np.ndarray: ...
