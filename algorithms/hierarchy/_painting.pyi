import numpy as np

def labels_at(
    slots: np.ndarray, starts: np.ndarray, sizes: np.ndarray, labels: np.ndarray, slot_count: int
) -> np.ndarray: ...
