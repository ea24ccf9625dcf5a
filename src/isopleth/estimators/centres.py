"""The attributes that users of scikit-learn and SciPy expect of some methods."""

import numpy as np

from isopleth.algorithms.methods.models.tree_model import TreeModel
from isopleth.estimators.base import Clusterer, TreeClusterer


class CentreClusterer(Clusterer):
    @property
    def cluster_centers_(self) -> np.ndarray:
        """One row for each label: its `centre`, with the fields side by side."""
        return np.array([np.hstack([*cluster["centre"].values()]) for cluster in self.clusters()["clusters"]])


class MeansClusterer(CentreClusterer):
    @property
    def inertia_(self) -> float:
        return self.report_["summary"]["inertia"]


class MedoidsClusterer(CentreClusterer):
    @property
    def medoid_indices_(self) -> np.ndarray:
        return self._fitted().labelling().exemplars[:, 0].copy()

    @property
    def inertia_(self) -> float:
        """The summed distance of the records to their medoids."""
        return self.report_["summary"]["loss"]


class LinkageClusterer(TreeClusterer):
    def linkage_matrix(self) -> np.ndarray:
        """The tree as `scipy.cluster.hierarchy` takes it."""
        return self._fitted().as_kind(TreeModel, "merge tree").linkage_matrix()
