"""Pairs the clusters of two labellings so that as many records as can keep their label."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Alignment:
    """An earlier model's label for each record. So every cut can be matched, and that model may go."""

    earlier: np.ndarray
    first_new_label: int

    def numbers(self, labels: np.ndarray, count: int) -> np.ndarray:
        """For each of `count` clusters, the earlier label that it continues, or else a new one."""
        from scipy.sparse import coo_array, eye_array, hstack
        from scipy.sparse.csgraph import min_weight_full_bipartite_matching

        if not count:
            return np.zeros(0, np.int32)
        earlier, first_new = self.earlier, self.first_new_label
        both = (labels >= 0) & (earlier >= 0)
        shared = coo_array(
            (np.ones(both.sum()), (labels[both], earlier[both])), shape=(count, first_new)
        ).tocsr()
        # Each cluster may also stay unmatched, for less than one shared record.
        choices = hstack([shared, eye_array(count) / (2 * count)], format="csr")
        numbers = min_weight_full_bipartite_matching(choices, maximize=True)[1].astype(np.int32)
        new = numbers >= first_new
        numbers[new] = first_new + np.arange(new.sum())
        return numbers
