from collections.abc import Sequence

import numpy as np

from isopleth.algorithms.core.kernel import Kernel
from isopleth.algorithms.core.points import Part
from isopleth.algorithms.neighbors.simd.blocks import Blocks

class Pairing:
    queries: Blocks
    references: Blocks
    euclidean: bool
    def __init__(
        self,
        parts: Sequence[Part],
        exact_count: int,
        kernels: list[Kernel | None],
        by_cost: np.ndarray,
        queries: Blocks,
        references: Blocks,
    ) -> None: ...
    def rough(self) -> Pairing: ...
