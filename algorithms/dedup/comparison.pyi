import numpy as np

from isopleth.algorithms.dedup.index import InvertedIndex

BLANK: int
SAME: int
ONE_EDIT: int
TWO_EDITS: int
PREFIX: int
COSINE: int
STEPS: int
LEVELS: int

class RecordComparer:
    def __init__(self, index: InvertedIndex, placeholders: np.ndarray) -> None: ...
    def outcomes(self, a: np.ndarray, b: np.ndarray) -> np.ndarray: ...
