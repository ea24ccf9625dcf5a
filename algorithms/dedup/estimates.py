"""All that is learned from a table: shares, means and weights, and nothing of any record."""

from dataclasses import asdict, dataclass, replace

import numpy as np

from isopleth.algorithms.core.state import Json
from isopleth.algorithms.dedup import fitted_prior
from isopleth.algorithms.dedup.fields import Field
from isopleth.algorithms.dedup.records import IndexLayout
from isopleth.algorithms.dedup.scoring import Scorer
from isopleth.algorithms.dedup.simd.network import Network

ARRAYS = ("spreads", "table", "by_field", "by_level", "correction")


@dataclass(frozen=True)
class Estimates:
    fields: list[Field]
    layout: IndexLayout  # so that every process finds the same candidates
    spreads: np.ndarray  # each field's mean gap between unrelated records
    # The M-step's counts, which `fitted_prior.context` takes.
    table: np.ndarray
    by_field: np.ndarray
    by_level: np.ndarray
    usually_filled: float  # the mean number of fields that a record fills
    min_likeness: float = 0.0  # of the sketches of two neighbours that are compared
    # What decisions have taught: a weight for each of `ScoredPairs.features`.
    correction: np.ndarray | None = None
    month_first: tuple[str, ...] = ()  # see `fields.month_first_columns`
    refined: float = 0.0  # see `fitted_prior.weights`

    def weighs_as(self, other: "Estimates") -> bool:
        """Whether they differ in their correction at most."""
        return state(replace(self, correction=None)) == state(replace(other, correction=None))

    def scorer(self, weights: fitted_prior.Weights) -> Scorer:
        network = Network(weights, fitted_prior.context(weights, self.table, self.by_field, self.by_level))
        return Scorer(network, self.spreads, self.min_likeness, self.usually_filled)


def state(estimates: Estimates | None) -> Json:
    if not estimates:
        return {}
    plain: Json = {
        name: getattr(estimates, name).tolist() for name in ARRAYS if getattr(estimates, name) is not None
    }
    plain |= {"fields": list(map(asdict, estimates.fields)), "layout": estimates.layout._asdict()}
    return {"estimates": vars(estimates) | plain}


def restore(stored: Json) -> Estimates | None:
    """None if there are only the weights of an earlier release, which belong to another method."""
    if not (found := stored.get("estimates")):
        return None
    layout = IndexLayout(found["layout"]["gram_stride"], tuple(map(tuple, found["layout"]["joined"])))
    fields = [Field(**{**field, "columns": tuple(field["columns"])}) for field in found["fields"]]
    arrays = {name: np.array(found[name], np.float32) for name in ARRAYS if found.get(name)}
    month_first = tuple(found.get("month_first", ()))
    return Estimates(**{**found, **arrays, "fields": fields, "layout": layout, "month_first": month_first})
