"""The attributes that users of scikit-learn and SciPy expect of some methods."""

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.sampling import total_by_label
from isopleth.algorithms.methods.models.distance_model import DistanceModel
from isopleth.algorithms.methods.models.tree_model import TreeModel
from isopleth.algorithms.quality.centres import Centres
from isopleth.algorithms.tables.columns import column_type
from isopleth.estimators.base import Clusterer, TreeClusterer


class CentreClusterer(Clusterer):
    @property
    def cluster_centers_(self) -> np.ndarray:
        """One row for each label, in the input's columns. An id, text or a time has NaN.

        A field that the distance leaves out has the mean of the cluster's members.
        """
        model = self._fitted().as_kind(DistanceModel, "centres")
        labelling = model.labelling()
        centres, columns = model.centres(labelling), []
        compared = centres[0] if centres else {}
        for name in self._columns:
            kind = column_type(model.records[name].type) if name in model.records.column_names else None
            if kind not in ("number", "boolean", "vector"):
                values: list = [None] * len(centres)
            elif name in compared and kind != "boolean":
                values = [centre[name] for centre in centres]
            else:
                values = self._means(model.records[name], len(centres))
            columns.append(_as_rows(values))
        return np.hstack(columns)

    def _members(self) -> np.ndarray:
        """The label of each record that counts towards its cluster's centre, and -1 for the others."""
        return self.model_.labelling().labels

    def _means(self, column: pa.ChunkedArray, count: int) -> list:
        groups = self.model_.group_of_row
        labels = self._members() if groups is None else self._members()[groups]
        table = pa.table({"values": column.cast(pa.float64()) if column.type == pa.bool_() else column})
        means = Centres(table, [{"fields": ["values"], "metric": "euclidean"}])
        weights = self.model_.labelling().weights
        sizes = total_by_label(labels, weights, count)
        return [centre["values"] for centre in means.of(labels, np.full(count, -1), sizes, weights)]


def _as_rows(values: list) -> np.ndarray:
    """Numbers or vectors as a matrix, with NaN where one is missing or short."""
    rows = [np.atleast_1d(np.array(value, float)) for value in values]
    matrix = np.full((len(rows), max(map(len, rows), default=1)), np.nan)
    for target, row in zip(matrix, rows, strict=True):
        target[: len(row)] = row
    return matrix


class MeansClusterer(CentreClusterer):
    @property
    def inertia_(self) -> float:
        """The summed squared distance of the records to their centres."""
        return self.report_["summary"]["inertia"]


class MedoidsClusterer(CentreClusterer):
    @property
    def medoid_indices_(self) -> np.ndarray:
        """The row number of each cluster's medoid."""
        return self._fitted().labelling().exemplars[:, 0].copy()

    @property
    def inertia_(self) -> float:
        """The summed distance of the records to their medoids."""
        return self.report_["summary"]["loss"]

    def _members(self) -> np.ndarray:
        labels, medoids = np.full_like(self.model_.labelling().labels, -1), self.medoid_indices_
        labels[medoids] = np.arange(len(medoids))
        return labels


class LinkageClusterer(TreeClusterer):
    def linkage_matrix(self) -> np.ndarray:
        """The tree as `scipy.cluster.hierarchy` takes it."""
        return self._fitted().as_kind(TreeModel, "merge tree").linkage_matrix()
