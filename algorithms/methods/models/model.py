"""What every fitted model answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any, TypeVar, cast
from weakref import proxy

import numpy as np
import pyarrow as pa

from isopleth.algorithms.auto.cluster_count import Selection
from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.state import Json, State
from isopleth.algorithms.core.tallies import lookup
from isopleth.algorithms.hierarchy.cut import FITTED, RECENT_CUTS, Cut, resolve_cut
from isopleth.algorithms.methods.models.labelling import Labelling, label_columns
from isopleth.algorithms.neighbors.planner import Plan
from isopleth.algorithms.quality.alignment import Alignment

Subclass = TypeVar("Subclass")


@dataclass(frozen=True)
class Diagnostics:
    """What a fit found out on its way."""

    plan: Plan | None = None
    selection: Selection | None = None
    # Each term's share of the distances between neighbours.
    term_shares: list[float] | None = None
    # What the method minimises, such as `inertia`, by name.
    objective: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Saved:
    """A stored model. Its parts and its records are fetched when they are asked for."""

    params: Any
    cut: Cut
    rows: int
    part: Callable[[str], State]
    records: Callable[[], pa.Table]
    noise: int  # how many records its fit labelled as noise


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(ABC):
    """A fitted model. It does not change, and threads may share it.

    Its tables have a row for each record, in input order, unless they have a `row` column. Records are named
    by row number. With `group_by`, a record is a group.
    """

    params: Any  # the method's own dataclass, with every default filled in
    cut: Cut = FITTED  # resolved; it stays empty for a method with one set of labels
    diagnostics: Diagnostics = field(default_factory=Diagnostics)
    alignment: Alignment | None = None

    @abstractmethod
    def parts(self) -> dict[str, State]:
        """The arrays to store, from which the method's `restore` makes the model again."""

    @property
    @abstractmethod
    def records(self) -> pa.Table: ...

    @property
    @abstractmethod
    def fields(self) -> list[str]:
        """The columns that `predict` reads."""

    @property
    @abstractmethod
    def ignored_fields(self) -> list[str]:
        """The columns that were left out on the caller's behalf."""

    @property
    def terms(self) -> list[Json] | None:
        """The distance, as a caller would send it again."""
        return None

    @property
    def cuts(self) -> tuple[str, ...]:
        """The kinds of cut on offer."""
        return ()

    @property
    def group_keys(self) -> pa.Array | None:
        """With `group_by`, the id of each record."""
        return None

    @property
    def group_of_row(self) -> np.ndarray | None:
        """With `group_by`, the record that each input row belongs to."""
        return None

    def resolve(self, cut: Cut) -> Cut:
        """A caller's cut, checked, and completed from the fit's."""
        return self.cut if cut == FITTED else resolve_cut(cut, self.cut, self.cuts)

    @abstractmethod
    def label(self, resolved: Cut) -> Labelling:
        """Works out the clusters of a resolved cut. Callers use `labelling`, which remembers them."""

    @abstractmethod
    def assign(self, records: pa.Table, resolved: Cut) -> tuple[np.ndarray, np.ndarray]:
        """The labels, before any alignment, and the probabilities of new records."""

    def labelling(self, cut: Cut = FITTED) -> Labelling:
        return self.recent_label(self.resolve(cut))

    @cached_property
    def recent_label(self) -> Callable[[Cut], Labelling]:
        """`label`, remembered. It holds the model weakly, so that a dropped one is freed at once."""
        return lru_cache(RECENT_CUTS)(partial(type(self).label, proxy(self)))

    def renumber(self, labels: np.ndarray, cut: Cut = FITTED) -> np.ndarray:
        """The labels that callers see. They differ from a labelling's own only after `align_with`."""
        if not (alignment := self.alignment):
            return labels
        own = self.labelling(cut)
        numbers = own.remember("numbers", lambda: alignment.numbers(own.labels, len(own.sizes)))
        return lookup(numbers, labels.astype(np.int32, copy=False))

    def labels(self, cut: Cut = FITTED) -> pa.Table:
        """The table of each fitted record's label and probability, and what else the method knows."""
        own = self.labelling(cut)

        def table() -> pa.Table:
            return pa.table(label_columns(self.renumber(own.labels, cut), own.probabilities) | own.columns())

        return own.remember("table", table)

    def predict(self, records: pa.Table, cut: Cut = FITTED) -> pa.Table:
        labels, probabilities = self.assign(records, self.resolve(cut))
        return pa.table(label_columns(self.renumber(labels, cut), probabilities))

    def usual_labels(self, records: pa.Table, cut: Cut) -> np.ndarray:
        """The labels of new records, before any alignment, and -1 for those that are outliers."""
        return self.assign(records, self.resolve(cut))[0]

    def cluster_columns(self, labelling: Labelling) -> dict[str, list]:
        """What is known of each cluster besides its size and exemplars, by name."""
        return {"node": labelling.nodes(), "centre": [None] * len(labelling.sizes)}

    def tree(self, min_cluster_size: int | None = None) -> pa.Table:
        """One row for each node."""
        raise lacks("tree")

    def outliers(self) -> pa.Table:
        """Worst first, with a `row` column."""
        raise lacks("outlier scores")

    @abstractmethod
    def explain(self, a: int, b: int) -> Any:
        """Why two records are as near or as far as they are."""

    def as_kind(self, kind: Callable[..., Subclass], wanted: str) -> Subclass:
        """This model as a subclass, or an error that says what the caller wanted of it."""
        if not isinstance(self, cast(type, kind)):
            raise lacks(wanted)
        return cast(Subclass, self)


def lacks(what: str) -> InputError:
    return InputError(f"This kind of model has no {what}.", code="not_available")
