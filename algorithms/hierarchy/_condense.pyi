import numpy as np

from isopleth.algorithms.core.merge_tree import MergeTree

class SlotLayout:
    tree: MergeTree
    slots: np.ndarray
    def __init__(self, tree: MergeTree) -> None: ...
    def condense(self, min_size: int) -> tuple[np.ndarray, np.ndarray]: ...
    def exit_distances(self, min_size: int) -> np.ndarray: ...
