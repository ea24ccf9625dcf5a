"""An estimator whose clusters are entities, and which learns its own comparison."""

from typing import Any

import numpy as np

from isopleth.algorithms.core.state import Json
from isopleth.estimators.base import Labeller


class Matcher(Labeller):
    array_distance = None

    @property
    def probabilities_(self) -> np.ndarray:
        return self._fitted().labels({})["probability"].to_numpy().copy()

    def fit_predict(self, X: Any, y: Any = None) -> np.ndarray:
        return self.fit(X).labels_

    def cut(self, *, threshold: float) -> np.ndarray:
        """The entities at another match probability. `labels_` stays as it is."""
        return self._labels({"threshold": threshold})

    def _labels(self, cut: Json) -> np.ndarray:
        return self._fitted().labels(cut)["label"].to_numpy().copy()

    def _predicted(self, data: Any, cut: Json) -> np.ndarray:
        return self._fitted().predict(self._new_records(data), cut)["label"].to_numpy().copy()
