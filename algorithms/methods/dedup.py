"""Finds the records that describe the same thing."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from threading import Lock
from time import perf_counter
from typing import Self

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.edges import Edges
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.options import option, parse
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.recent import Recent
from isopleth.algorithms.core.state import Json, State
from isopleth.algorithms.dedup import lookup, texts
from isopleth.algorithms.dedup.clustering import MIN_PROBABILITY, tree_of
from isopleth.algorithms.dedup.entities import Entities
from isopleth.algorithms.dedup.evidence import MAX_FIELDS
from isopleth.algorithms.dedup.grouping import Grouping
from isopleth.algorithms.dedup.pairs import Pairs
from isopleth.algorithms.dedup.table import Table
from isopleth.algorithms.dedup.weights import Weights
from isopleth.algorithms.distances.resolve import column_named
from isopleth.algorithms.hierarchy.cut import resolve
from isopleth.algorithms.hierarchy.hierarchy import Linkage
from isopleth.algorithms.hierarchy.node_table import node_table
from isopleth.algorithms.methods.fitted.distance_model import InMemory
from isopleth.algorithms.methods.fitted.labelling import NOISE, Labelling, by_size, label_columns
from isopleth.algorithms.methods.model import Method, Model, Request, Saved
from isopleth.algorithms.tables.columns import column_type

PLAN = {
    "index": "inverted_index",
    "reason": "Each record is compared with its nearest neighbours by rare words and grams.",
}


@dataclass(frozen=True)
class Params:
    fields: tuple[str, ...] | None = option("The columns to compare; all but the id if omitted.", None)
    source_field: str | None = option(
        "A column of sources: an entity has one record from each at most.", None
    )
    threshold: float | None = option(
        "The least probability of a merge; chosen from the data if omitted.",
        None,
        minimum=MIN_PROBABILITY,
        maximum=1,
    )


def check_fields(fields: Sequence[str], reserved: Sequence[str | None], path: str) -> None:
    if not 0 < len(fields) <= MAX_FIELDS:
        detail = (
            f"Records are compared on 1 to {MAX_FIELDS} columns, not {len(fields):,}. Name them in `fields`."
        )
        raise InputError(detail, field=path)
    for name in fields:
        if name in reserved:
            raise InputError(f"{name!r:.80} has another role, and cannot also be compared.", field=path)


def check(records: pa.Table, request: Request) -> Json:
    params = parse(Params, request.params, "params.")
    for name, unset in vars(Request(request.algorithm, request.params)).items():
        if getattr(request, name) != unset:
            raise InputError(f"dedup learns how to compare records, and takes no {name}.", field=name)
    if not len(records):
        raise InputError("There are no records to deduplicate.", field="records")
    names = records.column_names
    source = params.source_field and column_named(params.source_field, names, "params.source_field")
    readable = [name for name in names if column_type(records[name].type) not in texts.UNREADABLE]
    if params.fields is None:
        fields = [name for name in readable if name != source and records[name].null_count < len(records)]
    else:
        fields = list(dict.fromkeys(column_named(name, names, "params.fields") for name in params.fields))
    for name in filter(None, (*fields, source)):
        if name not in readable:
            detail = (
                f"{name!r} is a {column_type(records[name].type)} column, which dedup cannot read as text."
            )
            raise InputError(detail, field="params.source_field" if name == source else "params.fields")
    check_fields(fields, [source], "params.fields")
    return {
        "params": {"fields": fields, "source_field": source or None, "threshold": params.threshold},
        "distance": None,
        "ignored_fields": [name for name in names if name not in (*fields, source)],
        "plan": PLAN,
    }


def fit(records: pa.Table, request: Request, progress: Progress) -> "DedupModel":
    report, start = check(records, request), perf_counter()
    table = Table(**report["params"])
    table.add(records, progress.between(0, 0.25))
    indexed = perf_counter()
    grouping = table.learn(progress.between(0.25, 1))
    edges = grouping.tree.edges
    parts = {"tree": {"a": edges.a, "b": edges.b, "heights": edges.weights}, "weights": table.weights.state()}
    model = DedupModel(report, InMemory(records, parts))
    model.table, model.merges = table, grouping.tree
    report["params"]["threshold"] = table.threshold
    report |= {
        "plan": {**PLAN, "candidate_pairs": table.candidate_count},
        "cut": {"cut": "threshold", "threshold": table.threshold},
        "summary": {"rows": len(records), "clusters": len(model.labelled(table.threshold).sizes), "noise": 0},
        "timings": {"index": indexed - start, "link": perf_counter() - indexed},
    }
    return model


class DedupModel(Model):
    def __init__(self, report: Json, saved: Saved) -> None:
        self.report, self.saved = report, saved
        self._labellings = Recent[float, _Entities]()
        self._lock = Lock()

    @classmethod
    def restore(cls, report: Json, saved: Saved) -> Self:
        return cls(report, saved)

    def parts(self) -> dict[str, State]:
        return {name: self.saved.part(name) for name in ("tree", "weights")}

    @property
    def fields(self) -> list[str]:
        params = self.report["params"]
        return [*params["fields"], *filter(None, [params["source_field"]])]

    @cached_property
    def merges(self) -> MergeTree:
        state = self.saved.part("tree")
        return tree_of(Edges(state["a"], state["b"], state["heights"]), self.report["summary"]["rows"])

    @cached_property
    def weights(self) -> Weights:
        return replace(Weights.restore(self.saved.part("weights")), threshold=self.report["cut"]["threshold"])

    @cached_property
    def table(self) -> Table:
        table = Table(**self.report["params"], edition=self.weights.edition)
        table.adopt(self.weights)
        table.add(self.saved.records(), Progress())
        return table

    def threshold(self, cut: Json) -> float:
        threshold = resolve(cut, self.report["cut"], ["threshold"]).threshold
        if threshold is None or threshold < MIN_PROBABILITY:
            detail = (
                f"The tree keeps merges down to a probability of {MIN_PROBABILITY}. Ask for that or more."
            )
            raise InputError(detail, field="threshold", code="invalid_cut")
        return threshold

    def grouping(self, threshold: float) -> Grouping:
        return Grouping(np.arange(len(self.merges.counts), dtype=np.int32), self.merges, threshold)

    def labelled(self, threshold: float) -> "_Entities":
        return self._labellings.get(threshold, lambda _: _Entities(self.grouping(threshold)))

    def labels(self, cut: Json) -> pa.Table:
        return pa.table(self.labelled(self.threshold(cut)).columns())

    def clusters(self, cut: Json, *, describe: bool = False, quality: bool = False) -> Json:
        if describe or quality:
            raise self.lacks("descriptions or quality scores; `explain` shows why two records match")
        labelling = self.labelled(threshold := self.threshold(cut))
        entities = zip(labelling.sizes.tolist(), labelling.exemplars().tolist(), strict=True)
        clusters = [
            {"label": label, "size": size, "node": None, "exemplars": rows[:size], "centre": None}
            for label, (size, rows) in enumerate(entities)
        ]
        return {"cut": {"cut": "threshold", "threshold": threshold}, "noise": 0, "clusters": clusters}

    def tree(self, min_cluster_size: int | None = None) -> pa.Table:
        return node_table(Linkage(self.merges), min_cluster_size or 2)

    def predict(self, records: pa.Table, cut: Json) -> pa.Table:
        labelling = self.labelled(threshold := self.threshold(cut))
        with self._lock:
            rows, chances = lookup.match(self.table, labelling.entities, records).best(len(records))
            copies = self._copies.of(records)
        labels = np.where(chances >= threshold, labelling.labels[rows], NOISE)
        chances = np.where(chances >= threshold, chances, 1 - chances)
        copied = copies >= 0
        labels[copied], chances[copied] = (
            labelling.labels[copies[copied]],
            labelling.probabilities[copies[copied]],
        )
        return pa.table(label_columns(labels, chances))

    @cached_property
    def _copies(self) -> lookup.ExactMatches:
        return lookup.ExactMatches(self.table)

    def explain(self, a: int, b: int) -> Json:
        return self.explained(Pairs(*np.array([[a], [b]], np.int32)))[0]

    def explained(self, pairs: Pairs) -> list[Json]:
        fields, labels = self.report["params"]["fields"], self.labelled(self.threshold({})).labels
        sides = (
            texts.text_rows(self.saved.records().select(fields).take(rows)) for rows in (pairs.a, pairs.b)
        )
        with self._lock:
            replies = lookup.explain(self.table, pairs, list(zip(*sides, strict=True)), fields)
        same = (labels[pairs.a] == labels[pairs.b]).tolist()
        return [{**asdict(reply), "same": is_same} for reply, is_same in zip(replies, same, strict=True)]


class _Entities(Labelling):
    def __init__(self, grouping: Grouping) -> None:
        _, groups, sizes = np.unique(grouping.groups, return_inverse=True, return_counts=True)
        order, places = by_size(sizes)
        super().__init__(places[groups], sizes[order])
        self.probabilities = grouping.probabilities

    @cached_property
    def entities(self) -> Entities:
        entities = Entities()
        entities.assign(np.arange(len(self.labels), dtype=np.int32), self.labels + 1)
        return entities


METHOD = Method(
    "dedup",
    "Records that describe the same thing, with no labels and no settings.",
    Params,
    DedupModel,
    check,
    fit,
)
