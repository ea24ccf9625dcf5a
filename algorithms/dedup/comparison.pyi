from enum import IntEnum

import numpy as np

from isopleth.algorithms.dedup.index import InvertedIndex

FIELD_FEATURES: list[str]
RECORD_FEATURES: list[str]

class Level(IntEnum):
    NEITHER = -1
    BLANK = 0
    ELSEWHERE = 1
    EQUAL = 2
    REWORDED = 3
    CONTAINED = 4
    SIMILAR = 5
    OVERLAPPING = 6
    DIFFERENT = 7
    NUMBERED = 8
    LEVELS = 9

class RecordComparer:
    def __init__(self, index: InvertedIndex, spreads: np.ndarray) -> None: ...
    def compare(self, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
