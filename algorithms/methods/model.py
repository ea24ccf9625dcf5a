"""What every algorithm offers its callers: a check before the job, a fit, and a model that answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import Json, State


@dataclass(frozen=True)
class Request:
    """A fit as the caller wrote it."""

    algorithm: str = "hdbscan"
    params: Mapping[str, Any] = field(default_factory=dict)
    distance: str | list[Json] | None = None
    group_by: str | None = None
    order_by: str | None = None
    neighbors: Literal["exact", "approximate"] = "exact"
    reduce: Json | None = None


class Saved(Protocol):
    """Where a stored model finds its pieces. Each is fetched when first needed."""

    def part(self, name: str) -> State: ...

    def records(self) -> pa.Table:
        """The table that was fitted."""


class Model(ABC):
    """A fitted model. Threads share it.

    Tables that it returns have one row per record in input order, unless they have a `row` column. Records
    are named by row number, also in `exemplars`; the caller turns those into ids. With `group_by`, a record
    is a group. A `cut` holds the caller's cut options, typed but not yet checked; empty means the stored cut.
    """

    # `params`, `distance`, `ignored_fields`, `plan`, `cut`, `summary` and `timings`, as the API shows them.
    report: Json

    @abstractmethod
    def parts(self) -> dict[str, State]:
        """All there is to store, apart from the report and the records."""

    @classmethod
    @abstractmethod
    def restore(cls, report: Json, saved: Saved) -> "Model": ...

    @property
    @abstractmethod
    def fields(self) -> list[str]:
        """The columns that `predict` reads."""

    def group_keys(self) -> pa.Array | None:
        """With `group_by`, the id of each record."""
        return None

    @abstractmethod
    def labels(self, cut: Json) -> pa.Table: ...

    @abstractmethod
    def clusters(self, cut: Json, *, describe: bool = False, quality: bool = False) -> Json: ...

    @abstractmethod
    def predict(self, records: pa.Table, cut: Json) -> pa.Table: ...

    def tree(self, min_cluster_size: int | None = None) -> pa.Table:
        """One row per node."""
        raise self.lacks("tree")

    def outliers(self) -> pa.Table:
        """Worst first, with a `row` column."""
        raise self.lacks("outlier scores")

    def explain(self, a: int, b: int) -> Json:
        raise self.lacks("distance to explain")

    def lacks(self, what: str) -> InputError:
        return InputError(f"This kind of model has no {what}.", code="not_available")


@dataclass(frozen=True)
class Method:
    """An entry of the registry. `check` and `fit` take the records without their id column."""

    name: str
    summary: str
    params: type
    model: type[Model]
    # Raises InputError for what can be seen quickly. Returns what is known so far of the report, and
    # `estimated_seconds` under `plan` where it can.
    check: Callable[[pa.Table, Request], Json]
    fit: Callable[[pa.Table, Request, Progress], Model]
