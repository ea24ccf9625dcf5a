"""The log-odds of pairs: each on its own, then among the records around it, then as decisions have taught."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.dedup.comparison import RECORD_FEATURES, Level, RecordComparer
from isopleth.algorithms.dedup.graph import Graph, Pairs
from isopleth.algorithms.dedup.neighbourhood import FEATURES
from isopleth.algorithms.dedup.priors import EQUAL_LOG_ODDS, MIN_FILLED_SHARE, MIN_PLAUSIBLE_LOG_ODDS
from isopleth.algorithms.dedup.records import Records
from isopleth.algorithms.dedup.simd.network import WIDTH, Network

VALUES_PER_CHUNK = 4096  # so that their features stay in the cache
PAIRS_PER_TASK = 8192


class Comparisons(NamedTuple):
    """The comparison vectors and levels of pairs, from `RecordComparer.compare`."""

    whole: np.ndarray
    fields: np.ndarray
    levels: np.ndarray

    @property
    def cosines(self) -> np.ndarray:
        return self.whole[:, 0]


class PairScores(NamedTuple):
    """Of pairs on their own. `summaries` is the network's last layer, kept only for plausible pairs."""

    log_odds: np.ndarray
    cosines: np.ndarray
    summaries: np.ndarray

    @classmethod
    def of(cls, network: Network, seen: Comparisons) -> "PairScores":
        log_odds, _, summaries = network.weigh_pairs(*seen)
        return cls(log_odds, seen.cosines.copy(), summaries[log_odds > MIN_PLAUSIBLE_LOG_ODDS])

    @classmethod
    def joined(cls, pieces: list["PairScores"]) -> "PairScores":
        return pieces[0] if len(pieces) == 1 else cls(*map(np.concatenate, zip(*pieces, strict=True)))


def probability(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.maximum(log_odds, -80)))


