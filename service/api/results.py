"""/v1/models/{id}/...: answers from a fitted model, which never wait for a worker."""

from dataclasses import dataclass

from flask import Response

from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.tables.options import ReadOptions
from isopleth.service.api.replies import json_out, rows_out, table_out
from isopleth.service.api.requests import caller, forget_body, records_in
from isopleth.service.api.resource import Resource, records_body, table_of
from isopleth.service.operations.paging import TablePage
from isopleth.service.operations.results import load
from isopleth.service.replies.clusters import clusters_reply
from isopleth.service.schemas.common import results_of
from isopleth.service.schemas.results import Clusters, Explanation, Label, Outlier, Prediction, Tree

blueprint = Resource(
    "results", "Any cut of a fitted model, computed from what it stored.", interruptible=True
)
MODEL = "/v1/models/<model_id>"
CUT = {"cut": Cut}


@dataclass(frozen=True)
class Pruning:
    min_cluster_size: int | None = option("Leave out branches with fewer records.", None, minimum=1)


@dataclass(frozen=True)
class Extras:
    describe: bool = option("Add what sets each cluster apart.", False)
    quality: bool = option("Add the silhouette and DBCV, from a bounded sample.", False)


@dataclass(frozen=True)
class Pair:
    a: str = option("The id of one record.")
    b: str = option("The id of the other.")


@blueprint.call("GET", f"{MODEL}/tree", {200: Tree}, query={"pruning": Pruning}, errors=[409])
def get_tree(model_id: str, pruning: Pruning) -> Response:
    """Read the tree"""
    fitted = load(caller(), model_id)
    fitted.reserve_passes(4)
    return json_out("nodes", [fitted.model.tree(pruning.min_cluster_size)])


@blueprint.call("GET", f"{MODEL}/clusters", {200: Clusters}, query={**CUT, "extras": Extras}, errors=[409])
def get_clusters(model_id: str, cut: Cut, extras: Extras) -> Json:
    """Describe the clusters of a cut"""
    fitted = load(caller(), model_id)
    fitted.reserve_clusters(cut, studied=extras.describe or extras.quality)
    return clusters_reply(fitted.model, cut, describe=extras.describe, quality=extras.quality, ids=fitted.ids)


@blueprint.call(
    "GET", f"{MODEL}/labels", {200: table_of(Label)}, query={**CUT, "page": TablePage}, errors=[409]
)
def get_labels(model_id: str, cut: Cut, page: TablePage) -> Response:
    """Read each record's label under a cut, in input order"""
    fitted = load(caller(), model_id)
    return table_out(fitted.with_ids(fitted.model.labels(cut)), page)


@blueprint.call(
    "POST",
    f"{MODEL}/predict",
    {200: results_of(Prediction)},
    query={**CUT, "reading": ReadOptions},
    body=records_body([{"x": 5.05, "y": 0.02}]),
    errors=[409],
)
def predict(model_id: str, cut: Cut, reading: ReadOptions) -> Response:
    """Label new records"""
    fitted = load(caller(), model_id)
    records = records_in(reading, fitted.expected)
    forget_body()
    return json_out("results", fitted.predict(records, cut))


@blueprint.call("GET", f"{MODEL}/outliers", {200: table_of(Outlier)}, query={"page": TablePage}, errors=[409])
def get_outliers(model_id: str, page: TablePage) -> Response:
    """Rank the records, most outlying first"""
    fitted = load(caller(), model_id)
    ranked = fitted.model.outliers()
    return rows_out(len(ranked), lambda rows: fitted.with_ids(ranked[rows.start : rows.stop]), page)


@blueprint.call("GET", f"{MODEL}/explain", {200: Explanation}, query={"pair": Pair}, errors=[409])
def explain(model_id: str, pair: Pair) -> Json:
    """Show what each term adds to the distance or match of two records"""
    return load(caller(), model_id).explain(pair.a, pair.b)
