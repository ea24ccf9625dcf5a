"""Candidate pairs: some originals, each with its nearest neighbours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.dedup.neighbourhood import Neighbourhoods, pair_up
from isopleth.algorithms.dedup.priors import MAX_BUDGET, MIN_BUDGET, NEIGHBOURS, OWN_NEIGHBOURS, SEARCH_WORK
from isopleth.algorithms.dedup.records import Records
from isopleth.algorithms.dedup.search import CandidateSearch

QUERIES_PER_CHUNK = 2048


@dataclass(frozen=True)
class Pairs:
    """Rows, as int32."""

    a: np.ndarray
    b: np.ndarray

    def __len__(self) -> int:
        return len(self.a)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Pairs":
        return Pairs(self.a[chosen], self.b[chosen])

    @classmethod
    def of(cls, rows: np.ndarray | Sequence[tuple[int, int]]) -> "Pairs":
        """From a row for each pair."""
        return cls(*np.array(rows, np.int32).reshape(-1, 2).T.copy())

    @classmethod
    def joined(cls, pieces: Sequence["Pairs"]) -> "Pairs":
        return cls(np.concatenate([each.a for each in pieces]), np.concatenate([each.b for each in pieces]))

    def listed(self) -> Iterator[tuple[int, int]]:
        return zip(self.a.tolist(), self.b.tolist(), strict=True)

    def codes(self) -> np.ndarray:
        """A number for each pair, whichever row comes first."""
        return np.minimum(self.a, self.b).astype(np.int64) << 32 | np.maximum(self.a, self.b)


NO_PAIRS = Pairs.of([])


def _extended(array: np.ndarray, more: np.ndarray) -> np.ndarray:
    return np.concatenate([array, more]) if len(array) else more


class Graph:
    """The nearest-neighbour graph of the rows that have been passed to `extend`.

    A row that has copies is also paired with itself. That pair stands for the row and any one of its copies.
    A neighbour whose sketch is less like the row's than `min_likeness` stays in its list, but makes no pair.
    """

    def __init__(self, records: Records, min_likeness: float = 0) -> None:
        self.records, self.min_likeness = records, min_likeness
        self._own = OWN_NEIGHBOURS if records.source_sizes.any() else 0
        self.rows = np.empty(0, np.int32)
        self.neighbours = self.lists = np.empty((0, NEIGHBOURS + self._own), np.int32)
        self.likeness = np.empty((0, NEIGHBOURS + self._own), np.float32)
        self.pairs = NO_PAIRS

    def extend(self, rows: np.ndarray, progress: Progress) -> Pairs:
        """Looks up rows that have no list yet, and returns the pairs that are new."""
        neighbours, likeness = self._nearest(rows, progress)
        self.rows, self.neighbours = _extended(self.rows, rows), _extended(self.neighbours, neighbours)
        self.likeness = _extended(self.likeness, likeness)
        self.lists = _extended(self.lists, np.full_like(neighbours, -1))
        paired = ((neighbours >= 0) & (likeness >= self.min_likeness)).view(np.uint8)
        a, b = pair_up(
            self.rows, self.neighbours, self.lists, self.places(neighbours), paired, len(self.pairs)
        )
        copied = rows[self.records.copy_counts[rows] > 0]
        return self.add_pairs(Pairs(np.append(a, copied), np.append(b, copied)))

    def add_pairs(self, pairs: Pairs) -> Pairs:
        self.pairs = Pairs(_extended(self.pairs.a, pairs.a), _extended(self.pairs.b, pairs.b))
        return pairs

    def places(self, rows: np.ndarray) -> np.ndarray:
        """Where each row's list of neighbours is; -1 for a row that has none."""
        return self.records.places(self.rows, rows)

    def may_match(self, pairs: Pairs) -> np.ndarray:
        sources = self.records.values.source_codes
        return (sources[pairs.a] != sources[pairs.b]) | (sources[pairs.a] < 0)

    def can_score(self, pairs: Pairs) -> np.ndarray:
        """Whether each pair may match, and has the two lists that scoring among neighbours needs."""
        return self.may_match(pairs) & (self.places(pairs.b) >= 0)

    def neighbourhoods(self, log_odds: np.ndarray, cosines: np.ndarray) -> Neighbourhoods:
        """Takes the log-odds and the cosine that each pair has on its own."""
        records = self.records
        sizes = np.append(records.count, records.source_sizes if self._own else []).clip(1)
        return Neighbourhoods(
            self.rows, self.neighbours, self.likeness, self.lists, NEIGHBOURS, log_odds, cosines,
            records.values.source_codes, records.copy_counts, np.log(sizes / sizes[0], dtype=np.float32) / 3,
        )  # fmt: skip

    def _nearest(self, rows: np.ndarray, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        index = self.records.index
        budget = min(max(SEARCH_WORK // max(index.size, 1), MIN_BUDGET), MAX_BUDGET)
        neighbours = np.empty((len(rows), NEIGHBOURS + self._own), np.int32)
        likeness = np.empty(neighbours.shape, np.float32)

        def search(span: tuple[int, int]) -> None:
            chunk = slice(*span)
            neighbours[chunk], likeness[chunk] = CandidateSearch(index, budget).nearest(
                rows[chunk], NEIGHBOURS, self._own
            )

        progress.map(search, spans(len(rows), QUERIES_PER_CHUNK))
        return neighbours, likeness
