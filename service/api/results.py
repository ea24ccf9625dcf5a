"""/v1/models/{id}/...: answers from a fitted model, which never wait for a worker."""

from dataclasses import dataclass

from flask import Response

from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.tables.options import ReadOptions
from isopleth.service.api.replies import json_out, rows_out, table_out
from isopleth.service.api.requests import forget_body, records_in
from isopleth.service.api.resource import Resource, records_body, table_of
from isopleth.service.api.served_model import alias, served
from isopleth.service.operations.paging import TablePage
from isopleth.service.replies.clusters import clusters_reply
from isopleth.service.replies.names import each_with_name, with_names
from isopleth.service.schemas.common import results_of
from isopleth.service.schemas.results import Clusters, Explanation, Label, Outlier, Prediction, Tree

blueprint = Resource(
    "results",
    "Labels, predictions and outliers of a fitted model, under any cut, with no new fit.",
    interruptible=True,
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
    """Read a model's cluster tree"""
    model = served(model_id)
    model.fitted.reserve_passes(4)
    size = pruning.min_cluster_size or model.cut.min_cluster_size
    return json_out("nodes", [model.fitted.model.tree(size)])


@blueprint.call("GET", f"{MODEL}/clusters", {200: Clusters}, query={**CUT, "extras": Extras}, errors=[409])
def get_clusters(model_id: str, cut: Cut, extras: Extras) -> Json:
    """Describe the clusters of a cut"""
    model = served(model_id, cut)
    model.fitted.reserve_clusters(model.cut, studied=extras.describe or extras.quality)
    reply = clusters_reply(model.fitted.model, model.cut, **vars(extras), ids=model.fitted.ids)
    return reply | {"clusters": each_with_name(reply["clusters"], model.names)}


@blueprint.call(
    "GET",
    f"{MODEL}/labels",
    {200: table_of(Label, of_model=True)},
    query={**CUT, "page": TablePage},
    errors=[409],
)
def get_labels(model_id: str, cut: Cut, page: TablePage) -> Response:
    """Read each record's label under a cut, in input order"""
    model = served(model_id, cut)
    labels, names = model.fitted.with_ids(model.fitted.model.labels(model.cut)), model.names
    if names is None:
        return table_out(labels, page)
    return rows_out(len(labels), lambda rows: with_names(labels[rows.start : rows.stop], names), page)


@blueprint.call(
    "POST",
    f"{MODEL}/predict",
    {200: results_of(Prediction, of_model=True)},
    query={**CUT, "reading": ReadOptions},
    body=records_body([{"x": 5.05, "y": 0.02}]),
    errors=[409],
    read_only=True,
)
def predict(model_id: str, cut: Cut, reading: ReadOptions) -> Response:
    """Label new records"""
    model = served(model_id, cut)
    records, names = records_in(reading, model.fitted.expected), model.names
    if not alias():  # after a switch, another model may have to read it
        forget_body()
    return json_out("results", (with_names(each, names) for each in model.fitted.predict(records, model.cut)))


@blueprint.call("GET", f"{MODEL}/outliers", {200: table_of(Outlier)}, query={"page": TablePage}, errors=[409])
def get_outliers(model_id: str, page: TablePage) -> Response:
    """Rank the records, most outlying first"""
    fitted = served(model_id).fitted
    ranked = fitted.model.outliers()
    return rows_out(len(ranked), lambda rows: fitted.with_ids(ranked[rows.start : rows.stop]), page)


@blueprint.call("GET", f"{MODEL}/explain", {200: Explanation}, query={"pair": Pair}, errors=[409])
def explain(model_id: str, pair: Pair) -> Json:
    """Show what each term adds to the distance or match of two records"""
    model = served(model_id)
    return model.fitted.explain(pair.a, pair.b, model.cut)
