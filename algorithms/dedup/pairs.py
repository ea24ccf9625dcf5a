"""Candidate pairs, their outcomes, and the one-to-one constraint between sources."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, combinations

import numpy as np

from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.dedup.comparison import RecordComparer
from isopleth.algorithms.dedup.index import InvertedIndex
from isopleth.algorithms.dedup.search import CandidateSearch
from isopleth.algorithms.dedup.values import Values

SMALL = 10_000  # records; up to here every gram is a key and the search is at its widest
SAMPLE = 20_000
MAX_JOINED = 8
HOPELESS = -9.0  # log-odds
QUERIES_PER_CHUNK = 2048
PAIRS_PER_CHUNK = 8192
ONE_TO_ONE_ROUNDS = 25


@dataclass(frozen=True)
class Pairs:
    """Rows of a `Values`, as int32."""

    a: np.ndarray
    b: np.ndarray

    def __len__(self) -> int:
        return len(self.a)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Pairs":
        return Pairs(self.a[chosen], self.b[chosen])

    def keys(self) -> np.ndarray:
        return np.minimum(self.a, self.b).astype(np.int64) << 32 | np.maximum(self.a, self.b)

    @classmethod
    def of_keys(cls, keys: np.ndarray) -> "Pairs":
        return cls((keys >> 32).astype(np.int32), keys.astype(np.int32))

    @classmethod
    def joined(cls, pieces: Sequence["Pairs"]) -> "Pairs":
        return cls(
            np.concatenate([piece.a for piece in pieces]), np.concatenate([piece.b for piece in pieces])
        )

    def distinct(self) -> "Pairs":
        keys = np.sort(self.keys())
        return Pairs.of_keys(keys[np.diff(keys, prepend=-1) > 0])

    def hashes(self, values: Values) -> np.ndarray:
        """By content, to sample and to break ties whatever the order of the rows."""
        return values.content_hashes[self.a] + values.content_hashes[self.b]


def row_hashes(values: Values, rows: np.ndarray) -> np.ndarray:
    return values.content_hashes[rows] + values.source_codes[rows].astype(np.uint64)


def in_content_order(values: Values, rows: np.ndarray) -> np.ndarray:
    return rows[np.argsort(row_hashes(values, rows))]


def layout(values: Values, rows: np.ndarray) -> list[int]:
    """The index's gram stride, then the pairs of fields whose values are too common to be keys alone."""
    size = len(rows)
    stride = 1 if size <= SMALL else 4 if size <= 3 * SMALL else 8 if size <= 20 * SMALL else 0
    sample = values.value_hashes[rows[values.content_hashes[rows] % np.uint64(size // SAMPLE + 1) == 0]]
    chances = {}
    for field, column in enumerate(sample.T):
        counts = np.unique(column[column > 0], return_counts=True)[1]
        chance = (counts * (counts - 1)).sum() / max(counts.sum(), 1) ** 2
        if chance * size > max(_budget(size), 120) / 8:
            chances[field] = chance / counts.sum()
    best = sorted(combinations(chances, 2), key=lambda pair: chances[pair[0]] * chances[pair[1]])
    return [stride, *chain(*sorted(best[:MAX_JOINED]))]


def _budget(size: int) -> int:
    return int(np.clip(400 * SMALL // max(size, 1), 40, 400))


def candidates(index: InvertedIndex, rows: np.ndarray, progress: Progress) -> Pairs:
    """Each of the rows, as `a`, with its nearest neighbours."""
    k, least = (10, 0.0) if index.size <= SMALL else (6, 0.3 if index.size <= 10 * SMALL else 0.4)

    def search(span: tuple[int, int]) -> Pairs:
        queries = rows[slice(*span)]
        nearest = CandidateSearch(index, _budget(index.size)).nearest(queries, k, least)
        found = nearest >= 0
        return Pairs(queries.repeat(found.sum(axis=1)), nearest[found])

    return Pairs.joined(progress.map(search, spans(len(rows), QUERIES_PER_CHUNK) or [(0, 0)]))


def outcomes(index: InvertedIndex, pairs: Pairs, placeholders: np.ndarray, progress: Progress) -> np.ndarray:
    def compare(span: tuple[int, int]) -> np.ndarray:
        return RecordComparer(index, placeholders).outcomes(pairs.a[slice(*span)], pairs.b[slice(*span)])

    return np.concatenate(progress.map(compare, spans(len(pairs), PAIRS_PER_CHUNK) or [(0, 0)]))


def one_to_one_penalty(values: Values, pairs: Pairs, log_odds: np.ndarray) -> np.ndarray:
    """The log-odds that each pair loses because a record matches at most one record of a source.

    Belief propagation for matchings: a pair's claim on one end is its odds over the claims on its other.
    """
    lost = np.zeros(len(pairs))
    if not values.has_sources:
        return lost
    live = np.flatnonzero(log_odds > HOPELESS)
    own, other = np.stack([pairs.a[live], pairs.b[live]]), np.stack([pairs.b[live], pairs.a[live]])
    source = values.source_codes[other]
    wanted = np.where(source >= 0, source, ~other).astype(np.int64)
    slots = np.unique((own.astype(np.int64) << 32) + wanted, return_inverse=True)[1].reshape(2, -1)
    # Great odds are flattened, or a weak rival would vanish in the rounding of a sum.
    strength = np.minimum(log_odds[live], 20 + np.log1p(np.maximum(log_odds[live] - 20, 0)) * 3)
    odds, rivals = np.exp(strength), np.ones(slots.shape)
    for _ in range(ONE_TO_ONE_ROUNDS):
        claims = odds / rivals[::-1]
        rivals = np.sqrt(rivals * (1 + np.bincount(slots.ravel(), claims.ravel())[slots] - claims).clip(1))
    lost[live] = np.log(rivals).sum(axis=0) + log_odds[live] - strength
    return lost


def probability(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.maximum(log_odds, -500)))
