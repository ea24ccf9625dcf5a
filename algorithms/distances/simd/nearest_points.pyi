from isopleth.algorithms.distances.kernel import Kernel
from isopleth.algorithms.distances.points import Ragged

class NearestPoints(Kernel):
    def __init__(self, queries: Ragged, references: Ragged, largest: bool, radius: float | None) -> None: ...
