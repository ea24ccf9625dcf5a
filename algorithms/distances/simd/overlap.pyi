from collections.abc import Callable

from isopleth.algorithms.distances.kernel import Kernel
from isopleth.algorithms.distances.points import Payload
from isopleth.algorithms.distances.text_comparers import Postings

class OverlapKernel(Kernel):
    def __init__(
        self,
        queries: Payload,
        references: Payload,
        most_tokens: int,
        index: Callable[[], Postings],
        cosine: bool,
    ) -> None: ...
