import numpy as np

from isopleth.algorithms.distances.kernel import Kernel
from isopleth.algorithms.distances.points import Geometry, Payload, Ragged

class WideKernel(Kernel):
    def __init__(self, geometry: Geometry, references: Payload, queries: Payload) -> None: ...

def project(vectors: np.ndarray | Ragged, centre: np.ndarray, axes: np.ndarray) -> np.ndarray: ...
def rounded(vectors: np.ndarray | Ragged, centre: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...
