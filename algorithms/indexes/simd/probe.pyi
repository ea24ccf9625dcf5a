from collections.abc import Sequence

import numpy as np

from isopleth.algorithms.distances.kernel import Kernel
from isopleth.algorithms.distances.points import Part
from isopleth.algorithms.indexes.simd.blocks import Blocks

class Pairing:
    queries: Blocks
    references: Blocks
    plain: bool
    def __init__(
        self,
        parts: Sequence[Part],
        exact_count: int,
        kernels: list[Kernel | None],
        by_cost: np.ndarray,
        queries: Blocks,
        references: Blocks,
    ) -> None: ...
