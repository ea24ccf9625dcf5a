"""Outlier scores with calibrated p-values. Its one cluster is the healthy records."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.core.state import State
from isopleth.algorithms.hierarchy.cut import FITTED, Cut
from isopleth.algorithms.methods.checks import Preview, check_fit
from isopleth.algorithms.methods.data import Data, encode_records
from isopleth.algorithms.methods.models.distance_model import DistanceModel
from isopleth.algorithms.methods.models.labelling import NOISE, UNCOMPARED, Labelling, label_columns
from isopleth.algorithms.methods.models.model import Diagnostics, Saved
from isopleth.algorithms.methods.registry import Method
from isopleth.algorithms.neighbors.planner import Plan
from isopleth.algorithms.outliers.priors import MAX_REFERENCES, MIN_RECORDS
from isopleth.algorithms.outliers.rate import rate_option
from isopleth.algorithms.outliers.scorer import Scorer
from isopleth.algorithms.outliers.small_groups import witness_rows


@dataclass(frozen=True)
class Params:
    false_alarm_rate: float = rate_option()


@dataclass(frozen=True, eq=False, kw_only=True)
class OutliersModel(DistanceModel):
    scores: np.ndarray
    witnesses: np.ndarray
    # How many of the highest scores are outliers. The fit decides it, so labels outlast a change of scorer.
    flagged: int
    fitted_scorer: Scorer | None = None

    def parts(self) -> dict[str, State]:
        return super().parts() | {"scores": {"scores": self.scores, "witnesses": self.witnesses}}

    @cached_property
    def scorer(self) -> Scorer:
        return self.fitted_scorer or _scorer(self.data, self.params, self.data.threads).with_witnesses(
            self.witnesses
        )

    def label(self, resolved: Cut) -> Labelling:
        cutoff = -np.partition(-self.scores, self.flagged - 1)[self.flagged - 1] if self.flagged else np.inf
        labels, typicality = _labelled(self.scores, self.scores >= cutoff)
        healthy = np.count_nonzero(labels == 0)
        labelling = Labelling(labels, np.array([healthy] if healthy else [], np.int64))
        labelling.probabilities = typicality
        return labelling

    def assign_points(self, queries: Points, resolved: Cut) -> tuple[np.ndarray, np.ndarray]:
        verdicts = self.scorer.verdicts(queries)
        return _labelled(verdicts.scores, verdicts.flagged)

    def predict(self, records: pa.Table, cut: Cut = FITTED) -> pa.Table:
        """The label follows from the verdict, so the records are scored once."""
        self.resolve(cut)
        verdicts = self.scorer.verdicts(queries := self.data.encode(records))
        labels, typicality = _labelled(verdicts.scores, verdicts.flagged)
        columns = label_columns(self.renumber(labels), typicality)
        return pa.table(columns | self.scorer.columns(records, queries, verdicts))

    def usual_labels(self, records: pa.Table, cut: Cut) -> np.ndarray:
        return self.assign(records, self.resolve(cut))[0]

    def rank_outliers(self) -> pa.Table:
        return self.scorer.table((self.scores, self.flagged))


def _labelled(scores: np.ndarray, flagged: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The labels, and how typical each healthy record is."""
    labels = np.zeros(len(scores), np.int32)
    labels[flagged], labels[np.isnan(scores)] = NOISE, UNCOMPARED
    return labels, np.where(labels, 0, 1 / (1 + scores))


def _scorer(data: Data, params: Params, progress: Progress) -> Scorer:
    rate, is_reduced = params.false_alarm_rate, data.reduction is not None
    return Scorer(data.distance, data.records, data.points, rate, progress, is_reduced=is_reduced)


def fit(records: pa.Table, request: Request[Params], progress: Progress) -> OutliersModel:
    params, data = request.params, encode_records(records, request, progress.between(0, 0.1))
    scorer = _scorer(data, params, progress.stage("calibration", 0.1, 0.3))
    first_scores = scorer.first_scores(progress.stage("scores", 0.3, 1))
    scorer = scorer.with_witnesses(witnesses := witness_rows(data.points, first_scores))
    scores = scorer.reviewed(data.points, first_scores)
    if np.isnan(scores).all():
        raise _too_few()
    reason = f"Each record is first compared with at most {MAX_REFERENCES:,} others, chosen by their content."
    return OutliersModel(
        data=data,
        params=params,
        scores=scores,
        witnesses=witnesses,
        flagged=scorer.count_discoveries(scores),
        fitted_scorer=scorer,
        diagnostics=Diagnostics(Plan("sample", reason)),
    )


def _too_few() -> InputError:
    return InputError(
        f"Outliers need at least {MIN_RECORDS} records with most of their values. What is usual cannot be "
        "learned from one sample or a few.",
        field="records",
    )


def check(records: pa.Table, request: Request[Params]) -> Preview:
    if len(records) < MIN_RECORDS:
        raise _too_few()
    return check_fit(records, request)


def restore(saved: Saved) -> OutliersModel:
    return OutliersModel(
        data=Data.restore(saved), params=saved.params, flagged=saved.noise, **saved.part("scores")
    )


METHOD = Method("outliers", "Scores and p-values for unusual records.", Params, check, fit, restore)
