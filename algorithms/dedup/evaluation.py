"""Precision, recall and F1 of the entities, on pairs that people have labelled."""

from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.dedup.graph import Pairs
from isopleth.algorithms.dedup.grouping import Grouping
from isopleth.algorithms.dedup.priors import MIN_PROBABILITY

THRESHOLDS = [round(MIN_PROBABILITY * step, 2) for step in range(1, 20)] + [0.99]


@dataclass(frozen=True)
class Scores:
    """A share of nothing is None."""

    threshold: float
    precision: float | None
    recall: float | None
    f1: float | None
    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int

    @classmethod
    def of(cls, threshold: float, same: np.ndarray, merged: np.ndarray) -> "Scores":
        found, wrong, missed = (int(each.sum()) for each in (same & merged, merged & ~same, same & ~merged))
        shares = _share(found, wrong), _share(found, missed), _share(2 * found, wrong + missed)
        return cls(threshold, *shares, found, wrong, missed, len(same) - found - wrong - missed)


def _share(right: int, wrong: int) -> float | None:
    return right / (right + wrong) if right + wrong else None


@dataclass(frozen=True)
class Evaluation:
    scores: Scores
    thresholds: list[Scores]
    mistakes: np.ndarray  # places among the pairs, the surest mistake first
    probabilities: np.ndarray  # of each pair: the highest threshold at which it is in one entity


def evaluate(grouping: Grouping, pairs: Pairs, same: np.ndarray, merged: np.ndarray) -> Evaluation:
    """`merged` tells which pairs are in one entity now. A feed's can differ from a fresh `grouping`."""
    limit = 1 - grouping.threshold
    heights = grouping.joining_heights(pairs)
    heights = np.where(merged, heights.clip(max=limit), heights.clip(min=np.nextafter(limit, 1)))
    wrong = np.flatnonzero(merged != same)
    return Evaluation(
        Scores.of(grouping.threshold, same, merged),
        [Scores.of(each, same, heights <= 1 - each) for each in sorted({*THRESHOLDS, grouping.threshold})],
        wrong[np.argsort(-abs(heights[wrong] - limit), kind="stable")],
        1 - heights,
    )
