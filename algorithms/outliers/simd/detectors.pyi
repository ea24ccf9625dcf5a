import numpy as np

def mean_gaps(distances: np.ndarray, neighbours: np.ndarray, counts: np.ndarray, out: np.ndarray) -> None: ...
def whitened_norms(
    coordinates: np.ndarray, centre: np.ndarray, axes: np.ndarray, out: np.ndarray
) -> None: ...
def look_up(
    values: np.ndarray,
    pivots: np.ndarray,
    knots: np.ndarray,
    neg_log_p: np.ndarray,
    cap: float,
    out: np.ndarray,
) -> None: ...
