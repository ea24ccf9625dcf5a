"""A deduplicated table: the tree of its merges, and what was learned to weigh its pairs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Lock
from typing import cast

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.reservations import reserve, reserved
from isopleth.algorithms.core.state import Json, State
from isopleth.algorithms.dedup import estimates, fields, lookup, texts
from isopleth.algorithms.dedup.entities import Entities
from isopleth.algorithms.dedup.entity_view import EntityView
from isopleth.algorithms.dedup.estimates import Estimates
from isopleth.algorithms.dedup.estimation import SAMPLE_BYTES
from isopleth.algorithms.dedup.fields import columns_of
from isopleth.algorithms.dedup.grouping import Doubts, Grouping
from isopleth.algorithms.dedup.links import Decisions
from isopleth.algorithms.dedup.merged_records import Choice, Members, MergedRecords, recency
from isopleth.algorithms.dedup.priors import MIN_PROBABILITY
from isopleth.algorithms.dedup.rules import Rules
from isopleth.algorithms.dedup.settings import DedupSettings
from isopleth.algorithms.dedup.table import Table
from isopleth.algorithms.hierarchy.cut import FITTED, Cut
from isopleth.algorithms.hierarchy.hierarchy import Linkage
from isopleth.algorithms.hierarchy.node_table import node_table
from isopleth.algorithms.methods.models.labelling import NOISE, PASS_BYTES, Labelling, by_size
from isopleth.algorithms.methods.models.model import Model
from isopleth.algorithms.tables.ids import rows_of


def _compared(params: DedupSettings) -> list[str]:
    return columns_of(fields.parse(params.fields or ()))


def _used(params: DedupSettings) -> list[str]:
    ruled = Rules.parse(params.match_on, params.must_agree).columns
    return list(dict.fromkeys([*_compared(params), *filter(None, [params.source_field]), *ruled]))


def unused_columns(records: pa.Table, params: DedupSettings) -> list[str]:
    used = set(_used(params))
    return [name for name in records.column_names if name not in used]


def table_of(
    records: pa.Table,
    params: DedupSettings,
    decisions: Decisions,
    progress: Progress,
    known: Estimates | None = None,
) -> Table:
    """The records, indexed. They are read as `known` estimates say, or else as their values suggest."""
    rules = Rules.parse(params.match_on, params.must_agree)
    chosen = known.fields if known else fields.inferred(fields.parse(params.fields or ()), records)
    month_first = known.month_first if known else fields.month_first_columns(rules.columns, chosen, records)
    table = Table(chosen, params.source_field, params.threshold, rules, month_first)
    table.decisions = decisions
    if known:
        table.adopt(known)
    table.records.add(records, progress)
    return table


@dataclass(frozen=True, eq=False, kw_only=True)
class DedupModel(Model):
    load_records: Callable[[], pa.Table]
    merges: MergeTree
    decisions: Decisions
    estimates: Estimates | None  # without them, it learns from its records when it is first asked
    fitted_table: Table | None = None
    lock: Lock = field(default_factory=Lock)  # a look-up adds its records to the table for a moment

    def parts(self) -> dict[str, State]:
        edges = self.merges.edges
        return {
            "tree": {"a": edges.a, "b": edges.b, "heights": edges.weights},
            "weights": estimates.state(self.estimates),
            **({"decisions": vars(self.decisions)} if self.decisions else {}),
        }

    @property
    def records(self) -> pa.Table:
        return self.load_records()

    @property
    def fields(self) -> list[str]:
        return _used(self.params)

    @property
    def ignored_fields(self) -> list[str]:
        return unused_columns(self.records, self.params)

    @property
    def cuts(self) -> tuple[str, ...]:
        return ("threshold",)

    @cached_property
    def table(self) -> Table:
        if self.fitted_table:
            return self.fitted_table
        records, known = self.records, self.estimates
        reserve(SAMPLE_BYTES * (not known) + 1000 * len(records) + 6 * records.nbytes)
        table = table_of(records, self.params, self.decisions, Progress(), known)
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
        with self.view(pa.array(np.arange(len(self.merges.counts)))) as view:
            return view.explain(a, b, Progress())

    @contextmanager
    def view(self, ids: pa.Array, cut: Cut = FITTED) -> Iterator[EntityView]:
        with self.lock:
            yield _View(self, ids, cut)

    def merged_records(
        self, records: pa.Table, ids: pa.Array, choice: Choice, cut: Cut = FITTED
    ) -> MergedRecords:
        """`records` are the model's own, as they are to be shown. An entity's number is its label."""
        members = Members.of(self.labels(cut)["label"].to_numpy(), choice.min_size)
        ranks = recency(self.records, choice.newest) if choice.newest else None
        return MergedRecords(records, ids, members, fields.parse(self.params.fields), ranks)


class _View(EntityView):
    def __init__(self, model: DedupModel, ids: pa.Array, cut: Cut) -> None:
        self._model, self._ids, self._threshold = model, ids, cast(float, model.resolve(cut).threshold)
        self.entities = cast(_Entities, model.labelling(cut)).entities
        self.decisions, self.columns = model.decisions, _compared(model.params)

    @property
    def table(self) -> Table:
        # It orders the questions. The model's lock is held, and each view sets its own.
        self._model.table.fixed_threshold = self._threshold
        return self._model.table

    def ids_of(self, rows: np.ndarray) -> list[str | int]:
        return self._ids.take(rows).to_pylist()

    def rows_of(self, ids: list[str | int]) -> np.ndarray:
        return rows_of(self._ids, ids)

    def contents(self, rows: np.ndarray) -> list[Json]:
        return texts.text_rows(self._model.records.select(self.columns).take(rows))

    def grouping(self, rows: np.ndarray, progress: Progress) -> Grouping:
        return self._model.grouping(self._threshold)

    def doubts(self) -> Doubts:
        return self._model.grouping(self._threshold).doubts()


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
