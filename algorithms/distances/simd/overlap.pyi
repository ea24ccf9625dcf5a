from collections.abc import Callable

from isopleth.algorithms.core.kernel import Kernel
from isopleth.algorithms.core.points import Payload
from isopleth.algorithms.distances.text_comparers import Postings

class OverlapKernel(Kernel):
    def __init__(
        self,
        queries: Payload,
        references: Payload,
        max_tokens: int,
        index: Callable[[], Postings],
        cosine: bool,
    ) -> None: ...
