"""An estimator whose clusters are entities, and which learns its own comparison."""

from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.options import parse
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.dedup.entity_view import EntityView
from isopleth.algorithms.dedup.labelled_pairs import LabelledPairs
from isopleth.algorithms.dedup.merged_records import Choice
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.models.dedup_model import DedupModel
from isopleth.client.frames import entities_frame, listed, results_frame
from isopleth.estimators.base import Labeller


class Matcher(Labeller):
    """A record's id is its value in a unique `id` column, or else its position."""

    array_distance = None

    def fit_predict(self, X: Any, y: Any = None) -> np.ndarray:
        """Fit the model, and return each record's entity. Duplicates share one.

        Parameters
        ----------
        X
            An array or a data frame, with a row for each record.
        y
            Ignored. scikit-learn's interface requires it.
        """
        return self.fit(X).labels_

    def cut(self, *, threshold: float) -> np.ndarray:
        """The entities at another threshold, without a new fit. `labels_` stays as it is.

        Parameters
        ----------
        threshold
            The lowest match probability at which records are merged.
        """
        return self._labels(parse(Cut, {"threshold": threshold}))

    def review(self, limit: int = 10) -> Any:
        """A data frame of the pairs whose answers would teach the model most.

        To use the answers, fit again with them as `decisions`.

        Parameters
        ----------
        limit
            The most pairs to return.
        """
        with self._view() as view:
            return results_frame(view.review(slice(0, limit), self._progress())[0])

    def explain(self, a: str | int, b: str | int) -> Json:
        """Each field's evidence that two records match, and the `rule` that decided.

        Parameters
        ----------
        a, b
            The ids of the two records.
        """
        with self._view() as view:
            return view.explain(view.row_named(str(a), "a"), view.row_named(str(b), "b"), self._progress())

    def evaluate(self, pairs: Any) -> Json:
        """Measure the entities against pairs whose truth is known.

        Returns `precision`, `recall` and `f1`, and data frames of the `thresholds` and the `mistakes`.

        Parameters
        ----------
        pairs
            A data frame, or dicts, of `a`, `b` and `same`: two ids, and whether they are truly one entity.
        """
        with self._view() as view:
            reply = view.evaluate(LabelledPairs.parse(listed(pairs)), self._progress())
        return reply | {name: results_frame(reply[name]) for name in ("thresholds", "mistakes")}

    def entities(
        self, *, min_size: int = 1, newest: str | None = None, threshold: float | None = None
    ) -> Any:
        """A data frame with one merged record for each entity.

        Parameters
        ----------
        min_size
            Leaves out entities with fewer records.
        newest
            A column of numbers or times. Values then come from the newest record, instead of the commonest.
        threshold
            Another match probability than the fit's.
        """
        choice, cut = (
            parse(Choice, {"min_size": min_size, "newest": newest}),
            parse(Cut, {"threshold": threshold}),
        )
        return entities_frame(
            self._model.merged_records(self._model.records, self._record_ids, choice, cut).whole()
        )

    @property
    def _model(self) -> DedupModel:
        return self._fitted().as_kind(DedupModel, "entities")

    @property
    def _record_ids(self) -> pa.Array:
        return pa.array(np.arange(len(self._model.records))) if self._ids is None else self._ids

    def _view(self) -> AbstractContextManager[EntityView]:
        return self._model.view(self._record_ids)
