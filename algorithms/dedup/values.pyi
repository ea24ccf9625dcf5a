from collections.abc import Sequence

import numpy as np

from isopleth.algorithms.tables.text_kinds import TextKind

KINDS: tuple[TextKind, ...]
AXIS_MARK: str

def with_room(array: np.ndarray, size: int) -> np.ndarray: ...

class Values:
    size: int
    width: int
    value_hashes: np.ndarray
    content_hashes: np.ndarray
    ranks: np.ndarray
    source_codes: np.ndarray
    def __init__(self, kinds: Sequence[TextKind], month_first: Sequence[bool]) -> None: ...
    def reserve(self, rows: int, letters: int) -> None: ...
    def append(self, data: np.ndarray, offsets: np.ndarray, sources: np.ndarray) -> None: ...
    def extend(self, other: Values) -> None: ...
    def truncate(self, size: int) -> None: ...
