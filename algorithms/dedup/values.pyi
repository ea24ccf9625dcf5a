import numpy as np

PLACEHOLDERS: str

def with_room(array: np.ndarray, size: int) -> np.ndarray: ...

class Values:
    size: int
    width: int
    has_sources: bool
    value_hashes: np.ndarray
    content_hashes: np.ndarray
    source_codes: np.ndarray
    def __init__(self, width: int) -> None: ...
    def append(self, data: np.ndarray, offsets: np.ndarray, sources: np.ndarray) -> None: ...
    def shapes(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...
    def truncate(self, size: int) -> None: ...
