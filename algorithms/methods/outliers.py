"""Outlier scores with calibrated p-values. Its one cluster is the healthy records."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import parse
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import Json, State
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.fitted.distance_model import DistanceModel
from isopleth.algorithms.methods.fitted.labelling import NOISE, UNCOMPARED, Labelling, label_columns
from isopleth.algorithms.methods.model import Method, Request
from isopleth.algorithms.outliers.ensemble import MAX_REFERENCES, MIN_RECORDS
from isopleth.algorithms.outliers.rate import rate_option
from isopleth.algorithms.outliers.scorer import Scorer, Verdicts
from isopleth.algorithms.outliers.small_groups import witness_rows
from isopleth.algorithms.reduction.reduced import check_distance


@dataclass(frozen=True)
class Params:
    false_alarm_rate: float = rate_option()


class Ranked(Labelling):
    """The records with the lowest scores are the exemplars."""

    def __init__(self, verdicts: Verdicts) -> None:
        labels, typicality = _labelled(verdicts)
        healthy = np.count_nonzero(labels == 0)
        super().__init__(labels, np.array([healthy] if healthy else [], np.int64))
        self.probabilities = typicality


class OutliersModel(DistanceModel):
    def build_scorer(self, progress: Progress) -> Scorer:
        rate = self.report["params"]["false_alarm_rate"]
        return Scorer(
            self.distance, self.records, self.points, rate, progress, witnesses=lambda: self.witnesses
        )

    @cached_property
    def scorer(self) -> Scorer:
        return self.build_scorer(self.threads)

    @cached_property
    def scores(self) -> np.ndarray:
        return self.saved.part("scores")["scores"]

    @cached_property
    def witnesses(self) -> np.ndarray:
        return self.saved.part("scores")["witnesses"]

    def parts(self) -> dict[str, State]:
        return super().parts() | {"scores": {"scores": self.scores, "witnesses": self.witnesses}}

    def label(self, cut: Cut) -> Labelling:
        return Ranked(self.scorer.discoveries(self.scores))

    def assign(self, queries: Points, cut: Cut) -> tuple[np.ndarray, np.ndarray]:
        return _labelled(self.scorer.verdicts(queries))

    def predict(self, records: pa.Table, cut: Json) -> pa.Table:
        """The label follows from the verdict, so the records are scored once."""
        self.resolved(cut)
        verdicts = self.scorer.verdicts(queries := self.distance.encode(records))
        return pa.table(label_columns(*_labelled(verdicts)) | self.scorer.columns(records, queries, verdicts))

    def outliers(self) -> pa.Table:
        return self._ranking

    @cached_property
    def _ranking(self) -> pa.Table:
        return self.scorer.table(self.scores)


def _labelled(verdicts: Verdicts) -> tuple[np.ndarray, np.ndarray]:
    """The labels, and how typical each healthy record is."""
    labels = np.zeros(len(verdicts.scores), np.int32)
    labels[verdicts.flagged], labels[np.isnan(verdicts.scores)] = NOISE, UNCOMPARED
    return labels, np.where(labels, 0, 1 / (1 + verdicts.scores))


def _too_few() -> InputError:
    return InputError(
        f"Outliers need at least {MIN_RECORDS} records with most of their values. What is usual cannot be "
        "learned from one sample or a few.",
        field="records",
    )


def check(records: pa.Table, request: Request) -> Json:
    params = parse(Params, request.params, "params.")
    if len(records) < MIN_RECORDS:
        raise _too_few()
    return {"params": dict(vars(params)), **check_distance(records, request)}


def fit(records: pa.Table, request: Request, progress: Progress) -> OutliersModel:
    params = parse(Params, request.params, "params.")
    model = OutliersModel.start(records, request, params, progress.between(0, 0.1))
    model.scorer = model.build_scorer(progress.between(0.1, 0.3))
    model.lap("calibration")
    scores = model.scorer.first_scores(progress.between(0.3, 1))
    model.witnesses = witness_rows(model.points, scores)
    model.scores = model.scorer.reviewed(model.points, scores)
    if np.isnan(model.scores).all():
        raise _too_few()
    model.lap("scores")
    reason = f"Each record is first compared with at most {MAX_REFERENCES:,} others, chosen by their content."
    return model.finish({"index": "sample", "reason": reason}, Cut())


METHOD = Method("outliers", "Scores and p-values for unusual records.", Params, OutliersModel, check, fit)
