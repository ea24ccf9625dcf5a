"""A model's answer to one cut, record by record."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.reservations import reserved
from isopleth.algorithms.core.tallies import lowest

Result = TypeVar("Result")
NOISE = -1
UNCOMPARED = -2  # shown as null
EXEMPLARS = 5
# The bytes to reserve for each record in a pass over all of them, which holds a few arrays at a time.
PASS_BYTES = 64


class Labelling:
    """`labels` (int32, one for each record) count from 0, largest cluster first. Sizes sum any `weights`."""

    def __init__(self, labels: np.ndarray, sizes: np.ndarray, weights: np.ndarray | None = None) -> None:
        self.labels = labels
        self.sizes = sizes
        self.weights = weights
        self._remembered: dict[str, Any] = {}

    def remember(self, name: str, make: Callable[[], Result]) -> Result:
        """Keeps what is slow to work out, such as the quality scores, for as long as the cut is kept."""
        if name not in self._remembered:
            with reserved(PASS_BYTES * len(self.labels)):
                self._remembered[name] = make()
        return self._remembered[name]

    @cached_property
    def probabilities(self) -> np.ndarray:
        """1 in a cluster, else 0. A method with graded probabilities assigns or overrides this."""
        return (self.labels >= 0).astype(float)

    @property
    def noise(self) -> int:
        is_noise = self.labels == NOISE
        return (
            int(np.count_nonzero(is_noise)) if self.weights is None else self.weights[is_noise].sum().item()
        )

    def columns(self) -> dict[str, pa.Array]:
        """What the method knows of each record besides its label and probability."""
        return {}

    @cached_property
    def exemplars(self) -> np.ndarray:
        """For each cluster the rows of its most typical records, padded with -1."""
        return lowest(self.labels, -self.probabilities, len(self.sizes), EXEMPLARS)

    def nodes(self) -> list[int | None]:
        """Each cluster's node in the tree."""
        return [None] * len(self.sizes)


def label_columns(labels: np.ndarray, probabilities: np.ndarray) -> dict[str, pa.Array]:
    uncompared = labels == UNCOMPARED
    mask = uncompared if np.count_nonzero(uncompared) else None
    return {"label": pa.array(labels, mask=mask), "probability": pa.array(probabilities, mask=mask)}


def by_size(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The clusters from the largest, equals in their present order, and each one's place in that order."""
    order = (-sizes).argsort(kind="stable")
    return order, order.argsort().astype(np.int32)
