"""What a metric declares."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, dataclass_transform

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError, row_number
from isopleth.algorithms.core.points import Part
from isopleth.algorithms.core.progress import SERIAL, Progress
from isopleth.algorithms.distances.scaling import Standardize
from isopleth.algorithms.tables.columns import ColumnType

Learned = dict[str, Any]


@dataclass(frozen=True)
class Learning:
    """How a metric is to learn from its columns."""

    standardize: Standardize = "none"
    # How many records each row stands for, as whole numbers. None if each is one.
    copies: np.ndarray | None = None
    progress: Progress = SERIAL
    # True in the quick check before a job is queued, which needs only the points' shape and rough cost.
    is_check: bool = False


class RecordError(InputError):
    """A fault in one record. Where records are groups, the group's key takes the row's place."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(f"Row {row_number(row)}: {problem}")
        self.row = int(row)
        self.problem = problem


@dataclass_transform(frozen_default=True)
@dataclass(frozen=True)
class Metric(ABC):
    """A subclass is a dataclass: its fields are its options, and its docstring is its catalog entry."""

    name: ClassVar[str]
    accepts: ClassVar[frozenset[ColumnType]]
    # With `group_by`, a number field arrives as a vector of the group's values, not as one shared value.
    reads_series: ClassVar[bool] = False
    # Whether it honours a term's `standardize`.
    standardizes: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)

    @property
    def memory_per_byte(self) -> int:
        """About the most that `encode` takes for each byte of its columns."""
        return 4

    @classmethod
    def measures(cls, kind: ColumnType) -> bool:
        """Whether it needs such values as quantities, and so cannot take a column that was read as text."""
        return kind in cls.accepts and "text" not in cls.accepts

    def check(self, columns: pa.Table) -> None:  # noqa: B027
        """Raise InputError for what can be seen quickly, before the job is queued."""

    def learn(self, columns: pa.Table, how: Learning) -> Learned:
        """What `encode` needs, as JSON values and arrays. It must not depend on the order of rows."""
        return {}

    @abstractmethod
    def encode(self, columns: pa.Table, learned: Learned) -> list[Part]:
        """Most metrics give one part. The parts' weights sum to 1, and each factor equals its weight."""

    def dimension(self, parts: list[Part]) -> int | None:
        """How many dimensions the values span, if they are points of a vector space."""
        return None if parts[0].comparer else sum(part.coordinates.shape[1] for part in parts)
