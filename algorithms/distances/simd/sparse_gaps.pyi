from isopleth.algorithms.core.kernel import Kernel
from isopleth.algorithms.core.points import Geometry, Ragged

class SparseGaps(Kernel):
    def __init__(self, queries: Ragged, references: Ragged, geometry: Geometry) -> None: ...
