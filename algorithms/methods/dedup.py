"""Finds the records that describe the same thing."""

from collections.abc import Callable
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
from isopleth.algorithms.dedup import estimates, explanation, fields, lookup, texts
from isopleth.algorithms.dedup.clustering import MIN_PROBABILITY, tree_of
from isopleth.algorithms.dedup.entities import Entities
from isopleth.algorithms.dedup.estimates import Estimates
from isopleth.algorithms.dedup.estimation import SAMPLE_BYTES
from isopleth.algorithms.dedup.fields import Field, columns_of
from isopleth.algorithms.dedup.graph import Pairs
from isopleth.algorithms.dedup.grouping import DEFAULT_THRESHOLD, Grouping
from isopleth.algorithms.dedup.table import Table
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
    fields: list | None = option(
        'The columns to compare, each a name or such as {"field": "amount", "as": "number"}. '
        "All but the id if omitted.",
        None,
    )
    source_field: str | None = option(
        "A column of sources: an entity has one record from each at most.", None
    )
    threshold: float | None = option(
        f"The least probability of a merge; {DEFAULT_THRESHOLD} if omitted.",
        None,
        minimum=MIN_PROBABILITY,
        maximum=1,
    )


def check(records: pa.Table, request: Request[Params]) -> Preview:
    params = request.params
    for name, unset in vars(Request(request.algorithm, request.params)).items():
        if getattr(request, name) != unset:
            raise InputError(f"dedup learns how to compare records, and takes no {name}.", field=name)
    if not len(records):
        raise InputError("There are no records to deduplicate.", field="records")
    names, path = records.column_names, "params.fields"
    source = params.source_field and column_named(params.source_field, names, "params.source_field")
    readable = [name for name in names if column_type(records[name].type) not in texts.UNREADABLE]
    if params.fields is None:
        chosen = [
            Field((name,)) for name in readable if name != source and records[name].null_count < len(records)
        ]
    else:
        given = fields.parse(params.fields, path)
        named = (
            replace(each, columns=tuple(column_named(c, names, path) for c in each.columns)) for each in given
        )
        chosen = list(dict.fromkeys(named))
    for name in filter(None, (*columns_of(chosen), source)):
        if name not in readable:
            detail = (
                f"{name!r} is a {column_type(records[name].type)} column, which dedup cannot read as text."
            )
            raise InputError(detail, field="params.source_field" if name == source else path)
    fields.check(chosen, [source], path)
    params = Params([each.shown() for each in chosen], source or None, params.threshold)
    return Preview(params, None, _ignored(records, params), PLAN)


def _compared(params: Params) -> list[str]:
    return columns_of(fields.parse(params.fields or ()))


def _ignored(records: pa.Table, params: Params) -> list[str]:
    used = {*_compared(params), params.source_field}
    return [name for name in records.column_names if name not in used]


def fit(records: pa.Table, request: Request[Params], progress: Progress) -> "DedupModel":
    params = check(records, request).params
    indexing = progress.stage("index", 0, 0.25)
    chosen = fields.inferred(fields.parse(params.fields), records)
    table = Table(chosen, params.source_field, params.threshold)
    table.records.add(records, indexing)
    merges = table.learn(progress.stage("link", 0.25, 1)).tree
    return DedupModel(
        params=replace(params, fields=[each.shown() for each in chosen], threshold=table.threshold),
        cut=Cut("threshold", threshold=table.threshold),
        load_records=lambda: records,
        merges=merges,
        estimates=table.estimates,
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
        estimates=estimates.restore(saved.part("weights")),
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class DedupModel(Model):
    load_records: Callable[[], pa.Table]
    merges: MergeTree
    estimates: Estimates | None  # without them, it learns from its records when it is first asked
    fitted_table: Table | None = None
    lock: Lock = field(default_factory=Lock)  # a look-up adds its records to the table for a moment

    def parts(self) -> dict[str, State]:
        edges = self.merges.edges
        return {
            "tree": {"a": edges.a, "b": edges.b, "heights": edges.weights},
            "weights": estimates.state(self.estimates),
        }

    @property
    def records(self) -> pa.Table:
        return self.load_records()

    @property
    def fields(self) -> list[str]:
        return [*_compared(self.params), *filter(None, [self.params.source_field])]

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
        params, records, known = self.params, self.records, self.estimates
        reserve(SAMPLE_BYTES * (not known) + 1000 * len(records) + 6 * records.nbytes)
        chosen = known.fields if known else fields.inferred(fields.parse(params.fields), records)
        table = Table(chosen, params.source_field, params.threshold)
        if known:
            table.adopt(known)
        table.records.add(records, Progress())
        if not known:
            table.estimate(Progress())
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
            matches = lookup.match(self.table, labelling.entities, records)
        (rows, chances), copies = matches.best(), matches.equal_rows
        joins = chances >= cast(float, resolved.threshold)
        labels, chances = (
            np.where(joins, labelling.labels[rows], NOISE),
            np.where(joins, chances, 1 - chances),
        )
        copied = copies >= 0
        labels[copied] = labelling.labels[copies[copied]]
        chances[copied] = labelling.probabilities[copies[copied]]
        return labels, chances

    def explain(self, a: int, b: int) -> Json:
        return self.explained(Pairs(*np.array([[a], [b]], np.int32)))[0]

    def explained(self, pairs: Pairs) -> list[Json]:
        columns, labels = _compared(self.params), self.labelling().labels
        sides = (texts.text_rows(self.records.select(columns).take(rows)) for rows in (pairs.a, pairs.b))
        with self.lock:
            replies = explanation.explain(self.table, pairs, list(zip(*sides, strict=True)), columns)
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
