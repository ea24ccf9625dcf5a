"""Finds the records that describe the same thing."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.merge_tree import Edges
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.dedup import estimates, fields, texts
from isopleth.algorithms.dedup.clustering import tree_of
from isopleth.algorithms.dedup.fields import Field
from isopleth.algorithms.dedup.labelled_pairs import LabelledPairs
from isopleth.algorithms.dedup.links import Decisions
from isopleth.algorithms.dedup.rules import Rules
from isopleth.algorithms.dedup.settings import DedupSettings
from isopleth.algorithms.distances.resolve import column_named, ignored_by
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.checks import Preview
from isopleth.algorithms.methods.models.dedup_model import DedupModel, table_of, unused_columns
from isopleth.algorithms.methods.models.model import Diagnostics, Saved
from isopleth.algorithms.methods.registry import Method
from isopleth.algorithms.neighbors.planner import Plan
from isopleth.algorithms.tables.columns import column_type
from isopleth.algorithms.tables.ids import rows_of

PLAN = Plan("inverted_index", "Each record is compared with its nearest neighbours by rare words and grams.")


@dataclass(frozen=True)
class Params(DedupSettings):
    decisions: list | None = option(
        'Answers such as {"a": "c1", "b": "c2", "same": true}. Each holds, and the model learns from them.',
        None,
    )


def check(records: pa.Table, request: Request[Params], ids: pa.Array | None = None) -> Preview:
    params = _checked(records, request, ids)[0]
    return Preview(params, None, unused_columns(records, params), PLAN)


def _checked(records: pa.Table, request: Request[Params], ids: pa.Array | None) -> tuple[Params, Decisions]:
    params = request.params
    for name, unset in vars(Request(request.algorithm, request.params, ignore=request.ignore)).items():
        if getattr(request, name) != unset:
            raise InputError(f"dedup learns how to compare records, and takes no {name}.", field=name)
    if not len(records):
        raise InputError("There are no records to deduplicate.", field="records")
    column = partial(_readable_column, records)
    source = params.source_field and column(params.source_field, "source_field")
    if params.fields is None:
        left_out = {source, *ignored_by(request, records.column_names)}
        chosen = [
            Field((name,))
            for name, values in zip(records.column_names, records.columns, strict=True)
            if name not in left_out
            and values.null_count < len(records)
            and column_type(values.type) not in texts.UNREADABLE
        ]
    else:
        given = fields.parse(params.fields, "params.fields")
        named = (replace(each, columns=tuple(column(c, "fields") for c in each.columns)) for each in given)
        chosen = list(dict.fromkeys(named))
    fields.check(chosen, [source], "params.fields")
    rules = Rules.parse(params.match_on, params.must_agree, "params.").renamed(column)
    rules.check([source], "params.")
    labelled = LabelledPairs.parse(params.decisions or (), "params.decisions")
    known = pa.array(np.arange(len(records))) if ids is None else ids
    decisions = labelled.decisions(labelled.rows(partial(rows_of, known))) if len(labelled) else Decisions()
    shown = [each.shown() for each in chosen]
    params = Params(
        shown, source or None, params.threshold, **rules.shown(), decisions=labelled.shown() or None
    )
    return params, decisions


def _readable_column(records: pa.Table, written: str, setting: str) -> str:
    name = column_named(written, records.column_names, f"params.{setting}")
    if (kind := column_type(records[name].type)) in texts.UNREADABLE:
        raise InputError(
            f"{name!r} is a {kind} column, which dedup cannot read as text.", field=f"params.{setting}"
        )
    return name


def fit(
    records: pa.Table, request: Request[Params], progress: Progress, ids: pa.Array | None = None
) -> DedupModel:
    params, decisions = _checked(records, request, ids)
    table = table_of(records, params, decisions, progress.stage("index", 0, 0.25))
    merges = table.learn(progress.stage("link", 0.25, 1)).tree
    return DedupModel(
        params=replace(params, fields=[each.shown() for each in table.fields], threshold=table.threshold),
        cut=Cut("threshold", threshold=table.threshold),
        load_records=lambda: records,
        merges=merges,
        decisions=decisions,
        estimates=table.estimates,
        fitted_table=table,
        diagnostics=Diagnostics(replace(PLAN, candidate_pairs=table.candidate_count)),
    )


def restore(saved: Saved) -> DedupModel:
    tree = saved.part("tree")
    return DedupModel(
        params=saved.params,
        cut=saved.cut,
        load_records=saved.records,
        merges=tree_of(Edges(tree["a"], tree["b"], tree["heights"]), saved.rows),
        decisions=Decisions(**saved.part("decisions")) if saved.params.decisions else Decisions(),
        estimates=estimates.restore(saved.part("weights")),
    )


METHOD = Method(
    "dedup",
    "Records that describe the same thing, with no labels and no settings.",
    Params,
    check,
    fit,
    restore,
    takes_ids=True,
)
