from isopleth.algorithms.distances.kernel import Kernel
from isopleth.algorithms.distances.points import Ragged

class KolmogorovSmirnov(Kernel):
    def __init__(self, queries: Ragged, references: Ragged, confidence: bool, stretch: float) -> None: ...
