"""What makes the kernels for strings and for bags of tokens, with their indexes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from threading import Lock
from typing import TypeVar, cast

import numpy as np

from isopleth.algorithms.core.kernel import Kernel
from isopleth.algorithms.core.points import LANES, Comparer, Part, Payload, Ragged
from isopleth.algorithms.distances.simd.edits import EditKernel
from isopleth.algorithms.distances.simd.jaro import JaroKernel
from isopleth.algorithms.distances.simd.overlap import OverlapKernel
from isopleth.algorithms.distances.simd.signatures import SignatureTree
from isopleth.algorithms.distances.values import row_numbers

Index = TypeVar("Index")


def _on_demand(build: Callable[[], Index]) -> Callable[[], Index]:
    """Builds once, for the first thread that asks."""
    built, lock = cache(build), Lock()

    def index() -> Index:
        with lock:
            return built()

    return index


def _rows(payload: Payload) -> Ragged:
    return cast(Ragged, payload[0])


def _longest(payload: Payload) -> int:
    return int(np.diff(_rows(payload).offsets).max(initial=0))


def _mean_length(payload: Payload) -> float:
    return len(_rows(payload).values) / max(len(_rows(payload)), 1)


@dataclass(frozen=True)
class Edits(Comparer):
    """The payload is the strings' code points. With `swaps`, exchanging two neighbours is one edit."""

    swaps: bool
    normalize: bool

    def prepare(self, references: Payload) -> Callable[[Payload], Kernel]:
        strings, longest = _rows(references), _longest(references)
        index = _on_demand(lambda: SignatureTree(strings))
        return lambda queries: EditKernel(_rows(queries), strings, longest, index, self.swaps, self.normalize)

    def nanoseconds(self, references: Payload) -> float:
        length = _mean_length(references)
        return 1 + 0.12 * length * max(1, length / 24)

    def filter_name(self, cutoff: float) -> str | None:
        return "signature_tree" if cutoff < (0.5 if self.normalize else 4) else None


@dataclass(frozen=True)
class Jaro(Comparer):
    """The payload is the strings' code points."""

    def prepare(self, references: Payload) -> Callable[[Payload], Kernel]:
        longest = _longest(references)
        return lambda queries: JaroKernel(_rows(queries), _rows(references), longest)

    def nanoseconds(self, references: Payload) -> float:
        length = _mean_length(references)
        return 2 + 0.3 * length if length < 64 else 10 * length


@dataclass(frozen=True)
class Postings:
    """The rows that hold `vocabulary[i]`, and its weights in them, lie between `offsets[i]` and the next."""

    vocabulary: np.ndarray
    offsets: np.ndarray
    rows: np.ndarray
    weights: np.ndarray | None

    @classmethod
    def of(cls, bags: Payload) -> "Postings":
        tokens = _rows(bags)
        order = np.argsort(tokens.values)
        ids = tokens.values[order]
        is_first = np.ones(len(ids), bool)
        is_first[1:] = ids[1:] != ids[:-1]
        rows = np.repeat(np.arange(len(tokens), dtype=np.int32), np.diff(tokens.offsets))[order]
        weights = cast(Ragged, bags[2]).values[order] if len(bags) > 2 else None
        return cls(ids[is_first], np.append(np.flatnonzero(is_first), len(ids)), rows, weights)


@dataclass(frozen=True)
class Overlap(Comparer):
    """The payload is each row's sorted token ids, its total and, unless all are 1, the tokens' weights."""

    cosine: bool

    def part(self, ids: Ragged, weights: np.ndarray | None) -> Part:
        sizes = np.diff(ids.offsets)
        payload: Payload = (ids, sizes.astype(np.float64))
        if weights is not None:
            # bincount adds in order, as the kernel does, so a row is at exactly 0 from itself.
            totals = np.bincount(row_numbers(ids.offsets), weights**2 if self.cosine else weights, len(ids))
            payload = (ids, totals.astype(np.float64), Ragged(ids.offsets, weights))
        return Part(1.0, 1.0, sizes > 0, np.empty((len(ids), 0)), payload=payload, comparer=self)

    def prepare(self, references: Payload) -> Callable[[Payload], Kernel]:
        index = _on_demand(lambda: Postings.of(references))

        def kernel(queries: Payload) -> Kernel:
            max_tokens = min(LANES * _longest(queries), len(_rows(queries).values))
            return OverlapKernel(queries, references, max_tokens, index, self.cosine)

        return kernel

    def nanoseconds(self, references: Payload) -> float:
        return 2 + 0.08 * _mean_length(references)

    def filter_name(self, cutoff: float) -> str | None:
        return "inverted_index" if cutoff < 1 else None
