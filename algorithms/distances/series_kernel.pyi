from isopleth.algorithms.core.kernel import Kernel
from isopleth.algorithms.core.points import Ragged

class SeriesKernel(Kernel):
    def __init__(self, queries: Ragged, references: Ragged) -> None: ...
