"""What the models that compare records by a learned distance have in common."""

from abc import abstractmethod
from dataclasses import asdict, dataclass
from time import perf_counter
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import parse
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.recent import Recent
from isopleth.algorithms.core.state import Json, State
from isopleth.algorithms.distances.composite import Distance
from isopleth.algorithms.distances.explain import explain
from isopleth.algorithms.hierarchy.cut import Cut, resolve
from isopleth.algorithms.methods.fitted.centres import Centres
from isopleth.algorithms.methods.fitted.labelling import Labelling, label_columns
from isopleth.algorithms.methods.model import Model, Request, Saved
from isopleth.algorithms.neighbors.approximate import ApproximateSpace
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.outliers.scorer import Scorer
from isopleth.algorithms.quality.scores import quality as score_clusters
from isopleth.algorithms.quality.traits import describe as describe_clusters
from isopleth.algorithms.reduction.options import Reduce
from isopleth.algorithms.reduction.reduced import ReducedDistance, learn_distance, restore_distance


@dataclass(frozen=True)
class InMemory:
    """The pieces of a model that no database holds."""

    table: pa.Table
    parts: dict[str, State]

    def part(self, name: str) -> State:
        return self.parts[name]

    def records(self) -> pa.Table:
        return self.table


def require_points(space: Space) -> Space:
    if not space.size:
        raise InputError(
            "No record has values for more than half of the distance's weight, so none can be clustered. "
            "Leave out the fields that are mostly missing.",
            field="distance",
        )
    return space


