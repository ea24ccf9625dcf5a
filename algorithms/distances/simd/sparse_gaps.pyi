from isopleth.algorithms.distances.kernel import Kernel
from isopleth.algorithms.distances.points import Geometry, Ragged

class SparseGaps(Kernel):
    def __init__(self, queries: Ragged, references: Ragged, geometry: Geometry) -> None: ...
