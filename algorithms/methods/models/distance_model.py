"""What the models that compare records by a distance have in common."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.cached import cached_property, stoppable_property
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.state import Json, State
from isopleth.algorithms.distances.explain import DistanceExplanation, explain
from isopleth.algorithms.distances.groups import group_keys
from isopleth.algorithms.hierarchy.cut import FITTED, Cut
from isopleth.algorithms.methods.data import Data
from isopleth.algorithms.methods.models.labelling import Labelling, label_columns
from isopleth.algorithms.methods.models.model import Model
from isopleth.algorithms.outliers.scorer import Scorer
from isopleth.algorithms.quality.centres import Centres
from isopleth.algorithms.quality.fuzzy import distances_to_exemplars, fuzzy_shares
from isopleth.algorithms.quality.scores import Quality, Validity, quality
from isopleth.algorithms.quality.traits import describe

# From rows to a matrix of those rows by clusters.
Shares = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False, kw_only=True)
class DistanceModel(Model):
    data: Data

    def parts(self) -> dict[str, State]:
        return {"distance": self.data.state()}

    @property
    def records(self) -> pa.Table:
        return self.data.records

    @property
    def fields(self) -> list[str]:
        return self.data.distance.fields

    @property
    def ignored_fields(self) -> list[str]:
        return self.data.distance.ignored_fields

    @property
    def terms(self) -> list[Json]:
        return self.data.distance.terms

    @cached_property
    def group_keys(self) -> pa.Array | None:
        return None if (name := self.data.distance.group_by) is None else group_keys(self.records, name)

    @cached_property
    def group_of_row(self) -> np.ndarray | None:
        keys = self.group_keys
        return (
            None if keys is None else pc.index_in(self.records[self.data.distance.group_by], keys).to_numpy()
        )

    @abstractmethod
    def assign_points(self, queries: Points, resolved: Cut) -> tuple[np.ndarray, np.ndarray]: ...

    def assign(self, records: pa.Table, resolved: Cut) -> tuple[np.ndarray, np.ndarray]:
        return self.assign_points(self.data.encode(records), resolved)

    def predict(self, records: pa.Table, cut: Cut = FITTED) -> pa.Table:
        """With each record's outlier score."""
        resolved, queries = self.resolve(cut), self.data.distance.encode(records)
        labels, probabilities = self.assign_points(self.data.reduced(queries), resolved)
        columns = label_columns(self.renumber(labels, cut), probabilities)
        return pa.table(columns | self.scorer.columns(records, queries))

    def usual_labels(self, records: pa.Table, cut: Cut) -> np.ndarray:
        """Some methods label whatever they are sent. A new cluster must not take an old number that way."""
        queries = self.data.distance.encode(records)
        labels = self.labels_in_bulk(self.data.reduced(queries), self.resolve(cut))
        if len(rows := np.flatnonzero(labels >= 0)):
            labels[rows[self.scorer.verdicts(queries.take(rows)).flagged]] = -1
        return labels

    def labels_in_bulk(self, queries: Points, resolved: Cut) -> np.ndarray:
        """Those of `assign_points`, for queries of which many may be fitted records."""
        return self.assign_points(queries, resolved)[0]

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(
            self.data.distance, self.records, self.data.unreduced_points, progress=self.data.threads
        )

    def outliers(self) -> pa.Table:
        return self._outliers

    @stoppable_property
    def _outliers(self) -> pa.Table:
        return self.rank_outliers()

    def rank_outliers(self) -> pa.Table:
        return self.scorer.table()

    def explain(self, a: int, b: int) -> DistanceExplanation:
        return explain(self.data.distance, self.data.unreduced_points, a, b)

    def cluster_columns(self, labelling: Labelling) -> dict[str, list]:
        return {"node": labelling.nodes(), "centre": self.centres(labelling)}

    def centres(self, labelling: Labelling) -> list[Json]:
        leading, labels, sizes = labelling.exemplars[:, 0], labelling.labels, labelling.sizes
        if (groups := self.group_of_row) is not None:
            labels = labels[groups]
            sizes = np.bincount(labels[labels >= 0], minlength=len(sizes))
            leading = np.append(np.unique(groups, return_index=True)[1], -1)[leading]
        return self._centres.of(labels, leading, sizes, labelling.weights)

    @cached_property
    def _centres(self) -> Centres:
        return Centres(self.records, self.terms)

    def traits(self, labelling: Labelling) -> list[list]:
        """What sets each cluster apart."""
        groups, count = self.group_of_row, len(labelling.sizes)
        labels = labelling.labels if groups is None else labelling.labels[groups]
        compared = [name for name in self.fields if name != self.data.distance.group_by]
        traits = describe(self.records.select(compared), labels, count, labelling.weights)
        # An embedding has no traits to show, but the text beside it has.
        return (
            traits
            if any(traits)
            else describe(self.records.drop(self.fields), labels, count, labelling.weights)
        )

    def quality(self, labelling: Labelling) -> tuple[Quality, list[Validity]]:
        return quality(
            self.data.points, labelling.labels, len(labelling.sizes), self.data.dimension, labelling.weights
        )

    def soft_membership(self, cut: Cut) -> Shares:
        """By the distance to each cluster's nearest exemplar."""
        exemplars = [rows[rows >= 0] for rows in self.labelling(cut).exemplars]
        nearest = distances_to_exemplars(self.data.points, exemplars)
        return lambda rows: fuzzy_shares(nearest(rows), 2)
