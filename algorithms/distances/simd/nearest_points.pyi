from isopleth.algorithms.core.kernel import Kernel
from isopleth.algorithms.core.points import Ragged

class NearestPoints(Kernel):
    def __init__(self, queries: Ragged, references: Ragged, largest: bool, radius: float | None) -> None: ...
