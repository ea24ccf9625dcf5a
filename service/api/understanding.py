"""/v1/models/{id}/...: sweeps, soft membership and the linkage matrix."""

from dataclasses import dataclass, replace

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
from isopleth.service.api.resource import Resource, table_of
from isopleth.service.api.results import CUT, MODEL
from isopleth.service.api.served_model import served, with_default
from isopleth.service.operations.paging import TablePage
from isopleth.service.replies.names import with_names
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
    fitted = served(model_id).fitted
    fitted.reserve_passes()
    if options.over not in cut.settings():
        # An alias's cut applies as it would to any one of the steps.
        step: Json = {options.over: 1}
        cut = replace(with_default(replace(cut, **step)), **dict.fromkeys(step))
    return {"over": options.over, "results": plain(sweep(fitted.model, cut, options))}


@blueprint.call(
    "GET",
    f"{MODEL}/memberships",
    {200: table_of(Membership, of_model=True)},
    query={**CUT, "strongest": Strongest, "page": TablePage},
    errors=[409],
)
def get_memberships(model_id: str, cut: Cut, strongest: Strongest, page: TablePage) -> Response:
    """Read how much each record belongs to each cluster, in input order"""
    model = served(model_id, cut)
    fitted, cut, names = model.fitted, model.cut, model.names
    count, clusters = len(fitted.ids), len(fitted.model.labelling(cut).sizes)
    asked = len(range(count)[page.span]) if page.format == "json" else count
    fitted.reserve_passes()
    make = membership_maker(fitted.model, cut, asked, strongest.top)
    step = CHUNKS_AT_ONCE * rows_per_chunk(clusters)
    reserve(min(step, asked) * ((clusters + 1) * BYTES_PER_SHARE + 4 * fitted.dataset.row_bytes))

    def listed(rows: range) -> pa.Table:
        return with_ids(with_names(make(rows), names), fitted.ids[rows.start : rows.stop])

    return rows_out(count, listed, page, step)


@blueprint.call("GET", f"{MODEL}/linkage", {200: table_of(Merge)}, query={"page": TablePage}, errors=[409])
def get_linkage(model_id: str, page: TablePage) -> Response:
    """Export the tree as the rows of a SciPy linkage matrix"""
    fitted = served(model_id).fitted
    fitted.reserve_passes(3)
    a, b, heights, sizes = fitted.model.as_kind(TreeModel, "merge tree").linkage_matrix().T
    merges = {"a": a.astype(int), "b": b.astype(int), "height": heights, "size": sizes.astype(int)}
    return table_out(pa.table(merges), page)
