"""An estimator whose clusters are entities, and which learns its own comparison."""

from typing import Any

import numpy as np

from isopleth.algorithms.core.options import parse
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.estimators.base import Labeller


class Matcher(Labeller):
    array_distance = None

    def fit_predict(self, X: Any, y: Any = None) -> np.ndarray:
        return self.fit(X).labels_

    def cut(self, *, threshold: float) -> np.ndarray:
        """The entities at another match probability. `labels_` stays as it is."""
        return self._labels(parse(Cut, {"threshold": threshold}))
