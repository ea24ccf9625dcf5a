"""Fits the network so that, among the candidates of each table, the best ones score highest."""

import numpy as np

from training.cuts import descent
from training.cuts.examples import Rows

EPOCHS = 25
TABLES_IN_A_BATCH = 16
# A candidate that is worse than the best by this much should be chosen e times less often.
TEMPERATURE = 0.03
# The weight of the expected quality, beside the cross-entropy, so that a bad miss costs more than a near one.
REGRET_WEIGHT = 10


def fit(tables: list[tuple[np.ndarray, np.ndarray]], rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Each table is its candidates' features and their qualities."""
    features, qualities = map(np.concatenate, zip(*tables, strict=True))
    lists = np.split(np.arange(len(qualities)), np.cumsum([len(each) for _, each in tables])[:-1])
    is_first = np.concatenate([rows == rows[0] for rows in lists])

    def draw(rng: np.random.Generator) -> np.ndarray:
        return np.concatenate([lists[each] for each in rng.integers(len(lists), size=TABLES_IN_A_BATCH)])

    rows = Rows(features, np.column_stack([qualities, is_first]), np.ones(len(features)))
    return descent.fit("count", rows, EPOCHS, rng, ranking_loss, draw=draw)


def ranking_loss(scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The gradient, if a table's candidates are chosen by the softmax of their scores."""
    qualities, is_first = targets.T
    starts, table = np.flatnonzero(is_first), is_first.astype(int).cumsum() - 1

    def each_table(reduction: np.ufunc, values: np.ndarray) -> np.ndarray:
        return reduction.reduceat(values, starts)[table]

    def softmax(values: np.ndarray) -> np.ndarray:
        odds = np.exp(np.maximum(values - each_table(np.maximum, values), -30))
        return odds / each_table(np.add, odds)

    chances = softmax(scores[:, 0])
    # A table with no good candidate teaches little.
    entropy = (chances - softmax(qualities / TEMPERATURE)) * each_table(np.maximum, qualities)
    regret = chances * (each_table(np.add, chances * qualities) - qualities)
    return (entropy + REGRET_WEIGHT * regret)[:, None]
