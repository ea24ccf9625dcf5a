from isopleth.algorithms.distances.kernel import Kernel
from isopleth.algorithms.distances.points import Ragged

class Warping(Kernel):
    def __init__(self, queries: Ragged, references: Ragged, window: int | None) -> None: ...
