import numpy as np

DIMENSIONS: int

def average(
    offsets: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    places: np.ndarray,
    means: np.ndarray,
    span: tuple[int, int],
) -> None: ...
