import numpy as np

DIMENSIONS: int

def empty_places(size: int) -> np.ndarray: ...
def average(
    offsets: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    places: np.ndarray,
    means: np.ndarray,
    span: tuple[int, int],
) -> list[float]: ...
def repel(
    places: np.ndarray,
    shares: np.ndarray,
    mean: np.ndarray,
    fading: tuple[float, float],
    span: tuple[int, int],
) -> None: ...
