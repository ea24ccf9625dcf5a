import numpy as np

def sort_keys(weights: np.ndarray, index_bits: int) -> np.ndarray: ...
def gather(
    keys: np.ndarray,
    index_bits: int,
    a: np.ndarray,
    b: np.ndarray,
    weights: np.ndarray,
    sorted_a: np.ndarray,
    sorted_b: np.ndarray,
    sorted_weights: np.ndarray,
) -> bool: ...
def merge(
    a: np.ndarray, b: np.ndarray, heights: np.ndarray, counts: np.ndarray, births: np.ndarray
) -> tuple[np.ndarray, int, np.ndarray, np.ndarray]: ...
def founders(absorbed: np.ndarray, into: np.ndarray, points: int) -> np.ndarray: ...
def flood(a: np.ndarray, b: np.ndarray, labels: np.ndarray) -> np.ndarray: ...
