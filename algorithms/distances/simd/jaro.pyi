from isopleth.algorithms.core.kernel import Kernel
from isopleth.algorithms.core.points import Ragged

class JaroKernel(Kernel):
    def __init__(self, queries: Ragged, references: Ragged, longest_reference: int) -> None: ...
