from isopleth.algorithms.distances.kernel import Kernel
from isopleth.algorithms.distances.points import Ragged

class SeriesKernel(Kernel):
    def __init__(self, queries: Ragged, references: Ragged) -> None: ...
