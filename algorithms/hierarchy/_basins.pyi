import numpy as np

Span = tuple[int, int]

def reaches(
    points: np.ndarray,
    keys: np.ndarray,
    counts: np.ndarray,
    k: int,
    lengths: np.ndarray,
    edge_keys: np.ndarray,
    span: Span,
) -> None: ...
def climb(
    points: np.ndarray, lengths: np.ndarray, radii: np.ndarray, steps: np.ndarray, span: Span
) -> None: ...
def basins_of(steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...
def crossings(
    owners: np.ndarray,
    points: np.ndarray,
    lengths: np.ndarray,
    radii: np.ndarray,
    basins: np.ndarray,
    span: Span,
) -> tuple[np.ndarray, ...]: ...
