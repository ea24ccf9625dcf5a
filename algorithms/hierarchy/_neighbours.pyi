import numpy as np

from isopleth.algorithms.hierarchy.neighbour_lists import NeighbourLists

def nearest_core(lists: NeighbourLists, births: np.ndarray, eps: float) -> np.ndarray: ...
def join(
    lists: NeighbourLists,
    cores: np.ndarray,
    births: np.ndarray,
    falls: np.ndarray,
    labels: np.ndarray,
    reaches: np.ndarray,
    bottoms: np.ndarray,
    resolution: float,
) -> tuple[np.ndarray, np.ndarray]: ...
def boundary_entries(
    lists: NeighbourLists, cores: np.ndarray, births: np.ndarray
) -> tuple[np.ndarray, np.ndarray]: ...
