"""Finds the records that describe the same thing."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from threading import Lock
from typing import cast

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.merge_tree import Edges, MergeTree
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.core.reservations import reserve, reserved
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
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.hierarchy.hierarchy import Linkage
from isopleth.algorithms.hierarchy.node_table import node_table
from isopleth.algorithms.methods.checks import Preview
from isopleth.algorithms.methods.models.labelling import NOISE, PASS_BYTES, Labelling, by_size
from isopleth.algorithms.methods.models.model import Diagnostics, Model, Saved
from isopleth.algorithms.methods.registry import Method
from isopleth.algorithms.neighbors.planner import Plan
from isopleth.algorithms.tables.columns import column_type

PLAN = Plan("inverted_index", "Each record is compared with its nearest neighbours by rare words and grams.")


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


def check(records: pa.Table, request: Request[Params]) -> Preview:
    params = request.params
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
    params = Params(tuple(fields), source or None, params.threshold)
    return Preview(params, None, _ignored(records, params), PLAN)


def _ignored(records: pa.Table, params: Params) -> list[str]:
    return [
        name for name in records.column_names if name not in (*(params.fields or ()), params.source_field)
    ]


def fit(records: pa.Table, request: Request[Params], progress: Progress) -> "DedupModel":
    params = check(records, request).params
    table = Table(list(params.fields), params.source_field, params.threshold)
    table.add(records, progress.stage("index", 0, 0.25))
    merges = table.learn(progress.stage("link", 0.25, 1)).tree
    return DedupModel(
        params=replace(params, threshold=table.threshold),
        cut=Cut("threshold", threshold=table.threshold),
        load_records=lambda: records,
        merges=merges,
        weights=table.weights,
        fitted_table=table,
        diagnostics=Diagnostics(replace(PLAN, candidate_pairs=table.candidate_count)),
    )


def restore(saved: Saved) -> "DedupModel":
    tree = saved.part("tree")
    return DedupModel(
        params=saved.params,
        cut=saved.cut,
        load_records=saved.records,
        merges=tree_of(Edges(tree["a"], tree["b"], tree["heights"]), saved.rows),
        weights=Weights.restore(saved.part("weights")),
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class DedupModel(Model):
    load_records: Callable[[], pa.Table]
    merges: MergeTree
    weights: Weights
    fitted_table: Table | None = None
    lock: Lock = field(default_factory=Lock)  # a look-up adds its records to the table for a moment

    def parts(self) -> dict[str, State]:
        edges = self.merges.edges
        return {
            "tree": {"a": edges.a, "b": edges.b, "heights": edges.weights},
            "weights": self.weights.state(),
        }

    @property
    def records(self) -> pa.Table:
        return self.load_records()

    @property
    def fields(self) -> list[str]:
        return [*self.params.fields, *filter(None, [self.params.source_field])]

    @property
    def ignored_fields(self) -> list[str]:
        return _ignored(self.records, self.params)

    @property
    def cuts(self) -> tuple[str, ...]:
        return ("threshold",)

    @cached_property
    def table(self) -> Table:
        if self.fitted_table:
            return self.fitted_table
        params = self.params
        table = Table(
            list(params.fields), params.source_field, params.threshold, edition=self.weights.edition
        )
        table.adopt(replace(self.weights, threshold=params.threshold))
        reserve(1000 * len(self.records) + 6 * self.records.nbytes)
        table.add(self.records, Progress())
        return table

    def resolve(self, cut: Cut) -> Cut:
        threshold = super().resolve(cut).threshold
        if threshold is None or threshold < MIN_PROBABILITY:
            detail = (
                f"The tree keeps merges down to a probability of {MIN_PROBABILITY}. Ask for that or more."
            )
            raise InputError(detail, field="threshold", code="invalid_cut")
        return Cut("threshold", threshold=threshold)

    def grouping(self, threshold: float) -> Grouping:
        return Grouping(np.arange(len(self.merges.counts), dtype=np.int32), self.merges, threshold)

    def label(self, resolved: Cut) -> "_Entities":
        with reserved(2 * PASS_BYTES * len(self.merges.counts)):
            return _Entities(self.grouping(cast(float, resolved.threshold)))

    def tree(self, min_cluster_size: int | None = None) -> pa.Table:
        return node_table(Linkage(self.merges), min_cluster_size or 2)

    def assign(self, records: pa.Table, resolved: Cut) -> tuple[np.ndarray, np.ndarray]:
        labelling = cast(_Entities, self.labelling(resolved))
        with self.lock:
            rows, chances = lookup.match(self.table, labelling.entities, records).best(len(records))
            copies = self._copies.of(records)
        joins = chances >= cast(float, resolved.threshold)
        labels, chances = (
            np.where(joins, labelling.labels[rows], NOISE),
            np.where(joins, chances, 1 - chances),
        )
        copied = copies >= 0
        labels[copied] = labelling.labels[copies[copied]]
        chances[copied] = labelling.probabilities[copies[copied]]
        return labels, chances

    @cached_property
    def _copies(self) -> lookup.ExactMatches:
        return lookup.ExactMatches(self.table)

    def explain(self, a: int, b: int) -> Json:
        return self.explained(Pairs(*np.array([[a], [b]], np.int32)))[0]

    def explained(self, pairs: Pairs) -> list[Json]:
        fields, labels = list(self.params.fields), self.labelling().labels
        sides = (texts.text_rows(self.records.select(fields).take(rows)) for rows in (pairs.a, pairs.b))
        with self.lock:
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
    check,
    fit,
    restore,
)
