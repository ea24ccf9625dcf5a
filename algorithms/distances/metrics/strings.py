"""Distances between short strings, character by character."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.points import Comparer, Curve, Geometry, Norm, Part
from isopleth.algorithms.distances.metric import Learned, Metric
from isopleth.algorithms.distances.text import code_points, joined, normalized
from isopleth.algorithms.distances.text_comparers import Edits, Jaro
from isopleth.algorithms.distances.values import valid, whole

Bound = tuple[np.ndarray, Geometry]


def _length_ratio(lengths: np.ndarray, share: float) -> Bound:
    """The bound `share * (1 - shorter / longer)`, shrunk a little to allow for rounding."""
    return np.log(np.maximum(lengths, 1)), Geometry(Norm.SUM, Curve.GAUSSIAN, stretch=share * (1 - 1e-6))


class StringMetric(Metric):
    accepts = frozenset({"text"})
    memory_per_byte = 6

    fold_case: bool = option("Ignore the difference between capital and small letters.", False)
    fold_accents: bool = option("Ignore accents, and read ligatures and wide forms as plain letters.", False)

    @abstractmethod
    def comparer(self) -> Comparer: ...

    @abstractmethod
    def bound(self, lengths: np.ndarray) -> Bound:
        """A coordinate, from the strings' lengths, that bounds the distance from below."""

    def encode(self, columns: pa.Table, learned: Learned) -> list[Part]:
        text = whole(joined(columns))
        present = valid(text)
        strings = code_points(normalized(text, fold_case=self.fold_case, fold_accents=self.fold_accents))
        coordinate, geometry = self.bound(np.diff(strings.offsets))
        coordinates = np.where(present, coordinate, np.nan)[:, None]
        return [Part(1.0, 1.0, present, coordinates, geometry, (strings,), self.comparer())]


class Levenshtein(StringMetric):
    """The fewest insertions, deletions and substitutions of characters that make two strings equal."""

    name = "levenshtein"
    swaps: ClassVar[bool] = False

    normalize: bool = option("Divide the edits by the length of the longer string.", False)

    def comparer(self) -> Comparer:
        return Edits(self.swaps, self.normalize)

    def bound(self, lengths: np.ndarray) -> Bound:
        return _length_ratio(lengths, 1) if self.normalize else (lengths, Geometry(Norm.SUM, Curve.IDENTITY))


class Damerau(Levenshtein):
    """As levenshtein, but swapping two neighbours is one edit (optimal string alignment)."""

    name = "damerau"
    swaps = True


class JaroWinkler(StringMetric):
    """One minus the Jaro-Winkler similarity, from 0 to 1. It favours a shared start, which suits names."""

    name = "jaro_winkler"

    def comparer(self) -> Comparer:
        return Jaro()

    def bound(self, lengths: np.ndarray) -> Bound:
        # The shorter length is a third of Jaro's similarity, and a prefix makes up at most 40% of the rest.
        return _length_ratio(lengths, 0.2)
