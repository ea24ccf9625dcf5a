import numpy as np

from isopleth.algorithms.hierarchy.condensed_tree import CondensedTree
from isopleth.algorithms.hierarchy.neighbour_lists import NeighbourLists
from isopleth.algorithms.hierarchy.placement import QueryNeighbours

def nearest_core(lists: NeighbourLists, core_distances: np.ndarray, eps: float) -> np.ndarray: ...
def approximate_predict(
    queries: QueryNeighbours,
    condensed: CondensedTree,
    labels: np.ndarray,
    births: np.ndarray,
    deaths: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]: ...
def boundary_entries(
    lists: NeighbourLists, query_cores: np.ndarray, core_distances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]: ...