class DistanceModel(Model):
    """Each piece is a cached property that a restored model loads when first asked, and that a fit assigns.

    A fit calls `start`, does its work, with a `lap` after each step, and returns `finish`.
    """

    cuts: ClassVar[tuple[str, ...]] = ()

    def __init__(self, report: Json, saved: Saved) -> None:
        self.report = report
        self.saved = saved
        self._labellings: Recent[Cut, Labelling] = Recent()
        self._lap_start = perf_counter()

    @classmethod
    def start(cls, records: pa.Table, request: Request, params: Any, progress: Progress) -> Self:
        """`params` is the method's dataclass. What the fit fills in later goes into `report["params"]`."""
        report = {"params": dict(vars(params)), "neighbors": request.neighbors, "timings": {}}
        model = cls(report, InMemory(records, {}))
        model.threads = Progress(threads=progress.threads)
        model.distance, model.points = learn_distance(records, request, progress)
        model.report |= {"distance": model.distance.terms, "ignored_fields": model.distance.ignored_fields}
        if request.reduce is not None:
            model.report["reduce"] = dict(vars(parse(Reduce, request.reduce)))
        model.lap("distance")
        return model

    def build_space(self, progress: Progress) -> Space:
        self.space = (Space if self.report["neighbors"] == "exact" else ApproximateSpace)(
            self.points, progress
        )
        return self.space

    def lap(self, step: str) -> None:
        now = perf_counter()
        self.report["timings"][step], self._lap_start = now - self._lap_start, now

    def finish(self, plan: Json, cut: Cut) -> Self:
        """`cut` applies when none is given. It is `Cut()` for a method with one set of labels."""
        self.report |= {"plan": plan, "cut": cut.settings()}
        if "recall" in plan:
            self.report["recall"] = plan["recall"]
        self.stored_cut, labelling = cut, self.labelled(cut)
        rows, clusters = len(labelling.labels), len(labelling.sizes)
        self.report["summary"] = {"rows": rows, "clusters": clusters, "noise": labelling.noise}
        self.lap("cut")
        return self

    @classmethod
    def restore(cls, report: Json, saved: Saved) -> Self:
        return cls(report, saved)

    def parts(self) -> dict[str, State]:
        return {"distance": self.distance.state()}

    @abstractmethod
    def label(self, cut: Cut) -> Labelling:
        """The fitted records under a resolved cut."""

    @abstractmethod
    def assign(self, queries: Points, cut: Cut) -> tuple[np.ndarray, np.ndarray]:
        """The labels and probabilities of new records under a resolved cut."""

    @cached_property
    def threads(self) -> Progress:
        """For the work after the fit."""
        return Progress()

    @cached_property
    def records(self) -> pa.Table:
        return self.saved.records()

    @cached_property
    def distance(self) -> Distance:
        return restore_distance(self.saved.part("distance"), self.saved.records)

    @cached_property
    def points(self) -> Points:
        """One for each record."""
        return self.distance.encode(self.records)

    @cached_property
    def unreduced(self) -> tuple[Distance, Points]:
        """The distance and the points before any reduction, which has no terms and hides outliers."""
        if isinstance(self.distance, ReducedDistance):
            return self.distance.original, self.distance.original.encode(self.records)
        return self.distance, self.points

    @cached_property
    def space(self) -> Space:
        return self.build_space(self.threads)

    @cached_property
    def scorer(self) -> Scorer:
        distance, points = self.unreduced
        return Scorer(distance, self.records, points, progress=self.threads)

    @property
    def fields(self) -> list[str]:
        return self.distance.fields

    def group_keys(self) -> pa.Array | None:
        return self._group_keys

    @cached_property
    def _group_keys(self) -> pa.Array | None:
        return None if self.distance.group_by is None else self.distance.group_keys(self.records)

    def resolved(self, cut: Json) -> Cut:
        return resolve(cut, self.report["cut"], self.cuts) if cut else self.stored_cut

    @cached_property
    def stored_cut(self) -> Cut:
        return Cut(**self.report["cut"])

    def labelled(self, cut: Cut) -> Labelling:
        """`label`, remembered."""
        return self._labellings.get(cut, self.label)

    def labels(self, cut: Json) -> pa.Table:
        labelling = self.labelled(self.resolved(cut))
        if "table" not in labelling.remembered:
            labelling.remembered["table"] = pa.table(labelling.columns())
        return labelling.remembered["table"]

    def clusters(self, cut: Json, *, describe: bool = False, quality: bool = False) -> Json:
        resolved = self.resolved(cut)
        labelling = self.labelled(resolved)
        known = labelling.remembered
        if "clusters" not in known:
            known["clusters"] = self._cluster_columns(labelling)
        columns = dict(known["clusters"])
        if describe:
            if "description" not in known:
                labels, count = self._row_labels(labelling), len(labelling.sizes)
                known["description"] = describe_clusters(self.records.select(self.fields), labels, count)
                if not any(known["description"]):
                    # An embedding has no traits to show, but the text beside it has.
                    known["description"] = describe_clusters(self.records.drop(self.fields), labels, count)
            columns["description"] = [list(map(asdict, traits)) for traits in known["description"]]
        names = list(columns)
        clusters = [dict(zip(names, values, strict=True)) for values in zip(*columns.values(), strict=True)]
        reply = {"cut": resolved.settings(), "noise": labelling.noise, "clusters": clusters}
        if quality:
            if "quality" not in known:
                count, dimension = len(labelling.sizes), self.distance.dimension
                known["quality"] = score_clusters(self.points, labelling.labels, count, dimension)
            reply["quality"], scores = known["quality"]
            for cluster, score in zip(clusters, scores, strict=True):
                cluster |= score
        return reply

    def predict(self, records: pa.Table, cut: Json) -> pa.Table:
        resolved, queries = self.resolved(cut), self.distance.encode(records)
        labels = label_columns(*self.assign(queries, resolved))
        if isinstance(self.distance, ReducedDistance):
            queries = self.distance.original.encode(records)
        return pa.table(labels | self.scorer.columns(records, queries))

    def outliers(self) -> pa.Table:
        return self._outliers

    @cached_property
    def _outliers(self) -> pa.Table:
        table = self.scorer.table()
        for name, values in self.outlier_columns().items():
            table = table.append_column(name, values.take(table["row"]))
        return table

    def outlier_columns(self) -> dict[str, pa.Array]:
        """What the method adds to the outliers table, in input order."""
        return {}

    def explain(self, a: int, b: int) -> Json:
        distance, points = self.unreduced
        return explain(distance, points.take(np.array([a, b])), 0, 1)

    def _cluster_columns(self, labelling: Labelling) -> dict[str, list]:
        exemplars, labels, sizes = labelling.exemplars(), self._row_labels(labelling), labelling.sizes
        leading = exemplars[:, 0]
        if self.distance.group_by is not None:
            sizes = np.bincount(labels[labels >= 0], minlength=len(sizes))
            leading = np.append(np.unique(self.group_of_row, return_index=True)[1], -1)[leading]
        rows = exemplars.tolist()
        for short in np.flatnonzero(exemplars[:, -1] < 0).tolist():
            del rows[short][rows[short].index(-1) :]
        return {
            "label": list(range(len(sizes))),
            "size": labelling.sizes.tolist(),
            "exemplars": rows,
            "centre": self._centres.of(labels, leading, sizes),
            **labelling.details(),
        }

    @cached_property
    def _centres(self) -> Centres:
        return Centres(self.records, self.distance.terms)

    @cached_property
    def group_of_row(self) -> np.ndarray:
        return pc.index_in(self.records[self.distance.group_by], self.group_keys()).to_numpy()

    def _row_labels(self, labelling: Labelling) -> np.ndarray:
        return labelling.labels if self.distance.group_by is None else labelling.labels[self.group_of_row]
