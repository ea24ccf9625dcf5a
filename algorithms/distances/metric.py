"""What a metric declares. A module in `metrics/` that lists some in `METRICS` adds them to the product."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import pyarrow as pa

from isopleth.algorithms.columns import ColumnType
from isopleth.algorithms.distances.points import Part


@dataclass(frozen=True)
class Metric(ABC):
    """A subclass's fields are its options, and its docstring is its entry in the catalog."""

    name: ClassVar[str]
    accepts: ClassVar[frozenset[ColumnType]]

    def check(self, columns: pa.Table) -> None:  # noqa: B027
        """Raise InputError for what can be seen quickly, before the job is queued."""

    def learn(self, columns: pa.Table) -> dict[str, Any]:
        """What new records need again, as JSON values and arrays. It does not depend on the order of rows."""
        return {}

    @abstractmethod
    def encode(self, columns: pa.Table, learned: dict[str, Any]) -> list[Part]:
        """Most metrics give one part. The parts' weights sum to 1, and each factor equals its weight."""
