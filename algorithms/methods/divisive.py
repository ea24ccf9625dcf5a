"""Divisive clustering: the widest cluster splits until each record is alone."""

from dataclasses import dataclass
from typing import Literal

import pyarrow as pa

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.linkage import trees
from isopleth.algorithms.methods import shared_options
from isopleth.algorithms.methods.checks import Preview, check_fit, require_few
from isopleth.algorithms.methods.data import index_records
from isopleth.algorithms.methods.models.linkage_model import LinkageModel
from isopleth.algorithms.methods.registry import Method
from isopleth.algorithms.neighbors.planner import Plan

MAX_RECORDS = 10_000


@dataclass(frozen=True)
class Params:
    n_clusters: int | Literal["auto"] = shared_options.n_clusters_of_tree()


def fit(records: pa.Table, request: Request[Params], progress: Progress) -> LinkageModel:
    require_few(records, request, MAX_RECORDS, "divisive")
    data = index_records(records, request, progress.between(0, 0.1))
    merges = trees.divisive(data.space, progress.stage("merges", 0.1, 0.9))
    plan = Plan("matrix", "Divisive analysis is defined by every pair.")
    return LinkageModel.of(data, request.params, merges, plan, progress.between(0.9, 1))


def check(records: pa.Table, request: Request[Params]) -> Preview:
    require_few(records, request, MAX_RECORDS, "divisive")
    return check_fit(records, request)


METHOD = Method("divisive", "A hierarchy built by splitting.", Params, check, fit, LinkageModel.restore)
