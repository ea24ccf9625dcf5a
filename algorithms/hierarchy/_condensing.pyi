import numpy as np

from isopleth.algorithms.hierarchy.merge_tree import MergeTree

class Layout:
    tree: MergeTree
    slots: np.ndarray
    def __init__(self, tree: MergeTree) -> None: ...
    def condense(self, min_size: int) -> tuple[np.ndarray, np.ndarray]: ...
    def falls(self, min_size: int) -> np.ndarray: ...
