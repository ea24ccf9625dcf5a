from collections.abc import Callable

from isopleth.algorithms.core.kernel import Kernel
from isopleth.algorithms.core.points import Ragged
from isopleth.algorithms.distances.simd.signatures import SignatureTree

class EditKernel(Kernel):
    def __init__(
        self,
        queries: Ragged,
        references: Ragged,
        longest_reference: int,
        index: Callable[[], SignatureTree],
        swaps: bool,
        normalize: bool,
    ) -> None: ...
