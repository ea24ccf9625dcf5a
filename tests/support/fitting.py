"""Data and short ways to fit it."""

import json

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.methods.fitted.distance_model import InMemory
from isopleth.algorithms.methods.model import Request
from isopleth.algorithms.methods.registry import method_named
from isopleth.algorithms.methods.understanding.aligned import restore_model

CENTRES = [(0, 0), (12, 0), (5, 11)]


def blobs(sizes=(70, 50, 30), centres=CENTRES, seed=0):
    rng = np.random.default_rng(seed)
    matrix = np.vstack([rng.normal(at, 1, (size, len(at))) for at, size in zip(centres, sizes, strict=True)])
    return matrix, np.repeat(np.arange(len(sizes)), sizes)


def table(matrix):
    return pa.table({f"x{axis}": column for axis, column in enumerate(np.asarray(matrix, float).T)})


def fit(algorithm, records, distance=None, threads=2, request=None, **params):
    records = records if isinstance(records, pa.Table) else table(records)
    method, asked = method_named(algorithm), Request(algorithm, params, distance, **request or {})
    method.check(records, asked)
    return method.fit(records, asked, Progress(threads=threads))


def restored(algorithm, model, records):
    report = json.loads(json.dumps(model.report, allow_nan=False))
    return restore_model(method_named(algorithm), report, InMemory(records, model.parts()))


def labels(model, **cut):
    return model.labels(cut)["label"].fill_null(-2).to_numpy()


def same_partition(a, b):
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))
