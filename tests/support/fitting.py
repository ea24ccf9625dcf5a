"""A fit in this process, without the service."""

import json

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.methods.fitted.distance_model import InMemory
from isopleth.algorithms.methods.model import Request
from isopleth.algorithms.methods.registry import method_named


def table_of(matrix):
    """NaN is null, as the readers make it."""
    columns = np.asarray(matrix, float).T
    return pa.table({f"x{axis}": pa.array(column, from_pandas=True) for axis, column in enumerate(columns)})


def fit(algorithm, records, distance=None, threads=2, request=None, progress=None, **params):
    records = records if isinstance(records, pa.Table) else table_of(records)
    method, asked = method_named(algorithm), Request(algorithm, params, distance, **request or {})
    method.check(records, asked)
    return method.fit(records, asked, progress or Progress(threads=threads))


def restored(model):
    report = json.loads(json.dumps(model.report, allow_nan=False))
    return type(model).restore(report, InMemory(model.records, model.parts()))


def labels(model, **cut):
    """Null is -2."""
    return model.labels(cut)["label"].fill_null(-2).to_numpy()
