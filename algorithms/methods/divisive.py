"""Divisive clustering: the widest cluster splits until each record is alone."""

from dataclasses import dataclass
from typing import Literal

import pyarrow as pa

from isopleth.algorithms.auto import cluster_count
from isopleth.algorithms.core.options import parse
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.linkage import trees
from isopleth.algorithms.methods.fitted.linkage_model import LinkageModel, n_clusters_option, require_few
from isopleth.algorithms.methods.model import Method, Request
from isopleth.algorithms.reduction.reduced import check_distance

MAX_RECORDS = 10_000


@dataclass(frozen=True)
class Params:
    n_clusters: int | Literal["auto"] = n_clusters_option()


def _params(records: pa.Table, request: Request) -> Params:
    require_few(records, request, MAX_RECORDS, "divisive")
    return parse(Params, request.params, "params.")


def check(records: pa.Table, request: Request) -> Json:
    params = _params(records, request)
    cluster_count.require_enough(params.n_clusters, len(records), "records")
    return {"params": dict(vars(params)), **check_distance(records, request)}


def fit(records: pa.Table, request: Request, progress: Progress) -> LinkageModel:
    model = LinkageModel.start(records, request, _params(records, request), progress.between(0, 0.05))
    edges = trees.divisive(model.build_space(progress.between(0.05, 0.1)), progress.between(0.1, 0.9))
    plan = {"index": "matrix", "reason": "Divisive analysis is defined by every pair."}
    return model.grown(edges, plan, progress.between(0.9, 1))


METHOD = Method("divisive", "A hierarchy built by splitting.", Params, LinkageModel, check, fit)
