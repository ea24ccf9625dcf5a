import numpy as np

from isopleth.algorithms.core.kernel import Kernel
from isopleth.algorithms.core.points import Geometry, Payload
from isopleth.algorithms.core.progress import Progress

ROWS_PER_TASK: int

class WideKernel(Kernel):
    def __init__(self, geometry: Geometry, references: Payload, queries: Payload) -> None: ...

def orthonormal(axes: np.ndarray) -> np.ndarray: ...
def project(vectors: np.ndarray, centre: np.ndarray, axes: np.ndarray) -> np.ndarray: ...
def rounded(
    vectors: np.ndarray, rows: np.ndarray, centre: np.ndarray, progress: Progress
) -> tuple[np.ndarray, np.ndarray]: ...
