from isopleth.algorithms.core.kernel import Kernel
from isopleth.algorithms.core.points import Ragged

class Correlation(Kernel):
    def __init__(
        self, queries: Ragged, references: Ragged, max_lag: int | None, min_overlap: float
    ) -> None: ...
