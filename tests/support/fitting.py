"""A fit in this process, without the service."""

import json

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.options import parse
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.memberships import membership_maker
from isopleth.algorithms.methods.registry import all_methods, method_named
from isopleth.service.replies.clusters import clusters_reply
from isopleth.service.replies.report import parts_of, report_of, restore_model
from isopleth.service.schemas.request import load_request

CENTRES = [(0, 0), (12, 0), (5, 11)]


def table_of(matrix):
    """NaN is null, as the readers make it."""
    columns = np.asarray(matrix, float).T
    return pa.table({f"x{axis}": pa.array(column, from_pandas=True) for axis, column in enumerate(columns)})


def request_of(algorithm="hdbscan", params=None, distance=None, **others):
    return load_request({"algorithm": algorithm, "params": params, "distance": distance, **others})


def fit(algorithm, records, distance=None, threads=2, request=None, progress=None, **params):
    records = records if isinstance(records, pa.Table) else table_of(records)
    asked = request_of(algorithm, params, distance, **request or {})
    method_named(algorithm).check(records, asked)
    return method_named(algorithm).fit(records, asked, progress or Progress(threads=threads))


def report(model):
    """As it is stored."""
    return json.loads(json.dumps(report_of(model, Request(), {}), allow_nan=False))


def restored(model):
    (algorithm,) = (name for name, method in all_methods().items() if type(model.params) is method.params)
    return restore_model(algorithm, report(model), parts_of(model).__getitem__, lambda: model.records)


def labels(model, **cut):
    """Null is -2."""
    return model.labels(parse(Cut, cut))["label"].fill_null(-2).to_numpy()


def clusters_of(model, describe=False, quality=False, **cut):
    return clusters_reply(model, parse(Cut, cut), describe=describe, quality=quality)


def memberships(model, cut, rows, top):
    return membership_maker(model, cut, len(rows), top)(rows)
