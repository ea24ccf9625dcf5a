"""/v1/models/{id}/...: sweeps, soft membership and the linkage matrix."""

from dataclasses import dataclass

import pyarrow as pa
from flask import Response

from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.memberships import membership_maker, rows_per_chunk
from isopleth.algorithms.methods.models.tree_model import TreeModel
from isopleth.algorithms.methods.sweep import Sweep, sweep
from isopleth.algorithms.tables.ids import with_ids
from isopleth.service.api.replies import rows_out, table_out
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
CHUNKS_AT_ONCE = 4
BYTES_PER_SHARE = 80


@dataclass(frozen=True)
class Strongest:
    top: int = option("The most clusters that are listed for a record.", 20, minimum=1)


@blueprint.call("GET", f"{MODEL}/sweep", {200: SweepResults}, query={**CUT, "options": Sweep}, errors=[409])
def get_sweep(model_id: str, cut: Cut, options: Sweep) -> Json:
    """Count clusters and noise over a range of one cut setting"""
    fitted = load(caller(), model_id)
    fitted.reserve_passes()
    return {"over": options.over, "results": plain(sweep(fitted.model, cut, options))}


@blueprint.call(
    "GET",
    f"{MODEL}/memberships",
    {200: table_of(Membership)},
    query={**CUT, "strongest": Strongest, "page": TablePage},
    errors=[409],
)
def get_memberships(model_id: str, cut: Cut, strongest: Strongest, page: TablePage) -> Response:
    """Read how much each record belongs to each cluster, in input order"""
    fitted = load(caller(), model_id)
    count, clusters = len(fitted.ids), len(fitted.model.labelling(cut).sizes)
    asked = len(range(count)[page.span]) if page.format == "json" else count
    fitted.reserve_passes()
    make = membership_maker(fitted.model, cut, asked, strongest.top)
    step = CHUNKS_AT_ONCE * rows_per_chunk(clusters)
    reserve(min(step, asked) * ((clusters + 1) * BYTES_PER_SHARE + 4 * fitted.dataset.row_bytes))
    return rows_out(count, lambda rows: with_ids(make(rows), fitted.ids[rows.start : rows.stop]), page, step)


@blueprint.call("GET", f"{MODEL}/linkage", {200: table_of(Merge)}, query={"page": TablePage}, errors=[409])
def get_linkage(model_id: str, page: TablePage) -> Response:
    """Export the tree as the rows of a SciPy linkage matrix"""
    fitted = load(caller(), model_id)
    fitted.reserve_passes(3)
    a, b, heights, sizes = fitted.model.as_kind(TreeModel, "merge tree").linkage_matrix().T
    merges = {"a": a.astype(int), "b": b.astype(int), "height": heights, "size": sizes.astype(int)}
    return table_out(pa.table(merges), page)
