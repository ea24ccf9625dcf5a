"""/v1/models/{id}/...: sweeps, soft membership and the linkage matrix."""

from dataclasses import dataclass

import pyarrow as pa
from flask import Response

from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.memberships import memberships
from isopleth.algorithms.methods.models.tree_model import TreeModel
from isopleth.algorithms.methods.sweep import Sweep, sweep
from isopleth.algorithms.tables.ids import with_ids
from isopleth.algorithms.tables.writer import json_rows
from isopleth.service.api.replies import table_out
from isopleth.service.api.requests import caller
from isopleth.service.api.resource import Resource, table_of
from isopleth.service.api.results import CUT, MODEL
from isopleth.service.operations.paging import TablePage
from isopleth.service.operations.results import load
from isopleth.service.replies.plain import plain
from isopleth.service.schemas.results import Membership, Merge, SweepResults

blueprint = Resource(
    "understanding", "Views of a fitted model that help to choose a cut and to read it.", interruptible=True
)


@dataclass(frozen=True)
class Strongest:
    top: int = option("The most clusters that are listed for a record.", 20, minimum=1)


@blueprint.call("GET", f"{MODEL}/sweep", {200: SweepResults}, query={**CUT, "options": Sweep}, errors=[409])
def get_sweep(model_id: str, cut: Cut, options: Sweep) -> Json:
    """Count clusters and noise over a range of one cut setting"""
    return {"over": options.over, "results": plain(sweep(load(caller(), model_id).model, cut, options))}


@blueprint.call(
    "GET",
    f"{MODEL}/memberships",
    {200: table_of(Membership)},
    query={**CUT, "strongest": Strongest, "page": TablePage},
    errors=[409],
)
def get_memberships(model_id: str, cut: Cut, strongest: Strongest, page: TablePage) -> Response | Json:
    """Read how much each record belongs to each cluster, in input order"""
    fitted = load(caller(), model_id)
    rows = range(len(fitted.ids))[page.span if page.format == "json" else slice(None)]
    table = with_ids(memberships(fitted.model, cut, rows, strongest.top), fitted.ids[rows.start : rows.stop])
    return (
        page.by_position(json_rows(table), len(fitted.ids))
        if page.format == "json"
        else table_out(table, page)
    )


@blueprint.call("GET", f"{MODEL}/linkage", {200: table_of(Merge)}, query={"page": TablePage}, errors=[409])
def get_linkage(model_id: str, page: TablePage) -> Response:
    """Export the tree as the rows of a SciPy linkage matrix"""
    a, b, heights, sizes = load(caller(), model_id).model.as_kind(TreeModel, "merge tree").linkage_matrix().T
    merges = {"a": a.astype(int), "b": b.astype(int), "height": heights, "size": sizes.astype(int)}
    return table_out(pa.table(merges), page)
