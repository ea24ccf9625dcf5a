"""Tasks whose rows can be split among processes. The service decides how a task reaches them."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from isopleth.algorithms.core.state import State

Span = tuple[int, int]


class Basis(Protocol):
    """What tasks run on, and is slow to make: an index of points, or a sentence model."""

    @property
    def recipe(self) -> Callable[[], State] | None:
        """Returns what another process needs, besides the records, to build it. None if it cannot."""

    @property
    def fingerprint(self) -> str:
        """Two bases with the same fingerprint give bit-identical results."""


@dataclass(frozen=True)
class RowTask:
    """A chunk writes only its own rows and reads no other chunk's, so it may run anywhere, at any time."""

    kind: str
    basis: Basis
    chunks: list[Span]
    run: Callable[[Span], None]
    # All that the chunks read, besides the basis and their own rows.
    arguments: Callable[[], State]
    # Views of all that the chunks within a span write.
    rows: Callable[[Span], list[np.ndarray]]
    reads_rows: bool = False

    def fill(self, span: Span, rows: list[np.ndarray]) -> None:
        for view, values in zip(self.rows(span), rows, strict=True):
            view[:] = values


def fingerprint_of(*pieces: np.ndarray | bytes) -> str:
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece if isinstance(piece, bytes) else np.ascontiguousarray(piece).data)
    return digest.hexdigest()[:16]
