import numpy as np

from isopleth.algorithms.hierarchy.neighbour_lists import NeighbourLists

def nearest_core(lists: NeighbourLists, core_distances: np.ndarray, eps: float) -> np.ndarray: ...
def approximate_predict(
    lists: NeighbourLists,
    query_cores: np.ndarray,
    core_distances: np.ndarray,
    exit_distances: np.ndarray,
    labels: np.ndarray,
    reaches: np.ndarray,
    deaths: np.ndarray,
    resolution: float,
) -> tuple[np.ndarray, np.ndarray]: ...
def boundary_entries(
    lists: NeighbourLists, query_cores: np.ndarray, core_distances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]: ...
