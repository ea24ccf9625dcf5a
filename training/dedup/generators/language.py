"""Invented words, drawn as unevenly as real ones are."""

from collections.abc import Callable
from random import Random
from typing import Generic, TypeVar

T = TypeVar("T")

# Repeats make a sound commoner.
ONSETS = [*"bcdfghjklmnprstvwz", *"bcdlmnprst", "br", "ch", "cl", "cr", "dr", "fr", "gr", "pl", "pr", "sh"]
ONSETS += ["st", "th", "tr"]
VOWELS = [*"aeiou", *"aeioae", "ai", "ea", "ee", "ia", "io", "ou", "y"]
CODAS = [*"nrlstmd", "ng", "ck", "nt", "rd", "st", "ll"]
CAPITALS = "ABCDEFGHJKLMNPRSTUVWXZ"


class Zipf(Generic[T]):
    """Draws from `size` items, the one of rank r as often as 1 / (r + head). Each is made when needed."""

    def __init__(self, random: Random, size: float, make: Callable[[int], T], head: float = 3) -> None:
        self._random, self._make, self._head, self._size = random, make, head, max(size, 1)
        self._items: dict[int, T] = {}

    def __call__(self) -> T:
        rank = int(self._head * ((1 + self._size / self._head) ** self._random.random() - 1))
        if rank not in self._items:
            self._items[rank] = self._make(rank)
        return self._items[rank]

    def some(self, low: int, high: int) -> list[T]:
        return [self() for _ in range(self._random.randint(low, high))]


class Language:
    def __init__(self, random: Random) -> None:
        self.random = random
        self._onsets = random.choices(ONSETS, k=random.randint(18, 50))
        self._vowels = VOWELS[:5] + random.choices(VOWELS, k=10)
        self._closed, self._long = random.uniform(0.05, 0.4), random.uniform(0.05, 0.6)
        self._endings = [self.word(1)[-3:] for _ in range(8)]
        self._synonyms: dict[str, str] = {}
        self.particle = Zipf(random, 14, lambda _: self.word(1)[: random.randint(2, 3)], 2)

    def word(self, syllables: int = 0) -> str:
        random, parts = self.random, []
        count = syllables or (1 if random.random() < 0.1 else 2) + (random.random() < self._long)
        for _ in range(count):
            parts += [random.choice(self._onsets), random.choice(self._vowels)]
            if count == 1 or random.random() < self._closed:
                parts.append(random.choice(CODAS))
        if not syllables and random.random() < 0.2:
            parts[-1] = random.choice(self._endings)
        return "".join(parts)[random.random() < 0.12 and count > 1 :]

    def words(self, size: float, head: float = 3) -> Zipf[str]:
        return Zipf(self.random, size, lambda _: self.word(), head)

    def synonym(self, word: str) -> str:
        """Always the same for one word. Some are cognates."""
        if word not in self._synonyms:
            is_cognate = self.random.random() < 0.35
            self._synonyms[word] = (
                word[:-2] + self.random.choice(self._endings) if is_cognate else self.word()
            )
        return self._synonyms[word]

    def phrase(self, vocabulary: Callable[[], str], length: int, particles: float = 0.25) -> list[str]:
        return [
            self.particle() if at and self.random.random() < particles else vocabulary()
            for at in range(length)
        ]

    def code(self, pattern: str) -> str:
        """`A` stands for any capital and `9` for any digit."""
        marks = {"A": CAPITALS, "9": "0123456789"}
        return "".join(self.random.choice(marks.get(mark, mark)) for mark in pattern)