def compare(records: Records, spreads: np.ndarray, pairs: Pairs) -> Iterator[Comparisons]:
    """In chunks, of which there is at least one."""
    comparer = RecordComparer(records.index, spreads)
    for start, stop in spans(len(pairs), VALUES_PER_CHUNK // records.values.width) or [(0, 0)]:
        yield Comparisons(*comparer.compare(pairs.a[start:stop], pairs.b[start:stop]))


def among_neighbours(graph: Graph, network: Network, alone: PairScores, progress: Progress) -> np.ndarray:
    """The log-odds of the graph's pairs. Those that may not match, or lack a list, stay as they are alone."""
    plausible = np.flatnonzero(alone.log_odds > MIN_PLAUSIBLE_LOG_ODDS).astype(np.int32)
    pairs = graph.pairs[plausible]
    first, second = graph.places(np.stack([pairs.a, pairs.b]))
    judged = np.flatnonzero(graph.may_match(pairs) & (second >= 0))
    around, log_odds = graph.neighbourhoods(alone.log_odds, alone.cosines), alone.log_odds.copy()

    def weigh(span: tuple[int, int]) -> None:
        chosen = judged[slice(*span)]
        described = around.describe(plausible[chosen], first[chosen], second[chosen])
        log_odds[plausible[chosen]] += network.weigh_neighbourhoods(alone.summaries[chosen], described)

    progress.map(weigh, spans(len(judged), PAIRS_PER_TASK))
    return log_odds


class Scorer(NamedTuple):
    """What weighs the pairs of one table."""

    network: Network
    spreads: np.ndarray
    min_likeness: float
    usually_filled: float  # the mean number of fields that a record fills


class ScoredGraph:
    """A graph whose pairs are weighed as it grows."""

    def __init__(self, records: Records, scorer: Scorer) -> None:
        self.graph, self._scorer = Graph(records, scorer.min_likeness), scorer
        self._weighed: list[PairScores] = []

    def extend(self, rows: np.ndarray, progress: Progress) -> tuple[Pairs, np.ndarray]:
        """Returns the new pairs, and their log-odds on their own."""
        pairs = self.graph.extend(rows, progress.between(0, 0.4))
        return pairs, self._weigh(pairs, progress.between(0.4, 1))

    @classmethod
    def around(
        cls, records: Records, scorer: Scorer, pairs: Pairs, progress: Progress
    ) -> tuple["ScoredPairs", np.ndarray]:
        """Judges any pairs of rows, as those of their originals, and gives their places in the graph."""
        a, b = records.originals(pairs.a), records.originals(pairs.b)
        in_order = records.values.content_hashes[a] <= records.values.content_hashes[b]
        scored = cls(records, scorer)
        earlier = len(scored.extend(np.union1d(a, b), progress.between(0, 0.8))[0])
        added = scored.graph.add_pairs(Pairs(np.where(in_order, a, b), np.where(in_order, b, a)))
        scored._weigh(added, progress.between(0.8, 0.9))
        return scored.judged(progress.between(0.9, 1)), earlier + np.arange(len(pairs), dtype=np.int32)

    def judged(self, progress: Progress) -> "ScoredPairs":
        return ScoredPairs(self.graph, self._scorer, PairScores.joined(self._weighed), progress)

    def _weigh(self, pairs: Pairs, progress: Progress) -> np.ndarray:
        network, spreads, records = self._scorer.network, self._scorer.spreads, self.graph.records

        def weigh(span: tuple[int, int]) -> PairScores:
            chunks = compare(records, spreads, pairs[slice(*span)])
            return PairScores.joined([PairScores.of(network, seen) for seen in chunks])

        self._weighed.append(
            PairScores.joined(progress.map(weigh, spans(len(pairs), PAIRS_PER_TASK) or [(0, 0)]))
        )
        return self._weighed[-1].log_odds


class ScoredPairs:
    """A graph's pairs with their `log_odds`, before what decisions have taught."""

    def __init__(self, graph: Graph, scorer: Scorer, alone: PairScores, progress: Progress) -> None:
        self.graph, self._scorer = graph, scorer
        self.alone, self._cosines = alone.log_odds, alone.cosines
        self.log_odds = among_neighbours(graph, scorer.network, alone, progress)

    @cached_property
    def plausible(self) -> np.ndarray:
        """The places of the pairs that were weighed among their neighbours. Only they have features."""
        places = np.flatnonzero(self.alone > MIN_PLAUSIBLE_LOG_ODDS).astype(np.int32)
        return places[self.graph.can_score(self.graph.pairs[places])]

    @property
    def feature_groups(self) -> list[np.ndarray]:
        """The places of each kind of feature, after a constant and the log-odds."""
        width = self.graph.records.values.width
        sizes = np.cumsum([2, WIDTH, FEATURES, len(RECORD_FEATURES), width, width * Level.LEVELS])
        return np.split(np.arange(sizes[-1]), sizes[:-1])[1:]

    def features(self, places: np.ndarray) -> np.ndarray:
        """What a correction is linear in."""
        return np.concatenate(list(self._features(places, self._list_places(places))))

    def _list_places(self, places: np.ndarray) -> np.ndarray:
        return self.graph.places(np.stack([self.graph.pairs.a[places], self.graph.pairs.b[places]]))

    def _features(self, places: np.ndarray, lists: np.ndarray) -> Iterator[np.ndarray]:
        around, start = self.graph.neighbourhoods(self.alone, self._cosines), 0
        for seen in compare(self.graph.records, self._scorer.spreads, self.graph.pairs[places]):
            chunk = slice(start, start := start + len(seen.levels))
            at_level = seen.levels[..., None] == np.arange(Level.LEVELS, dtype=np.int8)
            columns = [
                np.ones((len(at_level), 1)),
                self.log_odds[places[chunk], None].clip(MIN_PLAUSIBLE_LOG_ODDS, -MIN_PLAUSIBLE_LOG_ODDS),
                self._scorer.network.weigh_pairs(*seen)[2],
                around.describe(places[chunk], lists[0, chunk], lists[1, chunk]),
                seen.whole,
                seen.fields[..., 0],
                at_level.reshape(len(at_level), seen.levels.shape[1] * Level.LEVELS),
            ]
            yield np.concatenate(columns, axis=1, dtype=np.float32)

    def corrected(self, correction: np.ndarray | None, progress: Progress) -> np.ndarray:
        """The final log-odds: with what decisions have taught, and a floor under equal records."""
        pairs, values, log_odds = self.graph.pairs, self.graph.records.values, self.log_odds.copy()
        if correction is not None:
            lists = self._list_places(self.plausible)

            def correct(span: tuple[int, int]) -> None:
                chunks = self._features(places := self.plausible[slice(*span)], lists[:, slice(*span)])
                # Unlike BLAS, einsum gives a row the same bits in any batch.
                log_odds[places] += np.concatenate(
                    [np.einsum("pk,k->p", each, correction) for each in chunks]
                )

            progress.map(correct, spans(len(self.plausible), PAIRS_PER_TASK))
        equal = np.flatnonzero(values.content_hashes[pairs.a] == values.content_hashes[pairs.b])
        filled = np.count_nonzero(values.value_hashes[pairs.a[equal]], axis=1)
        equal = equal[filled >= MIN_FILLED_SHARE * max(self._scorer.usually_filled, 1)]
        log_odds[equal] = np.maximum(log_odds[equal], EQUAL_LOG_ODDS)
        return log_odds
