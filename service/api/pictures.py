"""Plots, and the calls with which the explorer draws its own."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from flask import Response

from isopleth.algorithms import plots
from isopleth.algorithms.auto.distance import check_distance
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.hierarchy.cut import FITTED, Cut
from isopleth.algorithms.methods.models.labelling import EXEMPLARS
from isopleth.algorithms.plots.members import NodeOrLabel, description, members, most_typical, records_of
from isopleth.algorithms.plots.sample import sample_of
from isopleth.algorithms.plots.scene import Scene
from isopleth.service.api.replies import rows_out
from isopleth.service.api.requests import caller
from isopleth.service.api.resource import FILE, Resource, table_of
from isopleth.service.api.results import CUT, MODEL
from isopleth.service.api.served_model import Served, served, with_default
from isopleth.service.operations import datasets
from isopleth.service.operations.paging import Page, TablePage
from isopleth.service.replies.plain import plain
from isopleth.service.replies.view import legend, view
from isopleth.service.schemas.common import counted_page_of
from isopleth.service.schemas.pictures import LegendEntry, Member, Profile, Sample, SuggestedDistance, View

blueprint = Resource(
    "pictures", "Plots of a model, and what a page needs to draw its own.", interruptible=True
)
CHOICE: dict[str, type] = {**CUT, "choice": NodeOrLabel}
MEMBER_BYTES_AT_ONCE = 8 << 20
SVG = {"content": {plots.MEDIA_TYPES["svg"]: {**FILE, "example": "<svg>…</svg>"}}}
PNG = {"content": {plots.MEDIA_TYPES["png"]: {**FILE, "example": "…"}}}
KIND = {
    "in": "path",
    "name": "kind",
    "required": True,
    "schema": {"type": "string", "enum": list(plots.KINDS)},
    "example": "tree",
}


@dataclass(frozen=True)
class GroupOptions:
    group_by: str | None = option("Rows with the same value in this column form one record.", None)
    order_by: str | None = option("The column that orders the rows within a group.", None)


@dataclass(frozen=True)
class LegendFilter:
    search: str | None = option(
        "Only the clusters that have each of these words in their label, name or words.", None
    )


def _studied(model_id: str, cut: Cut = FITTED) -> Served:
    model = served(model_id, cut)
    model.fitted.reserve_study()
    return model


def _plot(model_id: str, kind: str, cut: Cut, format: str) -> Response:
    model = _studied(model_id, cut)
    picture = plots.render(model.fitted.model, kind, model.cut, format, model.names)
    return Response(picture, content_type=plots.MEDIA_TYPES[format])


@blueprint.call("GET", f"{MODEL}/plots/<kind>.svg", {200: SVG}, query=CUT, headers=[KIND], errors=[409])
def get_svg_plot(model_id: str, kind: str, cut: Cut) -> Response:
    """Draw a plot as SVG"""
    return _plot(model_id, kind, cut, "svg")


@blueprint.call("GET", f"{MODEL}/plots/<kind>.png", {200: PNG}, query=CUT, headers=[KIND], errors=[409])
def get_png_plot(model_id: str, kind: str, cut: Cut) -> Response:
    """Draw a plot as PNG"""
    return _plot(model_id, kind, cut, "png")


@blueprint.call("GET", f"{MODEL}/sample", {200: Sample}, errors=[409])
def get_sample(model_id: str) -> Json:
    """Read the positions of a sample of the records, for drawing as dots or lines"""
    fitted = _studied(model_id).fitted
    sample = sample_of(fitted.model)
    x, y = sample.positions.T.tolist()
    shape = {"kind": sample.kind, "axes": sample.axes, "aspect": sample.aspect, "lengths": sample.lengths}
    return {**shape, "ids": fitted.ids_of(sample.rows.tolist()), "x": x, "y": y}


@blueprint.call("GET", f"{MODEL}/view", {200: View}, query=CUT, errors=[409])
def get_view(model_id: str, cut: Cut) -> Json:
    """Read the sample's labels and the tree's outline under a cut, for drawing"""
    model = _studied(model_id, cut)
    return view(Scene(model.fitted.model, model.cut, model.names))


@blueprint.call(
    "GET",
    f"{MODEL}/legend",
    {200: counted_page_of(LegendEntry, of_model=True)},
    query={**CUT, "wanted": LegendFilter, "page": Page},
    errors=[409],
)
def get_legend(model_id: str, cut: Cut, wanted: LegendFilter, page: Page) -> Json:
    """List or search the clusters of a cut, each with its colour and its words

    The largest come first, and the noise last.
    """
    model = served(model_id, cut)
    model.fitted.reserve_clusters(model.cut, studied=True)
    items, total = legend(Scene(model.fitted.model, model.cut, model.names), wanted.search, page.span)
    return page.counted(items, total)


@blueprint.call(
    "GET", f"{MODEL}/members", {200: table_of(Member)}, query={**CHOICE, "page": TablePage}, errors=[409]
)
def get_members(model_id: str, cut: Cut, choice: NodeOrLabel, page: TablePage) -> Response:
    """Read the records of a branch or cluster, the most typical first"""
    fitted = served(model_id).fitted
    fitted.reserve_passes()
    scene = Scene(fitted.model, with_default(cut))
    rows = members(scene, choice)
    # One more than a page needs tells that another follows.
    rows = most_typical(scene, rows, page.span.stop + 1 if page.format == "json" else len(rows))

    def listed(places: range) -> pa.Table:
        some = rows[places.start : places.stop]
        records = records_of(scene, some)
        # A column may be called `id` and not be the id.
        records = records.rename_columns(["id_" if name == "id" else name for name in records.column_names])
        return records.add_column(0, "id", fitted.ids.take(some))

    row_bytes = fitted.dataset.row_bytes
    reserve(2 * min(row_bytes * len(rows), MEMBER_BYTES_AT_ONCE))
    return rows_out(len(rows), listed, page, MEMBER_BYTES_AT_ONCE // row_bytes + 1)


@blueprint.call("GET", f"{MODEL}/profile", {200: Profile}, query=CHOICE, errors=[409])
def get_profile(model_id: str, cut: Cut, choice: NodeOrLabel) -> Json:
    """Describe a branch or cluster"""
    model = _studied(model_id, cut)
    fitted, names = model.fitted, model.names
    scene = Scene(fitted.model, model.cut)
    rows = members(scene, choice)
    return {
        **({} if names is None or choice.label is None else {"name": names.get(choice.label)}),
        "size": len(rows),
        "exemplars": fitted.ids_of(most_typical(scene, rows, EXEMPLARS).tolist()),
        "description": plain(description(scene, rows)),
        "sampled": np.flatnonzero(np.isin(sample_of(fitted.model).rows, rows)),
    }


@blueprint.call(
    "GET", "/v1/datasets/<dataset_id>/distance", {200: SuggestedDistance}, query={"grouping": GroupOptions}
)
def suggest_distance(dataset_id: str, grouping: GroupOptions) -> Json:
    """Show the distance that a fit would choose"""
    dataset = datasets.find(caller(), dataset_id)
    datasets.reserve_check(dataset.records)
    chosen = check_distance(dataset.records, Request(**vars(grouping)))
    return {"distance": chosen.written, "ignored_fields": chosen.ignored_fields}
