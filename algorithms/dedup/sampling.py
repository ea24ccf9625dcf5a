"""A weighted sample that stands for every pair of a table, and is rich in the pairs that agree.

Pairs are drawn from the candidates, from those with equal values in each field, and at random. Each
counts for one over its total rate of being drawn (multiple importance sampling).
"""

from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.dedup.pairs import Pairs
from isopleth.algorithms.dedup.values import Values

CANDIDATES = 20_000
AGREEING = 8_000  # over all fields
RANDOM = 8_000
ROWS = 50_000


@dataclass(frozen=True)
class PairSample:
    pairs: Pairs
    stands_for: np.ndarray
    per_candidate: float  # what a candidate stands for
    per_random: float
    size: int  # past the last row
    rows: np.ndarray  # some of the table's, chosen by content
    covered: np.ndarray  # the rows whose candidates are all here

    @property
    def pair_weights(self) -> np.ndarray:
        """Each pair's weight in candidates, capped so that one large entity cannot dominate."""
        return np.minimum(self.stands_for / self.per_candidate, 2)

    def two_best(self, scores: np.ndarray) -> np.ndarray:
        """The highest and the next score among each row's pairs."""
        ends, scores = np.concatenate([self.pairs.a, self.pairs.b]), np.tile(scores, 2)
        found = np.zeros((2, self.size), scores.dtype)
        np.maximum.at(found[0], ends, scores)
        is_best = scores == found[0][ends]
        is_tied = np.bincount(ends[is_best], minlength=self.size)[ends] > 1
        np.maximum.at(found[1], ends, scores * (is_tied | ~is_best))
        return found

    def stands_out(self, scores: np.ndarray, margin: float) -> np.ndarray:
        """The pairs whose score is `margin` times that of any other pair of either row."""
        runner_up = self.two_best(scores)[1]
        return scores >= margin * np.maximum(runner_up[self.pairs.a], runner_up[self.pairs.b])


def draw(values: Values, ordered: np.ndarray, candidates: Pairs) -> PairSample:
    """`ordered` lists the rows by content, and `candidates` are distinct and sorted."""
    random = np.random.default_rng(0)
    share = 1.0 if len(candidates) <= 2 * CANDIDATES else CANDIDATES / len(candidates) / 2
    covered = ordered[: round(share * len(ordered))]
    is_covered = np.zeros(values.size, bool)
    is_covered[covered] = True
    drawn = [candidates[is_covered[candidates.a] | is_covered[candidates.b]]]
    step = 1 / (1 - (1 - share) ** 2)
    rows = ordered[:ROWS]
    pairs_per_pair_of_rows = (len(ordered) / len(rows)) ** 2
    anyone, random_rate = _within_groups(ordered, np.zeros(len(ordered), np.uint64), RANDOM, random)
    drawn.append(anyone)
    field_rates = np.zeros(values.width)
    for field, column in enumerate(values.value_hashes[rows].T):
        order = np.argsort(column, kind="stable")[np.count_nonzero(column == 0) :]
        agreeing, rate = _within_groups(rows[order], column[order], AGREEING // values.width, random)
        drawn.append(agreeing)
        field_rates[field] = rate / pairs_per_pair_of_rows

    keys, times = np.unique(np.concatenate([pairs.keys() for pairs in drawn]), return_counts=True)
    pairs = Pairs.of_keys(keys)
    known = np.append(candidates.keys(), np.iinfo(np.int64).max)
    first, second = values.value_hashes[pairs.a], values.value_hashes[pairs.b]
    rates = (known[known.searchsorted(keys)] == keys) / step + random_rate
    rates += (((first == second) & (first > 0)) * field_rates).sum(axis=1)
    sources = values.source_codes
    allowed = np.flatnonzero((sources[pairs.a] != sources[pairs.b]) | (sources[pairs.a] < 0))
    allowed = allowed[np.argsort(pairs.hashes(values)[allowed], kind="stable")]
    stands_for, per_random = (times / rates)[allowed], 1 / max(random_rate, 1e-300)
    return PairSample(pairs[allowed], stands_for, step, per_random, values.size, rows, covered)


def _within_groups(
    rows: np.ndarray, groups: np.ndarray, most: int, random: np.random.Generator
) -> tuple[Pairs, float]:
    """Pairs of rows from one group (`groups` is sorted), and the share of all such pairs that they are."""
    earlier = np.arange(len(rows)) - groups.searchsorted(groups)
    ends = np.cumsum(earlier)
    total = int(ends[-1]) if len(rows) else 0
    chosen: np.ndarray = np.arange(total) if total <= most else np.sort(random.integers(total, size=most))
    later = ends.searchsorted(chosen, "right")
    return Pairs(rows[later], rows[later - (ends[later] - chosen)]), len(chosen) / max(total, 1)
