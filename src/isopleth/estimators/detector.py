"""An estimator with scikit-learn's conventions for outlier detectors."""

from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import OutlierMixin

from isopleth.algorithms.core.points import Points
from isopleth.algorithms.methods.outliers import OutliersModel
from isopleth.estimators.base import Labeller


class OutlierDetector(OutlierMixin, Labeller):
    @cached_property
    def labels_(self) -> np.ndarray:
        """What `predict` gives for the fitted records."""
        return self._verdicts(self._scores(self._outliers_model().data.points))

    @property
    def offset_(self) -> float:
        """The score below which a record is an outlier: its p-value is then under `false_alarm_rate`."""
        return -self._outliers_model().scorer.threshold

    def score_samples(self, X: Any) -> np.ndarray:
        """The service's `outlier_score`, negated, so that lower is stranger.

        A record with no values gets NaN.

        Parameters
        ----------
        X
            New records, with the columns of the fit.
        """
        return self._scores(self._outliers_model().data.encode(self._new_records(X)))

    def decision_function(self, X: Any) -> np.ndarray:
        """`score_samples` less `offset_`, which is negative for an outlier.

        Parameters
        ----------
        X
            New records, with the columns of the fit.
        """
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> np.ndarray:
        """-1 for an outlier, and 1 for any other record.

        Parameters
        ----------
        X
            New records, with the columns of the fit.
        """
        return self._verdicts(self.score_samples(X))

    def _scores(self, points: Points) -> np.ndarray:
        return -self._outliers_model().scorer.verdicts(points).scores

    def _verdicts(self, scores: np.ndarray) -> np.ndarray:
        return np.where(scores < self.offset_, -1, 1)

    def _outliers_model(self) -> OutliersModel:
        return self._fitted().as_kind(OutliersModel, "outlier scores")
