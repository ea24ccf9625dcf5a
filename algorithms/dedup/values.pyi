from typing import NamedTuple

import numpy as np

EDITION: int
PLACEHOLDERS: str

def with_room(array: np.ndarray, size: int) -> np.ndarray: ...

class Shapes(NamedTuple):
    lengths: np.ndarray  # of a value, on average
    digit_shares: np.ndarray
    are_streets: np.ndarray  # most values are words with a number among them
    are_dates: np.ndarray  # or years
    are_emails: np.ndarray

class Values:
    edition: int
    size: int
    width: int
    has_sources: bool
    value_hashes: np.ndarray
    content_hashes: np.ndarray
    ranks: np.ndarray
    source_codes: np.ndarray
    def __init__(self, width: int, edition: int) -> None: ...
    def reserve(self, rows: int, letters: int) -> None: ...
    def append(self, data: np.ndarray, offsets: np.ndarray, sources: np.ndarray) -> None: ...
    def shapes(self, rows: np.ndarray) -> Shapes: ...
    def truncate(self, size: int) -> None: ...
