"""Random choices that hold for a whole table, or for one of its sources."""

import math
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, TypeVar

T = TypeVar("T")


class Habits:
    """Each named rate or preference is drawn when it is first asked for, and then kept."""

    def __init__(self, random: Random) -> None:
        self.random = random
        self._kept: dict[str, Any] = {}

    def keep(self, name: str, draw: Callable[[], T]) -> T:
        if name not in self._kept:
            self._kept[name] = draw()
        return self._kept[name]

    def has(self, name: str, chance: float) -> bool:
        """A yes or no that is drawn once."""
        return self.keep(name, lambda: self.random.random() < chance)

    def scale(self, name: str, low: float, high: float) -> float:
        """A number that is drawn once, on a log scale."""
        return self.keep(name, lambda: log_uniform(self.random, low, high))

    def rate(self, name: str, high: float, present: float = 0.7) -> float:
        """Up to `high` where the habit is `present` at all, and more often low than high."""
        return self.keep(
            name, lambda: (self.random.random() < present) * high * self.random.uniform(0.15, 1) ** 2
        )

    def often(self, name: str, high: float, present: float = 0.7) -> bool:
        """A yes or no that is drawn each time, at a `rate` that is drawn once."""
        return self.random.random() < self.rate(name, high, present)

    def mostly(self, name: str, chance: float) -> bool:
        """A habit that is held with this chance, and now and then broken."""
        return self.has(name, chance) != self.often(f"{name} lapses", 0.5, 0.5)

    def pick(self, name: str, options: Sequence[T]) -> T:
        """The option at a place that is drawn once."""
        return options[self.keep(name, lambda: self.random.randrange(len(options)))]

    def prefers(self, name: str, options: Sequence[T]) -> T:
        """As `pick`, but now and then any option."""
        return (
            self.random.choice(options) if self.often(f"{name} lapses", 1, 0.4) else self.pick(name, options)
        )


def log_uniform(random: Random, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def geometric(random: Random, mean: float) -> int:
    """A count from 0 up, with this mean."""
    return int(random.expovariate(math.log1p(1 / mean))) if mean > 0 else 0
