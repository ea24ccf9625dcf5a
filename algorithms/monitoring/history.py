"""One key of a monitor: it judges records in order, learns them, and knows those that it has had before."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from isopleth.algorithms.monitoring.batch import Batch
from isopleth.algorithms.monitoring.kernel.detector import Detector, PeerEpisodes
from isopleth.algorithms.monitoring.novelty import Novelty
from isopleth.algorithms.monitoring.priors import TIMING_RECORDS
from isopleth.algorithms.monitoring.watch import Watch

# Gives stored records that include all from some time on, in order, and their numbers.
Since = Callable[[int], tuple[Batch, np.ndarray] | None]
NEVER = -(2**63)


class Gap(NamedTuple):
    """The last jump in a key's times that was longer than its window.

    A record from inside it is new however old it is, since it cannot have been learned and forgotten.
    """

    start: int = 0
    stop: int = 0

    def after(self, time: int, latest: int, window_seconds: float) -> "Gap":
        """The gap once a record of this time is learned. `latest` is the greatest time before that."""
        if time - latest > window_seconds * 1e6 > 0 and latest > NEVER:
            return Gap(latest, time)
        return Gap(time, self.stop) if self.start < time < self.stop else self


class History:
    """It has learned `count` records, of which `recent` holds the last. The caller stores the rest."""

    def __init__(self, watch: Watch) -> None:
        self.watch, self.detector = watch, PeerEpisodes(watch) if watch.by_peers else Detector(watch)
        self.count, self.latest, self.gap = 0, NEVER, Gap()
        self.recent = Batch(np.empty(0, watch.row_type))
        self.novelty = Novelty(watch.distance, watch.compared_records, watch.sign) if watch.distance else None
        # How many of its last records it needs at hand.
        self.needed = max(TIMING_RECORDS, watch.compared_records if self.novelty else 0)

    @property
    def nbytes(self) -> int:
        return 1000 + self.detector.nbytes + self.recent.nbytes

    def last(self, count: int) -> Batch:
        return self.recent.between(max(0, len(self.recent.rows) - count))

    def trim(self) -> None:
        """Lets go of the records that it does not need, once they are stored."""
        if len(self.recent.rows) > self.needed + TIMING_RECORDS:
            self.recent = Batch.joined([self.last(self.needed)])

    def replay(self, judged: Batch, unlearned: int, count: int) -> None:
        """Takes in stored records up to number `count`, of which the last `unlearned` are new to it."""
        again = Batch.joined([judged.between(max(0, len(judged.rows) - unlearned))])
        self.detector.judge(again.rows, again.words(), learn=True, replay=True)
        self.recent, self.count = judged, count
        self.trim()

    def check(self, batch: Batch, learn: bool, since: Since = lambda _: None, now: float = math.inf) -> Batch:
        """The batch with its verdicts. A record that is in the window already gets its stored verdict.

        Times after `now`, in seconds, come from a wrong clock, and put no record out of the window.
        """
        times = batch.rows["time"]
        in_order = times[0] > self.latest and not np.count_nonzero(times[1:] <= times[:-1])
        if in_order or not self.watch.timed:
            if learn and int(times[-1]) - self.latest > self.watch.window.seconds * 1e6 > 0:
                self._note_gaps(times)
            return self._judge(batch, learn, times[-1])
        held, numbers = self.recent, np.arange(self.count - len(self.recent.rows), self.count)
        if times.min() <= self.latest and (stored := since(int(times.min()))):
            held, numbers = Batch.joined([stored[0], held]), np.r_[stored[1], numbers]
        fresh, sources = self._sort_out(held, numbers.tolist(), batch, learn, now)
        unjudged = Batch(batch.rows, batch.records and Novelty.unexplained(batch.records), batch.texts)
        judged = [self._judge(batch.take(np.array(fresh)), learn, times[fresh].max())] if fresh else []
        return Batch.joined([unjudged, held, *judged]).take(np.array(sources))

    def _note_gaps(self, times: np.ndarray) -> None:
        """Updates `gap` for ascending times that are about to be learned."""
        seconds = self.watch.window.seconds
        self.gap = self.gap.after(int(times[0]), self.latest, seconds)
        for at in np.flatnonzero(np.diff(times) > seconds * 1e6)[-1:]:
            self.gap = self.gap.after(int(times[at + 1]), int(times[at]), seconds)

    def _sort_out(
        self, held: Batch, numbers: list[int], batch: Batch, learn: bool, now: float
    ) -> tuple[list[int], list[int]]:
        """Tells new records from those that were sent before, and from those that are too old.

        Gives the places of the new ones in the batch, and for every record the place of its verdict among
        the batch (unjudged), `held` and the new ones, laid end to end.
        """
        size, count, window = len(batch.rows), self.count, self.watch.window
        times = dict(zip(numbers, held.rows["time"].tolist(), strict=True))
        same_times = np.flatnonzero(np.isin(held.rows["time"], batch.rows["time"]))
        identities = held.take(same_times).identities() if len(same_times) else []
        known = {
            each: (numbers[at], size + at) for each, at in zip(identities, same_times.tolist(), strict=True)
        }

        def precedes(time: float, first: int) -> bool:
            """Whether `time` is before each of a few records from number `first` on, all of them held."""
            return all(time < times.get(n, time) for n in range(first, min(first + TIMING_RECORDS, count)))

        fresh: list[int] = []
        sources, latest = [], self.latest
        for index, identity in enumerate(batch.identities()):
            (number, place), time = known.get(identity, (-1, 0)), identity[0]
            oldest = max(0, count - window.max_records)
            has_expired = (
                0 < window.seconds < now - time / 1e6
                and not self.gap.start < time < self.gap.stop
                and number < count - window.min_records > 0
                and precedes(time + window.seconds * 1e6, max(0, count - TIMING_RECORDS))
                and precedes(time, count - window.min_records)
            )
            if number >= oldest and not has_expired:
                sources.append(place)
            elif has_expired or (oldest and precedes(time, oldest)):
                # It may have been learned and forgotten since, so it is not learned again.
                sources.append(index)
            else:
                sources.append(size + len(held.rows) + len(fresh))
                fresh.append(index)
                if learn:
                    known[identity], times[count], count = (count, sources[-1]), time, count + 1
                    self.gap, latest = self.gap.after(time, latest, window.seconds), max(latest, time)
        return fresh, sources

    def _judge(self, batch: Batch, learn: bool, latest: int) -> Batch:
        rows, records = batch.rows, batch.records
        if self.novelty and records is not None:
            nearness = self.novelty.measure(self.last(self.needed).records, records, self.count, learn)
            rows["compared"] = nearness.distances
        self.detector.judge(rows, batch.words(), learn)
        if self.novelty and records is not None:
            explained = self.novelty.explained(records, nearness, np.flatnonzero(rows["cause"]))
            batch = Batch(rows, explained, batch.texts)
        if learn:
            self.recent = Batch.joined([self.recent, batch])
            self.count, self.latest = self.count + len(rows), max(self.latest, int(latest))
        return batch
