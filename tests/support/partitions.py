"""Labels compared whatever their numbering."""

import numpy as np


def groups(labels):
    labels = np.asarray(labels)
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in set(labels[labels >= 0])}


def partition(groups):
    """The same for any two namings of the same groups."""
    _, first, inverse = np.unique(np.asarray(groups), return_index=True, return_inverse=True)
    return first[inverse].tolist()


def same_partition(a, b):
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))
