"""Finds the values that stand in for a blank, such as one phone number given for many people."""

import numpy as np

from isopleth.algorithms.dedup.values import Values

MAX_PER_FIELD = 5
MIN_HOLDERS = 6
LEAP = 3  # times as common as any real value
RARE = 5  # holders of a typical value, in a field that tells records apart


def find_placeholders(values: Values, rows: np.ndarray) -> np.ndarray:
    """Hashes of the very common values in a field of rare ones, whose holders share little else."""
    hashes, found = values.value_hashes[rows], []
    for column in hashes.T:
        distinct, counts = np.unique(column[column > 0], return_counts=True)
        order = np.argsort(-counts, kind="stable")
        counts = np.append(counts[order], np.ones(MAX_PER_FIELD + 1, int))
        bars = np.maximum(LEAP * counts[1 : MAX_PER_FIELD + 1], MIN_HOLDERS)
        leaps = np.flatnonzero(counts[:MAX_PER_FIELD] >= bars)
        common = leaps.max(initial=-1) + 1
        if common and np.median(counts[common:].repeat(counts[common:])) <= RARE:
            found += [value for value in distinct[order[:common]] if _are_unrelated(hashes[column == value])]
    return np.array(found, np.uint64)


def _are_unrelated(holders: np.ndarray) -> bool:
    a, b = holders[: len(holders) // 2], holders[::-1][: len(holders) // 2]
    compared = (a > 0) & (b > 0)
    return bool((compared & (a == b)).sum() - len(a) < 0.3 * (compared.sum() - len(a)))
