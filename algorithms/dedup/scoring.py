"""The log-odds of pairs: first each on its own, and then among the records around it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.dedup.comparison import RecordComparer
from isopleth.algorithms.dedup.graph import Graph, Pairs
from isopleth.algorithms.dedup.records import Records
from isopleth.algorithms.dedup.simd.network import Network

HOPELESS = -7.0  # log-odds on its own, under which no neighbourhood makes a pair a match
# Of equal records that fill at least half as many fields as is usual: 0.95.
EQUAL_LOG_ODDS = 3.0
VALUES_PER_CHUNK = 4096  # so that their features stay in the cache
PAIRS_PER_TASK = 8192


class Comparisons(NamedTuple):
    """See `RecordComparer.compare`."""

    whole: np.ndarray
    fields: np.ndarray
    levels: np.ndarray

    @property
    def cosines(self) -> np.ndarray:
        return self.whole[:, 0]


class Weighed(NamedTuple):
    """Pairs on their own. Only those that are not hopeless keep a summary."""

    log_odds: np.ndarray
    cosines: np.ndarray
    summaries: np.ndarray

    @classmethod
    def of(cls, network: Network, seen: Comparisons) -> "Weighed":
        log_odds, _, summaries = network.weigh_pairs(*seen)
        return cls(log_odds, seen.cosines.copy(), summaries[log_odds > HOPELESS])

    @classmethod
    def joined(cls, pieces: list["Weighed"]) -> "Weighed":
        return pieces[0] if len(pieces) == 1 else cls(*map(np.concatenate, zip(*pieces, strict=True)))


def probability(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.maximum(log_odds, -80)))


def compare(records: Records, spreads: np.ndarray, pairs: Pairs) -> Iterator[Comparisons]:
    """In chunks, of which there is at least one."""
    comparer = RecordComparer(records.index, spreads)
    for start, stop in spans(len(pairs), VALUES_PER_CHUNK // records.values.width) or [(0, 0)]:
        yield Comparisons(*comparer.compare(pairs.a[start:stop], pairs.b[start:stop]))


def among_neighbours(graph: Graph, network: Network, alone: Weighed, progress: Progress) -> np.ndarray:
    """The log-odds of the graph's pairs. Those that may not match, or lack a list, stay as they are alone."""
    hopeful = np.flatnonzero(alone.log_odds > HOPELESS).astype(np.int32)
    pairs = graph.pairs[hopeful]
    first, second = graph.places(np.stack([pairs.a, pairs.b]))
    judged = np.flatnonzero(graph.may_match(pairs) & (second >= 0))
    around, log_odds = graph.neighbourhoods(alone.log_odds, alone.cosines), alone.log_odds.copy()

    def weigh(span: tuple[int, int]) -> None:
        chosen = judged[slice(*span)]
        described = around.describe(hopeful[chosen], first[chosen], second[chosen])
        log_odds[hopeful[chosen]] += network.weigh_neighbourhoods(alone.summaries[chosen], described)

    progress.map(weigh, spans(len(judged), PAIRS_PER_TASK))
    return log_odds


class Scorer(NamedTuple):
    """What weighs the pairs of one table."""

    network: Network
    spreads: np.ndarray
    min_likeness: float
    usually_filled: float  # fields of a record


class ScoredGraph:
    """A graph whose pairs are weighed as it grows."""

    def __init__(self, records: Records, scorer: Scorer) -> None:
        self.graph, self._scorer = Graph(records, scorer.min_likeness), scorer
        self._weighed: list[Weighed] = []

    def extend(self, rows: np.ndarray, progress: Progress) -> tuple[Pairs, np.ndarray]:
        """Returns the new pairs, and their log-odds on their own."""
        pairs = self.graph.extend(rows, progress.between(0, 0.4))
        return pairs, self._weigh(pairs, progress.between(0.4, 1))

    def add_pairs(self, pairs: Pairs, progress: Progress) -> None:
        """Both rows of each must have lists."""
        self._weigh(self.graph.add_pairs(pairs), progress)

    def log_odds(self, progress: Progress) -> np.ndarray:
        """Of all the graph's pairs."""
        graph, values = self.graph, self.graph.records.values
        log_odds = among_neighbours(graph, self._scorer.network, Weighed.joined(self._weighed), progress)
        equal = np.flatnonzero(values.content_hashes[graph.pairs.a] == values.content_hashes[graph.pairs.b])
        filled = np.count_nonzero(values.value_hashes[graph.pairs.a[equal]], axis=1)
        equal = equal[2 * filled >= max(self._scorer.usually_filled, 1)]
        log_odds[equal] = np.maximum(log_odds[equal], EQUAL_LOG_ODDS)
        return log_odds

    def _weigh(self, pairs: Pairs, progress: Progress) -> np.ndarray:
        network, spreads, records = self._scorer.network, self._scorer.spreads, self.graph.records

        def weigh(span: tuple[int, int]) -> Weighed:
            chunks = compare(records, spreads, pairs[slice(*span)])
            return Weighed.joined([Weighed.of(network, seen) for seen in chunks])

        self._weighed.append(
            Weighed.joined(progress.map(weigh, spans(len(pairs), PAIRS_PER_TASK) or [(0, 0)]))
        )
        return self._weighed[-1].log_odds
